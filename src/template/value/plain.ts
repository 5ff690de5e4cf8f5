import type { Json } from '../../runtime/json.ts';
import { floatText } from './json-text.ts';
import {
  boolean,
  cachedByContent,
  float,
  hasSecret,
  integer,
  list,
  map,
  markSecret,
  NULL,
  string,
  UNKNOWN,
  type Value,
} from './value.ts';

export { parseJsonText, toJsonText } from './json-text.ts';

export const MASK = '******';

/** Plain data. An unknown becomes undefined, and an integer above 2^53 is rounded. */
export function toPlain(value: Value): Json {
  switch (value.kind) {
    case 'unknown':
      return undefined as unknown as Json;
    case 'null':
      return null;
    case 'integer':
      return Number(value.value);
    case 'list':
      return value.items.map(toPlain);
    case 'map':
      // Unlike assignment, `fromEntries` makes `__proto__` an ordinary key.
      return Object.fromEntries(Array.from(value.entries, ([key, item]) => [key, toPlain(item)]));
    default:
      return value.value;
  }
}

/** Whole numbers become integers; undefined members are left out. */
export function fromPlain(json: Json | undefined): Value {
  if (json === null || json === undefined) return NULL;
  if (typeof json === 'string') return string(json);
  if (typeof json === 'boolean') return boolean(json);
  if (typeof json === 'number') return Number.isInteger(json) && Math.abs(json) < 1e21 ? integer(json) : float(json);
  if (Array.isArray(json)) return list(json.map(fromPlain));
  const entries = new Map<string, Value>();
  for (const [key, item] of Object.entries(json)) if (item !== undefined) entries.set(key, fromPlain(item));
  return { kind: 'map', entries };
}

/** The stored form of a value. A scalar that JSON keeps exactly is itself; all else is an array that starts with a tag. */
export function encodeValue(value: Value): Json {
  return value.secret ? ['s', encodeContent(value)] : encodeContent(value);
}

function encodeContent(value: Value): Json {
  switch (value.kind) {
    case 'unknown':
      return ['u'];
    case 'null':
      return null;
    case 'integer':
      return Number.isSafeInteger(Number(value.value)) ? Number(value.value) : ['i', String(value.value)];
    case 'float':
      return ['f', Object.is(value.value, -0) ? '-0' : String(value.value)];
    case 'list':
    case 'map':
      return encodeCollection(value);
    default:
      return value.value;
  }
}

const encodeCollection = cachedByContent((value): Json => {
  if (value.kind === 'list') return ['l', ...value.items.map(encodeValue)];
  const encoded: Json[] = ['m'];
  for (const [key, item] of value.entries) encoded.push(key, encodeValue(item));
  return encoded;
});

const MIN_CACHED_LENGTH = 32;

/** Keeps a large value shared when the records that share its stored form are decoded. */
const decoded = new WeakMap<object, WeakRef<Value>>();

export function decodeValue(json: Json): Value {
  if (!Array.isArray(json)) return fromPlain(json);
  if (json.length < MIN_CACHED_LENGTH) return decodeTagged(json);
  const value = decoded.get(json)?.deref() ?? decodeTagged(json);
  decoded.set(json, new WeakRef(value));
  return value;
}

function decodeTagged(json: readonly Json[]): Value {
  const [tag, content] = json as readonly [string, Json];
  switch (tag) {
    case 's':
      return markSecret(decodeValue(content));
    case 'u':
      return UNKNOWN;
    case 'i':
      return integer(BigInt(content as string));
    case 'f':
      return float(Number(content));
    case 'l':
      return list(json.slice(1).map(decodeValue));
    case 'm': {
      const entries = new Map<string, Value>();
      for (let at = 1; at < json.length; at += 2) entries.set(json[at] as string, decodeValue(json[at + 1] as Json));
      return { kind: 'map', entries };
    }
    default:
      throw new TypeError('not an encoded value');
  }
}

export function maskSecrets(value: Value): Value {
  if (value.secret) return string(MASK);
  if (!hasSecret(value)) return value;
  if (value.kind === 'list') return list(value.items.map(maskSecrets));
  if (value.kind === 'map') return map(Array.from(value.entries, ([key, item]) => [key, maskSecrets(item)]));
  return value;
}

/** The secret strings and numbers inside a value, each once, for redacting from messages. */
export function secretTexts(value: Value): string[] {
  if (!hasSecret(value)) return [];
  const texts = new Set<string>();
  const visit = (node: Value, inherited: boolean): void => {
    const secret = inherited || node.secret === true;
    if (!secret && !hasSecret(node)) return;
    if (node.kind === 'list') for (const item of node.items) visit(item, secret);
    else if (node.kind === 'map') for (const item of node.entries.values()) visit(item, secret);
    else if (secret && node.kind === 'float') texts.add(floatText(node.value));
    else if (secret && (node.kind === 'string' || node.kind === 'integer')) texts.add(String(node.value));
  };
  visit(value, false);
  texts.delete('');
  return [...texts];
}
