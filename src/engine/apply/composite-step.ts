import type { Batch, ChildDefinition, CompositeType, MemberChanges } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { NULL, sameValue } from '../../template/value/value.ts';
import { viewOfChild } from '../evaluate/attributes.ts';
import { adoptedChild, adoptedMemo, expand } from '../evaluate/expand.ts';
import type { Target } from '../evaluate/target.ts';
import { identityOf } from '../source/bindings.ts';
import { type Binding, type ParsedSource, required } from '../source/parsed-source.ts';
import { forHandlers } from '../source/properties.ts';
import { type ChildSource, encodeChild, sameStored, withBatches } from '../state/codec/source.ts';
import type { Properties, StepAction } from '../state/instance.ts';
import { membersNamedIn } from '../state/path.ts';
import type { StackNode } from '../state/tree.ts';
import { completeStack, failStack, recordStep, startStack } from '../step/events.ts';
import { addChildStack, shortId } from '../step/new-instance.ts';
import { StepFailure, StopScope } from '../step/stop.ts';
import { awaitHookCleared, pauseAt, recordFailure } from './actions.ts';
import { cleanUp } from './deletion.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';

export type Converge = (run: OperationRun, node: StackNode, batch?: MemberChanges) => Promise<void>;

/** Stops a nested stack at its own time-out. Returns a function that cancels that. */
function limitTime({ run, instance }: OperationStep, child: StackNode, minutes: number | undefined): () => void {
  if (!minutes) return () => undefined;
  const { clock } = run.services;
  const scope = new StopScope();
  const forget = run.scopeOf(child).onStop((reason) => scope.stop(reason));
  run.scopes.set(child, scope);
  const left = (instance.lastStep?.startedAt ?? clock.now()) + minutes * 60_000 - clock.now();
  const cancelTimer = scope.stopAfter(clock, left, new Stopped('timeout', `${child.state.name} ran out of time`));
  return () => {
    cancelTimer();
    forget();
    run.scopes.delete(child);
  };
}

/** Converges one composite. If nothing in its child changes, nothing is written and no event is added. */
class CompositeStep {
  readonly #step: OperationStep;
  readonly #target: Target;
  readonly #converge: Converge;
  readonly #node: StackNode;
  readonly #child: StackNode;
  readonly action: StepAction;
  #begun = false;

