import { Exact } from '../provider/resource-type.ts';
import type { Json } from '../runtime/json.ts';
import { toJsonText } from '../template/value/json-text.ts';
import { fromPlain, maskSecrets } from '../template/value/plain.ts';
import { list, type Value } from '../template/value/value.ts';

function toValue(data: unknown): Value {
  if (data instanceof Exact) return data.value;
  if (Array.isArray(data)) return list(data.map(toValue));
  if (typeof data !== 'object' || data === null) return fromPlain(data as Json);
  const entries = new Map<string, Value>();
  for (const [key, item] of Object.entries(data))
    if (item !== undefined && typeof item !== 'function') entries.set(key, toValue(item));
  return { kind: 'map', entries };
}

/** Like `JSON.stringify`, but an `Exact` keeps its key order, its big integers and its `1.0`. */
export const jsonText = (data: unknown, indent = 0): string => toJsonText(toValue(data), { indent });

/** A copy of a view in which every secret value is masked. */
export function withSecretsMasked<T>(data: T): T {
  if (data instanceof Exact) return new Exact(maskSecrets(data.value)) as T;
  if (Array.isArray(data)) return data.map(withSecretsMasked) as T;
  if (typeof data !== 'object' || data === null) return data;
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, withSecretsMasked(item)])) as T;
}
