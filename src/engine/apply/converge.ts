import type { MemberChanges } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { liveResources } from '../evaluate/attributes.ts';
import { evaluate } from '../evaluate/expression.ts';
import { adoptionFor, copyFor, liveTarget, restoredProperties, type Target, withRestored } from '../evaluate/target.ts';
import { walk } from '../graph/graph.ts';
import { pathOf } from '../graph/planned-tree.ts';
import { type Comparison, decide, externalRefusal, refusalOf } from '../plan/decide.ts';
import type { Instance, Properties } from '../state/instance.ts';
import { targetsOf } from '../state/operation.ts';
import { isTargeted } from '../state/path.ts';
import type { StackNode } from '../state/tree.ts';
import { logEvent, recordStep } from '../step/events.ts';
import { addInstance } from '../step/new-instance.ts';
import { StepFailure, stoppedAfterFailure, throwFirst } from '../step/stop.ts';
import { Waiter } from '../step/waiter.ts';
import { classify, pauseAt } from './actions.ts';
import { convergeComposite } from './composite-step.ts';
import { cleanUp } from './deletion.ts';
import { destroy } from './destroy.ts';
import { halt } from './halt.ts';
import { examineImport, importLeaf } from './import.ts';
import { updateLabel } from './labels.ts';
import { attachLeaf, createLeaf, RetryableCreateFailure, updateLeaf } from './leaf-step.ts';
import type { OperationRun } from './operation-run.ts';
import { cancellation, rollsBackOnFailure } from './operation-status.ts';
import { comeBackAfterFailure } from './step-aside.ts';

const CREATE_ATTEMPTS = 3;
/** Each pass brings back what the one before displaced. Two or three are enough unless the template contradicts itself. */
const MOST_PASSES = 8;

/**
 * Creates and updates a stack's resources, each as soon as its dependencies are done. `cleanUp` does the deletes
 * afterwards. With `batch`, it looks only at the members that the batch names.
 */
export async function converge(run: OperationRun, node: StackNode, batch?: MemberChanges): Promise<void> {
  const { stack } = run.bindings.get(node);
  const isVisited = (name: string): boolean => isTargeted([...node.state.path, name], targetsOf(run.operation));
  // A batch of a rolling update may lack members that a later batch adds.
  const isBatch = run.tree.instances.get(node.state.ownerId ?? '')?.batch !== undefined;
  const unwanted = batch
    ? batch.drop.flatMap((name) => node.named.get(name) ?? [])
    : node.instances().filter(({ name }) => !stack.resources.has(name));
  dropUnwanted(
    run,
    node,
    unwanted.filter(
      ({ name, current, movedByOperation }) =>
        current && isVisited(name) && !(isBatch && movedByOperation === run.operationId),
    ),
  );
  const { order } = run.pass;
  const names = batch ? batch.set.map(([name]) => name) : [...stack.resources.keys()];
  const graph = new Map(names.filter(isVisited).map((name) => [name, stack.resources.get(name)?.dependsOn ?? []]));
  const held = batch ? new Set() : node.held();
  if (!isBatch) order.enter(node.state.path, graph.keys());
  const visit = async (name: string): Promise<void> => {
    if (held.has(name)) return;
    // A cancelled operation lets a rolling update finish only the members that it has begun.
    if (isBatch && run.operation.cancelled && !node.current(name)?.stepIs('running', run.operationId))
      throw cancellation(run.tree.root.state);
    try {
      await visitResource(run, node, stack.resources.get(name) as ResourceDefinition);
    } catch (error) {
      if (error instanceof StepFailure) halt(run, node, error);
      throw error;
    }
  };
  const ended = (name: string, error?: unknown): void => {
    if (!held.has(name)) order.end([...node.state.path, name], error);
  };
  throwFirst(await walk(graph, run.scheduler, visit, ended));
}

/** Marks instances as no longer current, for the clean-up to delete. If any is protected, none is marked. */
function dropUnwanted(run: OperationRun, node: StackNode, unwanted: readonly Instance[]): void {
  const [protection] = unwanted.flatMap((instance) => run.protectionOf(instance) ?? []);
  if (protection) throw new ResourceFailure(`a resource would be deleted, but ${protection}`);
  if (unwanted.length > 0) run.markChanging(node);
  for (const instance of unwanted) instance.setCurrent(false);
}

