/** A range of characters in a source file. Lines and columns count from 1. */
export interface Span {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** Characters to underline, on the first line. */
  readonly length: number;
}

interface Marks {
  readonly span?: Span;
  /** This value, and all inside it, came from a hidden parameter or a generated secret. */
  readonly secret?: true;
}

interface Literal extends Marks {
  /** The unquoted text that it was read from, if the value is spelled differently as text: `1.10`, `0755`, `no`. */
  readonly written?: string;
}

export interface NullValue extends Marks {
  readonly kind: 'null';
}
export interface BooleanValue extends Literal {
  readonly kind: 'boolean';
  readonly value: boolean;
}
export interface IntegerValue extends Literal {
  readonly kind: 'integer';
  readonly value: bigint;
}
export interface FloatValue extends Literal {
  readonly kind: 'float';
  readonly value: number;
}
export interface StringValue extends Marks {
  readonly kind: 'string';
  readonly value: string;
}
export interface ListValue extends Marks {
  readonly kind: 'list';
  readonly items: readonly Value[];
}
export interface MapValue extends Marks {
  readonly kind: 'map';
  readonly entries: ReadonlyMap<string, Value>;
  readonly keySpans?: ReadonlyMap<string, Span>;
}
/** Stands for a value that exists only once something has been created, or a parameter has been given. */
export interface UnknownValue extends Marks {
  readonly kind: 'unknown';
  /** The value is the id of an object that will be created, so it cannot equal any existing value. */
  readonly fresh?: true;
  /** It is the id of the resource that this names in a plan. */
  readonly idOf?: string;
}

/** A template value: unlike plain JavaScript it keeps key order, integer versus float, position and marks. */
export type Value =
  NullValue | BooleanValue | IntegerValue | FloatValue | StringValue | ListValue | MapValue | UnknownValue;

export type Collection = ListValue | MapValue;

export const NULL: NullValue = { kind: 'null' };
export const UNKNOWN: UnknownValue = { kind: 'unknown' };

export const boolean = (value: boolean): BooleanValue => ({ kind: 'boolean', value });
export const integer = (value: number | bigint): IntegerValue => ({ kind: 'integer', value: BigInt(value) });
export const float = (value: number): FloatValue => ({ kind: 'float', value });
export const string = (value: string): StringValue => ({ kind: 'string', value });
export const list = (items: readonly Value[]): ListValue => ({ kind: 'list', items });
export const map = (entries: Iterable<readonly [string, Value]> = []): MapValue => ({
  kind: 'map',
  entries: new Map(entries),
});

export function markSecret<V extends Value>(value: V): V {
  return value.secret ? value : { ...value, secret: true };
}

/** Smaller collections are quicker to go through again than to cache. */
const MIN_CACHED_LENGTH = 32;

/** The items or entries of a large collection. Copies that differ only in their marks have the same ones. */
export function largeContentOf(value: Collection): object | undefined {
  if (value.kind === 'list') return value.items.length >= MIN_CACHED_LENGTH ? value.items : undefined;
  return value.entries.size >= MIN_CACHED_LENGTH ? value.entries : undefined;
}

/**
 * Caches a function of a collection's content, so that a large value that many resources share is gone through once.
 * The function must ignore the collection's own marks.
 */
export function cachedByContent<T, C extends Collection = Collection>(compute: (value: C) => T): (value: C) => T {
  const cache = new WeakMap<object, T>();
  return (value) => {
    const content = largeContentOf(value);
    if (!content) return compute(value);
    if (!cache.has(content)) cache.set(content, compute(value));
    return cache.get(content) as T;
  };
}

/** Makes a function that tells whether a value, or any value inside it, passes the test. */
export function containing(test: (value: Value) => boolean): (value: Value) => boolean {
  const inside = cachedByContent((value): boolean => {
    if (value.kind === 'list') return value.items.some(contains);
    for (const item of value.entries.values()) if (contains(item)) return true;
    return false;
  });
  const contains = (value: Value): boolean =>
    test(value) || ((value.kind === 'list' || value.kind === 'map') && inside(value));
  return contains;
}

export const hasUnknown = containing(({ kind }) => kind === 'unknown');
export const hasSecret = containing(({ secret }) => secret === true);

/** For the content of a large collection, that of another which was last found equal to it. */
const equalContent = new WeakMap<object, WeakRef<object>>();

function sameContent(a: Collection, b: Value): boolean {
  if (a.kind === 'list') {
    if (b.kind !== 'list' || a.items.length !== b.items.length) return false;
    return a.items.every((item, index) => sameValue(item, b.items[index] as Value));
  }
  if (b.kind !== 'map' || a.entries.size !== b.entries.size) return false;
  for (const [key, item] of a.entries) if (!sameValue(item, b.entries.get(key) ?? UNKNOWN)) return false;
  return true;
}

function sameCollection(a: Collection, b: Value): boolean {
  const [own, other] = [largeContentOf(a), b.kind === a.kind ? largeContentOf(b) : undefined];
  if (!own || !other) return sameContent(a, b);
  if (equalContent.get(own)?.deref() === other) return true;
  const same = sameContent(a, b);
  if (same) equalContent.set(own, new WeakRef(other));
  return same;
}

/** Equality of content: marks and key order do not count, `1` differs from `1.0`, and an unknown equals nothing. */
export function sameValue(a: Value, b: Value): boolean {
  switch (a.kind) {
    case 'unknown':
      return false;
    case 'null':
      return b.kind === 'null';
    case 'list':
    case 'map':
      return sameCollection(a, b);
    default:
      return b.kind === a.kind && Object.is(a.value, b.value);
  }
}

/** The items of a list, or else the value as the only item. */
export function oneOrMany(value: Value | undefined): readonly Value[] {
  return value?.kind === 'list' ? value.items : value ? [value] : [];
}
