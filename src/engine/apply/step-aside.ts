// Carries displacements out, and brings the instances that stepped aside back.

import { isNotFound } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import {
  type Displacement,
  type DisplacementScope,
  dataLossOf,
  hasUnrecordedIds,
  stepAsideOf,
} from '../graph/displacement.ts';
import { reversed, walk, withOptionalEdges } from '../graph/graph.ts';
import { pathOf } from '../graph/planned-tree.ts';
import { logEvent } from '../step/events.ts';
import { destroy, withInstanceLock } from './destroy.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';

export function displacementScope(step: OperationStep, changes: Partial<DisplacementScope> = {}): DisplacementScope {
  const { run } = step;
  return {
    tree: run.tree,
    index: run.index,
    isOutgoing: (instance) => run.pass.isOutgoing(instance),
    planned: () => run.pass.plan(),
    honoursRestrictions: run.operation.verb !== 'rollback',
    knowsEveryId: () => !hasUnrecordedIds(run.tree),
    inspect: (instance, read) => step.on(instance, (other) => read(other.ctx, other.properties())),
    ...changes,
  };
}

async function release(step: OperationStep, keys: readonly string[], forPath: string): Promise<void> {
  const { run, instance } = step;
  const stepAside = stepAsideOf(run.index, instance);
  if (!stepAside || instance.physicalId === undefined) return;
  const all = [...new Set([...(instance.released?.keys ?? []), ...keys])];
  const outstanding = instance.released?.done === false ? all : keys;
  run.markChanging(run.tree.stackOf(instance));
  instance.setReleased({ keys: all, done: false });
  try {
    await stepAside.release(step.ctx, step.properties(), outstanding);
  } catch (error) {
    // An object that is gone, or is being deleted, can disappear during the release.
    const vanished = instance.isDeleting
      ? error instanceof ResourceFailure || isNotFound(error)
      : instance.gone && isNotFound(error);
    if (!vanished) throw error;
  }
  instance.setReleased({ keys: all, done: true });
  run.attributes.liveObjects.delete(instance);
  logEvent(run, instance, `Released ${keys.join(', ')} for ${forPath}`);
}

/** Refuses the whole list, before anything has moved, if any of it is not allowed. */
function checkAllowed({ run }: OperationStep, { instance, action, keys }: Displacement): void {
  const name = pathOf(run.tree, instance).join('.');
  const { approved, verb } = run.operation;
  const loss = action !== 'release' && !approved && verb !== 'rollback' && dataLossOf(run.index, instance, keys);
  if (loss) {
    throw new ResourceFailure(
      `${name} would have to be deleted first, which would lose ${loss}. That is done only if a plan shows it; otherwise remove ${name} in an update of its own`,
    );
  }
  const isHarmless = instance.phase !== 'ready' || instance.gone;
  const isSteppingAside = action === 'release' || run.index.leafType(instance)?.ordering?.stepAside === 'recreate';
  if (isHarmless || run.mayDestroy(instance) || (isSteppingAside && run.mayRelease(instance))) return;
  const harm = action === 'release' ? 'step aside' : 'be deleted';
  throw new ResourceFailure(`${name} would have to ${harm}, which was not in the plan that was approved; plan again`);
}

export async function displace(step: OperationStep, displacements: readonly Displacement[]): Promise<void> {
  const { run } = step;
  const forPath = pathOf(run.tree, step.instance).join('.');
  for (const displacement of displacements) checkAllowed(step, displacement);
  for (const { instance, action, keys } of displacements) {
    // The step that deletes an object also records the objects that vanish with it.
    if (action === 'vanish') continue;
    await withInstanceLock(step, instance, async () => {
      if (!run.tree.instances.has(instance.id)) return;
      if (instance !== step.instance || action === 'delete') run.pass.disturb(instance);
      // The release alone may destroy the object, so a later operation must not count on it.
      if (action === 'delete' && keys.length > 0 && stepAsideOf(run.index, instance))
        instance.taint(`it had to make way for ${forPath}`);
      if (keys.length > 0) await step.on(instance, (other) => release(other, keys, forPath));
      if (action === 'release') return;
      instance.setCurrent(false);
      await destroy(run, instance, { isDisplaced: true });
    });
  }
}

/** Makes an instance that has stepped aside, and its parts, whole again. */
export async function comeBack(step: OperationStep): Promise<void> {
  const { run, instance } = step;
  for (const part of run.tree.partsOf(instance).values()) await step.on(part, comeBack);
  if (!instance.released) return;
  const { keys } = instance.released;
  instance.setReleased({ keys, done: false });
  await stepAsideOf(run.index, instance)?.restore(step.ctx, step.properties(), keys);
  instance.setReleased(undefined);
  run.attributes.liveObjects.delete(instance);
}

/**
 * Brings back, as far as the cloud allows, what stepped aside for a change that then failed. Otherwise a floating IP
 * would lead nowhere until the next update.
 */
export async function comeBackAfterFailure(run: OperationRun): Promise<void> {
  const { tree, index } = run;
  const aside = [...tree.instances.values()].filter(
    (instance) => instance.released && instance.pendingUpdates.length === 0 && !tree.isOutgoing(instance),
  );
  const usersFirst = new Map(aside.map((instance) => [instance, index.users(instance, index.provisions(instance))]));
  const graph = withOptionalEdges(new Map(aside.map((instance) => [instance, []])), reversed(usersFirst));
  await walk(graph, run.scheduler, async (instance) => {
    using step = run.step(instance);
    await step.waiter.retryOutages(() => comeBack(step));
    logEvent(run, instance, 'Came back after stepping aside');
  });
}
