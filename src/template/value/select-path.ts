import { markSecret, NULL, string, UNKNOWN, type Value } from './value.ts';

/** Python's `collection[key]`. A negative index counts from the end of a list or text. */
export function selectKey(collection: Value, key: Value): Value | undefined {
  if (collection.kind === 'unknown' || key.kind === 'unknown') return UNKNOWN;
  if (collection.kind === 'map') return key.kind === 'string' ? collection.entries.get(key.value) : undefined;
  if (key.kind !== 'integer' && key.kind !== 'boolean') return undefined;
  if (collection.kind === 'list') return collection.items.at(Number(key.value));
  const character = collection.kind === 'string' ? [...collection.value].at(Number(key.value)) : undefined;
  return character === undefined ? undefined : string(character);
}

/** Follows keys and indexes as `get_attr` does: a path that leads nowhere gives null. */
export function selectPath(value: Value, path: readonly Value[]): Value {
  let selected = value;
  for (const key of path) {
    const next = selectKey(selected, key);
    if (!next) return NULL;
    selected = selected.secret || key.secret ? markSecret(next) : next;
  }
  return selected;
}
