import { LRUCache } from 'lru-cache';
import { measure } from './measure.ts';
import { list, markSecret, string, type Value } from './value.ts';

/** Gives a converted value the position and the secret mark of its source. */
export function derivedFrom(source: Value, converted: Value): Value {
  if (converted === source) return source;
  const value = source.span ? { ...converted, span: source.span } : converted;
  return measure(source).secret ? markSecret(value) : value;
}

const MIN_CACHED_LENGTH = 256;

/** Every member of a group may be handed the same long text, and they then share one list. */
const recentlySplit = new LRUCache<string, Value>({
  max: 8,
  maxSize: 1_000_000,
  sizeCalculation: (_, text) => text.length,
  memoMethod: (text) => split(text),
});

const split = (text: string): Value => list(text === '' ? [] : text.split(',').map(string));

export const splitCommas = (text: string): Value =>
  text.length < MIN_CACHED_LENGTH ? split(text) : recentlySplit.memo(text);
