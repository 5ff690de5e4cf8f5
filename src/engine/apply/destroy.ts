import { ResourceFailure } from '../../provider/context.ts';
import { type Graph, reversed, walk, withOptionalEdges } from '../graph/graph.ts';
import { type Instance, isKept, mayExist } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { completeStack, failStack, logEvent, setStatus, startStack } from '../step/events.ts';
import type { Run } from '../step/run.ts';
import { Step } from '../step/step.ts';
import { StepFailure, throwFirst } from '../step/stop.ts';
import { pauseAt, runAction } from './actions.ts';
import { deleteObject } from './lifecycle.ts';

/** Instances in the order of their stored edges. Half-made updates can leave those with a cycle, which is broken. */
export function storedGraph(instances: readonly Instance[]): Graph<Instance> {
  const byId = new Map(instances.map((instance) => [instance.id, instance]));
  const edges = instances.map((instance) => [instance, instance.requires.flatMap((id) => byId.get(id) ?? [])] as const);
  return withOptionalEdges(new Map(instances.map((instance) => [instance, []])), new Map(edges));
}

/** Visits each instance after all that depended on it. One failure does not keep the others from being tried. */
export async function inReverse(
  run: Run,
  instances: readonly Instance[],
  visit: (instance: Instance) => Promise<void>,
): Promise<void> {
  if (instances.length > 0) throwFirst(await walk(reversed(storedGraph(instances)), run.scheduler, visit));
}

export async function deleteWithParts(step: Step): Promise<void> {
  await deleteObject(step);
  for (const part of [...step.run.tree.partsOf(step.instance).values()].reverse()) {
    await step.on(part, deleteWithParts);
    step.run.tree.remove(part);
  }
}

/** Runs work on a nested stack, and shows a failure there too. */
export async function inChild(run: Run, child: StackNode, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof StepFailure) failStack(run, child, error);
    throw error;
  }
}

async function deleteChild(run: Run, instance: Instance, forget: boolean): Promise<void> {
  const child = run.tree.childOf(instance);
  if (!child) return;
  run.tree.change(instance, { phase: 'deleting' });
  if (child.state.action !== 'DELETE' || child.state.status !== 'IN_PROGRESS') startStack(run, child, 'DELETE');
  await inChild(run, child, () => destroyAll(run, child, forget));
  completeStack(run, child);
  run.tree.dropChild(child);
}

function forgetWithParts(run: Run, instance: Instance): void {
  for (const part of [...run.tree.partsOf(instance).values()]) forgetWithParts(run, part);
  run.tree.remove(instance);
}

async function deleteLeaf(step: Step): Promise<void> {
  const { instance, type } = step;
  if (instance.deletionPolicy === 'Snapshot' && instance.phase === 'ready' && !instance.gone) {
    await type.preserve?.(step.ctx, step.properties());
  }
  await deleteWithParts(step);
}

/** Takes an instance out of its stack, deleting its object unless that is to be kept. */
export async function destroy(run: Run, instance: Instance, forget = false): Promise<void> {
  const node = run.tree.stackOf(instance);
  run.scopeOf(node).throwIfStopped();
  if (!run.tree.instances.has(instance.id)) return;
  using step = new Step(run, instance, { parts: run.parts });
  const keep = forget || isKept(instance);
  const isLeaf = !run.tree.childOf(instance);
  if (instance.action === 'INIT' && !mayExist(instance)) return forgetWithParts(run, instance);
  if (instance.action === 'DELETE' && instance.status === 'COMPLETE') {
    await pauseAt(step, 'post-delete', 'DELETE');
    return forgetWithParts(run, instance);
  }

  if (!keep && instance.phase === 'ready' && !instance.gone && !run.mayDestroy(instance)) {
    const refusal = new ResourceFailure('deleting it was not in the plan that was approved; plan again');
    logEvent(run, instance, refusal.message, { action: 'DELETE', status: 'FAILED' });
    throw new StepFailure({ path: [...node.state.path, instance.name], message: refusal.message }, 'DELETE');
  }
  await pauseAt(step, 'pre-delete', 'DELETE');
  if (keep && isLeaf) {
    run.announce(node);
    setStatus(run, instance, 'DELETE', 'COMPLETE', 'left in the cloud');
    return forgetWithParts(run, instance);
  }
  await runAction(step, 'DELETE', () => (isLeaf ? deleteUnlessComposite(step) : deleteChild(run, instance, keep)));
  await pauseAt(step, 'post-delete', 'DELETE');
  run.tree.remove(instance);
}

/** An instance that failed before it had anything may be of a type that is not even known. */
async function deleteUnlessComposite(step: Step): Promise<void> {
  const { run, instance } = step;
  const empty =
    instance.physicalId === undefined && instance.sentAt === undefined && run.tree.partsOf(instance).size === 0;
  if (!empty && run.services.types.of(instance).kind === 'leaf') await deleteLeaf(step);
}

export function destroyAll(run: Run, node: StackNode, forget = false): Promise<void> {
  return inReverse(run, node.instances(), (instance) => destroy(run, instance, forget));
}

/** Deletes what is no longer current, here and in nested stacks, each after whatever depended on it then. */
export function cleanUp(run: Run, node: StackNode): Promise<void> {
  const { tree } = run;
  const held = node.held();
  const involved = node
    .instances()
    .filter((instance) => !held.has(instance.name) && (!instance.current || tree.childOf(instance)));
  return inReverse(run, involved, async (instance) => {
    const child = tree.childOf(instance);
    if (!instance.current || !child) return destroy(run, instance);
    await inChild(run, child, () => cleanUp(run, child));
  }).then(() => {
    // A composite keeps its old edges until the outgoing resources inside it, which they stood for, are gone.
    for (const instance of involved) {
      const requires = run.finalEdges.get(instance);
      if (requires && instance.current && requires.length !== instance.requires.length)
        tree.change(instance, { requires });
    }
  });
}
