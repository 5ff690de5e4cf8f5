import type { Json, JsonObject } from '../runtime/json.ts';
import type { Constraint, PropertySchema } from '../template/schema/schema.ts';
import type { Value } from '../template/value/value.ts';

declare const handlerType: unique symbol;

/** A property's schema, carrying the type that handlers see. */
export interface Prop<T> extends PropertySchema {
  readonly [handlerType]?: { readonly is: T };
}

export type Props = Readonly<Record<string, Prop<unknown>>>;

/** What handlers receive: coerced, defaults filled in, names resolved to ids, and `undefined` where unset or null. */
export type PropsOf<S extends Props> = { readonly [K in keyof S]: S[K] extends Prop<infer T> ? T : never };

export type PropOptions = Omit<PropertySchema, 'type' | 'fields' | 'items' | 'exact'> & { readonly type?: never };

type Given<T, O> = O extends { required: true } | { default: NonNullable<Json> } ? T : T | undefined;

const isSchema = (value: unknown): boolean => typeof (value as PropertySchema | undefined)?.type === 'string';

/** Plug-ins are not type-checked, so a schema that is passed in place of the options must be caught here. */
function build(builder: string, shape: Omit<PropertySchema, 'doc'>, options?: PropOptions): PropertySchema {
  const { default: _default, nullMeans: _nullMeans, items: _items, fields: _fields, ...others } = Object(options);
  if (isSchema(options) || Object.values(others).some(isSchema)) {
    throw new TypeError(
      `prop.${builder} was given a schema in place of its options; for a list of items use ` +
        'prop.listOf(prop.string({ doc }), { doc }), and for a map with fixed keys prop.mapOf({ key: … }, { doc })',
    );
  }
  return { doc: '', ...options, ...shape };
}

const typed =
  <T>(type: PropertySchema['type']) =>
  <const O extends PropOptions>(options: O): Prop<Given<T, O>> =>
    build(type, { type }, options);

export const prop = {
  string: typed<string>('string'),
  integer: typed<number>('integer'),
  number: typed<number>('number'),
  boolean: typed<boolean>('boolean'),
  any: typed<Json>('any'),
  /** A map with any keys. */
  map: typed<JsonObject>('map'),
  /** A list of anything. */
  list: typed<readonly Json[]>('list'),
  /** The name or id of a cloud object. It is checked before anything is created, and reaches handlers as an id. */
  idOf: <const O extends PropOptions>(kind: string, options: O): Prop<Given<string, O>> =>
    build('idOf', { type: 'string', refersTo: kind, constraints: [must.be(kind)] }, options),
  /** A map with these keys. */
  mapOf: <S extends Props, const O extends PropOptions>(fields: S, options: O): Prop<Given<PropsOf<S>, O>> =>
    build('mapOf', { type: 'map', fields }, options),
  /** A list whose items have this schema. */
  listOf: <T, const O extends PropOptions>(items: Prop<T>, options: O): Prop<Given<readonly NonNullable<T>[], O>> =>
    build('listOf', { type: 'list', items }, options),
  /** The same schema, but handlers get the template value, with its key order, number forms and marks. */
  exact: <T>(schema: Prop<T>): Prop<undefined extends T ? Value | undefined : Value> => ({
    ...(schema as PropertySchema),
    exact: true,
  }),
};

/** Constraints, for a property's `constraints`. */
export const must = {
  range: (min?: number, max?: number): Constraint => ({ kind: 'range', min, max }),
  length: (min?: number, max?: number): Constraint => ({ kind: 'length', min, max }),
  oneOf: (...values: Json[]): Constraint => ({ kind: 'allowed_values', values }),
  match: (pattern: string, description?: string): Constraint => ({ kind: 'allowed_pattern', pattern, description }),
  /** One of Heat's custom constraints, such as `ip_addr`, or the kind of a lookup. */
  be: (name: string): Constraint => ({ kind: 'custom', name }),
};
