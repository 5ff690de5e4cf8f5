import type { ChildDefinition, CompositeType } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { NULL, sameValue, type Value } from '../../template/value/value.ts';
import { liveResources, viewOfChild } from '../evaluate/attributes.ts';
import { adoptedChild, adoptedMemo, expand } from '../evaluate/expand.ts';
import { evaluate } from '../evaluate/expression.ts';
import type { Target } from '../plan/decide.ts';
import { type ParsedSource, required } from '../source/parsed-source.ts';
import { forHandlers } from '../source/properties.ts';
import type { Properties } from '../state/instance.ts';
import { encodeChild } from '../state/stored-source.ts';
import type { StackNode } from '../state/tree.ts';
import { completeStack, failStack, setStatus, startStack } from '../step/events.ts';
import { markEchoes } from '../step/redact.ts';
import { identityOf, type Run } from '../step/run.ts';
import type { Step } from '../step/step.ts';
import { StepFailure, StopScope } from '../step/stop.ts';
import { awaitHookCleared, pauseAt, recordFailure } from './actions.ts';
import { cleanUp } from './destroy.ts';
import { shortId } from './new-instance.ts';

export type Converge = (run: Run, node: StackNode) => Promise<void>;

const sameJson = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function addChild({ run, instance }: Step, adoption: JsonObject | undefined): StackNode {
  const { tree, services } = run;
  const { id = services.random.uuid(), stack_name: name = instance.physicalName } =
    (run.operation?.keepIds && adoption) || {};
  const parent = tree.stackOf(instance);
  const { rootId, cloud, region, projectId, userName, tags, timeoutMinutes, path } = parent.state;
  const child = tree.addStack(
    {
      rootId,
      cloud,
      region,
      projectId,
      userName,
      tags,
      timeoutMinutes,
      id: String(id),
      name: String(name),
      createdAt: services.clock.now(),
      parentId: parent.state.id,
      ownerId: instance.id,
      path: [...path, instance.name],
      action: 'CREATE',
      status: 'IN_PROGRESS',
      reason: '',
    },
    parent,
  );
  tree.change(instance, { physicalId: child.state.id });
  return child;
}

/** Stops a nested stack at a time-out of its own. Returns how to call that off. */
function limitTime({ run, instance }: Step, child: StackNode, minutes: number | undefined): () => void {
  if (!minutes) return () => undefined;
  const { clock } = run.services;
  const scope = new StopScope();
  const forget = run.scopeOf(child).onStop((reason) => scope.stop(reason));
  run.scopes.set(child, scope);
  const timer = new AbortController();
  clock.sleep((instance.startedAt ?? clock.now()) + minutes * 60_000 - clock.now(), timer.signal).then(
    () => scope.stop(new Stopped('timeout', `${child.state.name} ran out of time`)),
    () => undefined,
  );
  return () => {
    timer.abort();
    forget();
    run.scopes.delete(child);
  };
}

/** One composite's turn in an operation. A child in which nothing changes is not written to at all. */
class CompositeStep {
  readonly #step: Step;
  readonly #target: Target;
  readonly #converge: Converge;
  readonly #node: StackNode;
  readonly #child: StackNode;
  readonly action: string;
  #begun = false;
  #updatePolicy: Value = NULL;

