import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { DamagedRecordError } from './errors.ts';
import type { DocumentRecord } from './records.ts';
import type { Store } from './store.ts';

// A large value that many records of one root stack have is stored once, as a document. In a record's body it is then
// `{shared: ID}`, and the body's `sharing` lists those ids and the fields that hold them.

export const SHARED_VALUE = 'shared-value';

export type Sharing = { readonly ids: readonly string[]; readonly fields: readonly string[] };

export const sharingOf = (body: JsonObject): Sharing | undefined => body.sharing as Sharing | undefined;

type Shareable = Pick<DocumentRecord, 'rootId' | 'body'>;

const READ_ATTEMPTS = 3;

function resolved(json: Json, values: ReadonlyMap<string, Json>): Json {
  if (Array.isArray(json)) return json.map((item) => resolved(item, values));
  if (!isJsonObject(json)) return json;
  if (typeof json.shared === 'string') return values.get(json.shared) as Json;
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, resolved(item as Json, values)]));
}

function withValues<R extends Shareable>(record: R, values: ReadonlyMap<string, Json>): R {
  const { body } = record;
  const fields = sharingOf(body)?.fields.map((field) => [field, resolved(body[field] as Json, values)]);
  return fields ? { ...record, body: { ...body, ...Object.fromEntries(fields) } } : record;
}

/**
 * Reads records, and puts the values that they share in place. A value can be removed after the records were read, when
 * an operation ends just then, so the read is repeated before that counts as damage.
 */
export async function readWithSharedValues<R extends Shareable>(
  store: Pick<Store, 'listDocuments'>,
  read: () => Promise<R[]>,
): Promise<R[]> {
  for (let attempt = 1; ; attempt++) {
    const records = await read();
    const sharing = records.filter(({ body }) => sharingOf(body));
    if (sharing.length === 0) return records;
    const values = new Map<string, Json>();
    for (const rootId of new Set(sharing.map(({ rootId }) => rootId))) {
      for (const { id, body } of await store.listDocuments({ kind: SHARED_VALUE, rootId }))
        values.set(id, body.value as Json);
    }
    const missing = sharing.flatMap(({ body }) => sharingOf(body)?.ids ?? []).find((id) => !values.has(id));
    if (missing === undefined) return records.map((record) => withValues(record, values));
    if (attempt === READ_ATTEMPTS) throw new DamagedRecordError(`The document ${SHARED_VALUE} ${missing} is missing.`);
  }
}
