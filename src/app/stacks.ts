import type { Drift, Plan } from '../engine/index.ts';
import type { Exact } from '../provider/resource-type.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import type { EventQuery, StackQuery } from '../store/contracts/store.ts';
import type { Hook, StackSource } from '../template/model/model.ts';
import type { MapValue, Value } from '../template/value/value.ts';
import type { Generated } from './discovery/generate.ts';
import type { RecoverOptions, Recovery } from './discovery/recovery.ts';
import type { Selection } from './discovery/select.ts';
import type { PartialSource } from './source-loader/patch-source.ts';
import type {
  EventView,
  FileDifference,
  OperationView,
  OutputView,
  ResourceDetail,
  ResourceInfo,
  RevisionSource,
  SnapshotView,
  StackDetail,
  StackView,
  TemplateFacts,
  WhyView,
} from './views.ts';

export interface OperationOptions {
  /**
   * What to do if another operation is running: take its place where that is possible, wait until it has ended, or
   * refuse. Default: `supersede`.
   */
  readonly ifBusy?: 'supersede' | 'wait' | 'fail';
  /** A note for the stack's history. */
  readonly message?: string;
}

export interface ChangeOptions extends OperationOptions {
  /** Default: as the stack has it, else 60. */
  readonly timeoutMinutes?: number;
  /** Roll back if the operation fails. Default: as the stack has it, else not. */
  readonly rollback?: boolean;
  readonly tags?: readonly string[];
  /** Refuse unless this is a create, or unless it is an update. Default: whichever applies. */
  readonly only?: 'create' | 'update';
  /** Read the live cloud first, so that the plan also undoes drift. */
  readonly refresh?: boolean;
  /** Like `refresh`, but with the stack's own source it is refused if it would also finish a stopped update. */
  readonly repair?: boolean;
  /** New paths by old path, which may begin with `STACK:` for another stack. They add to the environment's `moved`. */
  readonly moves?: Readonly<Record<string, string>>;
  /** Also make the moves that the plan would suggest with certainty. */
  readonly detectMoves?: boolean;
  /** The ids of existing objects by path. They add to the environment's `imports`. */
  readonly imports?: Readonly<Record<string, string>>;
  /** Change only the resources at these paths, and what they need. */
  readonly targets?: readonly string[];
  /** Warn where quota will not suffice, at the cost of a few more calls. */
  readonly quotas?: boolean;
  /** As in Heat, let a change that is not allowed fail its resource, instead of refusing the request. */
  readonly failLate?: boolean;
  /** Told of each resource type that the stack would use; it throws to forbid one. */
  readonly admit?: (type: string) => void;
  /** What `export` or Heat's abandon gave: the new stack takes these objects over instead of creating them. */
  readonly adopt?: JsonObject;
  /** The stack and its nested ones keep the ids in that data. Only for data that no tenant could have written. */
  readonly keepIds?: boolean;
}

export interface DeleteOptions extends OperationOptions {
  /** Paths of resources to leave in the cloud, together with what they cannot exist without. */
  readonly retain?: readonly string[];
  /** Default: as the stack has it. */
  readonly timeoutMinutes?: number;
}

export interface RollbackOptions extends OperationOptions {
  /** The revision to go back to. Default: the last one that was applied in full. */
  readonly to?: number;
}

export interface ProtectOptions {
  /** Default: the whole stack. */
  readonly paths?: readonly string[];
  readonly isProtected: boolean;
  readonly message?: string;
}

