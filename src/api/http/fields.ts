import type { JsonObject } from '../../runtime/json.ts';
import type { MapValue, Value } from '../../template/value/value.ts';
import { badRequest } from './api-error.ts';

/** One member of a query, a body or the settings: how it is read, and its JSON schema for the OpenAPI document. */
export interface Field<T> {
  readonly schema: JsonObject;
  readonly required?: true;
  /** In a query, its key may come several times. */
  readonly repeatable?: true;
  /** An absent member and a null one both come as `undefined`. */
  read(value: Value | undefined, name: string): T;
}

export type Fields = Readonly<Record<string, Field<unknown>>>;
export type ValuesOf<F extends Fields> = { readonly [K in keyof F]: ReturnType<F[K]['read']> };

export function field<T>(schema: JsonObject, read: (value: Value, name: string) => T): Field<T | undefined> {
  return { schema, read: (value, name) => (value === undefined ? undefined : read(value, name)) };
}

export function required<T>(inner: Field<T | undefined>, message?: string): Field<T> {
  return {
    ...inner,
    required: true,
    read(value, name) {
      if (value === undefined) throw badRequest(message ?? `Missing mandatory (${name}) key.`);
      return inner.read(value, name) as T;
    },
  };
}

export function withDefault<T>(inner: Field<T | undefined>, fallback: NoInfer<T>): Field<T> {
  return {
    ...inner,
    schema: { ...inner.schema, default: fallback as JsonObject },
    read: (value, name) => inner.read(value, name) ?? fallback,
  };
}

function textOf(value: Value, name: string): string {
  if (value.kind !== 'string') throw badRequest(`"${name}" must be a string.`);
  // PostgreSQL cannot store or compare it.
  if (value.value.includes('\0')) throw badRequest(`"${name}" must not contain a NUL character.`);
  if (/\p{Surrogate}/u.test(value.value)) throw badRequest(`"${name}" is not valid Unicode.`);
  return value.value;
}

export const text = (description: string, maxLength?: number): Field<string | undefined> =>
  field({ type: 'string', description, maxLength }, (value, name) => {
    const result = textOf(value, name);
    if (result.length > (maxLength ?? Infinity)) throw badRequest(`"${name}" is longer than ${maxLength} characters.`);
    return result;
  });

/** Also takes the words in any case, as Python's clients send them. */
export const flag = (description: string): Field<boolean | undefined> =>
  field({ type: 'boolean', description }, (value, name) => {
    const word = 'value' in value ? String(value.value) : value.kind;
    if (/^(true|false)$/i.test(word)) return word.toLowerCase() === 'true';
    throw badRequest(`Unrecognized value "${word}" for "${name}", acceptable values are: true, false.`);
  });

const MAX_COUNT = 2 ** 31 - 1;

export const count = (description: string): Field<number | undefined> =>
  field({ type: 'integer', minimum: 0, description }, (value, name) => {
    const digits = value.kind === 'integer' || value.kind === 'string' ? String(value.value) : '';
    if (!/^-?\d+$/.test(digits)) throw badRequest(`Only integer is acceptable by '${name}'.`);
    if (Number(digits) < 0)
      throw badRequest(`Value '${digits}' is invalid for '${name}' which only accepts non-negative integer.`);
    return Math.min(Number(digits), MAX_COUNT);
  });

export const oneOf = <const T extends string>(choices: readonly T[], description: string): Field<T | undefined> =>
  field({ type: 'string', enum: choices, description }, (value, name) => {
    const given = textOf(value, name);
    const choice = choices.find((candidate) => candidate.toLowerCase() === given.toLowerCase());
    if (choice === undefined) throw badRequest(`Invalid ${name} "${given}", valid values are: ${choices.join(', ')}.`);
    return choice;
  });

const LIST_SCHEMA = { type: 'array', items: { type: 'string' } };

const textsOf = (value: Value, name: string): string[] =>
  (value.kind === 'list' ? value.items : [value]).map((item) => textOf(item, name));

/** A list of strings; in a query, a key that may be repeated. */
export const texts = (description: string): Field<string[] | undefined> => ({
  ...field({ ...LIST_SCHEMA, description }, textsOf),
  repeatable: true,
});

/** A list of strings that may also be written with commas. */
export const commaList = (description: string): Field<string[] | undefined> =>
  field({ anyOf: [{ type: 'string' }, LIST_SCHEMA], description }, (value, name) =>
    textsOf(value, name)
      .flatMap((item) => item.split(','))
      .filter((item) => item !== ''),
  );

export const mapping = (description: string): Field<MapValue | undefined> =>
  field({ type: 'object', description }, (value, name) => {
    if (value.kind !== 'map') throw badRequest(`"${name}" must be an object.`);
    return value;
  });

export const anything = (description: string): Field<Value | undefined> => field({ description }, (value) => value);

/** A list of objects that all have these members. */
export const objects = <F extends Fields>(description: string, members: F): Field<ValuesOf<F>[] | undefined> =>
  field({ type: 'array', items: schemaOf(members), description }, (value, name) => {
    if (value.kind !== 'list' || !value.items.every((item) => item.kind === 'map'))
      throw badRequest(`"${name}" must be a list of objects.`);
    return value.items.map(({ entries }) => readFields(members, entries));
  });

export function readFields<F extends Fields>(fields: F, given: ReadonlyMap<string, Value>): ValuesOf<F> {
  const read = Object.entries(fields).map(([name, member]) => {
    const value = given.get(name);
    return [name, member.read(value?.kind === 'null' ? undefined : value, name)];
  });
  return Object.fromEntries(read);
}

export const unknownFields = (fields: Fields, given: ReadonlyMap<string, Value>): string[] =>
  [...given.keys()].filter((key) => !Object.hasOwn(fields, key));

export function schemaOf(fields: Fields): JsonObject {
  const members = Object.entries(fields);
  return {
    type: 'object',
    properties: Object.fromEntries(members.map(([name, { schema }]) => [name, schema])),
    required: members.filter(([, member]) => member.required).map(([name]) => name),
  };
}
