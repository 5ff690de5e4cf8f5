import { member, type Report } from '../diagnostics/report.ts';
import { didYouMean } from '../diagnostics/suggest.ts';
import { checkPattern, PatternError } from '../regex/pattern.ts';
import { CUSTOM_CONSTRAINT_NAMES } from '../schema/custom-constraints.ts';
import type { Constraint } from '../schema/schema.ts';
import { toPlain } from '../value/plain.ts';
import { pythonText, shown, toNumber } from '../value/python.ts';
import { type MapValue, map, type Value } from '../value/value.ts';
import { needsVersion, type TemplateVersion } from '../versions.ts';
import type { ParameterDefinition } from './model.ts';

type ParameterType = ParameterDefinition['type'];

const NOT_JSON: readonly ParameterType[] = ['string', 'number', 'boolean', 'comma_delimited_list'];

/** The parameter types that each constraint applies to. If one entry has several, the first in this list counts. */
const APPLIES_TO: Readonly<Record<string, readonly ParameterType[]>> = {
  modulo: ['number'],
  range: ['number'],
  length: ['string', 'comma_delimited_list', 'json'],
  allowed_values: NOT_JSON,
  allowed_pattern: ['string'],
  custom_constraint: NOT_JSON,
};

/** Reads the constraints of one parameter. */
export class ConstraintReader {
  readonly #name: string;
  readonly #type: ParameterType;
  readonly #report: Report;

  constructor(name: string, type: ParameterType, report: Report) {
    this.#name = name;
    this.#type = type;
    this.#report = report;
  }

  hot(definition: MapValue, version: TemplateVersion): Constraint[] {
    const what = `the constraints of parameter "${this.#name}"`;
    const entries = this.#report.expect('list', member(definition, 'constraints'), what)?.items ?? [];
    return entries.flatMap((item) => {
      const entry = this.#report.expect('map', item, `each of ${what}`);
      if (!entry) return [];
      this.#report.onlyKeys(
        entry,
        [...version.parameterConstraints, 'description'],
        (key) => `Invalid key '${key}' for ${what}`,
        (key) => needsVersion(version, 'parameterConstraints', key),
      );
      const [kind, ignored] = Object.keys(APPLIES_TO).filter((key) => entry.entries.has(key));
      if (ignored) {
        const message = `"${ignored}" is ignored because it shares an entry with "${kind}"`;
        this.#report.warn('ignored-constraint', message, entry.keySpans?.get(ignored), 'start it with its own "-"');
      }
      if (kind) return this.#read(kind, entry.entries.get(kind) as Value, member(entry, 'description'));
      if ([...entry.entries.keys()].every((key) => key === 'description'))
        this.#fault('No constraint expressed', entry);
      return [];
    });
  }

  cfn(definition: MapValue): Constraint[] {
    const bounds = (suffix: string): Value | undefined => {
      const given = ['Min', 'Max'].flatMap((end) => {
        const bound = definition.entries.get(end + suffix);
        return bound ? [[end.toLowerCase(), bound] as const] : [];
      });
      return given[0] && { ...map(given), span: given[0][1].span };
    };
    return Object.entries({
      range: bounds('Value'),
      length: bounds('Length'),
      allowed_values: definition.entries.get('AllowedValues'),
      allowed_pattern: definition.entries.get('AllowedPattern'),
    }).flatMap(([kind, value]) => (value ? this.#read(kind, value, member(definition, 'ConstraintDescription')) : []));
  }

  #read(kind: string, value: Value, description: Value | undefined): Constraint[] {
    const constraint = APPLIES_TO[kind]?.includes(this.#type)
      ? this.#constraint(kind, value)
      : this.#fault(`${kind} constraint invalid for a parameter of type ${this.#type}`, value);
    return constraint ? [{ ...constraint, ...(description && { description: pythonText(description) }) }] : [];
  }

  #constraint(kind: string, value: Value): Constraint | undefined {
    if (kind === 'range' || kind === 'length') return this.#bounds(kind, value);
    if (kind === 'modulo') return this.#modulo(value);
    const what = `${kind} of parameter "${this.#name}"`;
    if (kind === 'allowed_values') {
      // As plain JSON, 1.0 would turn into 1, and then no longer equal the text "1.0".
      const keepsForm = (item: Value): boolean => item.kind === 'float' && this.#type === 'string';
      const items = this.#report.expect('list', value, what)?.items;
      return items && { kind, values: items.map((item) => (keepsForm(item) ? pythonText(item) : toPlain(item))) };
    }
    const text = this.#report.expect('string', value, what)?.value;
    if (text === undefined) return undefined;
    if (kind === 'allowed_pattern') return this.#pattern(text, value);
    if (CUSTOM_CONSTRAINT_NAMES.includes(text)) return { kind: 'custom', name: text };
    return this.#fault(`there is no custom constraint "${text}"`, value, didYouMean(text, CUSTOM_CONSTRAINT_NAMES));
  }

  #pattern(pattern: string, value: Value): Constraint | undefined {
    try {
      checkPattern(pattern);
      return { kind: 'allowed_pattern', pattern };
    } catch (error) {
      if (error instanceof PatternError) return this.#fault(error.message, value);
      throw error;
    }
  }

  #numbers(kind: string, value: Value, keys: readonly string[]): (number | undefined)[] | undefined {
    const given = this.#report.expect('map', value, `the ${kind} constraint of parameter "${this.#name}"`);
    if (!given) return undefined;
    this.#report.onlyKeys(given, keys, (key) => `Invalid key '${key}' for the ${kind} constraint of "${this.#name}"`);
    const members = keys.map((key) => member(given, key));
    const faulty = members.find((item) => item && !toNumber(item));
    if (faulty) return this.#fault(`${keys.join('/')} must be numeric, not ${shown(faulty)}`, faulty);
    return members.map((item) => item && Number(toNumber(item)?.value));
  }

  #bounds(kind: 'range' | 'length', value: Value): Constraint | undefined {
    const bounds = this.#numbers(kind, value, ['min', 'max']);
    if (!bounds) return undefined;
    const [min, max] = bounds;
    if (min === undefined && max === undefined) return this.#fault(`a ${kind} constraint needs a min or a max`, value);
    if (kind === 'length' && !bounds.every((bound) => Number.isInteger(bound ?? 0))) {
      return this.#fault('min/max length must be whole numbers', value);
    }
    return { kind, ...(min !== undefined && { min }), ...(max !== undefined && { max }) };
  }

  #modulo(value: Value): Constraint | undefined {
    const numbers = this.#numbers('modulo', value, ['step', 'offset']);
    if (!numbers) return undefined;
    if (!numbers.every(Number.isInteger)) return this.#fault('modulo needs a whole step and a whole offset', value);
    const [step, offset] = numbers as [number, number];
    if (Math.abs(offset) < Math.abs(step) && step * offset >= 0) return { kind: 'modulo', step, offset };
    return this.#fault('the step of modulo cannot be 0, and its offset must be smaller and of the same sign', value);
  }

  #fault(problem: string, at: Value, help?: string): undefined {
    return this.#report.error('invalid-constraint', `Parameter '${this.#name}' is invalid: ${problem}`, at.span, help);
  }
}
