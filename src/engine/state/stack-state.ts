import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Scope } from '../../store/contracts/store.ts';
import type { Span } from '../../template/value/value.ts';
import type { Status } from './heat-status.ts';
import type { Claim, Operation } from './operation.ts';
import type { Departure, MoveLogEntry, Offer } from './reorganisation.ts';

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
  /** As `encodeValue` gives it. */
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
  /** For a group's stack in a rolling update: how many of the later batches in its definition have begun. */
  batchesBegun?: number;

  // The rest is for roots only.
  credential?: JsonObject;
  rollbackOnFailure?: boolean;
  operation?: Operation;
  /** Raised by everything that could change a plan. An approval is for one revision. */
  revision?: number;
  /** The id of the last operation that a user asked for. Scaling and automatic rollbacks do not change it. */
  requestedOperationId?: string;
  /** How many entries the history has, not counting old ones that pruning has kept. */
  historyLength?: number;
  /** A signal has changed a group somewhere in the tree, which has yet to be expanded again. */
  scalingDue?: boolean;
  /** The stack has been deleted, and its credential has yet to be released. */
  releasingCredential?: boolean;
  /** Why the operation cannot go on with the stored credential. */
  parked?: string;
  /** The source that was last asked for, and the last one that was applied in full. */
  definitionId?: string;
  goodDefinitionId?: string;
  /** The revision at which `goodDefinitionId` was applied. */
  goodRevision?: number;
  /** The paths of the changes that an update with targets has left for later. */
  pending?: readonly string[];
  /** Set by `protect` for the whole stack. */
  isProtected?: boolean;
  moveLog?: readonly MoveLogEntry[];
  offer?: Offer;
  departures?: readonly Departure[];
  /** The imports of the last change, until it has completed. The next update makes those that it did not reach. */
  pendingImports?: readonly Claim[];
  /** The ids of all stored sources, the one that was asked for longest ago first. */
  sourceIds?: readonly string[];
  /** The first event of the latest operation. */
  firstEventId?: string;
  /** Stored unless an output depends on an attribute that can change between operations. */
  outputs?: readonly StoredOutput[];
}

/** The settings of a root stack that a request may change. */
export type Settings = Partial<Pick<StackState, 'credential' | 'tags' | 'timeoutMinutes' | 'rollbackOnFailure'>>;

/** The last operation on this stack was a delete, whether it is running, has failed or has completed. */
export const isBeingDeleted = ({ action }: StackState): boolean => action === 'DELETE';

/** The last operation on this stack was a suspend, whether it is running, has failed or has completed. */
export const isSuspended = ({ action }: StackState): boolean => action === 'SUSPEND';

/** Scaling does not count: whatever interrupts it, it runs again afterwards. */
export const isBusy = ({ operation }: StackState): boolean => operation !== undefined && operation.verb !== 'scale';
