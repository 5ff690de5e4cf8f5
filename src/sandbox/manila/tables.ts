import type { JsonObject } from '../../runtime/json.ts';
import { defineTable, notFound, type Row, type TableOf } from '../kit/index.ts';

/** The other fields are those on the wire. */
export type Entry = Row & JsonObject;

export type AccessRule = Entry & { readonly share_id: string; readonly state: string };
export type ShareType = Entry & { readonly extra_specs: Readonly<Record<string, string>> };
export type ShareNetwork = Entry & { readonly security_services: readonly string[] };

/** Without a noun, the 404 has the web framework's stock message. */
const table = <T extends Entry>(kind: string, noun?: string): TableOf<T> =>
  defineTable<T>(`manila.${kind}`, {
    missing: (id) => notFound(`${noun ? `${noun} ${id}` : 'The resource'} could not be found.`),
  });

export const shares = table<Entry>('share');
export const snapshots = table<Entry>('snapshot');
export const accessRules = table<AccessRule>('access_rule', 'Access rule');
export const shareTypes = table<ShareType>('share_type', 'Share type');
export const shareNetworks = table<ShareNetwork>('share_network', 'Share network');
export const securityServices = table<Entry>('security_service');

export const DEFAULT_TYPE = 'default';

/** The named fields of a request. Manila ignores any others. */
export const pick = (input: JsonObject, fields: readonly string[]): JsonObject =>
  Object.fromEntries(fields.filter((field) => field in input).map((field) => [field, input[field]]));

/** The named fields of a request, with null for those that it lacks. */
export const pickAll = (input: JsonObject, fields: readonly string[]): JsonObject =>
  Object.fromEntries(fields.map((field) => [field, input[field] ?? null]));
