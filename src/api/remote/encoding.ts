import { Exact } from '../../provider/resource-type.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import { decodeValue, encodeValue } from '../../template/value/plain.ts';

// Arguments and results as JSON. What JSON cannot hold is written as `{"$": [kind, content]}`.

const TAG = '$';

const tagged = (kind: string, content: Json): Json => ({ [TAG]: [kind, content] });

/** Members that are undefined are left out. */
export function encode(data: unknown): Json {
  if (data === undefined) return tagged('undefined', null);
  if (typeof data === 'function') throw new TypeError('A function cannot be sent to a server.');
  if (typeof data === 'bigint') return tagged('bigint', String(data));
  if (Object.is(data, -0)) return tagged('number', '-0');
  if (typeof data === 'number' && !Number.isFinite(data)) return tagged('number', String(data));
  if (typeof data !== 'object' || data === null) return data as Json;
  if (Array.isArray(data)) return data.map(encode);
  if (data instanceof Exact) return tagged('exact', encodeValue(data.value));
  if (data instanceof Map) return tagged('map', encode([...data]));
  const members = Object.entries(data).filter(([, item]) => item !== undefined);
  if (Object.hasOwn(data, TAG)) return tagged('object', encode(members));
  return Object.fromEntries(members.map(([key, item]) => [key, encode(item)]));
}

/** Throws if the JSON is not what `encode` writes, or is nested deeper than `maxDepth`. */
export function decode(json: Json, maxDepth: number = Number.POSITIVE_INFINITY): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (maxDepth <= 0) throw new RangeError('it is nested too deeply');
  const inner = (item: Json): unknown => decode(item, maxDepth - 1);
  if (Array.isArray(json)) return json.map(inner);
  if (!Object.hasOwn(json, TAG))
    return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, inner(item as Json)]));

  const [kind, content] = (json as JsonObject)[TAG] as [string, Json];
  const pairs = () => (content as [Json, Json][]).map(([key, item]) => [inner(key), inner(item)] as const);
  switch (kind) {
    case 'undefined':
      return undefined;
    case 'bigint':
      return BigInt(String(content));
    case 'number':
      return Number(content);
    case 'exact':
      return new Exact(decodeValue(content));
    case 'map':
      return new Map(pairs());
    case 'object':
      return Object.fromEntries(pairs());
    default:
      throw new TypeError('it has an unknown tag');
  }
}
