import { Stopped } from '../../provider/stopped.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { releasePermit } from '../graph/displacement.ts';
import { InstanceIndex } from '../graph/instance-index.ts';
import type { Instance } from '../state/instance.ts';
import type { Operation } from '../state/operation.ts';
import type { StackNode } from '../state/tree.ts';
import { type ReaderOptions, StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import type { PartChanges } from '../step/step-context.ts';
import type { StepFailure, StopScope } from '../step/stop.ts';
import { Pass } from './pass.ts';

export type OperationStep = Step<OperationRun>;

export interface OperationRunOptions extends ReaderOptions {
  readonly operation: Operation;
  /** Lets handlers create and delete parts. It is injected because deleting a part is itself a step. */
  readonly parts: (step: OperationStep) => PartChanges;
}

/**
 * The present time, or the last time that the operation recorded if the clock has been set back since. The deadlines
 * that the operation has stored then still lie as far ahead as they did.
 */
function startTimeOf({ services, tree, operation }: OperationRunOptions): number {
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
  /** Set by the first failure, after which no create or update starts. */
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
  readonly #parts: OperationRunOptions['parts'];
  readonly #approved: ReadonlySet<string> | undefined;

  constructor(options: OperationRunOptions) {
    super({ ...options, startTime: startTimeOf(options) });
    this.operation = options.operation;
    this.index = new InstanceIndex(this.tree, this.services.types);
    this.tree.onRedeclared = (instance) => this.index.invalidate(instance);
    this.#parts = options.parts;
    this.#approved = this.operation.approved && new Set(this.operation.approved);
  }

  /** The walk that is going on. */
  get pass(): Pass {
    return this.#pass ?? this.startPass(this.tree.root);
  }

  startPass(top: StackNode): Pass {
    this.#pass = new Pass(this, top, () => ({ adoption: this.adoption, restoration: this.restoration }));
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

  halt({ failure }: StepFailure): void {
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

  /** Whether the approved plan allows this instance to step aside. */
  mayRelease(instance: Instance): boolean {
    return this.mayDestroy(instance) || this.#approved?.has(releasePermit(instance)) === true;
  }

  /** Whether the approved plan allows destroying this instance or its data. */
  mayDestroy(instance: Instance): boolean {
    if (!this.#approved) return true;
    for (let at: Instance | undefined = instance; at; at = this.tree.above(at)) {
      if (at.createdByOperation === this.operation.id || this.#approved.has(at.id)) return true;
    }
    return false;
  }
}
