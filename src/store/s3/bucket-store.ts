import type { JsonObject } from '../../runtime/json.ts';
import { StoreError } from '../contracts/errors.ts';
import { readWithSharedValues } from '../contracts/shared-values.ts';
import type {
  ChangeListener,
  Changes,
  DocumentQuery,
  DocumentRecord,
  EventQuery,
  EventRecord,
  InboxMessage,
  InstanceQuery,
  InstanceRecord,
  LeaseToken,
  PurgeCutoffs,
  Purged,
  RootLimits,
  StackQuery,
  StackRecord,
  Store,
} from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import {
  documentRecord,
  documentRecords,
  documentRow,
  eventRecord,
  inboxMessage,
  instanceRecord,
  stackRecords,
} from '../rows/convert.ts';
import { isLive } from '../rows/process-identity.ts';
import { hasObjects } from './bucket/bucket.ts';
import { unpack } from './bucket/encoding.ts';
import { Commits } from './commits.ts';
import { purge } from './purge.ts';
import {
  countStacks,
  findDocument,
  findDocuments,
  findEvents,
  findInstances,
  findStacks,
  findUnleasedWork,
} from './queries.ts';
import type { Head } from './root/head.ts';
import { HEADS_PREFIX } from './root/root.ts';
import { documentRef } from './standalone-documents.ts';
import type { StateObjects } from './state-objects.ts';

/** The store in an S3 bucket. A bucket cannot tell other processes of a change, so they poll. */
export class BucketStore implements Store {
  readonly #objects: StateObjects;
  readonly #cipher: RecordCipher;
  readonly #signingKey: Uint8Array;
  readonly #commits: Commits;
  readonly #checkBucket: () => Promise<void>;
  readonly #listeners = new Set<ChangeListener>();
  readonly #writes = new Set<Promise<unknown>>();
  #isClosed = false;

  /** Every write waits for `checkBucket`, which throws if the bucket does not honour conditions. */
  constructor(objects: StateObjects, cipher: RecordCipher, signingKey: Uint8Array, checkBucket: () => Promise<void>) {
    this.#objects = objects;
    this.#cipher = cipher;
    this.#signingKey = signingKey;
    this.#commits = new Commits(objects, cipher);
    this.#checkBucket = checkBucket;
  }

  createRoot(stack: StackRecord, changes: Changes = {}, limits: RootLimits = {}): Promise<void> {
    return this.#write(() => this.#commits.createRoot(stack, changes, limits), [stack.id, 'state']);
  }

  commit(lease: LeaseToken, changes: Changes): Promise<void> {
    return this.#write(() => this.#commits.commit(lease, changes), [lease.rootId, 'state']);
  }

