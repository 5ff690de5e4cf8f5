import { keySpan, member, type Report } from '../diagnostics/report.ts';
import type { ParameterDefinition } from '../model/model.ts';
import { convertParameter } from '../model/parameter-values.ts';
import { isTruthy, pythonText } from '../value/python.ts';
import { list, type MapValue, map, string, type Value } from '../value/value.ts';

export const MERGE_STRATEGIES: readonly string[] = ['overwrite', 'merge', 'deep_merge'];

function mergeMaps(old: MapValue, added: MapValue, deep: boolean): MapValue {
  if (old.entries.size === 0) return added;
  const entries = new Map(old.entries);
  for (const [key, value] of added.entries) {
    if (value.kind !== 'null') entries.set(key, (deep && combine(entries.get(key), value, deep)) || value);
  }
  return map(entries);
}

/** Undefined unless both are maps, lists or strings. */
function combine(old: Value | undefined, added: Value, deep: boolean): Value | undefined {
  if (old?.kind === 'map' && added.kind === 'map') return mergeMaps(old, added, deep);
  if (old?.kind === 'list' && added.kind === 'list') return list([...old.items, ...added.items]);
  return old?.kind === 'string' && added.kind === 'string' ? string(old.value + added.value) : undefined;
}

/** Applies the `parameters` and `parameter_defaults` of environment files in turn, by their merge strategies. */
export class ParameterMerger {
  /** A parameter keeps the strategy of the first file that gives it a value. */
  readonly #strategies = new Map<string, string>();
  readonly #typeOf: (name: string) => ParameterDefinition['type'] | undefined;
  readonly #report: Report;

  constructor(typeOf: (name: string) => ParameterDefinition['type'] | undefined, report: Report) {
    this.#typeOf = typeOf;
    this.#report = report;
  }

  merge(into: Map<string, Value>, section: MapValue, declared: MapValue): void {
    for (const [name, value] of section.entries) {
      if (value.kind === 'null') continue;
      const strategy = this.#strategy(name, declared, section);
      const old = into.get(name);
      into.set(name, old && strategy !== 'overwrite' ? this.#combine(name, old, value, strategy) : value);
    }
  }

  #strategy(name: string, declared: MapValue, section: MapValue): string {
    const valid = (key: string): string | undefined => {
      const written = member(declared, key);
      return MERGE_STRATEGIES.find((strategy) => written && strategy === pythonText(written));
    };
    const earlier = this.#strategies.get(name);
    const strategy = valid(name) ?? earlier ?? valid('default') ?? 'overwrite';
    if (earlier !== undefined && strategy !== earlier && this.#typeOf(name)) {
      const message = `Conflicting merge strategy '${strategy}' for parameter '${name}'`;
      const help = `it is '${earlier}' in the first file that sets the parameter; declare the strategy there`;
      this.#report.error('merge-strategy', message, keySpan(declared, name) ?? keySpan(section, name), help);
    }
    this.#strategies.set(name, earlier ?? strategy);
    return strategy;
  }

  #combine(name: string, old: Value, added: Value, strategy: string): Value {
    const type = this.#typeOf(name);
    if (type === undefined) return added;
    const [before, after] = [old, added].map((value) => convertParameter(type, value)) as [
      Value | string,
      Value | string,
    ];
    // A value of the wrong type is kept, to be reported when the parameter is checked.
    if (typeof after === 'string') return added;
    if (typeof before === 'string') return old;
    const mergeable = type !== 'number' && type !== 'boolean';
    const merged = mergeable && !isTruthy(before) ? after : combine(before, after, strategy === 'deep_merge');
    if (merged) return { ...merged, span: added.span };
    const message = `Invalid merge strategy '${strategy}' for parameter '${name}'`;
    const help = 'only two strings, two lists or two maps can be merged';
    this.#report.add({ severity: 'error', code: 'merge-strategy', message, span: added.span, help, hideSource: true });
    return added;
  }
}
