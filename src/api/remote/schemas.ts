import * as v from 'valibot';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import type { Value } from '../../template/value/value.ts';

// What a server accepts as arguments. Its clients are not trusted to have kept to the types.

/** PostgreSQL can neither store nor compare NUL or half a surrogate pair. */
export const word = v.pipe(v.string(), v.regex(/^[^\0\p{Surrogate}]*$/u, 'Invalid character'));
export const text = v.optional(word);
export const texts = v.optional(v.array(word));
export const flag = v.optional(v.boolean());
export const count = v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0)));
export const depth = v.optional(v.union([count, v.literal(Number.POSITIVE_INFINITY)]));
export const oneOf = <const Choice extends string>(...choices: Choice[]) => v.optional(v.picklist(choices));

function isJson(data: unknown): boolean {
  if (typeof data !== 'object') return ['string', 'number', 'boolean'].includes(typeof data);
  if (data === null) return true;
  return (Array.isArray(data) || Object.getPrototypeOf(data) === Object.prototype) && Object.values(data).every(isJson);
}

// Valibot's `record` would drop keys such as "constructor", which are a user's to choose.
export const json = v.custom<Json>(isJson);
export const jsonObject = v.custom<JsonObject>((data) => isJson(data) && isJsonObject(data as Json));
export const pairs = v.optional(
  v.custom<Record<string, string>>(
    (data) => v.is(jsonObject, data) && Object.values(data).every((item) => v.is(word, item)),
  ),
);

const span = v.object({ file: v.string(), line: v.number(), column: v.number(), length: v.number() });
const marks = { span: v.optional(span), secret: v.optional(v.literal(true)) };
const literal = { ...marks, written: v.optional(v.string()) };

const value: v.GenericSchema<unknown, Value> = v.variant('kind', [
  v.object({ ...marks, kind: v.literal('null') }),
  v.object({ ...marks, kind: v.literal('string'), value: v.string() }),
  v.object({ ...literal, kind: v.literal('boolean'), value: v.boolean() }),
  v.object({ ...literal, kind: v.literal('integer'), value: v.bigint() }),
  v.object({ ...literal, kind: v.literal('float'), value: v.union([v.number(), v.nan()]) }),
  v.object({ ...marks, kind: v.literal('list'), items: v.array(v.lazy(() => value)) }),
  v.object({ ...marks, kind: v.literal('map'), entries: v.lazy(() => v.map(v.string(), value)) }),
]);

export const file = v.object({ name: v.string(), text: v.string() });

/** The members of a source, besides its template. */
export const INPUTS = {
  environments: v.array(file),
  files: v.map(v.string(), v.string()),
  links: v.optional(v.map(v.string(), v.map(v.string(), v.string()))),
  parameters: v.map(v.string(), value),
};
