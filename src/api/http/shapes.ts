import type { JsonObject } from '../../runtime/json.ts';

// JSON schemas of replies, for the OpenAPI document.

export const TEXT = { type: 'string' };
export const FLAG = { type: 'boolean' };
export const COUNT = { type: 'integer' };
export const TIME = { type: 'string', format: 'date-time' };
export const OBJECT = { type: 'object' };
export const ANY = {};

export const orNull = (shape: JsonObject): JsonObject => ({ anyOf: [shape, { type: 'null' }] });
export const listOf = (items: JsonObject): JsonObject => ({ type: 'array', items });

/** A name that ends in `?` is optional. */
export function shape(members: Readonly<Record<string, JsonObject>>): JsonObject {
  const entries = Object.entries(members).map(([name, member]) => [name.replace(/\?$/, ''), member]);
  const required = Object.keys(members).filter((name) => !name.endsWith('?'));
  return { type: 'object', properties: Object.fromEntries(entries), required };
}

export const LINKS = listOf(shape({ href: TEXT, rel: TEXT }));

export const ERROR = shape({
  code: COUNT,
  title: TEXT,
  explanation: TEXT,
  error: shape({ type: TEXT, message: TEXT, traceback: { type: 'null' } }),
});
