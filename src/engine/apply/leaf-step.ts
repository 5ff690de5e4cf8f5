import { ResourceFailure } from '../../provider/context.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import { Stopped } from '../../provider/stopped.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { map } from '../../template/value/value.ts';
import type { Comparison, Target } from '../plan/decide.ts';
import { forHandlers } from '../source/properties.ts';
import type { Properties } from '../state/instance.ts';
import { setStatus } from '../step/events.ts';
import type { Step } from '../step/step.ts';
import { StepFailure } from '../step/stop.ts';
import { awaitHookCleared, pauseAt, runAction, startPause } from './actions.ts';
import { acquireKeys, hasReleased, reacquireKeys } from './key-transfer.ts';
import { createObject, settle, updateObject } from './lifecycle.ts';
import { applyMetadata } from './metadata.ts';

/** A failure that a fresh instance may not meet. The step that throws it has been recorded as failed. */
export class WorthRetrying extends Error {
  readonly failure: unknown;

  constructor(failure: unknown) {
    super('worth retrying');
    this.failure = failure;
  }
}

/** Starts the object from a snapshot's copy. What the template gave stays on record, so the next update keeps it. */
export function startingFrom(copy: JsonObject, type: LeafType, { given, resolved }: Properties): Properties {
  const entries = new Map(resolved.entries);
  for (const [key, value] of Object.entries(type.fromSnapshot?.(copy, forHandlers(type.properties, resolved)) ?? {})) {
    if (value === undefined) entries.delete(key);
    else entries.set(key, fromPlain(value));
  }
  return { given, resolved: map(entries) };
}

export async function createLeaf(step: Step): Promise<void> {
  const { run, instance } = step;
  await pauseAt(step, 'pre-create', 'CREATE');
  let worthRetrying = false;
  try {
    await runAction(step, 'CREATE', async () => {
      try {
        await acquireKeys(step, instance.applied);
        await createObject(step);
      } catch (error) {
        worthRetrying = error instanceof ResourceFailure && error.worthRetrying;
        throw error;
      }
    });
  } catch (error) {
    // A create that merely ran out of time may still come good, and the next operation waits for it again.
    if (error instanceof Stopped || run.scopeOf(run.tree.stackOf(instance)).reason) throw error;
    step.change({ broken: 'its creation failed' });
    throw worthRetrying ? new WorthRetrying(error) : error;
  }
  await pauseAt(step, 'post-create', 'CREATE');
}

/** Takes an object that exists into the stack: to manage it from now on, or only to refer to it. */
export function attachLeaf(step: Step, id: string | undefined, entry?: JsonObject): Promise<void> {
  const { instance, type } = step;
  return runAction(step, instance.ownership === 'adopted' ? 'ADOPT' : 'CREATE', async () => {
    const physicalId = id || (type.local ? instance.physicalName : undefined);
    if (physicalId === undefined) throw new ResourceFailure('Resource ID was not provided.');
    const memo = isJsonObject(entry?.resource_data) ? entry.resource_data : {};
    // Until it is seen to exist, and fully taken in, deleting the stack must leave it alone.
    const { ownership } = instance;
    step.change({ physicalId, memo: { ...memo, ...instance.memo }, ownership: 'external' });
    try {
      if (entry) await type.adopt?.(step.ctx, step.properties(), entry);
      const live = await type.read?.(step.ctx, step.properties());
      if (type.read && live === undefined) throw new ResourceFailure(`${physicalId} could not be found`);
      await settle(step, instance.applied, live);
    } finally {
      if (instance.phase === 'ready') step.change({ ownership });
    }
  });
}

/** Brings an instance that stays to its target, finishing first whatever an earlier operation left half done. */
export async function updateLeaf(step: Step, { after, changed, action }: Comparison, target: Target): Promise<void> {
  const { run, instance } = step;
  if (instance.phase === 'creating') {
    await createLeaf(step).catch((error: unknown) => {
      // It has failed with an earlier template's properties, which says nothing about the new ones.
      throw error instanceof StepFailure && instance.broken && changed.size > 0 ? new WorthRetrying(error) : error;
    });
  }
  await awaitHookCleared(step, instance.action);
  if (instance.bornIn !== run.operationId) await pauseAt(step, 'pre-update', 'UPDATE');

  if (action === 'keep' && !hasReleased(step)) {
    if (after !== instance.applied) step.change({ applied: after });
    // It is as wanted, whatever was going on when an earlier operation ended.
    if (instance.status !== 'COMPLETE' || instance.action === 'DELETE') {
      run.announce(run.tree.stackOf(instance));
      const resumed = instance.action === 'CREATE' ? 'CREATE' : 'UPDATE';
      setStatus(run, instance, resumed, 'COMPLETE');
      startPause(step, resumed === 'CREATE' ? 'post-create' : 'post-update', resumed);
      await awaitHookCleared(step, resumed);
    }
    return;
  }

  await runAction(step, 'UPDATE', async () => {
    await reacquireKeys(step);
    if (changed.size > 0 || instance.attempts.length > 0) {
      await acquireKeys(step, after);
      await updateObject(step, after, changed);
    } else step.change({ applied: after });
    await applyMetadata(step, target.metadata);
  });
  await pauseAt(step, 'post-update', 'UPDATE');
}
