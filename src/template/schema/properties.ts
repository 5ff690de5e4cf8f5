import { noteChangedLiterals } from '../diagnostics/changed-literal.ts';
import type { Checked } from '../diagnostics/diagnostic.ts';
import { keySpan, Report, suggestOrList } from '../diagnostics/report.ts';
import { closestMatch } from '../diagnostics/suggest.ts';
import { derivedFrom, splitCommas } from '../value/convert.ts';
import { fromPlain } from '../value/plain.ts';
import { pythonText, shown, toInteger, toNumber } from '../value/python.ts';
import {
  boolean,
  hasSecret,
  integer,
  list,
  type MapValue,
  map,
  markSecret,
  NULL,
  type Span,
  string,
  UNKNOWN,
  type Value,
} from '../value/value.ts';
import { type ConstraintContext, violations } from './constraints.ts';
import type { PropertySchema, PropertySchemas, Translation } from './schema.ts';
import { translate } from './translate.ts';

export interface PropertyOptions extends ConstraintContext {
  readonly typeName: string;
  readonly translations?: readonly Translation[];
  /** The resource's position, for problems that have none of their own. */
  readonly span?: Span;
  /** A null becomes its type's empty value instead of being dropped, as Heat hands it to a nested template. */
  readonly nullAsEmpty?: boolean;
}

const EMPTY: Readonly<Record<PropertySchema['type'], Value>> = {
  string: string(''),
  integer: integer(0),
  number: integer(0),
  boolean: boolean(false),
  list: list([]),
  map: map(),
  any: NULL,
};

function convert({ type, convertible }: PropertySchema, value: Value): Value | undefined {
  if (type === 'any' || type === value.kind) return value;
  switch (type) {
    case 'string':
      return value.kind === 'integer' || value.kind === 'boolean' ? string(pythonText(value)) : undefined;
    case 'integer':
      return toInteger(value);
    case 'number':
      return value.kind === 'boolean' ? toInteger(value) : toNumber(value);
    case 'boolean':
      return value.kind === 'string' && /^(?:true|false)$/i.test(value.value)
        ? boolean(/^t/i.test(value.value))
        : undefined;
    case 'list':
      return convertible && value.kind === 'string' ? splitCommas(value.value) : undefined;
    case 'map':
      return convertible && (value.kind === 'string' || value.kind === 'list') ? value : undefined;
  }
}

function mismatch(type: PropertySchema['type'], value: Value): string {
  if (type === 'string') return `Value must be a string; got ${shown(value)}`;
  return `${shown(value)} is not ${type === 'integer' ? 'an' : type === 'boolean' ? 'a valid' : 'a'} ${type}`;
}

class PropertyChecker {
  readonly #options: PropertyOptions;
  readonly #report: Report;

  constructor(options: PropertyOptions, report: Report) {
    this.#options = options;
    this.#report = report;
  }

