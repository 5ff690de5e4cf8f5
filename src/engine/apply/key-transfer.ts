import { ignoreNotFound, isNotFound } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { canRelease, keysOf, mustDeleteWith } from '../graph/exclusive-keys.ts';
import type { Instance, Properties } from '../state/instance.ts';
import { logEvent } from '../step/events.ts';
import type { Step } from '../step/step.ts';
import { destroy } from './destroy.ts';

async function release(step: Step, keys: readonly string[]): Promise<void> {
  const { run, instance, type } = step;
  if (instance.physicalId === undefined || !type.release) return;
  const all = [...new Set([...(instance.released?.keys ?? []), ...keys])];
  const outstanding = instance.released?.done === false ? all : keys;
  step.change({ released: { keys: all, done: false }, attributes: undefined });
  // One that is gone lets go too, or deleting it later would undo what its replacement has made in the same place.
  const releasing = type.release(step.ctx, step.properties(), outstanding);
  await (instance.gone ? ignoreNotFound(releasing) : releasing);
  step.change({ released: { keys: all, done: true } });
  logEvent(run, instance, `Released ${keys.join(', ')}`);
}

/** Returns whether the object lives on. One whose deletion has begun may vanish halfway, and is seen to go instead. */
async function survivesRelease(step: Step, keys: readonly string[]): Promise<boolean> {
  const { instance, type } = step;
  const dying = instance.phase === 'deleting';
  await release(step, keys).catch((error: unknown) => {
    if (!dying || !(error instanceof ResourceFailure || isNotFound(error))) throw error;
  });
  return !dying && canRelease(type, instance, keys);
}

/** `above` are those that wait for this one to go: stored edges can have a cycle. */
async function deleteFirst(step: Step, holder: Instance, above: readonly Instance[] = []): Promise<void> {
  const { tree, services } = step.run;
  for (const dependent of tree.stackOf(holder).instances()) {
    if (!mustDeleteWith(dependent, holder, services.types) || !tree.instances.has(dependent.id)) continue;
    if (above.includes(dependent)) continue;
    tree.change(dependent, { current: false });
    await deleteFirst(step, dependent, [...above, holder]);
  }
  await destroy(step.run, holder);
}

/** Frees the exclusive things that these properties need from the outgoing instances that hold them. */
export async function acquireKeys(step: Step, properties: Properties): Promise<void> {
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

/** Gives an instance that comes back into use what it, and its parts, had to release. */
export async function reacquireKeys(step: Step): Promise<void> {
  for (const part of step.run.tree.partsOf(step.instance).values()) await step.on(part, reacquireKeys);
  const { released, applied } = step.instance;
  if (!released) return;
  // From here on it may hold them again, so whoever wants them next must have them released anew.
  step.change({ released: { keys: released.keys, done: false } });
  await acquireKeys(step, applied);
  await step.type.restore?.(step.ctx, step.properties(), released.keys);
  step.change({ released: undefined, attributes: undefined });
  step.run.seen.delete(step.instance);
}

export function hasReleased({ run, instance }: Pick<Step, 'run' | 'instance'>): boolean {
  return instance.released !== undefined || [...run.tree.partsOf(instance).values()].some(({ released }) => released);
}
