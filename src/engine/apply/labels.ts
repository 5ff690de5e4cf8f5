import { isDeepStrictEqual } from 'node:util';
import { CloudError } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type { Label } from '../../provider/labels.ts';
import { Stopped } from '../../provider/stopped.ts';
import { stateIdOf } from '../state/state-id.ts';
import { describeError, logEvent } from '../step/events.ts';
import { Step } from '../step/step.ts';
import { StopScope } from '../step/stop.ts';
import type { OperationStep } from './operation-run.ts';

// Keeps each object's label in line with its place in the stack. Only `recover` needs labels, so a label that cannot be
// written is reported in an event and fails nothing.

/** How long a locked object or a service that is down may hold up the operation. */
const PATIENCE = 60_000;

/** The label that the instance's object should carry. A part has none: it is found through its owner. */
export async function labelFor({ run, instance, type }: OperationStep): Promise<Label | undefined> {
  if (!type.relabel || instance.owner) return undefined;
  const path = [...run.tree.stackOf(instance).state.path, instance.name];
  return { state: await stateIdOf(run.services.store), stack: run.tree.root.state.name, path };
}

export async function writeLabel({ run, instance, type }: OperationStep, label: Label | undefined): Promise<void> {
  const outer = run.scopeOf(run.tree.stackOf(instance));
  const scope = new StopScope();
  const unlink = outer.onStop((reason) => scope.stop(reason));
  const cancelTimer = scope.stopAfter(run.services.clock, PATIENCE, new Stopped('timeout', 'it timed out'));
  using step = new Step(run, instance, { scope });
  try {
    await step.waiter.retryOutages(async () => type.relabel?.(step.ctx, step.properties(), label));
    instance.setLabel(label);
  } catch (error) {
    outer.throwIfStopped();
    if (!(scope.reason || error instanceof CloudError || error instanceof ResourceFailure)) throw error;
    instance.setWaiting(undefined);
    const outcome = label ? 'written, so the next update tries again' : 'removed';
    logEvent(run, instance, `its label could not be ${outcome}: ${describeError(run, error, instance)}`);
  } finally {
    cancelTimer();
    unlink();
  }
}

/** Rewrites the label of an object that has moved or was imported. An object that never had one is left alone. */
export async function updateLabel(step: OperationStep): Promise<void> {
  const { instance } = step;
  if (!instance.label || instance.ownership === 'external') return;
  const label = await labelFor(step);
  if (!isDeepStrictEqual(label, instance.label)) await writeLabel(step, label);
}

/** Removes the label from an object that leaves the stack and stays in the cloud. */
export async function clearLabel(step: OperationStep): Promise<void> {
  const { run, instance } = step;
  const isLoaded = run.services.types.find(instance.implementation) !== undefined;
  if (instance.label && instance.physicalId !== undefined && !instance.gone && isLoaded)
    await writeLabel(step, undefined);
}
