import type { DocumentId } from '../contracts/store.ts';
import type { DocumentRow, Sequenced } from '../rows/rows.ts';
import { type Bucket, listAll } from './bucket/bucket.ts';
import { digest, keyPart, lastPart, type Packed, pack, unpack } from './bucket/encoding.ts';
import { VersionedObjects } from './bucket/versioned-objects.ts';
import { addEntry, entryKey, lookUp, TERMS } from './root/search-index.ts';

export const DOCUMENTS_PREFIX = 'documents/';

type Row = Sequenced<DocumentRow>;

/** A document's object, with its ETag if a listing has just found it. */
export interface DocumentRef {
  readonly key: string;
  readonly etag?: string;
}

const kindPrefix = (kind: string): string => `${DOCUMENTS_PREFIX}${keyPart(kind)}/`;

export const documentRef = ({ kind, id }: DocumentId): DocumentRef => ({ key: kindPrefix(kind) + digest(id) });

function indexEntry(row: Omit<Row, 'body'> | undefined): string | undefined {
  if (!row || row.lookup_key === null) return undefined;
  const term = TERMS.standaloneDocumentKey(row.kind, row.lookup_key);
  return entryKey(term, lastPart(documentRef(row).key), row.sequence);
}

/** Documents that belong to no root stack, such as software configs. Each is an object. */
export class StandaloneDocuments {
  readonly #bucket: Bucket;
  readonly #objects: VersionedObjects<Packed<Row>>;

  constructor(bucket: Bucket) {
    this.#bucket = bucket;
    this.#objects = new VersionedObjects(bucket);
  }

  /** The documents that may be of this kind and have this lookup key. */
  async find(kind?: string, key?: string): Promise<DocumentRef[]> {
    if (kind === undefined) return listAll(this.#bucket, DOCUMENTS_PREFIX);
    if (key === undefined) return listAll(this.#bucket, kindPrefix(kind));
    const targets = await lookUp(this.#bucket, [TERMS.standaloneDocumentKey(kind, key)]);
    return targets.map((target) => ({ key: kindPrefix(kind) + target }));
  }

  async read({ key, etag }: DocumentRef): Promise<Row | undefined> {
    const { value } = await this.#objects.read(key, etag);
    return value && unpack(value);
  }

  /** `change` returns the new row, or undefined to write nothing. */
  async update({ key }: DocumentRef, change: (before: Row | undefined) => Row | undefined): Promise<void> {
    let outdatedEntry: string | undefined;
    const isWritten = await this.#objects.update(key, async ({ value }) => {
      const row = change(value && unpack(value));
      const [before, after] = [indexEntry(value), indexEntry(row)];
      outdatedEntry = before === after ? undefined : before;
      if (after && after !== before) await addEntry(this.#bucket, after);
      return row && pack(row);
    });
    if (isWritten && outdatedEntry) await this.#bucket.delete(outdatedEntry);
  }

  async delete(row: Row): Promise<void> {
    await this.#objects.delete(documentRef(row).key);
    const entry = indexEntry(row);
    if (entry) await this.#bucket.delete(entry);
  }
}
