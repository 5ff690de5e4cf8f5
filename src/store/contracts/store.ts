import type { JsonObject } from '../../runtime/json.ts';
import type { DocumentQuery, EventQuery, InstanceQuery, StackQuery } from './queries.ts';
import type { Changes, DocumentRecord, EventRecord, InboxMessage, InstanceRecord, StackRecord } from './records.ts';

export * from './errors.ts';
export type * from './queries.ts';
export type * from './records.ts';

export interface RootLimits {
  /** How many root stacks that are not deleted the new stack's scope may have. Default: no limit. */
  readonly maxStacks?: number;
}

/** Proof of a lease on a root stack. The epoch rises whenever the lease is acquired or released. */
export interface LeaseToken {
  readonly rootId: string;
  readonly epoch: number;
}

/** Writes a root stack and everything below it. Only the worker that has the root's lease can commit. */
export interface RootLog {
  /** Throws `NameTakenError`, `StackLimitError` or `ReservedError`, having written nothing. */
  createRoot(stack: StackRecord, changes?: Changes, limits?: RootLimits): Promise<void>;
  /** Throws `ReservedError`, or `LeaseLostError` if the root has a newer epoch, having written nothing. */
  commit(lease: LeaseToken, changes: Changes): Promise<void>;
  /** Succeeds if the root has no lease, its lease has expired, or its owner was a process of this machine that died. */
  acquire(rootId: string, leaseMilliseconds: number): Promise<LeaseToken | undefined>;
  /** False if another worker has acquired the lease since. */
  renew(lease: LeaseToken, leaseMilliseconds: number): Promise<boolean>;
  release(lease: LeaseToken): Promise<void>;
  /** Whether a live worker has the root's lease. */
  isLeased(rootId: string): Promise<boolean>;
}

/** Is told that a root stack was written to or sent a message. This is only a hint: it may come late, twice or never. */
export type ChangeListener = (rootId: string, what: 'state' | 'inbox') => void;

/** Carries messages from any process to the worker of a root stack, which acknowledges them in a commit. */
export interface Inboxes {
  /** Returns the message's id. */
  post(rootId: string, body: JsonObject): Promise<number>;
  /** Messages not acknowledged yet, oldest first. */
  inbox(rootId: string): Promise<InboxMessage[]>;
  /** Returns a function that unsubscribes. */
  subscribe(listener: ChangeListener): () => void;
}

/** Reads what has been committed. No lease is needed. */
export interface StackQueries {
  getStack(id: string): Promise<StackRecord | undefined>;
  listStacks(query: StackQuery): Promise<StackRecord[]>;
  countStacks(query: StackQuery): Promise<number>;
  /** In order of creation, with the values that they share in place. */
  listInstances(query: InstanceQuery): Promise<InstanceRecord[]>;
  listEvents(query: EventQuery): Promise<EventRecord[]>;
  /** Ids of the roots that are unfinished or have messages, and whose lease no live worker has. */
  listUnleasedWork(): Promise<string[]>;
}

export interface Documents {
  getDocument(kind: string, id: string): Promise<DocumentRecord | undefined>;
  listDocuments(query: DocumentQuery): Promise<DocumentRecord[]>;
  countDocuments(query: DocumentQuery): Promise<number>;
  /** Writes without a lease. A worker puts its root's documents in a commit instead. */
  putDocument(document: DocumentRecord): Promise<void>;
  deleteDocument(kind: string, id: string): Promise<void>;
}

/** Times before which records are removed. */
export interface PurgeCutoffs {
  readonly deletedStacks?: number;
  readonly events?: number;
}

export interface Purged {
  stacks: number;
  events: number;
}

/** Durable state. A write is durable when its promise resolves. */
export interface Store extends RootLog, Inboxes, StackQueries, Documents {
  /** Removes deleted stacks with all their records, and old events of any stack. */
  purge(before: PurgeCutoffs): Promise<Purged>;
  /** A key for signing, the same for every process that shares this state, and unchanged by key rotation. */
  signingKey(): Promise<Uint8Array>;
  /** Throws if the state cannot be reached. */
  ping(): Promise<void>;
  close(): Promise<void>;
}
