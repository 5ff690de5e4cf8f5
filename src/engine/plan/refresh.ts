import { map } from '../../template/value/value.ts';
import type { Instance } from '../state/instance.ts';
import type { Observation } from '../state/messages.ts';
import type { Tree } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import { findDrift, recordDrift } from './drift.ts';

/**
 * Reads an object that is recorded as gone again, and untaints its instance if the object exists after all. An object
 * without a marker is skipped once it has been replaced, because the one that is found is then the replacement.
 */
export async function recheck(run: StackReader, instance: Instance): Promise<void> {
  const type = run.services.types.find(instance.implementation);
  if (!instance.gone || type?.kind !== 'leaf' || !type.read || (type.naturalKey && !instance.current)) return;
  using step = new Step(run, instance);
  const live = await step.waiter.retryOutages(async () => type.read?.(step.ctx, step.properties()));
  if (live !== undefined) instance.untaint();
}

/** Makes sure that nothing is replaced only because it once seemed to be gone. */
export async function recheckGone(run: StackReader): Promise<void> {
  const gone = [...run.tree.instances.values()].filter((instance) => instance.gone);
  await Promise.all(gone.map((instance) => recheck(run, instance)));
}

/** Compares a stack with the live cloud, and records the drift in the reader's tree. */
export async function refresh(run: StackReader): Promise<Observation[]> {
  const findings = await findDrift(run, run.tree.root);
  recordDrift(findings);
  return findings.map(({ instance, actual }) => ({ instanceId: instance.id, actual: actual && map(actual) }));
}

/** Records what `refresh` saw when the plan was made, so that the operation repairs that drift and no other. */
export function recordObservations({ instances }: Tree, observations: readonly Observation[]): void {
  recordDrift(
    observations.flatMap(({ instanceId, actual }) => {
      const instance = instances.get(instanceId);
      return instance ? [{ instance, actual: actual?.entries }] : [];
    }),
  );
}
