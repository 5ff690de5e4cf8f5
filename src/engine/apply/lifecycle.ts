import { CloudError, isNotFound, isOutage } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { markSecret, string } from '../../template/value/value.ts';
import type { Properties } from '../state/instance.ts';
import type { Step } from '../step/step.ts';
import { findByMarker, keepNothingOf, recordId, removeDuplicatesOf, settleCreate } from './create-recovery.ts';

// Create, update and delete of one leaf's object. Each can be entered again at any point: that is crash recovery.

/** Leaves a `create` handler that was about to ask again for what has meanwhile turned up. */
class EarlierCreateFound extends Error {}

const RESTAMP_AFTER = 1_000;

async function send(step: Step): Promise<string> {
  const { run, instance, type } = step;
  const { clock } = run.services;
  const uncertain = (): boolean => run.tree.uncertain.has(instance.marker);
  let mutations = 0;
  step.beforeMutation = async () => {
    // The earlier request may have landed by now, and be the very reason that this one keeps being refused.
    if (mutations++ > 0 && uncertain() && (await findByMarker(step)).length > 0) throw new EarlierCreateFound();
    if (clock.now() - (instance.sentAt ?? 0) > RESTAMP_AFTER) step.change({ sentAt: clock.now() });
  };
  try {
    step.change({ sentAt: clock.now() });
    await run.tree.journal.flush();
    return await type.create(step.ctx, step.properties());
  } catch (error) {
    const refused = error instanceof CloudError && (!isOutage(error) || error.details.neverSent === true);
    if (!refused && !(error instanceof EarlierCreateFound)) throw error;
    const [earlier] = uncertain() ? await findByMarker(step) : [];
    if (earlier !== undefined) return earlier;
    if (!uncertain()) step.change({ sentAt: undefined });
    throw error;
  } finally {
    step.beforeMutation = undefined;
  }
}

async function obtainId(step: Step): Promise<string> {
  const { instance, type } = step;
  if (type.local) return type.create(step.ctx, step.properties());
  if (instance.sentAt !== undefined) {
    const [earlier] = await settleCreate(step);
    if (earlier !== undefined) return earlier;
  } else if (type.naturalKey) {
    const [taken] = await findByMarker(step);
    if (taken !== undefined) throw new ResourceFailure(`${taken} already exists, and this resource did not make it`);
  }
  return send(step);
}

/** Records that the object is as its properties say. `live` is what the handler last saw of it. */
export async function settle(step: Step, applied: Properties, live?: unknown): Promise<void> {
  const { run, instance, type } = step;
  const text = await type.reference?.(step.ctx, step.properties(applied));
  const reference = text === undefined ? undefined : type.secretReference ? markSecret(string(text)) : string(text);
  if (reference) run.keepSecret(reference);
  if (live) run.seen.set(instance, Promise.resolve(live));
  else run.seen.delete(instance);
  step.change({ phase: 'ready', applied, attempts: [], attributes: undefined, reference });
}

export async function createObject(step: Step): Promise<void> {
  const { instance, type } = step;
  if (instance.physicalId === undefined) recordId(step, await obtainId(step));
  const live = await type.ready?.(step.ctx, step.properties());
  await removeDuplicatesOf(step);
  await settle(step, instance.applied, live);
}

export async function updateObject(step: Step, after: Properties, changed: ReadonlySet<string>): Promise<void> {
  const { instance, type } = step;
  const attempted = instance.attempts.filter((attempt) => attempt !== after);
  if (!instance.attempts.includes(after)) step.change({ attempts: [...attempted, after], attributes: undefined });
  try {
    const live = await type.update?.(step.ctx, {
      before: step.properties(),
      after: step.properties(after),
      changed,
      attempted: attempted.map((attempt) => step.properties(attempt)),
    });
    await settle(step, after, live);
  } catch (error) {
    if (isNotFound(error) && type.read && (await type.read(step.ctx, step.properties())) === undefined) {
      step.change({ broken: 'it no longer exists' });
    }
    throw error;
  }
}

export async function deleteObject(step: Step): Promise<void> {
  const { instance, type } = step;
  if (instance.phase !== 'deleting') step.change({ phase: 'deleting', attributes: undefined });
  if (instance.physicalId === undefined && instance.sentAt !== undefined) {
    const [earlier] = await settleCreate(step);
    if (earlier !== undefined) recordId(step, earlier);
    else step.change({ sentAt: undefined });
  }
  if (instance.physicalId !== undefined) {
    // An update that never ended may have moved the object, so each place that it could be is cleared.
    const places = type.naturalKey ? [instance.applied, ...instance.attempts] : [instance.applied];
    for (const properties of places) await type.delete?.(step.ctx, step.properties(properties));
  }
  await removeDuplicatesOf(step);
  keepNothingOf(step);
}
