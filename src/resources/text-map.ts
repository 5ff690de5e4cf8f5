import type { JsonObject } from '../runtime/json.ts';
import { fromPlain, toJsonText } from '../template/value/plain.ts';
import type { Value } from '../template/value/value.ts';

export type TextMap = Readonly<Record<string, string>>;

/** For services whose metadata holds only text: any other value is written as JSON. */
export function textMap(value: Value | undefined): TextMap {
  if (value?.kind !== 'map') return {};
  const text = (item: Value): string => (item.kind === 'string' ? item.value : toJsonText(item, { python: true }));
  return Object.fromEntries([...value.entries].map(([key, item]) => [key, text(item)]));
}

export const plainTextMap = (map: JsonObject | undefined): TextMap => textMap(fromPlain(map));

export const sameTextMap = (a: TextMap, b: TextMap): boolean =>
  Object.keys(a).length === Object.keys(b).length && Object.entries(a).every(([key, text]) => b[key] === text);

export const omitKeys = (map: TextMap, ...keys: string[]): TextMap =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

/** For drift detection: `wanted` if the live map is its text form, and otherwise the live map. */
export const textMapAs = (wanted: JsonObject | undefined, live: TextMap): JsonObject | undefined =>
  sameTextMap(plainTextMap(wanted), live) ? wanted : live;

/** Updates a service's map: `unset` for each key that is not wanted, then `set` if any value is new or different. */
export async function syncTextMap(
  live: TextMap,
  wanted: JsonObject | undefined,
  change: { set(entries: TextMap): Promise<unknown>; unset(key: string): Promise<unknown> },
): Promise<TextMap> {
  const texts = plainTextMap(wanted);
  for (const key of Object.keys(live)) if (!Object.hasOwn(texts, key)) await change.unset(key);
  if (Object.entries(texts).some(([key, text]) => live[key] !== text)) await change.set(texts);
  return texts;
}
