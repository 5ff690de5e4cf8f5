import type { DocumentRecord } from '../../store/contracts/store.ts';
import type { ResourcePath } from './path.ts';
import type { MoveBatch, Transfer } from './reorganisation.ts';

/** How many resources a plan showed for each of its actions. */
export type ActionCounts = Readonly<Record<string, number>>;

interface OperationBase {
  readonly id: string;
  readonly deadline: number;
  /** Who asked for it. Absent for scaling, which a signal starts. */
  readonly user?: string;
  /** The user's note, for the stack's history. */
  readonly message?: string;
  readonly counts?: ActionCounts;
  /** It has been cancelled, and only finishes the steps that it had begun. */
  readonly cancelled?: { readonly user?: string };
  /** Set when the operation begins. */
  readonly startedAt?: number;
  /** The ids that the plan found for names, so that the operation uses the very objects that the plan showed. */
  readonly lookups?: readonly (readonly [key: string, id: string])[];
  /** Ids of the only instances that may be destroyed, with all that is below them. Absent if no plan was approved. */
  readonly approved?: readonly string[];
  /** Ids of the instances whose objects stay in the cloud even if the operation drops them. */
  readonly retained?: readonly string[];
  /** The resources that the user asked to leave in the cloud. */
  readonly forgotten?: readonly ResourcePath[];
  /** Made when the operation begins. */
  readonly moves?: readonly MoveBatch[];
  /** The existing objects that it adopts or imports. They are reserved for as long as it runs. */
  readonly claims?: readonly Claim[];
  /** In place of the stack's own time-out. */
  readonly timeoutMinutes?: number;
  /** Stands for the options that it was asked for with. The same request again carries it on. */
  readonly request?: string;
}

/** An existing object that an operation takes into its stack. */
export interface Claim {
  readonly path: readonly string[];
  readonly implementation: string;
  readonly physicalId: string;
  /** The stack had it before, with protection, which comes back with it. */
  readonly isProtected?: boolean;
}

interface SourceOperation extends OperationBase {
  /** The stored source to converge to. */
  readonly definitionId: string;
}

export interface UpdateOperation extends SourceOperation {
  readonly verb: 'create' | 'update';
  /** Only in an update that format 1 stored: the operation has yet to compare the stack with the live cloud. */
  readonly findDrift?: boolean;
  readonly transfers?: readonly Transfer[];
  /** The only resources that it visits. */
  readonly targets?: readonly ResourcePath[];
  /** The paths of the changes that its targets leave for later. */
  readonly pending?: readonly string[];
}

export interface AdoptOperation extends SourceOperation {
  readonly verb: 'adopt';
  /** Nested stacks keep the ids and names that they have in the adopted data. */
  readonly keepIds?: boolean;
}

export interface RestoreOperation extends SourceOperation {
  readonly verb: 'restore';
  readonly snapshotId: string;
}

export interface RollbackOperation extends OperationBase {
  readonly verb: 'rollback';
  /** Absent if no source was ever applied in full, in which case the stack is emptied. */
  readonly definitionId?: string;
  /** Objects stay in the cloud. Set when an adoption is undone, because its objects existed before. */
  readonly forget?: boolean;
  /** The failed operation that started this rollback by itself. */
  readonly rollbackOf?: string;
}

/** An operation that is done to every resource, whatever the source says. */
export interface ResourceOperation extends OperationBase {
  readonly verb: 'delete' | 'abandon' | 'suspend' | 'resume' | 'check';
  /** The nested stack that it is confined to. */
  readonly stackId?: string;
}

export interface SnapshotOperation extends OperationBase {
  readonly verb: 'snapshot';
  readonly snapshotId: string;
}

/** Expands groups again after a signal, without changing the root's status. */
export interface ScaleOperation extends OperationBase {
  readonly verb: 'scale';
}

/** Drops the resources in `forgotten`, without changing the root's status. */
export interface ForgetOperation extends OperationBase {
  readonly verb: 'forget';
}

export type ConvergeOperation = UpdateOperation | AdoptOperation | RestoreOperation | RollbackOperation;

/** What a root stack is doing. It is stored, so that any worker can continue it. */
export type Operation = ConvergeOperation | ResourceOperation | SnapshotOperation | ScaleOperation | ForgetOperation;
export type Verb = Operation['verb'];

/** A document that an operation needs, such as its source. It is stored in the commit that begins the operation. */
export type OperationDocument = Pick<DocumentRecord, 'kind' | 'id' | 'body'>;

const CONVERGING: readonly string[] = ['create', 'update', 'rollback', 'restore', 'adopt'];

export const isConvergingVerb = (verb: string): boolean => CONVERGING.includes(verb);

export const isConverging = (operation: Operation | undefined): operation is ConvergeOperation =>
  operation !== undefined && isConvergingVerb(operation.verb);

/** Whether the operation drops instances from the state and leaves their objects in the cloud. */
export const forgetsObjects = (operation: Operation): boolean =>
  operation.verb === 'abandon' ||
  operation.verb === 'forget' ||
  (operation.verb === 'rollback' && operation.forget === true);

/** Whether the operation shows in the root's status. */
export const setsStatus = ({ verb }: Operation): boolean => verb !== 'scale' && verb !== 'forget';

export const targetsOf = (operation: Operation | undefined): UpdateOperation['targets'] =>
  operation && 'targets' in operation ? operation.targets : undefined;

/** The id of the nested stack that the operation is confined to, if it is. */
export const nestedStackOf = (operation: Operation): string | undefined =>
  'stackId' in operation ? operation.stackId : undefined;

/** Whether the operation could change a plan. A check only reads. */
export const raisesRevision = ({ verb }: Pick<Operation, 'verb'>): boolean => verb !== 'check';

const DEFAULT_TIMEOUT_MINUTES = 60;

export const deadlineFrom = (now: number, timeoutMinutes: number | undefined): number =>
  now + (timeoutMinutes || DEFAULT_TIMEOUT_MINUTES) * 60_000;
