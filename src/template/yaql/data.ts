import { Pattern } from '../regex/pattern.ts';
import { floatText } from '../value/json-text.ts';
import { checkLength, spend, spendOnText } from './budget.ts';
import { fail } from './error.ts';

/** What expressions compute with. A `bigint` is an integer and a `number` a float. */
export type Data = null | boolean | bigint | number | string | List | Dict | DataSet | Stream | Pattern | Scope;
export type List = readonly Data[];
export type Pair = readonly [key: Data, value: Data];
export type Numeric = bigint | number;

export class Dict {
  readonly #pairs = new Map<string, Pair>();

  constructor(pairs: Iterable<Pair>) {
    for (const [key, value] of pairs) {
      const identity = identityOf(key);
      const earlier = this.#pairs.get(identity);
      this.#pairs.set(identity, [earlier ? earlier[0] : key, value]);
    }
  }

  get size(): number {
    return this.#pairs.size;
  }

  get(key: Data): Data | undefined {
    return this.#pairs.get(identityOf(key))?.[1];
  }

  pairs(): Pair[] {
    spend(this.size);
    return [...this.#pairs.values()];
  }
}

/** Keeps the order in which items were added. */
export class DataSet {
  readonly #items = new Map<string, Data>();

  constructor(items: Iterable<Data> = []) {
    for (const item of items) this.add(item);
  }

  get size(): number {
    return this.#items.size;
  }

  /** For use only while the set is being built. Returns whether the item is new. */
  add(item: Data): boolean {
    const identity = identityOf(item);
    if (this.#items.has(identity)) return false;
    this.#items.set(identity, item);
    return true;
  }

  has(item: Data): boolean {
    return this.#items.has(identityOf(item));
  }

  [Symbol.iterator](): Iterator<Data> {
    return this.#items.values();
  }
}

/** A lazy sequence, which may be endless. Like a Python iterator it is used up by reading. */
export class Stream {
  readonly #source: Iterator<Data>;

  constructor(source: Iterable<Data>) {
    this.#source = source[Symbol.iterator]();
  }

  [Symbol.iterator](): Iterator<Data> {
    return { next: () => this.#source.next() };
  }
}

export type DefinedFunction = (positional: readonly Data[], named: ReadonlyMap<string, Data>) => Data;

const LOOKUP_STEPS = 0.05;

/** Variables and `def`ined functions. A scope is also a value: `let` returns one, and `->` enters it. */
export class Scope {
  readonly #parent: Scope | undefined;
  readonly #positional: readonly Data[];
  readonly #named: ReadonlyMap<string, Data> | undefined;
  #function: readonly [string, DefinedFunction] | undefined;

  /** `positional` are `$1` (which is also `$`), `$2` and so on. */
  constructor(parent: Scope | undefined, positional: readonly Data[], named?: ReadonlyMap<string, Data>) {
    this.#parent = parent;
    this.#positional = positional;
    this.#named = named;
  }

  /** An unset variable is null. */
  variable(name: string): Data {
    const index = Number(name) - 1;
    for (let scope: Scope | undefined = this; scope; scope = scope.#parent) {
      spend(LOOKUP_STEPS);
      const value = index >= 0 ? scope.#positional[index] : scope.#named?.get(name);
      if (value !== undefined) return value;
    }
    return null;
  }

  /** `make` is given the new scope, so that the function can call itself. */
  define(name: string, make: (scope: Scope) => DefinedFunction): Scope {
    const scope = new Scope(this, []);
    scope.#function = [name, make(scope)];
    return scope;
  }

