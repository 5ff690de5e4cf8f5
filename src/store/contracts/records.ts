import type { JsonObject } from '../../runtime/json.ts';

/** A stack belongs to one cloud, region and project. */
export interface Scope {
  /** Keystone's URL. */
  readonly cloud: string;
  readonly region: string;
  readonly projectId: string;
}

// Times are milliseconds since the epoch. The store encrypts a `body` and never looks inside it.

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
  /** True for a root that has work left for a worker to do. */
  readonly unfinished: boolean;
  /** Why the record cannot be read in full. Its body is then empty. See `StackQuery.includeDamaged`. */
  readonly damage?: string;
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
  /** If given, it is stored as the properties: a shorter form, which refers to earlier events for repeated values. */
  readonly compactProperties?: JsonObject;
}

export interface EventRecord extends Omit<NewEvent, 'compactProperties'> {
  /** Rises in commit order within one root stack. */
  readonly sequence: number;
}

/** Any other stored data: sources, snapshots, software configs and deployments, unanswered creates. */
export interface DocumentRecord {
  readonly kind: string;
  readonly id: string;
  readonly projectId: string;
  /** If set, the document is purged with that root stack. */
  readonly rootId?: string;
  /** A second value to look the document up by, such as a deployment's server. */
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

/** Changes to one root stack, written all or not at all. Stacks, instances and documents are upserts. */
export interface Changes {
  readonly stacks?: readonly StackRecord[];
  readonly instances?: readonly InstanceRecord[];
  readonly removedInstances?: readonly string[];
  readonly events?: readonly NewEvent[];
  readonly documents?: readonly DocumentRecord[];
  readonly removedDocuments?: readonly DocumentId[];
  /** Ids of the root's inbox messages that have been handled. */
  readonly acknowledged?: readonly number[];
  /** Opaque keys that only one root stack may have at a time. A root may reserve its own key again. */
  readonly reserve?: readonly string[];
  /** Gives up all of the root's reservations. This happens before `reserve`. */
  readonly releaseReservations?: boolean;
}
