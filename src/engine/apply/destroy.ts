import { ResourceFailure } from '../../provider/context.ts';
import { reversed, storedGraph, walk } from '../graph/graph.ts';
import type { Instance } from '../state/instance.ts';
import { isBeingDeleted } from '../state/stack-state.ts';
import type { StackNode } from '../state/tree.ts';
import { completeStack, failStack, logEvent, recordStep, startStack } from '../step/events.ts';
import { StepFailure, throwFirst } from '../step/stop.ts';
import { pauseAt, runAction } from './actions.ts';
import { deleteObject } from './lifecycle.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';

/** Visits each instance after all that depended on it. One failure does not keep the others from being tried. */
export async function inReverse(
  run: OperationRun,
  instances: readonly Instance[],
  visit: (instance: Instance) => Promise<void>,
): Promise<void> {
  if (instances.length > 0) throwFirst(await walk(reversed(storedGraph(instances)), run.scheduler, visit));
}

export async function deleteWithParts(step: OperationStep): Promise<void> {
  await deleteObject(step);
  for (const part of [...step.run.tree.partsOf(step.instance).values()].reverse()) {
    await step.on(part, deleteWithParts);
    step.run.tree.remove(part);
  }
}

/** Runs work on a nested stack, and marks that stack as failed if the work fails. */
export async function inChild(run: OperationRun, child: StackNode, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof StepFailure) failStack(run, child, error);
    throw error;
  }
}

async function deleteChild(run: OperationRun, instance: Instance, forget: boolean): Promise<void> {
  const child = run.tree.childOf(instance);
  if (!child) return;
  instance.markDeleting();
  if (!isBeingDeleted(child.state) || child.state.status !== 'IN_PROGRESS') startStack(run, child, 'DELETE');
  await inChild(run, child, () => destroyAll(run, child, forget));
  completeStack(run, child);
  run.tree.dropChild(child);
}

function forgetWithParts(run: OperationRun, instance: Instance): void {
  for (const part of [...run.tree.partsOf(instance).values()]) forgetWithParts(run, part);
  run.tree.remove(instance);
}

async function deleteLeaf(step: OperationStep): Promise<void> {
  const { instance, type } = step;
  if (instance.deletionPolicy === 'Snapshot' && instance.phase === 'ready' && !instance.gone) {
    await type.preserve?.(step.ctx, step.properties());
  }
  await deleteWithParts(step);
}

/** Takes an instance out of its stack, deleting its object unless that is to be kept. */
export async function destroy(run: OperationRun, instance: Instance, forget = false): Promise<void> {
  const node = run.tree.stackOf(instance);
  run.scopeOf(node).throwIfStopped();
  if (!run.tree.instances.has(instance.id)) return;
  using step = run.step(instance);
  const keep = forget || instance.isRetained;
  const isLeaf = !run.tree.childOf(instance);
  if (!instance.lastStep && !instance.mayExist) return forgetWithParts(run, instance);
  if (instance.phase === 'deleted') {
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
    run.markChanging(node);
    recordStep(run, instance, 'DELETE', 'succeeded', 'left in the cloud');
    return forgetWithParts(run, instance);
  }
  await runAction(step, 'DELETE', async () => {
    await (isLeaf ? deleteUnlessComposite(step) : deleteChild(run, instance, keep));
    instance.markDeleted();
  });
  await pauseAt(step, 'post-delete', 'DELETE');
  run.tree.remove(instance);
}

/** An instance that failed before it had an object needs no handler, and its type may not even be known. */
async function deleteUnlessComposite(step: OperationStep): Promise<void> {
  const { run, instance } = step;
  const empty =
    instance.physicalId === undefined && instance.createSentAt === undefined && run.tree.partsOf(instance).size === 0;
  if (!empty && run.services.types.of(instance).kind === 'leaf') await deleteLeaf(step);
}

export function destroyAll(run: OperationRun, node: StackNode, forget = false): Promise<void> {
  return inReverse(run, node.instances(), (instance) => destroy(run, instance, forget));
}

/** Deletes the instances that are no longer current, in this stack and its nested stacks, dependents first. */
export function cleanUp(run: OperationRun, node: StackNode): Promise<void> {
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
    // A composite's old dependencies are needed until its outgoing members are deleted, and can be dropped now.
    for (const instance of involved) {
      const requires = run.finalEdges.get(instance);
      if (requires && instance.current && requires.length !== instance.requires.length) instance.redefine({ requires });
    }
  });
}