async function visitResource(run: OperationRun, node: StackNode, resource: ResourceDefinition): Promise<void> {
  const checkRunning = (): void => {
    run.scopeOf(node).throwIfStopped();
    run.throwIfHalted(node);
  };
  checkRunning();
  const type = run.parsedSource?.typeOf(resource).value;
  const hasNeeds = type?.kind === 'leaf' && type.ordering?.needs !== undefined;
  const providers = hasNeeds
    ? await run.pass
        .waitForProviders(node, resource.name)
        .catch((error: unknown) => Promise.reject(failEarly(run, node, resource, error)))
    : [];
  checkRunning();
  run.pass.beginStep(node, resource.name);
  const requires = [...new Set([...resource.dependsOn, ...providers])].flatMap((name) => node.current(name)?.id ?? []);
  await convergeResource(run, node, resource, requires);
}

/**
 * Runs `visit`, which converges `top`, and then deletes what is no longer wanted there. Both are repeated until every
 * resource that had to step aside is back, and those that refer to it are up to date.
 */
export async function convergeInPasses(run: OperationRun, top: StackNode, visit: () => Promise<void>): Promise<void> {
  for (let passes = 1; passes <= MOST_PASSES; passes++) {
    run.startPass(top);
    try {
      await visit();
      if (!run.pass.needsRepeating) await cleanUp(run, top);
      if (!run.pass.needsRepeating) return;
    } catch (error) {
      if (error instanceof Stopped && error.why === 'postponed') continue;
      if (!run.scope.reason && !rollsBackOnFailure(run)) await comeBackAfterFailure(run);
      throw error;
    }
  }
  throw new ResourceFailure('resources keep having to step aside for each other, so the template cannot be reached');
}

/**
 * Takes up an operation that has failed or was cancelled, and lets the steps and nested stacks that it had begun run to
 * their end. Their own failures are on record, and do not change how the operation ends.
 */
export async function finishStepsUnderWay(run: OperationRun): Promise<void> {
  const { tree, operationId } = run;
  const { order } = run.startPass(tree.root);
  const underWay: Instance[] = [];
  const collect = (node: StackNode): void => {
    const begun = node.instances().filter((instance) => instance.stepIs('running', operationId));
    const failed = node
      .instances()
      .flatMap((instance) => (instance.stepIs('failed', operationId) && tree.childOf(instance)) || []);
    const open = new Set([
      ...begun.filter(({ current }) => current).map(({ name }) => name),
      ...failed.flatMap(({ state }) => state.path.slice(-1)),
    ]);
    for (const name of run.bindings.get(node).stack.resources.keys()) {
      const isReady = node.current(name)?.phase === 'ready' && !node.current(name)?.isUnsettled;
      if (!open.has(name)) order.end([...node.state.path, name], isReady ? undefined : stoppedAfterFailure());
    }
    order.enter(node.state.path, open);
    underWay.push(...begun);
    for (const child of failed) collect(child);
  };
  collect(tree.root);
  const finish = async (instance: Instance): Promise<void> => {
    const node = tree.stackOf(instance);
    const resource = run.bindings.get(node).stack.resources.get(instance.name);
    if (instance.current && resource) await convergeResource(run, node, resource, instance.requires);
    else if (instance.isDeleting) await destroy(run, instance);
  };
  const ended = (instance: Instance, error?: unknown): void =>
    void (instance.current && order.end(pathOf(tree, instance), error));
  await walk(new Map(underWay.map((instance) => [instance, []])), run.scheduler, finish, ended);
  run.scope.throwIfStopped();
  await comeBackAfterFailure(run);
}

/** What to do about one resource. Deciding changes nothing. */
interface Decision {
  readonly target: Target;
  /** Absent if a new instance is needed. */
  readonly staying?: Comparison;
  readonly properties: Properties;
}

