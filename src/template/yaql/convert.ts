import type { Limits } from '../limits.ts';
import { boolean, cachedByContent, float, integer, list, map, NULL, string, type Value } from '../value/value.ts';
import { type Data, Dict, isCollection, itemsOf, textOf, typeName } from './data.ts';
import { exceed, fail } from './error.ts';

export function fromValue(value: Value): Data {
  switch (value.kind) {
    case 'null':
      return null;
    case 'unknown':
      return fail('the data is not known yet');
    case 'list':
    case 'map':
      return fromCollection(value);
    default:
      return value.value;
  }
}

const fromCollection = cachedByContent(
  (value): Data =>
    value.kind === 'list'
      ? value.items.map(fromValue)
      : new Dict(Array.from(value.entries, ([key, item]) => [key, fromValue(item)])),
);

/** Streams and sets become lists, and keys strings. Shared parts count each time they appear. */
export function toValue(result: Data, limits: Limits): Value {
  let [nodes, characters] = [0, 0];
  const counted = (text: string): string => {
    characters += text.length;
    if (characters > limits.stringLength) exceed(`the result exceeds the limit of ${limits.stringLength} characters`);
    return text;
  };
  const keyText = (key: Data): string =>
    typeof key === 'object' && key !== null ? fail(`a ${typeName(key)} cannot be a key of the result`) : textOf(key);

  function convert(data: Data, depth: number): Value {
    if (++nodes > limits.valueNodes) exceed(`the result exceeds the limit of ${limits.valueNodes} values`);
    if (depth > limits.valueDepth) exceed(`the result is nested deeper than the limit of ${limits.valueDepth} levels`);
    if (data === null) return NULL;
    if (typeof data === 'boolean') return boolean(data);
    if (typeof data === 'bigint') return integer(data);
    if (typeof data === 'number') return float(data);
    if (typeof data === 'string') return string(counted(data));
    if (isCollection(data)) return list(Array.from(itemsOf(data), (item) => convert(item, depth + 1)));
    if (!(data instanceof Dict)) return fail(`a ${typeName(data)} cannot be part of the result`);
    return map(data.pairs().map(([key, item]) => [counted(keyText(key)), convert(item, depth + 1)]));
  }
  return convert(result, 0);
}