  function(name: string): DefinedFunction | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.#parent) {
      spend(LOOKUP_STEPS);
      if (scope.#function?.[0] === name) return scope.#function[1];
    }
    return undefined;
  }
}

export type Collection = List | DataSet | Stream;

export const isList = (data: Data): data is List => Array.isArray(data);
export const isNumeric = (data: Data): data is Numeric => typeof data === 'bigint' || typeof data === 'number';
export const isCollection = (data: Data): data is Collection =>
  isList(data) || data instanceof Stream || data instanceof DataSet;

/** Iterates over a collection, counting a step for each item. */
export function itemsOf(collection: Collection): Iterable<Data> {
  return {
    [Symbol.iterator]() {
      const source = collection[Symbol.iterator]();
      return {
        next() {
          spend(1);
          return source.next();
        },
      };
    },
  };
}

export function isTruthy(data: Data): boolean {
  if (isList(data)) return data.length > 0;
  if (data instanceof Dict || data instanceof DataSet) return data.size > 0;
  return Boolean(data) || Number.isNaN(data);
}

export function typeName(data: Data): string {
  if (data === null) return 'null';
  if (typeof data === 'bigint') return 'integer';
  if (typeof data === 'number') return 'float';
  if (typeof data !== 'object') return typeof data;
  if (isCollection(data)) return isList(data) ? 'list' : data instanceof DataSet ? 'set' : 'iterator';
  return data instanceof Dict ? 'dict' : data instanceof Pattern ? 'regex' : 'context';
}

const serials = new WeakMap<object, number>();
let lastSerial = 0;

/** A text that two values share exactly if they are equal. As in Python, `1`, `1.0` and `true` are equal. */
function identityOf(data: Data): string {
  if (data === null) return 'null';
  if (typeof data === 'string') {
    spendOnText(data.length);
    return `${data.length}"${data}`;
  }
  if (typeof data === 'number' && !Number.isInteger(data)) return String(data);
  if (typeof data !== 'object') return BigInt(data).toString(16);
  if (data instanceof Pattern) return `/${identityOf(data.text)}`;
  if (isList(data)) return `[${joinAll(Array.from(itemsOf(data), identityOf), ',')}]`;
  if (data instanceof DataSet) return `<${joinAll(Array.from(itemsOf(data), identityOf).sort(), ',')}>`;
  if (data instanceof Dict) return `{${joinAll(data.pairs().map(identityOf).sort(), ',')}}`;
  if (!serials.has(data)) serials.set(data, ++lastSerial);
  return `@${serials.get(data)}`;
}

export function joinAll(parts: readonly string[], separator: string): string {
  spendOnText(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

export function equal(left: Data, right: Data): boolean {
  if (typeof left !== 'string' || typeof right !== 'string') {
    return typeof left !== 'string' && typeof right !== 'string' && identityOf(left) === identityOf(right);
  }
  if (left.length === right.length) spendOnText(left.length);
  return left === right;
}

/** Orders two values: negative, zero or positive, or NaN if either is NaN. Null comes before everything. */
export function compare(left: Data, right: Data): number {
  if (left === null || right === null) return Number(left !== null) - Number(right !== null);
  if (isNumeric(left) && isNumeric(right)) return left < right ? -1 : left > right ? 1 : left >= right ? 0 : Number.NaN;
  if (typeof left !== 'string' || typeof right !== 'string') {
    return fail(`cannot compare ${typeName(left)} with ${typeName(right)}`);
  }
  let index = 0;
  while (index < left.length && left[index] === right[index]) index++;
  spendOnText(index);
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

function quote(text: string): string {
  spendOnText(text.length);
  checkLength(text.length * 2);
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\'\p{Cc}]/gu, (character) => {
    spend(1);
    if (character === "'") return mark === "'" ? "\\'" : "'";
    if ('\\\n\r\t'.includes(character)) return JSON.stringify(character).slice(1, -1);
    return `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  });
  return mark + escaped + mark;
}

/** Python's `repr`. YAQL's lists are tuples in Python, and are written as such. */
export function represent(data: Data): string {
  if (data === null) return 'None';
  if (typeof data === 'boolean') return data ? 'True' : 'False';
  if (typeof data === 'string') return quote(data);
  if (typeof data === 'bigint') return String(data);
  if (typeof data === 'number') return floatText(data);
  if (data instanceof Dict) {
    const pairs = data.pairs().map((pair) => joinAll(pair.map(represent), ': '));
    return `{${joinAll(pairs, ', ')}}`;
  }
  if (!isCollection(data)) return `<${typeName(data)}>`;
  const items = Array.from(itemsOf(data), represent);
  const inside = joinAll(items, ', ');
  return data instanceof DataSet ? `frozenset({${inside}})` : `(${inside}${items.length === 1 ? ',' : ''})`;
}

/** As YAQL's `str`. */
export function textOf(data: Data): string {
  return data === null || typeof data === 'boolean' || typeof data === 'string' ? String(data) : represent(data);
}