/** A checked change. Nothing has been written yet. */
export interface Proposal extends TemplateFacts {
  /** `continue` carries on an unfinished operation that has the same source. */
  readonly action: 'create' | 'update' | 'delete' | 'continue';
  /** The operation that it begins or continues, such as `rollback`. */
  readonly verb: string;
  readonly plan: Plan;
  readonly description: string;
  /** The stack that the plan is for. The revision is that of its root, and 0 if the stack does not exist yet. */
  readonly stack: { readonly id: string; readonly name: string; readonly revision: number };
  /** The running operation whose place this one would take. */
  readonly supersedes?: OperationView;
  /**
   * Starts the operation, and returns once the worker has accepted it. It rejects with a `Refusal` of kind `stale` if
   * the stack has changed since the plan was made, and the operation destroys nothing that the plan did not name.
   * `unbounded` lifts both rules, for callers who never saw the plan.
   */
  apply(options?: { unbounded?: boolean }): Promise<StartedView>;
  /** The plan with its source and options, as encrypted text for `loadPlan`. */
  save(): Promise<string>;
}

/** A stack just after a request was accepted. `operation_id` is the caller's operation, even if another has followed. */
export type StartedView = StackView & { readonly operation_id: string };

/** The state that a user was shown before asking for something. The request is refused if the stack has changed. */
export type Expected = Pick<StackView, 'id' | 'revision'>;

export interface WaitOptions {
  /** End as soon as another user's request has followed this operation, instead of seeing that through too. */
  readonly operation?: string;
  readonly signal?: AbortSignal;
}

export interface WatchOptions extends WaitOptions {
  /** Events after this sequence; default: from the start of the latest operation. */
  readonly after?: number;
}

export type ListQuery = Omit<StackQuery, 'scope' | 'rootId'> & {
  readonly allProjects?: boolean;
  readonly projectId?: string;
};

export interface DetailQuery {
  select(resource: ResourceInfo): boolean;
  readonly nestedDepth?: number;
  /** Further ones to read. */
  readonly attributes?: readonly string[];
}

export type EventFilter = Omit<EventQuery, 'rootId' | 'stackIds'> & { readonly nestedDepth?: number };

/**
 * The use cases, for one caller. A `stack` is an id (of a nested or deleted stack too) or the name of a live one.
 * A `resource` is a name in that stack. Requests are turned down with `Refusal`, `TemplateError`, `CredentialError` or
 * `LookupError`; those that start an operation return as soon as it shows, and `wait` or `watch` sees it through.
 */
export interface Stacks {
  /** Checks a source against the cloud and plans its create or update. */
  propose(stack: string, source: StackSource, options?: ChangeOptions): Promise<Proposal>;
  /** Plans an update to the stack's own source with `given` laid over it. What is not given again is kept. */
  proposePatch(stack: string, given: PartialSource, options?: ChangeOptions): Promise<Proposal>;
  proposeDelete(stack: string, options?: DeleteOptions): Promise<Proposal>;
  /** Plans dropping the resources at these paths from the stack. Their objects stay in the cloud. */
  proposeForget(stack: string, paths: readonly string[], options?: OperationOptions): Promise<Proposal>;
  /** Back to the last source that was applied in full; if there was none, to no resources. */
  proposeRollback(stack: string, options?: RollbackOptions): Promise<Proposal>;
  proposeRestore(stack: string, snapshotId: string, options?: OperationOptions): Promise<Proposal>;
  /** Opens what `Proposal.save` gave. If that plan's operation has begun already, applying it continues that. */
  loadPlan(stack: string, saved: string, options?: Pick<OperationOptions, 'ifBusy'>): Promise<Proposal>;
  /** Carries on an interrupted or parked operation, with a fresh time-out. Refused if there is none, or it is not `operation`. */
  continue(stack: string, options?: { operation?: string }): Promise<StartedView>;
  /**
   * With `operation`, it is refused unless that very operation is the one that is running. With `finishSteps` and no
   * rollback, the steps and nested stacks that are under way run to their end.
   */
  cancel(
    stack: string,
    options: { rollback: boolean; operation?: string; finishSteps?: boolean },
  ): Promise<StartedView>;
  perform(
    stack: string,
    verb: 'suspend' | 'resume' | 'check',
    options?: OperationOptions & { expected?: Expected },
  ): Promise<StartedView>;
  /** Forgets the stack, leaving its objects, and returns what `export` does. */
  abandon(stack: string, options?: OperationOptions & { expected?: Expected }): Promise<MapValue>;

