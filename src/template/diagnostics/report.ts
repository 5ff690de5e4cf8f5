import { isTruthy } from '../value/python.ts';
import { type MapValue, map, type Span, type Value } from '../value/value.ts';
import type { Checked, Diagnostic } from './diagnostic.ts';
import { didYouMean } from './suggest.ts';

const KIND_NAMES: Readonly<Record<Value['kind'], string>> = {
  null: 'null',
  boolean: 'a boolean',
  integer: 'an integer',
  float: 'a number',
  string: 'a string',
  list: 'a list',
  map: 'a map',
  unknown: 'a value that is not known yet',
};

export const kindOf = (value: Value): string => KIND_NAMES[value.kind];

export const keySpan = (owner: MapValue, key: string): Span | undefined =>
  owner.keySpans?.get(key) ?? owner.entries.get(key)?.span ?? owner.span;

/** A map's member, unless it is absent or null. */
export function member(owner: MapValue, key: string): Value | undefined {
  const value = owner.entries.get(key);
  return value?.kind === 'null' ? undefined : value;
}

const MAX_LISTED = 30;

/** Help for a name that is not among the valid ones: the nearest, or else all of them if they are few. */
export function suggestOrList(word: string, valid: readonly string[]): string | undefined {
  const listable = valid.length > 0 && valid.length <= MAX_LISTED;
  return didYouMean(word, valid) ?? (listable ? `expected one of: ${valid.join(', ')}` : undefined);
}

/** Further problems of one severity are dropped: nobody reads them, and finding suggestions for them is slow. */
const MAX_DIAGNOSTICS = 500;

/** Collects the problems of one run, and checks the shapes that documents are made of. */
export class Report {
  readonly #diagnostics: Diagnostic[] = [];
  readonly #counts = { error: 0, warning: 0, note: 0 };

  get failed(): boolean {
    return this.#counts.error > 0;
  }

  get full(): boolean {
    return this.#counts.error >= MAX_DIAGNOSTICS;
  }

  add(diagnostic: Diagnostic): void {
    if (this.#counts[diagnostic.severity]++ < MAX_DIAGNOSTICS) this.#diagnostics.push(diagnostic);
  }

  error(code: string, message: string, span?: Span, help?: string): undefined {
    this.add({ severity: 'error', code, message, ...(span && { span }), ...(help && { help }) });
  }

  warn(code: string, message: string, span?: Span, help?: string): void {
    this.add({ severity: 'warning', code, message, ...(span && { span }), ...(help && { help }) });
  }

  take<T>({ value, diagnostics }: Checked<T>): T {
    for (const diagnostic of diagnostics) this.add(diagnostic);
    return value;
  }

  with<T>(value: T): Checked<T> {
    return { value, diagnostics: this.#diagnostics };
  }

  expect<K extends Value['kind']>(kind: K, value: Value | undefined, what: string): (Value & { kind: K }) | undefined {
    if (value === undefined || value.kind === kind) return value as (Value & { kind: K }) | undefined;
    return this.error('wrong-type', `${what} must be ${KIND_NAMES[kind]}, not ${kindOf(value)}`, value.span);
  }

  /** A member that must be a map. Any empty value counts as an empty map, as in Heat. */
  section(owner: MapValue, key: string): MapValue {
    const value = owner.entries.get(key);
    return (value && isTruthy(value) && this.expect('map', value, `"${key}"`)) || map();
  }

  /** Reports every key that is not valid. The help is what `explain` returns, or else a suggestion. */
  onlyKeys(
    owner: MapValue,
    valid: readonly string[],
    describe: (key: string) => string,
    explain?: (key: string) => string | undefined,
  ): void {
    for (const key of owner.entries.keys()) {
      if (valid.includes(key) || this.full) continue;
      this.error('unknown-key', describe(key), keySpan(owner, key), explain?.(key) ?? suggestOrList(key, valid));
    }
  }
}
