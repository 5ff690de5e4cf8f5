import { Stopped } from '../../provider/stopped.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { releasePermit } from '../graph/displacement.ts';
import { InstanceIndex } from '../graph/instance-index.ts';
import { pathOf } from '../graph/planned-tree.ts';
import type { Instance } from '../state/instance.ts';
import type { Operation, RollbackOperation } from '../state/operation.ts';
import { targetsOf } from '../state/operation.ts';
import { isTargeted, pathText } from '../state/path.ts';
import { describeProtection, protectedWithin } from '../state/protection.ts';
import type { StackNode } from '../state/tree.ts';
import { type ReaderOptions, StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import type { PartChanges } from '../step/step-context.ts';
import type { StepFailure, StopScope } from '../step/stop.ts';
import { stoppedAfterFailure } from '../step/stop.ts';
import { Pass } from './pass.ts';

export type OperationStep = Step<OperationRun>;

export interface OperationRunOptions extends ReaderOptions {
  readonly operation: Operation;
  /** Lets handlers create and delete parts. It is injected because deleting a part is itself a step. */
  readonly parts: (step: OperationStep) => PartChanges;
  /** Gets another root stack a worker. */
  readonly dispatch: (rootId: string) => void;
}

/**
 * The present time, or the last time that the operation recorded if the clock has been set back since. The deadlines
 * that the operation has stored then still lie as far ahead as they did.
 */
export function startTimeOf(
  { services, tree }: Pick<ReaderOptions, 'services' | 'tree'>,
  operation: Operation,
): number {
  let time = services.clock.now();
  for (const { lastStep } of tree.instances.values()) {
    if (lastStep?.operationId === operation.id) time = Math.max(time, lastStep.finishedAt ?? lastStep.startedAt ?? 0);
  }
  return time;
}

/** One worker's attempt at an operation. After a crash, the next worker makes a new one from the stored state. */
export class OperationRun extends StackReader {
  override readonly operation: Operation;
  readonly index: InstanceIndex;
  #pass: Pass | undefined;
  /** Set by a failure that a rollback is going to follow. No create or update starts after it, in any stack. */
  halted: Stopped | undefined;
  onHalt: ((reason: Stopped) => void) | undefined;
  /** The dependencies that each composite is left with once its outgoing members have been deleted. */
  readonly finalEdges = new WeakMap<Instance, readonly string[]>();
  /** The scopes of nested stacks that have a time-out of their own. */
  readonly scopes = new Map<StackNode, StopScope>();
  /** A nested stack shows as in progress only once something in it changes. These functions make it show. */
  readonly onFirstChange = new Map<StackNode, () => void>();
  /** For an adoption, the data to adopt. */
  adoption: JsonObject | undefined;
  /** For a restore, the snapshot's copies by resource path. */
  restoration: JsonObject | undefined;
  /** The ids of the objects to import, by `pathText`. */
  readonly imports: Map<string, string>;
  readonly dispatch: OperationRunOptions['dispatch'];
  readonly #parts: OperationRunOptions['parts'];
  readonly #approved: ReadonlySet<string> | undefined;

  constructor(options: OperationRunOptions) {
    super({ ...options, startTime: startTimeOf(options, options.operation) });
    this.operation = options.operation;
    this.index = new InstanceIndex(this.tree, this.services.types);
    this.tree.onRedeclared = (instance) => this.index.invalidate(instance);
    this.#parts = options.parts;
    this.dispatch = options.dispatch;
    const claims = (this.operation.verb !== 'adopt' && this.operation.claims) || [];
    this.imports = new Map(claims.map(({ path, physicalId }) => [pathText(path), physicalId]));
    this.#approved = this.operation.approved && new Set(this.operation.approved);
  }

  /** The walk that is going on. */
  get pass(): Pass {
    return this.#pass ?? this.startPass(this.tree.root);
  }

  startPass(top: StackNode): Pass {
    this.#pass = new Pass(this, top, () => ({
      adoption: this.adoption,
      restoration: this.restoration,
      importIds: this.imports,
      confinedTo: targetsOf(this.operation),
    }));
    return this.#pass;
  }

  step(instance: Instance): OperationStep {
    return new Step<OperationRun>(this, instance, { parts: this.#parts });
  }

  override isOutgoing(instance: Instance): boolean {
    return this.pass.isOutgoing(instance);
  }

  override outgoingProviders(key: string): Instance[] {
    return this.index.declarations.providers
      .matching(key)
      .map(([provider]) => provider)
      .filter((provider) => this.tree.instances.has(provider.id) && provider.mayExist && this.isOutgoing(provider));
  }

  override scopeOf(node: StackNode): StopScope {
    return this.scopes.get(node) ?? (node.parent ? this.scopeOf(node.parent) : this.scope);
  }

  /** Throws if no further step may start in this stack. */
  throwIfHalted({ state }: StackNode): void {
    if (this.halted) throw this.halted;
    if (state.status === 'FAILED') throw stoppedAfterFailure();
  }

  haltAll({ failure }: StepFailure): void {
    if (this.halted) return;
    this.halted = new Stopped('failure', `stopped because ${failure.path.join('.')} failed`);
    this.onHalt?.(this.halted);
  }

  /** To be called before anything in this stack is changed. */
  markChanging(node: StackNode): void {
    const show = this.onFirstChange.get(node);
    this.onFirstChange.delete(node);
    show?.();
  }

  /** Whether the operation's targets leave deleting this instance for later: it, or one that uses it, is not visited. */
  isPostponed(instance: Instance): boolean {
    const targets = targetsOf(this.operation);
    if (!targets) return false;
    const siblings = this.tree.stackOf(instance).instances();
    const users = [
      ...siblings.filter(({ requires }) => requires.includes(instance.id)),
      ...this.index.referrers(instance),
    ];
    return [instance, ...users].some((each) => !isTargeted(pathOf(this.tree, each), targets));
  }

  /**
   * Says what is protected, if destroying this instance would destroy that. A plan refuses such a change, but scaling has
   * no plan. What the operation has made itself, or is rolling back, has no protection.
   */
  protectionOf(instance: Instance): string | undefined {
    const { id, rollbackOf } = this.operation as RollbackOperation;
    const found = protectedWithin(this.tree, instance).find(
      ({ createdByOperation }) => ![id, rollbackOf].includes(createdByOperation),
    );
    return found && describeProtection(this.tree, found);
  }

  /** Whether the approved plan allows this instance to step aside. */
  mayRelease(instance: Instance): boolean {
    return this.mayDestroy(instance) || this.#approved?.has(releasePermit(instance)) === true;
  }

  /** Whether the approved plan allows destroying this instance or its data. */
  mayDestroy(instance: Instance): boolean {
    if (!this.#approved) return true;
    // A new nested stack can hold older instances, which were moved into it, so only the instance's own creation counts.
    if (((instance.owner && this.tree.above(instance)) || instance).createdByOperation === this.operation.id)
      return true;
    for (let at: Instance | undefined = instance; at; at = this.tree.above(at))
      if (this.#approved.has(at.id)) return true;
    return false;
  }
}