  /** Forbids deleting, replacing and wiping resources, or allows it again. */
  protect(stack: string, options: ProtectOptions): Promise<void>;
  /** Returns once the signal is durable. */
  signal(stack: string, resource: string, payload: Json): Promise<void>;
  clearHook(stack: string, resource: string, hook: Hook): Promise<void>;
  /** `resource` may also be a physical id. */
  markUnhealthy(stack: string, resource: string, unhealthy: boolean, reason?: string): Promise<void>;

  /** Until no operation is running, or it is parked. An operation that nobody is running is taken over. */
  wait(stack: string, options?: WaitOptions): Promise<StackView>;
  /** The same, yielding batches of events of the whole tree on the way. */
  watch(stack: string, options?: WatchOptions): AsyncIterable<readonly EventView[]>;

  /** How an operation is going or has ended, whatever has happened to the stack since. */
  operation(stack: string, id: string): Promise<OperationView>;
  /** The root's revisions, oldest first. */
  history(stack: string): Promise<OperationView[]>;
  /** The source of a revision, by default the latest, with hidden values masked. */
  revisionSource(stack: string, revision?: number): Promise<RevisionSource>;
  /** The files that differ between two revisions' sources. */
  compareRevisions(stack: string, from: number, to: number): Promise<FileDifference[]>;
  /** Where the resource is now that was first known by this stack's id and this name, if it has been moved. */
  forwardedTo(stackId: string, resource: string): Promise<{ stack: string; resource: string } | undefined>;

  list(query?: ListQuery): Promise<StackView[]>;
  count(query?: ListQuery): Promise<number>;
  /** Cheap: one row. */
  get(stack: string): Promise<StackView>;
  show(stack: string, options?: { outputs?: boolean }): Promise<StackDetail>;
  outputs(stack: string): Promise<OutputView[]>;
  resources(stack: string, options?: { nestedDepth?: number }): Promise<ResourceInfo[]>;
  /** `attributes` names further ones to read; `false` reads none. */
  resource(
    stack: string,
    resource: string,
    options?: { attributes?: readonly string[] | false },
  ): Promise<ResourceDetail>;
  /** As Heat shows resources: with the attribute `show`, and with the others only where that is not a map. */
  details(stack: string, query: DetailQuery): Promise<ResourceDetail[]>;
  metadata(stack: string, resource: string): Promise<Exact>;
  events(stack: string, filter?: EventFilter): Promise<EventView[]>;
  /** `startedOnly` is cheap enough to ask several times a second. */
  why(stack: string, options?: { startedOnly?: boolean }): Promise<WhyView>;
  /** The resources that have drifted. With `all`, every resource, with what was not compared. */
  drift(stack: string, options?: { all?: boolean }): Promise<Drift[]>;
  /** Writes a template for the project's objects that no stack owns, and the imports for it. It only reads. */
  generate(selection?: Selection): Promise<Generated>;
  /** Matches a lost stack's template with the project's objects. It only reads; `propose` takes the resulting `imports`. */
  planRecovery(stack: string, source: StackSource, options?: RecoverOptions): Promise<Recovery>;

  /** What the root was last given, secrets included. A server does not give this to its clients. */
  source(stack: string): Promise<StackSource>;
  /** The root's template and the files that it uses, without its parameters and environments. */
  files(stack: string): Promise<Pick<StackSource, 'template' | 'files'>>;
  template(stack: string): Promise<Value>;
  /** Merged, in Heat's shape, hidden parameters masked. */
  environment(stack: string): Promise<Value>;
  /** Heat's abandon data, private data included. */
  export(stack: string): Promise<MapValue>;

  snapshot(
    stack: string,
    name?: string,
    options?: OperationOptions,
  ): Promise<SnapshotView & { readonly operation_id: string }>;
  snapshots(stack: string): Promise<SnapshotView[]>;
  deleteSnapshot(stack: string, snapshotId: string): Promise<void>;
}
