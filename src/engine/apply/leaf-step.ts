import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import type { Target } from '../evaluate/target.ts';
import { hasReleased } from '../graph/instance-index.ts';
import type { Comparison } from '../plan/decide.ts';
import { recordStep } from '../step/events.ts';
import { StepFailure } from '../step/stop.ts';
import { awaitHookCleared, pauseAt, runAction, startPause } from './actions.ts';
import { createObject, recordReady, updateObject } from './lifecycle.ts';
import { isOnOutgoingProvider, withRoom } from './make-room.ts';
import { applyMetadata } from './metadata.ts';
import type { OperationStep } from './operation-run.ts';
import { comeBack } from './step-aside.ts';
import { resume } from './verbs.ts';

/** A create failed in a way that a new instance may not. The failure has been recorded already. */
export class RetryableCreateFailure extends Error {
  readonly failure: unknown;

  constructor(failure: unknown) {
    super('worth retrying');
    this.failure = failure;
  }
}

export async function createLeaf(step: OperationStep): Promise<void> {
  const { run, instance } = step;
  await pauseAt(step, 'pre-create', 'CREATE');
  let worthRetrying = false;
  try {
    await runAction(step, 'CREATE', async () => {
      try {
        await withRoom(step, instance.applied, async () => {
          await createObject(step);
          await comeBack(step);
        });
      } catch (error) {
        worthRetrying = error instanceof ResourceFailure && error.worthRetrying;
        throw error;
      }
    });
  } catch (error) {
    // A create that was only stopped or timed out may still succeed, so the next operation waits for it again.
    if (error instanceof Stopped || run.scopeOf(run.tree.stackOf(instance)).reason) throw error;
    instance.taint('its creation failed');
    throw worthRetrying ? new RetryableCreateFailure(error) : error;
  }
  await pauseAt(step, 'post-create', 'CREATE');
}

/** Records an object that already exists: one that is adopted, or one that is only referred to by `external_id`. */
export function attachLeaf(step: OperationStep, id: string | undefined, entry?: JsonObject): Promise<void> {
  const { instance, type } = step;
  return runAction(step, instance.ownership === 'adopted' ? 'ADOPT' : 'CREATE', async () => {
    const dormantId = !id && type.isDormant && (await type.create(step.ctx, step.properties()));
    const physicalId = id || dormantId || (type.local ? instance.physicalName : undefined);
    if (physicalId === undefined) throw new ResourceFailure('Resource ID was not provided.');
    const memo = isJsonObject(entry?.resource_data) ? entry.resource_data : {};
    // The instance counts as external until the adoption has succeeded, so that a delete before then leaves the object
    // alone.
    const { ownership } = instance;
    instance.setOwnership('external');
    instance.setMemo({ ...memo, ...instance.memo });
    instance.markCreated(physicalId);
    try {
      if (entry) await type.adopt?.(step.ctx, step.properties(), entry);
      else await type.external?.attach(step.ctx, step.properties());
      const live = await type.read?.(step.ctx, step.properties());
      if (type.read && live === undefined) throw new ResourceFailure(`${physicalId} could not be found`);
      await recordReady(step, instance.applied, live);
    } finally {
      if (instance.phase === 'ready') instance.setOwnership(ownership);
    }
  });
}

/** Brings an existing instance to its target. A create that an earlier operation left unfinished is finished first. */
export async function updateLeaf(
  step: OperationStep,
  { after, changed, action, assessment, restores }: Comparison,
  target: Target,
): Promise<void> {
  const { run, instance } = step;
  if (instance.phase === 'creating') {
    await createLeaf(step).catch((error: unknown) => {
      // The create failed with an earlier template's properties, so it is tried again with the new ones.
      throw error instanceof StepFailure && instance.taintReason && changed.size > 0
        ? new RetryableCreateFailure(error)
        : error;
    });
  }
  await awaitHookCleared(step, instance.lastStep?.action ?? 'CREATE');
  if (instance.mayBeSuspended) await runAction(step, 'RESUME', () => resume.apply(step));
  if (instance.createdByOperation !== run.operationId) await pauseAt(step, 'pre-update', 'UPDATE');

  if (action === 'keep' && !hasReleased(run.tree, instance) && !(await isOnOutgoingProvider(step, after))) {
    if (after !== instance.applied) instance.redefine({ applied: after });
    // The instance matches its target, so an earlier operation's unfinished or failed step no longer applies.
    if (instance.isUnsettled) {
      run.markChanging(run.tree.stackOf(instance));
      const resumed = instance.lastStep?.action === 'CREATE' ? 'CREATE' : 'UPDATE';
      recordStep(run, instance, resumed, 'succeeded');
      startPause(step, resumed === 'CREATE' ? 'post-create' : 'post-update', resumed);
      await awaitHookCleared(step, resumed);
    }
    return;
  }

  await runAction(step, 'UPDATE', async () => {
    const change = async (): Promise<void> => {
      if (changed.size > 0 || instance.pendingUpdates.length > 0 || assessment.update)
        await updateObject(step, after, changed, restores);
      else instance.redefine({ applied: after });
      await comeBack(step);
    };
    await withRoom(step, after, change);
    await applyMetadata(step, target.metadata);
  });
  await pauseAt(step, 'post-update', 'UPDATE');
}
