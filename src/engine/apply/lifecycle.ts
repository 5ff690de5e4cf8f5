import { CloudError, isNotFound, isOutage } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { markSecret, string } from '../../template/value/value.ts';
import { pathOf } from '../graph/planned-tree.ts';
import type { Properties } from '../state/instance.ts';
import { findByMarker, findUnansweredCreate, keepNoObjectOf, recordId, removeDuplicatesOf } from './create-recovery.ts';
import { labelFor } from './labels.ts';
import type { OperationStep } from './operation-run.ts';

// Creates, updates and deletes one leaf's object. Each function can be run again after a crash at any point.

/**
 * Aborts a `create` handler that is about to resend its request, when an earlier request has created the object by now.
 */
class EarlierCreateFound extends Error {}

const RESTAMP_AFTER = 1_000;

async function send(step: OperationStep): Promise<string> {
  const { run, instance, type } = step;
  const { clock } = run.services;
  const hasUnansweredCreate = (): boolean => run.tree.unansweredCreates.has(instance.marker);
  let mutations = 0;
  step.beforeMutation = async () => {
    // An earlier, unanswered request may have taken effect by now, which may be why this one keeps being refused.
    if (mutations++ > 0 && hasUnansweredCreate() && (await findByMarker(step)).length > 0)
      throw new EarlierCreateFound();
    if (clock.now() - (instance.createSentAt ?? 0) > RESTAMP_AFTER) instance.markCreateSent(clock.now());
  };
  try {
    instance.markCreateSent(clock.now());
    await run.tree.journal.flush();
    return await type.create(step.ctx, step.properties());
  } catch (error) {
    const refused = error instanceof CloudError && (!isOutage(error) || error.details.neverSent === true);
    if (!refused && !(error instanceof EarlierCreateFound)) throw error;
    const [earlier] = hasUnansweredCreate() ? await findByMarker(step) : [];
    if (earlier !== undefined) return earlier;
    if (!hasUnansweredCreate()) instance.markCreateSent(undefined);
    throw error;
  } finally {
    step.beforeMutation = undefined;
  }
}

async function obtainId(step: OperationStep): Promise<string> {
  const { instance, type } = step;
  if (type.local) return type.create(step.ctx, step.properties());
  if (instance.createSentAt !== undefined) {
    const [earlier] = await findUnansweredCreate(step);
    if (earlier !== undefined) return earlier;
  } else if (type.naturalKey) {
    const [taken] = await findByMarker(step);
    if (taken !== undefined) throw new ResourceFailure(`${taken} already exists, and this resource did not make it`);
  }
  // An unanswered request is searched for by the label that it carried, so a repeat carries the same.
  if (!step.run.tree.unansweredCreates.has(instance.marker)) instance.setLabel(await labelFor(step));
  return send(step);
}

/** Records that the object is as its properties say. `live` is what the handler last saw of it. */
export async function recordReady(step: OperationStep, applied: Properties, live?: unknown): Promise<void> {
  const { run, instance, type } = step;
  const text = await type.reference?.(step.ctx, step.properties(applied));
  const reference = text === undefined ? undefined : type.secretReference ? markSecret(string(text)) : string(text);
  if (reference) run.secrets.add(reference);
  if (live) run.attributes.liveObjects.set(instance, Promise.resolve(live));
  else run.attributes.liveObjects.delete(instance);
  instance.markReady(applied, reference);
}

export async function createObject(step: OperationStep): Promise<void> {
  const { instance, type } = step;
  if (instance.physicalId === undefined) recordId(step, await obtainId(step));
  const live = await type.ready?.(step.ctx, step.properties());
  await removeDuplicatesOf(step);
  await recordReady(step, instance.applied, live);
}

async function followsHeat({ run, instance, type }: OperationStep): Promise<boolean> {
  if (run.operation.verb !== 'update' || run.operation.approved) return false;
  if (!type.ordering?.provides) return true;
  const planned = await run.pass.plan(run.tree.stackOf(instance), instance.name);
  const provided = planned.keys('provides', planned.at(pathOf(run.tree, instance)));
  return provided.every((key) => planned.declarations.users.matching(key).length === 0);
}

export async function updateObject(
  step: OperationStep,
  after: Properties,
  changed: ReadonlySet<string>,
  restores?: boolean,
): Promise<void> {
  const { instance, type } = step;
  const attempted = instance.pendingUpdates.filter((attempt) => attempt !== after);
  instance.markUpdating(after);
  try {
    const live = await type.update?.(step.ctx, {
      before: step.properties(),
      after: step.properties(after),
      changed,
      restores,
      followsHeat: await followsHeat(step),
      attempted: attempted.map((attempt) => step.properties(attempt)),
    });
    await recordReady(step, after, live);
  } catch (error) {
    if (isNotFound(error) && type.read && (await type.read(step.ctx, step.properties())) === undefined) {
      instance.taint('it no longer exists');
    }
    throw error;
  }
}

/**
 * Runs a delete handler. For as long as the cloud has refused every request, the object is intact and is recorded as
 * ready, so that a later update can keep it.
 */
async function readyWhileRefused(step: OperationStep, send: () => Promise<void>): Promise<void> {
  const { instance } = step;
  let unrefused = 0;
  const noteError = (error: unknown): void => {
    const isRefusal = error instanceof CloudError && error.details.method !== 'GET' && !isOutage(error);
    if (isRefusal && unrefused === 1) {
      unrefused = 0;
      instance.markDeleteRefused();
    }
  };
  step.beforeMutation = async () => {
    unrefused++;
    instance.markDeleting();
  };
  step.waiter.onRetry = noteError;
  try {
    await send();
  } catch (error) {
    noteError(error);
    throw error;
  } finally {
    step.beforeMutation = undefined;
    step.waiter.onRetry = undefined;
  }
  instance.markDeleting();
}

/** Records the id of what an unanswered create has made, or that it has made nothing. */
export async function settleUnansweredCreate(step: OperationStep): Promise<void> {
  const { instance } = step;
  if (instance.physicalId !== undefined || instance.createSentAt === undefined) return;
  const [earlier] = await findUnansweredCreate(step);
  if (earlier !== undefined) recordId(step, earlier);
  else instance.markCreateSent(undefined);
}

export async function deleteObject(step: OperationStep): Promise<void> {
  const { instance, type } = step;
  const isIntact = instance.phase === 'ready' && instance.deletionPolicy !== 'Snapshot';
  instance.markDeleting();
  await settleUnansweredCreate(step);
  if (instance.physicalId !== undefined) {
    // An object without a marker is identified by its properties. An unfinished update may have changed those, so each
    // set is tried.
    const places = type.naturalKey ? [instance.applied, ...instance.pendingUpdates] : [instance.applied];
    const send = async (): Promise<void> => {
      for (const properties of places) await type.delete?.(step.ctx, step.properties(properties));
    };
    await (isIntact ? readyWhileRefused(step, send) : send());
  }
  await removeDuplicatesOf(step);
  keepNoObjectOf(step);
}
