import type { JsonObject } from '../../runtime/json.ts';

/** A stack belongs to one cloud, region and project. */
export interface Scope {
  /** Keystone's URL. */
  readonly cloud: string;
  readonly region: string;
  readonly projectId: string;
}

// Times are milliseconds since the epoch. A `body` is the writer's own business, and is encrypted at rest.

export interface StackRecord extends Scope {
  readonly id: string;
  readonly rootId: string;
  readonly parentId?: string;
  /** Unique in its scope among root stacks that are not deleted. */
  readonly name: string;
  readonly action: string;
  readonly status: string;
  readonly reason: string;
  readonly userName: string;
  readonly tags: readonly string[];
  readonly createdAt: number;
  readonly updatedAt?: number;
  readonly deletedAt?: number;
  /** A root with work left for some worker to carry on. */
  readonly unfinished: boolean;
  readonly body: JsonObject;
}

export interface InstanceRecord {
  readonly id: string;
  readonly rootId: string;
  readonly stackId: string;
  readonly name: string;
  readonly physicalId?: string;
  readonly status: string;
  readonly body: JsonObject;
}

export interface NewEvent {
  readonly id: string;
  readonly rootId: string;
  readonly stackId: string;
  readonly time: number;
  /** The stack's name, for an event of the stack itself. */
  readonly resourceName: string;
  readonly physicalId?: string;
  readonly resourceType: string;
  readonly action: string;
  readonly status: string;
  readonly reason: string;
  /** Not encrypted: secrets are masked before they get here. */
  readonly properties?: JsonObject;
}

export interface EventRecord extends NewEvent {
  /** Rises in commit order within one root stack. */
  readonly sequence: number;
}

/** Anything else that is kept: definitions, snapshots, software configs and deployments, uncertain markers. */
export interface DocumentRecord {
  readonly kind: string;
  readonly id: string;
  readonly projectId: string;
  /** If set, it is purged with that root stack. */
  readonly rootId?: string;
  /** What it is looked up by, such as a deployment's server. */
  readonly key?: string;
  readonly createdAt: number;
  readonly body: JsonObject;
}

export type DocumentId = Pick<DocumentRecord, 'kind' | 'id'>;

export interface InboxMessage {
  /** Rises in order of arrival. */
  readonly id: number;
  readonly body: JsonObject;
}

/** Written in one transaction. Stacks, instances and documents are upserts. */
export interface Changes {
  readonly stacks?: readonly StackRecord[];
  readonly instances?: readonly InstanceRecord[];
  readonly removedInstances?: readonly string[];
  readonly events?: readonly NewEvent[];
  readonly documents?: readonly DocumentRecord[];
  readonly removedDocuments?: readonly DocumentId[];
  /** Inbox messages that have been dealt with. */
  readonly acknowledged?: readonly number[];
  /** Opaque keys that only one root stack may have at a time. A root may reserve its own key again. */
  readonly reserve?: readonly string[];
  /** Gives up all of the root's reservations. This happens before `reserve`. */
  readonly releaseReservations?: boolean;
}

export interface RootLimits {
  /** How many root stacks that are not deleted the new stack's scope may have. Default: no limit. */
  readonly maxStacks?: number;
}

export interface LeaseToken {
  readonly rootId: string;
  readonly epoch: number;
}

export interface StackQuery {
  readonly scope?: Partial<Scope>;
  /** Each list matches any of its values. */
  readonly ids?: readonly string[];
  readonly names?: readonly string[];
  readonly actions?: readonly string[];
  readonly statuses?: readonly string[];
  readonly userNames?: readonly string[];
  readonly parentIds?: readonly string[];
  readonly rootId?: string;
  readonly includeNested?: boolean;
  readonly includeDeleted?: boolean;
  readonly tags?: Partial<Record<'all' | 'any' | 'notAll' | 'notAny', readonly string[]>>;
  /** Default: `createdAt`, descending. Ties are broken by order of creation. */
  readonly sort?: readonly ('name' | 'status' | 'createdAt' | 'updatedAt')[];
  readonly direction?: 'asc' | 'desc';
  /** The id of the last stack of the previous page. */
  readonly marker?: string;
  readonly limit?: number;
}

export interface InstanceQuery {
  readonly rootId?: string;
  readonly stackIds?: readonly string[];
  readonly name?: string;
  readonly physicalId?: string;
  /** Matches any of these. */
  readonly physicalIds?: readonly string[];
  readonly statuses?: readonly string[];
}

