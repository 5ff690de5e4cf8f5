import type { Changes, DocumentId, DocumentRecord, InstanceRecord, StackRecord } from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import { documentRow, eventRow, instanceRow, stackRow } from '../rows/convert.ts';
import type { Database, Sql } from './database.ts';
import { insertRows } from './insert-rows.ts';

/** The final version of each record after a series of changes, or the fact that it was removed. */
class NetChanges<Kept, Removed> {
  readonly kept = new Map<string, Kept>();
  readonly removed = new Map<string, Removed>();
  readonly #identify: (record: Kept | Removed) => string;

  constructor(identify: (record: Kept | Removed) => string) {
    this.#identify = identify;
  }

  add(kept: readonly Kept[] = [], removed: readonly Removed[] = []): void {
    for (const record of kept) this.kept.set(this.#identify(record), record);
    for (const record of removed) {
      this.kept.delete(this.#identify(record));
      this.removed.set(this.#identify(record), record);
    }
  }
}

/** Writes changes as if one after another, but with a few statements for them all, and each record only once. */
export async function applyChanges(
  database: Database,
  sql: Sql,
  cipher: RecordCipher,
  series: readonly Changes[],
): Promise<void> {
  const stacks = new NetChanges<StackRecord, never>(({ id }) => id);
  const instances = new NetChanges<InstanceRecord, string>((one) => (typeof one === 'string' ? one : one.id));
  const documents = new NetChanges<DocumentRecord, DocumentId>(({ kind, id }) => JSON.stringify([kind, id]));
  for (const changes of series) {
    stacks.add(changes.stacks);
    instances.add(changes.instances, changes.removedInstances);
    documents.add(changes.documents, changes.removedDocuments);
  }

  // Removals go first: what was removed and then written again must stay.
  if (instances.removed.size > 0) {
    await sql
      .deleteFrom('instances')
      .where(database.oneOf('id', [...instances.removed.keys()]))
      .execute();
  }
  const removed = [...documents.removed.values()];
  for (const kind of new Set(removed.map((document) => document.kind))) {
    const ids = removed.filter((document) => document.kind === kind).map(({ id }) => id);
    await sql.deleteFrom('documents').where('kind', '=', kind).where(database.oneOf('id', ids)).execute();
  }
  const acknowledged = series.flatMap((changes) => changes.acknowledged ?? []);
  if (acknowledged.length > 0) await sql.deleteFrom('inbox').where(database.oneOf('sequence', acknowledged)).execute();

  const rows = <T>(kept: Map<string, T>, toRow: (record: T, cipher: RecordCipher) => object): object[] =>
    Array.from(kept.values(), (record) => toRow(record, cipher));
  await insertRows(database, sql, 'stacks', rows(stacks.kept, stackRow), ['id']);
  await insertRows(database, sql, 'instances', rows(instances.kept, instanceRow), ['id']);
  await insertRows(database, sql, 'documents', rows(documents.kept, documentRow), ['kind', 'id']);
  await insertRows(database, sql, 'events', series.flatMap((changes) => changes.events ?? []).map(eventRow));
}
