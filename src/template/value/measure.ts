import type { Limits } from '../limits.ts';
import type { Value } from './value.ts';

export interface Measure {
  /** The number of values inside; a shared one counts each time. A map or a long text counts as several. */
  readonly size: number;
  readonly depth: number;
  readonly unknown: boolean;
  readonly secret: boolean;
}

/** A map takes the memory of this many other values. */
export const MAP_SIZE = 5;
const CHARACTERS_PER_VALUE = 32;
/** Smaller collections are quicker to measure again than to cache. */
const MIN_CACHED_SIZE = 32;

export const textSize = (length: number): number => 1 + Math.floor(length / CHARACTERS_PER_VALUE);

const cache = new WeakMap<object, Measure>();

function measureContent(content: readonly Value[] | ReadonlyMap<string, Value>): Measure {
  const known = cache.get(content);
  if (known) return known;
  const total = { size: Array.isArray(content) ? 1 : MAP_SIZE, depth: 1, unknown: false, secret: false };
  content.forEach((item: Value, key: string | number) => {
    const { size, depth, unknown, secret } = measure(item);
    total.size += size + (typeof key === 'string' ? textSize(key.length) - 1 : 0);
    total.depth = Math.max(total.depth, depth + 1);
    total.unknown ||= unknown;
    total.secret ||= secret;
  });
  if (total.size >= MIN_CACHED_SIZE) cache.set(content, total);
  return total;
}

/** Takes time in proportion to the memory that a value uses, however often its parts are shared. */
export function measure(value: Value): Measure {
  if (value.kind === 'list' || value.kind === 'map') {
    const content = measureContent(value.kind === 'list' ? value.items : value.entries);
    return value.secret ? { ...content, secret: true } : content;
  }
  const size = value.kind === 'string' ? textSize(value.value.length) : 1;
  return { size, depth: 0, unknown: value.kind === 'unknown', secret: value.secret === true };
}

export const tooManyValues = (limits: Limits): string => `has more than ${limits.valueNodes} values (limit valueNodes)`;
export const tooManyResources = (limits: Limits): string =>
  `Maximum resources per stack exceeded (${limits.resources}).`;
export const tooDeep = (limits: Limits): string =>
  `is nested more than ${limits.valueDepth} levels deep (limit valueDepth)`;

/** If the value is too large or too deep, says so in words that follow its name in a message. */
export function exceededLimit(value: Value, limits: Limits): string | undefined {
  const { size, depth } = measure(value);
  if (size > limits.valueNodes) return tooManyValues(limits);
  return depth > limits.valueDepth ? tooDeep(limits) : undefined;
}
