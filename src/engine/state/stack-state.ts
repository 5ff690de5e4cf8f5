import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Scope, StackRecord } from '../../store/contracts/store.ts';
import type { Span } from '../../template/value/value.ts';
import type { Status } from './instance.ts';

export type Verb =
  | 'create'
  | 'update'
  | 'rollback'
  | 'restore'
  | 'adopt'
  | 'delete'
  | 'abandon'
  | 'suspend'
  | 'resume'
  | 'check'
  | 'snapshot'
  /** Expands groups again after a signal, without changing the root's status. */
  | 'adjust';

/** What a root stack is doing. It is stored, so that any worker can carry it on. */
export interface Operation {
  readonly id: string;
  readonly verb: Verb;
  readonly deadline: number;
  /** The source to converge to. A rollback without one wants no resources. */
  readonly definitionId?: string;
  /** The nested stack that delete, suspend, resume or check is confined to. */
  readonly stackId?: string;
  /** Ids of the only instances that may be destroyed, with all below them. Absent: no bound. */
  readonly approved?: readonly string[];
  /** Drift has yet to be looked for. */
  readonly repair?: boolean;
  readonly snapshotId?: string;
  /** An adoption's nested stacks keep the ids and names that they had. */
  readonly keepIds?: boolean;
  /** Leave objects in the cloud instead of deleting them. */
  readonly forget?: boolean;
}

export interface Failure {
  /** Resource names from the root stack down. */
  readonly path: readonly string[];
  readonly message: string;
  /** As in `ResourceFailure`. */
  readonly kind?: string;
  readonly span?: Span;
}

export interface StoredOutput {
  readonly key: string;
  readonly description?: string;
  /** Encoded. */
  readonly value: Json;
}

export interface StackState extends Scope {
  readonly id: string;
  readonly rootId: string;
  readonly name: string;
  readonly userName: string;
  readonly createdAt: number;
  readonly parentId?: string;
  /** The composite instance that a nested stack stands for. */
  readonly ownerId?: string;
  /** Resource names from the root down to that composite. */
  readonly path: readonly string[];

  action: string;
  status: Status;
  reason: string;
  tags: readonly string[];
  description?: string;
  timeoutMinutes?: number;
  updatedAt?: number;
  deletedAt?: number;
  failure?: Failure;

  // The rest is for roots only.
  credential?: JsonObject;
  rollbackOnFailure?: boolean;
  operation?: Operation;
  /** A composite below it may be waiting to be expanded again. */
  stale?: boolean;
  /** It has been deleted, and its credential has yet to be seen to. */
  retiring?: boolean;
  /** Why the operation cannot go on with the stored credential. */
  parked?: string;
  /** The source last asked for, and the last one that was applied in full. */
  definitionId?: string;
  goodDefinitionId?: string;
  /** The first event of the latest operation. */
  firstEventId?: string;
  /** Present while no output depends on a live attribute. */
  outputs?: readonly StoredOutput[];
}

const DEFAULT_TIMEOUT_MINUTES = 60;

export const deadlineFrom = (now: number, timeoutMinutes: number | undefined): number =>
  now + (timeoutMinutes || DEFAULT_TIMEOUT_MINUTES) * 60_000;

export function toStackRecord(state: StackState): StackRecord {
  const { id, rootId, parentId, name, cloud, region, projectId, userName, tags, ...rest } = state;
  const { action, status, reason, createdAt, updatedAt, deletedAt, ...body } = rest;
  return {
    id,
    rootId,
    parentId,
    name,
    cloud,
    region,
    projectId,
    userName,
    tags,
    action,
    status,
    reason,
    createdAt,
    updatedAt,
    deletedAt,
    unfinished: Boolean(state.operation ?? state.stale ?? state.retiring) && state.parked === undefined,
    body: body as unknown as JsonObject,
  };
}

export function fromStackRecord({ body, unfinished: _, ...columns }: StackRecord): StackState {
  return { ...body, ...columns } as unknown as StackState;
}
