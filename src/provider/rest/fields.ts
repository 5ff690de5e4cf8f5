import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import type { PropertySchema, PropertySchemas } from '../../template/schema/schema.ts';
import type { Context } from '../context.ts';
import type { Awaitable } from '../resource-type.ts';

/** How one property is sent to the service and read back. */
export interface Field<T, P, Live> {
  /** The field's name in requests and replies, if it differs from the property's. */
  readonly wire?: string;
  /** Converts a value that is set to what the service takes. Drift detection compares the live value with the result. */
  send?(value: T, properties: P, ctx: Context): Awaitable<Json | undefined>;
  /** Converts the live object back to the property's value. `false` if the service does not show it. */
  readonly observe?: false | ((live: Live, properties: P) => unknown);
  /** Sent when the property is removed. By default `[]`, `{}`, `''` for a description, and otherwise null. */
  readonly reset?: Json;
  /** A map whose entries are themselves wire fields (`value_specs`). */
  readonly spread?: boolean;
  /** The order of this list's items matters to the service. */
  readonly ordered?: boolean;
}

/** By property. A property that is not listed is sent under its own name; a string renames it; `false` omits it. */
export type Fields<P, Live> = { readonly [K in keyof P]?: string | false | Field<NonNullable<P[K]>, P, Live> };

export type Body = Record<string, Json | undefined>;

interface Mapped<P, Live> extends Field<Json, P, Live> {
  readonly name: string;
  readonly wire: string;
  readonly schema: PropertySchema;
}

/** Translates between a type's properties and its service's fields. */
export class FieldMap<P, Live extends object> {
  readonly #fields: readonly Mapped<P, Live>[];
  readonly #generatesName: boolean;

  constructor(schemas: PropertySchemas, fields: Fields<P, Live>, generatesName: boolean) {
    const declared = fields as Fields<JsonObject, Live>;
    this.#generatesName = generatesName;
    this.#fields = Object.entries(schemas).flatMap(([name, schema]) => {
      const field = declared[name] ?? name;
      if (field === false || schema.refused) return [];
      const options = (typeof field === 'string' ? { wire: field } : field) as Field<Json, P, Live>;
      return [{ name, schema, wire: name, ...options }];
    });
  }

  /** The fields that hold secret properties, each set to `undefined`, to lay over a live object. */
  withoutSecrets(): Body {
    return Object.fromEntries(this.#fields.flatMap(({ wire, schema }) => (schema.secret ? [[wire, undefined]] : [])));
  }

  async createBody(ctx: Context, properties: P): Promise<Body> {
    const entries = await Promise.all(this.#fields.map((field) => this.#entries(field, ctx, properties)));
    return Object.fromEntries(entries.flat());
  }

  /** Only what changed, with resets for what was removed. */
  async updateBody(ctx: Context, properties: P, changed: ReadonlySet<string>): Promise<Body> {
    const fields = this.#fields.filter((field) => changed.has(field.name));
    const entries = await Promise.all(fields.map((field) => this.#entries(field, ctx, properties)));
    const resets = fields.flatMap((field) => (field.spread ? [] : [[field.wire, resetOf(field)]]));
    return Object.fromEntries([...resets, ...entries.flat()]);
  }

  /** The live value of each property, or the property's own value where the two are equivalent. */
  async observe(ctx: Context, live: Live, properties: P): Promise<{ [K in keyof P]?: unknown }> {
    const wire = live as JsonObject;
    const observed: Record<string, unknown> = {};
    for (const field of this.#fields) {
      if (field.observe === false || field.spread || field.schema.secret) continue;
      if (!field.observe && !(field.wire in wire)) continue;
      const wanted = (properties as JsonObject)[field.name];
      const seen = field.observe ? field.observe(live, properties) : wire[field.wire];
      const expected = field.observe ? wanted : await this.#wireValue(field, ctx, properties);
      observed[field.name] =
        wanted !== undefined && isEquivalent(expected, seen, field.schema, field.ordered) ? wanted : seen;
    }
    return observed as { [K in keyof P]?: unknown };
  }

  async #wireValue(field: Mapped<P, Live>, ctx: Context, properties: P): Promise<Json | undefined> {
    const value = (properties as JsonObject)[field.name];
    if (value === undefined) return field.name === 'name' && this.#generatesName ? ctx.physicalName : undefined;
    return field.send ? field.send(value, properties, ctx) : value;
  }

  async #entries(field: Mapped<P, Live>, ctx: Context, properties: P): Promise<[string, Json | undefined][]> {
    const value = await this.#wireValue(field, ctx, properties);
    if (value === undefined) return [];
    return field.spread && isJsonObject(value) ? Object.entries(value) : [[field.wire, value]];
  }
}

function resetOf({ reset, schema, wire }: { reset?: Json; schema: PropertySchema; wire: string }): Json {
  if (reset !== undefined) return reset;
  if (schema.type === 'list') return [];
  if (schema.type === 'map') return {};
  return wire === 'description' ? '' : null;
}

/** Compares loosely, because services fill in a structured map's unset keys, reorder lists, and return numbers as text or the other way round. */
export function isEquivalent(
  wanted: unknown,
  seen: unknown,
  schema: PropertySchema | undefined,
  ordered = false,
): boolean {
  if (Array.isArray(wanted)) {
    const left: unknown[] = Array.isArray(seen) ? [...seen] : [];
    const takeMatch = (item: unknown): boolean => {
      const index = left.findIndex((candidate) => isEquivalent(item, candidate, schema?.items));
      return index >= 0 && (!ordered || index === 0) && left.splice(index, 1).length > 0;
    };
    return wanted.every(takeMatch) && left.length === 0;
  }
  if (isJsonObject(wanted)) {
    const actual = isJsonObject(seen) ? seen : {};
    const set = Object.keys(wanted).filter((key) => wanted[key] !== undefined);
    const keys = schema?.fields ? set : [...set, ...Object.keys(actual)];
    return keys.every((key) => isEquivalent(wanted[key], actual[key], schema?.fields?.[key]));
  }
  return String(wanted ?? '') === String(seen ?? '');
}