  constructor(step: OperationStep, target: Target, converge: Converge, adoption: JsonObject | undefined) {
    const { run, instance } = step;
    this.#step = step;
    this.#target = target;
    this.#converge = converge;
    this.#node = run.tree.stackOf(instance);
    const keepsIds = run.operation.verb === 'adopt' && run.operation.keepIds;
    this.#child = run.tree.childOf(instance) ?? addChildStack(run, instance, keepsIds ? adoption : undefined);
    if (adoption) this.#adopt(adoption);
    const first = instance.ownership === 'adopted' ? 'ADOPT' : 'CREATE';
    this.action = instance.phase === 'creating' && instance.createdByOperation === run.operationId ? first : 'UPDATE';
    run.onFirstChange.set(this.#child, () => this.#begin());
    const unsettled = instance.isUnsettled || this.#child.state.status !== 'COMPLETE';
    // As in Heat, a member that an earlier batch added ends a rolling update as updated, like the others.
    const isRevisited = run.finalEdges.has(instance) && instance.createdByOperation === run.operationId;
    const rolledOver =
      isRevisited && instance.lastStep?.action === 'CREATE' && run.tree.above(instance)?.phase === 'ready';
    if (instance.phase === 'creating' || unsettled || rolledOver) run.markChanging(this.#child);
  }

  #adopt(entry: JsonObject): void {
    const definition = adoptedChild(entry);
    if (this.#child.definition || !definition) return;
    this.#step.run.tree.defineChild(this.#child, definition);
    this.#step.instance.setMemo(adoptedMemo(this.#target.type as CompositeType, entry));
  }

  /** Returns whether anything changed. */
  async run(after: Properties): Promise<boolean> {
    const { run, instance } = this.#step;
    try {
      await this.#convergeChild(after);
      await this.#settle(after);
      return this.#begun;
    } catch (error) {
      if (error instanceof Stopped && !this.#begun) throw error;
      run.markChanging(this.#child);
      const outcome = error instanceof Stopped ? error : recordFailure(this.#step, this.action, error);
      if (outcome instanceof StepFailure) failStack(run, this.#child, outcome);
      throw outcome;
    } finally {
      run.onFirstChange.delete(this.#child);
      run.attributes.ofComposites.delete(instance);
      run.bindings.delete(this.#child);
    }
  }

  #begin(): void {
    const { run, instance } = this.#step;
    this.#begun = true;
    run.markChanging(this.#node);
    const resumed = instance.stepIs('running', run.operationId);
    recordStep(run, instance, this.action, 'running');
    if (!resumed) startStack(run, this.#child, this.action);
  }

  async #convergeChild(after: Properties): Promise<void> {
    const { run, instance } = this.#step;
    const { resource, type } = this.#target;
    const { limits } = run.services;
    if (this.#child.state.path.length > limits.nestingDepth) {
      throw new ResourceFailure(`Recursion depth exceeds ${limits.nestingDepth}.`);
    }
    if (instance.batch?.operation === run.operationId) await this.#finishBatch();
    const { prepare } = type as CompositeType;
    const step = this.#step;
    if (prepare) await step.waiter.retryOutages(() => prepare(step.ctx, step.properties(after)));

    const { child, batches, memo, timeoutMinutes } = expand({
      type: type as CompositeType,
      resource,
      instance,
      limits,
      child: this.#child,
      tree: run.tree,
      parent: run.bindings.get(this.#node).stack,
      properties: after.resolved,
      updatePolicy: this.#target.updatePolicy,
      definition: this.#child.definition,
      memo: instance.memo,
      timeoutMinutes: this.#node.state.timeoutMinutes,
      importedMembers: membersNamedIn(run.imports, this.#child.state.path),
      newName: () => shortId(run.services),
    });
    // The expansion has taken all signals so far into account. A later signal sets `scalingDue` again.
    instance.setScalingDue(false);
    if (memo && !sameStored(memo, instance.memo)) instance.setMemo(memo);
    const stopLimiting = limitTime(this.#step, this.#child, timeoutMinutes);
    try {
      // An adoption takes the members as they are, so it skips the batches of a rolling update.
      for (const batch of (!run.adoption && batches) || []) await this.#runBatches(batch);
      this.#define(child);
      instance.setBatch(undefined);
      await this.#converge(run, this.#child);
    } finally {
      stopLimiting();
    }
  }

  async #runBatches({ child, later = [], pauseSeconds }: Batch): Promise<void> {
    const { run, instance } = this.#step;
    this.#define(child, later);
    instance.setBatch({ operation: run.operationId, pauseSeconds });
    await this.#finishBatch();
    // One binding serves all the later batches. It has every member as its batch leaves it, also those that are dropped.
    if (later.length > 0)
      this.#bind(this.#sourceOf(withBatches(child, [{ set: later.flatMap(({ set }) => set), drop: [] }])));
    for (const [index, changes] of later.entries()) {
      run.tree.changeStack(this.#child, { batchesBegun: index + 1 });
      instance.setBatch({ operation: run.operationId, pauseSeconds });
      await this.#finishBatch(changes);
    }
  }

  #sourceOf(definition: ChildDefinition): ChildSource {
    const { resource, metadata, updatePolicy } = this.#target;
    return { ...definition, facade: { metadata, updatePolicy, deletionPolicy: resource.deletionPolicy } };
  }

  #bind(source: ChildSource): Binding {
    const { bindings, parsedSource } = this.#step.run;
    const parent = bindings.get(this.#node);
    const bound = (parsedSource as ParsedSource).bindChild(
      parent,
      this.#target.resource,
      source,
      identityOf(this.#child.state),
    );
    return bindings.set(this.#child, required(bound));
  }

  #define(definition: ChildDefinition, later?: readonly MemberChanges[]): void {
    const { run } = this.#step;
    const source = this.#sourceOf(definition);
    const { description } = this.#bind(source).stack.template;
    const encoded = encodeChild(source, later);
    if (sameStored(encoded, this.#child.definition) && description === this.#child.state.description) return;
    run.markChanging(this.#child);
    run.tree.defineChild(this.#child, encoded);
    run.tree.changeStack(this.#child, { description });
  }

  /** Without `changes`, every member that is not held is visited. */
  async #finishBatch(changes?: MemberChanges): Promise<void> {
    const { run, instance, waiter } = this.#step;
    await this.#converge(run, this.#child, changes);
    await cleanUp(run, this.#child, changes && [...changes.drop, ...changes.set.map(([name]) => name)]);
    const { batch } = instance;
    if (!batch?.pauseSeconds) return;
    const pauseUntil = batch.pauseUntil ?? Math.round(run.services.clock.now() + batch.pauseSeconds * 1000);
    instance.setBatch({ ...batch, pauseUntil });
    await waiter.sleepUntil('the pause between batches to end', pauseUntil);
  }

  async #settle(after: Properties): Promise<void> {
    const { run, instance } = this.#step;
    const { type, metadata } = this.#target as Target & { type: CompositeType };
    const view = (): ReturnType<typeof viewOfChild> => viewOfChild(run, instance, this.#child);
    const plain = await type.reference?.(view(), forHandlers(type.properties, after.resolved));
    const reference = plain === undefined ? undefined : run.secrets.markEchoes(fromPlain(plain), instance);
    const same = after === instance.applied && sameValue(metadata, instance.metadata);
    if (!same) run.markChanging(this.#child);
    if (!this.#begun && sameValue(reference ?? NULL, instance.reference ?? NULL)) return;
    instance.markReady(after, reference);
    instance.redefine({ metadata });
    if (!this.#begun) return;
    completeStack(run, this.#child);
    recordStep(run, instance, this.action, 'succeeded');
  }
}

export async function convergeComposite(
  step: OperationStep,
  target: Target,
  after: Properties,
  converge: Converge,
  adoption?: JsonObject,
): Promise<void> {
  const { run, instance } = step;
  const isNew = instance.createdByOperation === run.operationId;
  await awaitHookCleared(step, instance.lastStep?.action ?? 'CREATE');
  if (run.operation.verb !== 'scale' && (!isNew || instance.phase === 'creating')) {
    await pauseAt(step, isNew ? 'pre-create' : 'pre-update', isNew ? 'CREATE' : 'UPDATE');
  }
  if (instance.isPlaceholder) instance.assignType(target.type.type, after);
  const composite = new CompositeStep(step, target, converge, adoption);
  const changed = await composite.run(after);
  if (changed) await pauseAt(step, isNew ? 'post-create' : 'post-update', composite.action);
}
