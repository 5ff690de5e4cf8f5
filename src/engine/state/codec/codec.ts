import * as v from 'valibot';
import { isJsonObject, type Json, type JsonObject } from '../../../runtime/json.ts';
import { StoreError } from '../../../store/contracts/store.ts';

// The files in this folder are the stored format. Their schemas spell each field as it is stored, so a name can change
// in the code without changing the format.

/** The version of the bodies that are written. A body without one is of version 1. */
const BODY_VERSION = 2;

/** A stored record cannot be used: it is damaged, or a newer Brazier wrote it. */
export class RecordError extends StoreError {}

/** Writes and validates the body of one kind of record. */
export interface Codec<Schema extends v.GenericSchema> {
  encode(stored: Stored<Schema>): JsonObject;
  /** Throws `RecordError`. `id` names the record in the message. */
  decode(body: JsonObject, id: string | number): v.InferOutput<Schema>;
}

export function codec<Schema extends v.GenericSchema>(subject: string, schema: Schema): Codec<Schema> {
  return {
    encode: (stored) => ({ v: BODY_VERSION, ...(stored as JsonObject) }),
    decode(body, id) {
      if (Number(body.v) > BODY_VERSION) {
        throw new RecordError(`The ${subject} ${id} was written by a newer Brazier. Upgrade Brazier.`);
      }
      const { success, output, issues } = v.safeParse(schema, body, { abortEarly: true });
      if (success) return output;
      // The value that was found is left out of the message, because it may be a secret.
      const field = v.getDotPath(issues[0]) ?? 'body';
      throw new RecordError(
        `The ${subject} ${id} in the state cannot be read: its field ${field} is missing or wrong.`,
      );
    },
  };
}

export type Stored<Schema extends v.GenericSchema> = Immutable<v.InferInput<Schema>>;

type Immutable<T> = Json extends T
  ? T
  : string extends keyof T
    ? T
    : T extends object
      ? { readonly [K in keyof T]: Immutable<T[K]> }
      : T;

export const json: v.GenericSchema<Json> = v.custom<Json>((input) => input !== undefined);
export const jsonObject: v.GenericSchema<JsonObject> = v.custom<JsonObject>(isJsonObject);
export const texts = v.array(v.string());
export const optionalText = v.optional(v.string());
export const optionalNumber = v.optional(v.number());
export const optionalFlag = v.optional(v.boolean());
export const hook = v.picklist(['pre-create', 'post-create', 'pre-update', 'post-update', 'pre-delete', 'post-delete']);
export const deletionPolicy = v.picklist(['Delete', 'Retain', 'Snapshot']);