export interface EventQuery {
  readonly rootId: string;
  /** Default: the root and every stack below it. */
  readonly stackIds?: readonly string[];
  readonly ids?: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly resourceTypes?: readonly string[];
  readonly actions?: readonly string[];
  readonly statuses?: readonly string[];
  readonly afterSequence?: number;
  /** Default: by sequence, ascending. */
  readonly sort?: 'sequence' | 'resourceType';
  readonly direction?: 'asc' | 'desc';
  /** The id of the last event of the previous page. */
  readonly marker?: string;
  readonly limit?: number;
}

/** Results come oldest first. */
export interface DocumentQuery {
  readonly kind: string;
  readonly projectId?: string;
  readonly rootId?: string;
  readonly key?: string;
  readonly marker?: string;
  readonly limit?: number;
}

/** Tells that a root stack was written to or sent a message. It is a hint: it may come late, twice or never. */
export type ChangeListener = (rootId: string, what: 'state' | 'inbox') => void;

/** Durable state. Every write has reached the disk when its promise resolves; concurrent writes share a transaction. */
export interface Store {
  /** Throws `NameTakenError`, `StackLimitError` or `ReservedError`, having written nothing. */
  createRoot(stack: StackRecord, changes?: Changes, limits?: RootLimits): Promise<void>;
  /** Throws `ReservedError`, or `LeaseLostError` if the root has a newer epoch, having written nothing. */
  commit(claim: LeaseToken, changes: Changes): Promise<void>;

  getStack(id: string): Promise<StackRecord | undefined>;
  listStacks(query: StackQuery): Promise<StackRecord[]>;
  countStacks(query: StackQuery): Promise<number>;
  /** In order of creation. */
  listInstances(query: InstanceQuery): Promise<InstanceRecord[]>;
  listEvents(query: EventQuery): Promise<EventRecord[]>;

  getDocument(kind: string, id: string): Promise<DocumentRecord | undefined>;
  listDocuments(query: DocumentQuery): Promise<DocumentRecord[]>;
  countDocuments(query: DocumentQuery): Promise<number>;
  /** For documents that no claim guards. */
  putDocument(document: DocumentRecord): Promise<void>;
  deleteDocument(kind: string, id: string): Promise<void>;

  /** Succeeds if nobody holds the root, the lease has run out, or the holder was a process of this machine that died. */
  acquire(rootId: string, leaseMilliseconds: number): Promise<LeaseToken | undefined>;
  /** False if the claim has passed to another. */
  renew(claim: LeaseToken, leaseMilliseconds: number): Promise<boolean>;
  release(claim: LeaseToken): Promise<void>;
  /** Whether a live worker holds the root. */
  isLeased(rootId: string): Promise<boolean>;
  /** Roots that are unfinished or have messages, and that no live worker holds. */
  listUnleasedWork(): Promise<string[]>;

  /** Returns the message's id. */
  post(rootId: string, body: JsonObject): Promise<number>;
  /** Messages not acknowledged yet, oldest first. */
  inbox(rootId: string): Promise<InboxMessage[]>;
  /** Returns how to stop listening. */
  subscribe(listener: ChangeListener): () => void;

  /** Removes stacks deleted before one time, with all that is theirs, and events older than another. */
  purge(before: { deletedStacks?: number; events?: number }): Promise<{ stacks: number; events: number }>;
  /** A key for signing, the same for all who share this state, and unchanged by key rotation. */
  signingKey(): Promise<Uint8Array>;
  /** Throws if the database cannot be reached. */
  ping(): Promise<void>;
  close(): Promise<void>;
}

export class NameTakenError extends Error {
  override readonly name = 'NameTakenError';
}

export class StackLimitError extends Error {
  override readonly name = 'StackLimitError';
  readonly maxStacks: number;

  constructor(maxStacks: number) {
    super(`The project has reached its limit of ${maxStacks} ${maxStacks === 1 ? 'stack' : 'stacks'}.`);
    this.maxStacks = maxStacks;
  }
}

export class ReservedError extends Error {
  override readonly name = 'ReservedError';
  readonly key: string;
  /** The root stack that has the key. The message leaves it out, because it may be in another project. */
  readonly rootId: string;

  constructor(key: string, rootId: string) {
    super('Another stack has reserved the same object.');
    this.key = key;
    this.rootId = rootId;
  }
}

export class LeaseLostError extends Error {
  override readonly name = 'LeaseLostError';
}

/** The state cannot be read or written (full disk, locked, unreachable, wrong key). The message says what to do. */
export class StoreError extends Error {
  override readonly name = 'StoreError';
}
