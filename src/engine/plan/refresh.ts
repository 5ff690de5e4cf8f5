import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import { map } from '../../template/value/value.ts';
import type { Instance } from '../state/instance.ts';
import type { Observation } from '../state/messages.ts';
import type { Tree } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import { inspectStack, isRepairable, recordDrift } from './drift.ts';

/**
 * Reads an object that is recorded as gone again, and untaints its instance if the object exists after all. An object
 * without a marker is skipped once it has been replaced, because the one that is found is then the replacement.
 */
export async function recheck(run: StackReader, instance: Instance): Promise<void> {
  const type = run.services.types.find(instance.implementation);
  if (!instance.gone || type?.kind !== 'leaf' || !type.read) return;
  const successor = instance.current ? undefined : run.tree.stackOf(instance).current(instance.name);
  const isFoundByProperties = type.naturalKey || type.locate !== undefined;
  if ((isFoundByProperties && !instance.current) || (successor && successor.physicalId === instance.physicalId)) return;
  using step = new Step(run, instance);
  const live = await step.waiter.retryOutages(async () => type.read?.(step.ctx, step.properties()));
  if (live !== undefined) instance.untaint();
}

/** Makes sure that nothing is replaced only because it once seemed to be gone. */
export async function recheckGone(run: StackReader): Promise<void> {
  const gone = [...run.tree.instances.values()].filter((instance) => instance.gone);
  await Promise.all(gone.map((instance) => recheck(run, instance)));
}

/**
 * Compares a stack with the live cloud, and records the drift in the reader's tree. An update cannot bring back a
 * missing external object, so that is only a warning.
 */
export async function refresh(run: StackReader): Promise<{ observations: Observation[]; warnings: Diagnostic[] }> {
  const findings = await inspectStack(run, run.tree.root);
  const owned = findings.filter(isRepairable);
  recordDrift(owned);
  const warnings = findings.flatMap(({ instance, actual }): Diagnostic[] => {
    if (actual || instance.ownership !== 'external') return [];
    const path = [...run.tree.stackOf(instance).state.path, instance.name].join('/');
    const message = run.secrets.redact(
      `the external object ${instance.physicalId} of ${path} no longer exists`,
      instance,
    );
    return [{ severity: 'warning', code: 'missing-external', message }];
  });
  return {
    observations: owned.map(({ instance, actual }) => ({ instanceId: instance.id, actual: actual && map(actual) })),
    warnings,
  };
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
