import type { MemberChanges } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { liveResources } from '../evaluate/attributes.ts';
import { evaluate } from '../evaluate/expression.ts';
import { walk } from '../graph/graph.ts';
import { pathOf } from '../graph/planned-tree.ts';
import type { Instance } from '../state/instance.ts';
import { targetsOf } from '../state/operation.ts';
import { isTargeted } from '../state/path.ts';
import type { StackNode } from '../state/tree.ts';
import { StepFailure, stoppedAfterFailure, throwFirst } from '../step/stop.ts';
import { convergeComposite } from './composite-step.ts';
import { cleanUp } from './deletion.ts';
import { destroy } from './destroy.ts';
import { halt } from './halt.ts';
import type { OperationRun } from './operation-run.ts';
import { cancellation, rollsBackOnFailure } from './operation-status.ts';
import { convergeResource, failEarly } from './resource-step.ts';
import { comeBackAfterFailure } from './step-aside.ts';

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
  await convergeResource(run, node, resource, requires, converge);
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
    if (instance.current && resource) await convergeResource(run, node, resource, instance.requires, converge);
    else if (instance.isDeleting) await destroy(run, instance);
  };
  const ended = (instance: Instance, error?: unknown): void =>
    void (instance.current && order.end(pathOf(tree, instance), error));
  await walk(new Map(underWay.map((instance) => [instance, []])), run.scheduler, finish, ended);
  run.scope.throwIfStopped();
  await comeBackAfterFailure(run);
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