function checkAllowed(run: OperationRun, resource: ResourceDefinition, comparison: Comparison): void {
  const { instance, action, assessment } = comparison;
  const refusal = run.operation.verb === 'rollback' ? assessment.refuse : refusalOf(comparison, resource);
  const kind = assessment.refuse ? 'NotSupported' : 'ResourceActionRestricted';
  if (refusal) throw new ResourceFailure(refusal, { kind });
  const destructive = action === 'replace' || assessment.dataLoss !== undefined;
  if (!destructive) return;
  const harm = action === 'replace' ? `replaced (${comparison.cause})` : `changed with loss (${assessment.dataLoss})`;
  const protection = run.protectionOf(instance);
  if (protection) throw new ResourceFailure(`it would be ${harm}, but ${protection}`);
  if (instance.phase === 'ready' && !instance.gone && !run.mayDestroy(instance))
    throw new ResourceFailure(`it would be ${harm}, which was not in the plan that was approved; plan again`);
}

async function decideResource(run: OperationRun, node: StackNode, resource: ResourceDefinition): Promise<Decision> {
  const target = await liveTarget(run, node, resource, run.restoration);
  const { given, type } = target;
  const refusal = externalRefusal(node.current(resource.name), resource);
  if (refusal) throw new ResourceFailure(refusal);
  if (resource.externalId !== undefined) return { target, properties: { given, resolved: given } };

  const circumstances = { operationId: run.operationId, rollback: run.operation.verb === 'rollback' };
  const comparison = await decide(node.named.get(resource.name) ?? [], target, circumstances);
  if (comparison) checkAllowed(run, resource, comparison);
  if (comparison && comparison.action !== 'replace')
    return { target, staying: comparison, properties: comparison.after };
  const properties = { given, resolved: await target.resolve(given) };
  const copy = copyFor(run.restoration, [...node.state.path, resource.name]);
  if (!copy || type.kind !== 'leaf') return { target, properties };
  return { target, properties: withRestored(properties, restoredProperties(copy, type, properties)) };
}

/**
 * Records a failure that came before the resource was touched. An existing instance keeps its status; a resource
 * without one gets an empty instance that shows the failure.
 */
function failEarly(run: OperationRun, node: StackNode, { name, type }: ResourceDefinition, error: unknown): unknown {
  const current = node.current(name);
  const action = current?.phase === 'ready' ? 'UPDATE' : 'CREATE';
  const outcome = classify(run, error, { node, name, action });
  if (!(outcome instanceof StepFailure)) return outcome;
  run.markChanging(node);
  const reason = outcome.describe(node.state.path.length);
  if (current) logEvent(run, current, outcome.message, { action, status: 'FAILED' });
  else
    recordStep(
      run,
      addInstance(run, node, { name, type, implementation: type, taintReason: 'its creation failed' }),
      action,
      'failed',
      reason,
    );
  return outcome;
}

function makeCurrent(run: OperationRun, node: StackNode, name: string, instance?: Instance): void {
  const current = node.current(name);
  if (current === instance) return;
  run.markChanging(node);
  current?.pause(undefined);
  current?.setCurrent(false);
  instance?.setCurrent(true);
}

/** Records the parts of the resource's definition that need no handler. */
function recordDefinition(instance: Instance, resource: ResourceDefinition, requires: readonly string[]): void {
  const wanted = {
    type: resource.type,
    deletionPolicy: resource.deletionPolicy,
    hooks: resource.hooks.length > 0 ? resource.hooks : undefined,
    isDeleteRestricted: resource.restrictedActions.includes('delete') || undefined,
    requires,
  };
  const keys = Object.keys(wanted) as (keyof typeof wanted)[];
  if (keys.some((key) => String(wanted[key]) !== String(instance[key]))) instance.redefine(wanted);
}

