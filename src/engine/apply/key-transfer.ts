import { ignoreNotFound, isNotFound } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { canRelease, keysOf, mustDeleteWith } from '../graph/exclusive-keys.ts';
import type { Instance, Properties } from '../state/instance.ts';
import { logEvent } from '../step/events.ts';
import { destroy } from './destroy.ts';
import type { OperationStep } from './operation-run.ts';

async function release(step: OperationStep, keys: readonly string[]): Promise<void> {
  const { run, instance, type } = step;
  if (instance.physicalId === undefined || !type.release) return;
  const all = [...new Set([...(instance.released?.keys ?? []), ...keys])];
  const outstanding = instance.released?.done === false ? all : keys;
  instance.setReleased({ keys: all, done: false });
  // An instance whose object is gone is released too. Otherwise its later delete would undo what its replacement has
  // made.
  const releasing = type.release(step.ctx, step.properties(), outstanding);
  await (instance.gone ? ignoreNotFound(releasing) : releasing);
  instance.setReleased({ keys: all, done: true });
  logEvent(run, instance, `Released ${keys.join(', ')}`);
}

/**
 * Releases the keys, and returns whether the object goes on existing. An object that is already being deleted can
 * disappear during the release, so a 404 is not an error here.
 */
async function survivesRelease(step: OperationStep, keys: readonly string[]): Promise<boolean> {
  const { instance, type } = step;
  const dying = instance.isDeleting;
  await release(step, keys).catch((error: unknown) => {
    if (!dying || !(error instanceof ResourceFailure || isNotFound(error))) throw error;
  });
  return !dying && canRelease(type, instance, keys);
}

/**
 * Deletes a holder after the dependents that cannot outlive it. `above` are the instances already being deleted,
 * because stored edges can have a cycle.
 */
async function deleteFirst(step: OperationStep, holder: Instance, above: readonly Instance[] = []): Promise<void> {
  const { tree, services } = step.run;
  for (const dependent of tree.stackOf(holder).instances()) {
    if (!mustDeleteWith(dependent, holder, services.types) || !tree.instances.has(dependent.id)) continue;
    if (above.includes(dependent)) continue;
    dependent.setCurrent(false);
    await deleteFirst(step, dependent, [...above, holder]);
  }
  await destroy(step.run, holder);
}

/** Takes the exclusive keys that these properties need from the outgoing instances that hold them. */
export async function acquireKeys(step: OperationStep, properties: Properties): Promise<void> {
  const { run, instance, type } = step;
  if (!type.holds) return;
  const keys = keysOf(type, properties);
  for (const [holder, held] of run.exclusiveKeys.of(type, keys)) {
    if (holder === instance || !run.tree.isOutgoing(holder)) continue;
    await step.ctx.withLock(`instance:${holder.id}`, async () => {
      if (!run.tree.instances.has(holder.id)) return;
      if (!(await step.on(holder, (old) => survivesRelease(old, held)))) await deleteFirst(step, holder);
    });
  }
  run.exclusiveKeys.note(instance, keys);
}

/** Gives an instance that becomes current again the keys that it, and its parts, had released. */
export async function reacquireKeys(step: OperationStep): Promise<void> {
  for (const part of step.run.tree.partsOf(step.instance).values()) await step.on(part, reacquireKeys);
  const { released, applied } = step.instance;
  if (!released) return;
  // From here on the instance may hold the keys again, so the next instance that wants them must have them released
  // again.
  step.instance.setReleased({ keys: released.keys, done: false });
  await acquireKeys(step, applied);
  await step.type.restore?.(step.ctx, step.properties(), released.keys);
  step.instance.setReleased(undefined);
  step.run.attributes.liveObjects.delete(step.instance);
}