  /** `prefix` is the path of the map with a final dot; `span` is where a missing member is reported. */
  fields(schemas: PropertySchemas, given: MapValue, prefix: string, span: Span | undefined): MapValue {
    const entries = new Map<string, Value>();
    const misspelled = new Set<string | undefined>();
    for (const [key, value] of given.entries) {
      const schema = Object.hasOwn(schemas, key) ? schemas[key] : undefined;
      const at = keySpan(given, key) ?? span;
      if (!schema) misspelled.add(this.#unknown(schemas, prefix, key, at));
      else if (value.kind !== 'null') this.#checkSupport(schema, prefix + key, at);
    }
    for (const [key, schema] of Object.entries(schemas)) {
      const value = this.#given(schema, given.entries.get(key) ?? (misspelled.has(key) ? UNKNOWN : undefined));
      if (value) {
        const marked = given.secret ? markSecret(value) : value;
        entries.set(key, this.#value(schema, marked, prefix + key, given.keySpans?.get(key) ?? span));
      } else if (schema.required) {
        this.#report.error(
          'missing-property',
          `Property ${prefix}${key} not assigned: ${this.#options.typeName} requires it`,
          span,
        );
      }
    }
    return { ...given, entries };
  }

  #given(schema: PropertySchema, written: Value | undefined): Value | undefined {
    if (written && written.kind !== 'null') return written;
    if (written && schema.nullMeans !== undefined) return fromPlain(schema.nullMeans);
    if (schema.default !== undefined && schema.default !== null) return fromPlain(schema.default);
    return written && (schema.required || this.#options.nullAsEmpty) ? EMPTY[schema.type] : undefined;
  }

  /** Reports an unknown property. Returns the one that was probably meant, so that it is not also reported as missing. */
  #unknown(schemas: PropertySchemas, prefix: string, key: string, span: Span | undefined): string | undefined {
    if (this.#report.full) return undefined;
    const offered = Object.keys(schemas).filter((name) => schemas[name]?.support !== 'HIDDEN');
    const message = `Unknown Property ${prefix}${key} for ${this.#options.typeName}`;
    this.#report.error('unknown-property', message, span, suggestOrList(key, offered));
    return closestMatch(key, offered);
  }

  #checkSupport({ refused, support }: PropertySchema, path: string, span: Span | undefined): void {
    const subject = `property "${path}" of ${this.#options.typeName}`;
    if (refused) this.#report.error('unsupported-property', `${subject} is not supported: ${refused}`, span);
    else if (support === 'DEPRECATED' || support === 'HIDDEN')
      this.#report.warn('deprecated-property', `${subject} is deprecated`, span);
  }

  #value(schema: PropertySchema, written: Value, path: string, ownerSpan: Span | undefined): Value {
    const given = schema.secret ? markSecret(written) : written;
    if (given.kind === 'unknown') return given;
    const converted = convert(schema, given);
    if (!converted) {
      this.#fault('wrong-type', path, mismatch(schema.type, given), given, ownerSpan);
      return UNKNOWN;
    }
    // Numbers are noted when the template is read. Only the schema tells that a boolean is used as text.
    if (given.kind === 'boolean' && schema.type === 'string') noteChangedLiterals(given, 'text', this.#report);
    const value = this.#inside(schema, derivedFrom(given, converted), path, ownerSpan);
    const problems = violations(value, schema.constraints ?? [], this.#options, this.#report);
    for (const { code = 'constraint-violated', message } of problems)
      this.#fault(code, path, message, value, ownerSpan);
    return problems.length > 0 ? UNKNOWN : value;
  }

  #inside({ fields, items }: PropertySchema, value: Value, path: string, span: Span | undefined): Value {
    if (fields && value.kind === 'map') return this.fields(fields, value, `${path}.`, span);
    if (!items || value.kind !== 'list') return value;
    const checked = value.items.map((item, index) => {
      const given = this.#given(items, item) ?? EMPTY[items.type];
      return this.#value(items, value.secret ? markSecret(given) : given, `${path}[${index}]`, item.span ?? span);
    });
    // An unchanged list stays shared with the other resources that have it.
    return checked.every((item, index) => item === value.items[index]) ? value : { ...value, items: checked };
  }

  #fault(code: string, path: string, problem: string, value: Value, ownerSpan: Span | undefined): void {
    this.#report.add({
      severity: 'error',
      code,
      message: `property "${path}" of ${this.#options.typeName}: ${problem}`,
      span: value.span ?? ownerSpan,
      ...(hasSecret(value) && { hideSource: true }),
    });
  }
}

/**
 * Evaluated properties as a type's handlers get them: translated, converted, with defaults and without nulls. A faulty
 * value becomes unknown.
 */
export function checkProperties(schemas: PropertySchemas, given: Value, options: PropertyOptions): Checked<MapValue> {
  const report = new Report();
  const translated = translate(given.kind === 'null' ? map() : given, options.translations ?? [], report);
  const known =
    given.kind === 'unknown' ? undefined : report.expect('map', translated, `the properties of ${options.typeName}`);
  if (!known) return report.with(map(Object.keys(schemas).map((key) => [key, UNKNOWN])));
  return report.with(new PropertyChecker(options, report).fields(schemas, known, '', options.span ?? given.span));
}