  constructor(step: Step, target: Target, converge: Converge, adoption: JsonObject | undefined) {
    const { run, instance } = step;
    this.#step = step;
    this.#target = target;
    this.#converge = converge;
    this.#node = run.tree.stackOf(instance);
    this.#child = run.tree.childOf(instance) ?? addChild(step, adoption);
    if (adoption) this.#adopt(adoption);
    const first = instance.ownership === 'adopted' ? 'ADOPT' : 'CREATE';
    this.action = instance.phase === 'creating' && instance.bornIn === run.operationId ? first : 'UPDATE';
    run.announcers.set(this.#child, () => this.#begin());
    const troubled = instance.status !== 'COMPLETE' || this.#child.state.status !== 'COMPLETE';
    // As in Heat, a member that an earlier batch added ends a rolling update as updated, like the others.
    const isRevisited = run.finalEdges.has(instance) && instance.bornIn === run.operationId;
    const rolledOver = isRevisited && instance.action === 'CREATE' && run.tree.above(instance)?.phase === 'ready';
    if (instance.phase === 'creating' || troubled || rolledOver) run.announce(this.#child);
  }

  #adopt(entry: JsonObject): void {
    const definition = adoptedChild(entry);
    if (this.#child.definition || !definition) return;
    this.#step.run.tree.defineChild(this.#child, definition);
    this.#step.change({ memo: adoptedMemo(this.#target.type as CompositeType, entry) });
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
      run.announce(this.#child);
      const outcome = error instanceof Stopped ? error : recordFailure(this.#step, this.action, error);
      if (outcome instanceof StepFailure) failStack(run, this.#child, outcome);
      throw outcome;
    } finally {
      run.announcers.delete(this.#child);
      run.compositeAttributes.delete(instance);
      run.unbind(this.#child);
    }
  }

  #begin(): void {
    const { run, instance } = this.#step;
    this.#begun = true;
    run.announce(this.#node);
    const resumed = instance.actedIn === run.operationId && instance.status === 'IN_PROGRESS';
    setStatus(run, instance, this.action, 'IN_PROGRESS');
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
    this.#updatePolicy = await evaluate(liveResources(run, this.#node), resource.updatePolicy);
    const { child, batches, memo, timeoutMinutes } = expand({
      type: type as CompositeType,
      resource,
      instance,
      limits,
      child: this.#child,
      tree: run.tree,
      parent: run.binding(this.#node).stack,
      properties: after.resolved,
      updatePolicy: this.#updatePolicy,
      definition: this.#child.definition,
      memo: instance.memo,
      timeoutMinutes: this.#node.state.timeoutMinutes,
      newName: () => shortId(run.services),
    });
    // From here on a signal's change to the memo is news again.
    if (instance.stale || (memo && !sameJson(memo, instance.memo)))
      this.#step.change({ memo: memo ?? instance.memo, stale: undefined });
    const stopLimiting = limitTime(this.#step, this.#child, timeoutMinutes);
    try {
      // Members that are only being taken in have nothing to roll over to.
      for (const batch of (!run.adoption && batches) || []) {
        this.#define(batch.child);
        this.#step.change({ batch: { operation: run.operationId, pauseSeconds: batch.pauseSeconds } });
        await this.#finishBatch();
      }
      this.#define(child);
      if (instance.batch) this.#step.change({ batch: undefined });
      await this.#converge(run, this.#child);
    } finally {
      stopLimiting();
    }
  }

  #define(definition: ChildDefinition): void {
    const { run } = this.#step;
    const { resource, metadata } = this.#target;
    const facade = { metadata, updatePolicy: this.#updatePolicy, deletionPolicy: resource.deletionPolicy };
    const source = { ...definition, facade };
    const parsedSource = run.parsedSource as ParsedSource;
    const binding = required(
      parsedSource.bindChild(run.binding(this.#node), resource, source, identityOf(this.#child.state)),
    );
    run.bind(this.#child, binding);
    const encoded = encodeChild(source);
    const { description } = binding.stack.template;
    if (sameJson(encoded, this.#child.definition) && description === this.#child.state.description) return;
    run.announce(this.#child);
    run.tree.defineChild(this.#child, encoded);
    run.tree.changeStack(this.#child, { description });
  }

  async #finishBatch(): Promise<void> {
    const { run, instance, waiter } = this.#step;
    await this.#converge(run, this.#child);
    await cleanUp(run, this.#child);
    const { batch } = instance;
    if (!batch?.pauseSeconds) return;
    const pauseUntil = batch.pauseUntil ?? Math.round(run.services.clock.now() + batch.pauseSeconds * 1000);
    this.#step.change({ batch: { ...batch, pauseUntil } });
    await waiter.sleepUntil('the pause between batches to end', pauseUntil);
  }

  async #settle(after: Properties): Promise<void> {
    const { run, instance } = this.#step;
    const { type, metadata } = this.#target as Target & { type: CompositeType };
    const view = (): ReturnType<typeof viewOfChild> => viewOfChild(run, instance, this.#child);
    const plain = await type.reference?.(view(), forHandlers(type.properties, after.resolved));
    const reference = plain === undefined ? undefined : markEchoes(fromPlain(plain), run.secrets(instance));
    const same = after === instance.applied && sameValue(metadata, instance.metadata);
    if (!same) run.announce(this.#child);
    if (!this.#begun && sameValue(reference ?? NULL, instance.reference ?? NULL)) return;
    this.#step.change({ phase: 'ready', applied: after, metadata, reference });
    if (!this.#begun) return;
    completeStack(run, this.#child);
    setStatus(run, instance, this.action, 'COMPLETE');
  }
}

export async function convergeComposite(
  step: Step,
  target: Target,
  after: Properties,
  converge: Converge,
  adoption?: JsonObject,
): Promise<void> {
  const { run, instance } = step;
  const isNew = instance.bornIn === run.operationId;
  await awaitHookCleared(step, instance.action);
  if (run.operation?.verb !== 'adjust' && (!isNew || instance.phase === 'creating')) {
    await pauseAt(step, isNew ? 'pre-create' : 'pre-update', isNew ? 'CREATE' : 'UPDATE');
  }
  const composite = new CompositeStep(step, target, converge, adoption);
  const changed = await composite.run(after);
  if (changed) await pauseAt(step, isNew ? 'post-create' : 'post-update', composite.action);
}