  async acquire(rootId: string, leaseMilliseconds: number): Promise<LeaseToken | undefined> {
    const { roots, clock } = this.#objects;
    let epoch = 0;
    const isAcquired = await this.#changeLease(rootId, (lease) => {
      if (isLive(lease, clock.now())) return undefined;
      epoch = lease.epoch + 1;
      return { epoch, holder: roots.identity, expires_at: clock.now() + leaseMilliseconds };
    });
    return isAcquired ? { rootId, epoch } : undefined;
  }

  renew({ rootId, epoch }: LeaseToken, leaseMilliseconds: number): Promise<boolean> {
    return this.#changeLease(rootId, (lease) =>
      lease.epoch === epoch ? { ...lease, expires_at: this.#objects.clock.now() + leaseMilliseconds } : undefined,
    );
  }

  async release({ rootId, epoch }: LeaseToken): Promise<void> {
    const released = { epoch: epoch + 1, holder: null, expires_at: 0 };
    await this.#changeLease(rootId, (lease) => (lease.epoch === epoch ? released : undefined));
    this.#announce([rootId, 'state']);
  }

  async isLeased(rootId: string): Promise<boolean> {
    const { roots, clock } = this.#open();
    return roots.readCommitted(rootId, ({ head }) => isLive(head.lease, clock.now()));
  }

  post(rootId: string, body: JsonObject): Promise<number> {
    const post = () => this.#objects.inboxes.post({ root_id: rootId, body: this.#cipher.encrypt(body) });
    return this.#write(post, [rootId, 'inbox']);
  }

  async inbox(rootId: string): Promise<InboxMessage[]> {
    return (await this.#open().inboxes.unacknowledged(rootId)).map((row) => inboxMessage(row, this.#cipher));
  }

  subscribe(listener: ChangeListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async getStack(id: string): Promise<StackRecord | undefined> {
    return (await this.listStacks({ ids: [id], includeNested: true, includeDeleted: true }))[0];
  }

  async listStacks(query: StackQuery): Promise<StackRecord[]> {
    return stackRecords((await findStacks(this.#open(), query)).map(unpack), this.#cipher, query);
  }

  async countStacks(query: StackQuery): Promise<number> {
    return countStacks(this.#open(), query);
  }

  listInstances(query: InstanceQuery): Promise<InstanceRecord[]> {
    return readWithSharedValues(this, async () =>
      (await findInstances(this.#open(), query)).map((row) => instanceRecord(row, this.#cipher)),
    );
  }

  async listEvents(query: EventQuery): Promise<EventRecord[]> {
    return (await findEvents(this.#open(), query)).map(eventRecord);
  }

  async listUnleasedWork(): Promise<string[]> {
    return findUnleasedWork(this.#open());
  }

  async getDocument(kind: string, id: string): Promise<DocumentRecord | undefined> {
    const found = await findDocument(this.#open(), { kind, id });
    return found && documentRecord(found.row, this.#cipher);
  }

  async listDocuments(query: DocumentQuery): Promise<DocumentRecord[]> {
    return documentRecords(await findDocuments(this.#open(), query), this.#cipher, query);
  }

  async countDocuments(query: DocumentQuery): Promise<number> {
    const everyPage = { ...query, marker: undefined, limit: undefined, skipDamaged: true };
    return (await findDocuments(this.#open(), everyPage)).length;
  }

  putDocument(document: DocumentRecord): Promise<void> {
    return this.#write(async () => {
      if (document.rootId !== undefined)
        return this.#commits.writeDocuments(document.rootId, { documents: [document] });
      const row = documentRow(document, this.#cipher);
      await this.#objects.documents.update(documentRef(document), (before) => ({
        ...row,
        sequence: before?.sequence ?? this.#commits.nextSequence(),
      }));
    });
  }

  deleteDocument(kind: string, id: string): Promise<void> {
    return this.#write(async () => {
      const found = await findDocument(this.#objects, { kind, id });
      if (found?.root) await this.#commits.writeDocuments(found.root, { removedDocuments: [{ kind, id }] });
      else if (found) await this.#objects.documents.delete(found.row);
    });
  }

  purge(before: PurgeCutoffs): Promise<Purged> {
    return this.#write(() => purge(this.#objects, before));
  }

  async signingKey(): Promise<Uint8Array> {
    return this.#signingKey;
  }

  async ping(): Promise<void> {
    await hasObjects(this.#open().bucket, HEADS_PREFIX);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#writes);
    await this.#objects.roots.finishCleanUps();
    this.#objects.bucket.close();
  }

  #open(): StateObjects {
    if (this.#isClosed) throw new StoreError(`The state ${this.#objects.bucket.name} has been closed.`);
    return this.#objects;
  }

  async #write<T>(work: () => Promise<T>, notice?: Parameters<ChangeListener>): Promise<T> {
    this.#open();
    const writing = this.#checkBucket().then(work);
    this.#writes.add(writing);
    const result = await writing.finally(() => this.#writes.delete(writing));
    if (notice) this.#announce(notice);
    return result;
  }

  #changeLease(rootId: string, change: (lease: Head['lease']) => Head['lease'] | undefined): Promise<boolean> {
    return this.#write(() =>
      this.#objects.roots.write(rootId, ({ head }) => {
        const lease = change(head.lease);
        return lease && { head: { lease } };
      }),
    );
  }

  #announce(notice: Parameters<ChangeListener>): void {
    for (const listener of [...this.#listeners]) listener(...notice);
  }
}
