import { ResourceFailure } from '../../provider/context.ts';
import { recheck } from '../plan/refresh.ts';
import { recordLeftObject } from '../plan/reorganise/left-objects.ts';
import type { Instance } from '../state/instance.ts';
import { isBeingDeleted } from '../state/stack-state.ts';
import type { StackNode } from '../state/tree.ts';
import { completeStack, failStack, logEvent, recordStep, startStack } from '../step/events.ts';
import { StepFailure } from '../step/stop.ts';
import { pauseAt, runAction } from './actions.ts';
import { clearLabel } from './labels.ts';
import { deleteObject, settleUnansweredCreate } from './lifecycle.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';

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

export interface DestroyOptions {
  /** The object stays in the cloud. */
  readonly forget?: boolean;
  /** The instance is being displaced: the caller holds its lock, and has checked the delete against the plan. */
  readonly isDisplaced?: boolean;
  /** Deletes the members of a composite. */
  emptyChild?(child: StackNode, forget: boolean): Promise<void>;
  /** Runs just before a leaf's object is deleted. */
  prepare?(step: OperationStep): Promise<void>;
}

/** The composite stays `ready` meanwhile, so that it can be used again if one of its members cannot be deleted. */
async function deleteChild(run: OperationRun, child: StackNode, empty: () => Promise<void>): Promise<void> {
  if (!isBeingDeleted(child.state) || child.state.status !== 'IN_PROGRESS') startStack(run, child, 'DELETE');
  await inChild(run, child, empty);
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
  for (const other of step.run.index.deletedWith(instance)) {
    other.taint(`it was deleted together with ${instance.name}`, { gone: true });
    step.run.pass.disturb(other);
  }
}

/** Takes an instance out of its stack, deleting its object unless that is to be kept. */
export async function destroy(run: OperationRun, instance: Instance, options: DestroyOptions = {}): Promise<void> {
  using step = run.step(instance);
  if (options.isDisplaced || run.tree.childOf(instance)) return await destroyInStep(step, options);
  await withInstanceLock(step, instance, () => destroyInStep(step, options));
}

/** Runs work while no other step changes this instance's object. A part shares its owner's lock. */
export const withInstanceLock = <T>(step: OperationStep, instance: Instance, work: () => Promise<T>): Promise<T> =>
  step.withLock(`instance:${instance.owner?.id ?? instance.id}`, work);

async function destroyInStep(step: OperationStep, options: DestroyOptions): Promise<void> {
  const { run, instance } = step;
  const { forget = false, isDisplaced = false, emptyChild, prepare } = options;
  const node = run.tree.stackOf(instance);
  run.scopeOf(node).throwIfStopped();
  if (!run.tree.instances.has(instance.id)) return;
  const keep = forget || instance.isRetained;
  const child = run.tree.childOf(instance);
  if (!instance.lastStep && !instance.mayExist) return forgetWithParts(run, instance);
  if (instance.phase === 'deleted') {
    await pauseAt(step, 'post-delete', 'DELETE');
    return forgetWithParts(run, instance);
  }

  const isUnapproved = instance.phase === 'ready' && !isDisplaced && !run.mayDestroy(instance);
  // The plan showed an object that was recorded as gone as created anew, so it approved no delete of one that exists.
  if (!keep && isUnapproved) await recheck(run, instance);
  const obstacle =
    isUnapproved && !instance.gone
      ? 'deleting it was not in the plan that was approved; plan again'
      : run.protectionOf(instance);
  if (!keep && obstacle) {
    const refusal = new ResourceFailure(obstacle);
    logEvent(run, instance, refusal.message, { action: 'DELETE', status: 'FAILED' });
    throw new StepFailure({ path: [...node.state.path, instance.name], message: refusal.message }, 'DELETE');
  }
  await pauseAt(step, 'pre-delete', 'DELETE');
  if (keep && !child) {
    run.markChanging(node);
    await clearLabel(step);
    recordLeftObject(run, run.operation, instance);
    recordStep(run, instance, 'DELETE', 'succeeded', 'left in the cloud');
    return forgetWithParts(run, instance);
  }
  await runAction(step, 'DELETE', async () => {
    if (child) await deleteChild(run, child, async () => emptyChild?.(child, keep));
    else await deleteUnlessComposite(step, prepare);
    instance.markDeleted();
  });
  await pauseAt(step, 'post-delete', 'DELETE');
  run.tree.remove(instance);
}

/** An instance that failed before it had an object needs no handler, and its type may not even be known. */
async function deleteUnlessComposite(step: OperationStep, prepare: DestroyOptions['prepare']): Promise<void> {
  const { run, instance } = step;
  const empty =
    instance.physicalId === undefined && instance.createSentAt === undefined && run.tree.partsOf(instance).size === 0;
  if (empty || run.services.types.of(instance).kind !== 'leaf') return;
  // What rests on the object can only be found by its id.
  await settleUnansweredCreate(step);
  await prepare?.(step);
  await deleteLeaf(step);
}