async function applyDecision(
  run: OperationRun,
  instance: Instance,
  { target, staying, properties }: Decision,
  requires: readonly string[],
): Promise<void> {
  // This is not in the caller's loop, because a `using` in a loop is miscompiled for Node 20: it rethrows an earlier
  // error.
  using step = run.step(instance);
  const { resource, type } = target;
  // Until the step has succeeded, the object may still use its old dependencies, so both sets are recorded.
  recordDefinition(instance, resource, [...new Set([...instance.requires, ...requires])]);
  const adoption = adoptionFor(run.adoption, [...run.tree.stackOf(instance).state.path, resource.name]);
  if (type.kind === 'composite') {
    await convergeComposite(step, target, properties, converge, adoption);
    run.finalEdges.set(instance, requires);
    return;
  }
  const adopting = run.adoption !== undefined && instance.phase === 'creating';
  if (instance.ownership === 'external') await attachLeaf(step, resource.externalId);
  else if (adopting) await attachLeaf(step, adoption?.resource_id as string | undefined, adoption ?? {});
  else if (staying) await updateLeaf(step, staying, target);
  else await createLeaf(step);
  await updateLabel(step);
  recordDefinition(instance, resource, requires);
}

function startInstance(run: OperationRun, node: StackNode, { target, properties }: Decision): Instance {
  const { resource, type, metadata } = target;
  makeCurrent(run, node, resource.name);
  run.markChanging(node);
  return addInstance(run, node, {
    name: resource.name,
    type: resource.type,
    implementation: type.type,
    applied: properties,
    metadata,
    ownership: resource.externalId !== undefined ? 'external' : run.adoption ? 'adopted' : 'owned',
  });
}

/** A replacement pauses on the `pre-update` hook too, and does so on the instance that is about to be replaced. */
async function pauseBeforeReplacing(run: OperationRun, node: StackNode, resource: ResourceDefinition): Promise<void> {
  const current = node.current(resource.name);
  if (current?.phase !== 'ready' || !resource.hooks.includes('pre-update')) return;
  current.redefine({ hooks: resource.hooks });
  using step = run.step(current);
  await pauseAt(step, 'pre-update', 'UPDATE');
}

async function convergeResource(
  run: OperationRun,
  node: StackNode,
  resource: ResourceDefinition,
  requires: readonly string[],
): Promise<void> {
  const waiter = new Waiter(run, run.scopeOf(node));
  const beforeTouching = <T>(work: () => Promise<T>): Promise<T> =>
    waiter.retryOutages(work).catch((error: unknown) => Promise.reject(failEarly(run, node, resource, error)));
  const imported = run.imports.size > 0 && (await beforeTouching(() => examineImport(run, node, resource)));
  if (imported) await importLeaf(run, node, imported);
  const decision = await beforeTouching(() => decideResource(run, node, resource));
  const current = node.current(resource.name);
  if (current?.ownership === 'external' && current.phase === 'ready') return;
  // While names were being looked up, another step may have deleted this instance to free an exclusive key.
  if (decision.staying && !run.tree.instances.has(decision.staying.instance.id))
    return convergeResource(run, node, resource, requires);
  if (!decision.staying && run.tree.instances.size > run.services.limits.resources * 3) {
    throw failEarly(
      run,
      node,
      resource,
      new ResourceFailure(`Maximum resources per stack exceeded (${run.services.limits.resources}).`),
    );
  }

  if (!decision.staying) await pauseBeforeReplacing(run, node, resource);
  let attempt = decision;
  for (let attempts = 1; ; attempts++) {
    if (attempt.staying) makeCurrent(run, node, resource.name, attempt.staying.instance);
    const instance = attempt.staying?.instance ?? startInstance(run, node, attempt);
    try {
      return await applyDecision(run, instance, attempt, requires);
    } catch (error) {
      if (!(error instanceof RetryableCreateFailure)) throw error;
      if (attempts === CREATE_ATTEMPTS || run.halted) throw error.failure;
      await destroy(run, instance);
      attempt = { target: decision.target, properties: decision.properties };
    }
  }
}

/** Expands a composite again with the properties that it has, after a signal has changed its memo. */
export async function scaleGroup(run: OperationRun, instance: Instance): Promise<void> {
  const node = run.tree.stackOf(instance);
  const resource = run.bindings.get(node).stack.resources.get(instance.name);
  const type = resource && run.parsedSource?.typeOf(resource).value;
  if (!resource || !type) return;
  const target = {
    resource,
    type,
    given: instance.applied.given,
    metadata: instance.metadata,
    updatePolicy: await evaluate(liveResources(run, node), resource.updatePolicy),
    resolve: async () => instance.applied.resolved,
  };
  using step = run.step(instance);
  await convergeComposite(step, target, instance.applied, converge);
}
