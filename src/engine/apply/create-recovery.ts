import { ignoreNotFound } from '../../openstack/errors.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { fromInstanceRecord, type Instance, toInstanceRecord } from '../state/instance.ts';
import { type Tree, UNCERTAIN, type UncertainCreate } from '../state/tree.ts';
import { logStackEvent } from '../step/events.ts';
import type { Run } from '../step/run.ts';
import { Step } from '../step/step.ts';

// A create whose reply was lost may still land after we have looked for it and given up. Its marker is therefore kept,
// beyond its instance and its stack, and whatever turns up with it is deleted.

/** How long a request may be in flight before "not found" is worth acting on. */
const SETTLE = 5_000;
export const SWEEP_PERIOD = 60 * 60_000;

function watchMarker(tree: Tree, marker: string, entry: UncertainCreate): void {
  tree.uncertain.set(marker, entry);
  tree.journal.saveDocument(tree.document(UNCERTAIN, marker, entry as unknown as JsonObject));
}

export async function findByMarker(step: Step): Promise<readonly string[]> {
  // If the parent that would hold the object is gone, so is the object.
  return (await ignoreNotFound(step.type.recover?.(step.ctx, step.properties()) ?? Promise.resolve([]))) ?? [];
}

/** Settles a create that was sent and never answered: the ids that it made, or none. */
export async function settleCreate(step: Step): Promise<readonly string[]> {
  const { run, instance } = step;
  if (!step.type.recover) return [];
  const { clock } = run.services;
  const settledAt = (instance.sentAt ?? 0) + SETTLE;
  const look = async (): Promise<readonly string[] | undefined> => {
    const late = clock.now() >= settledAt;
    const ids = await findByMarker(step);
    return ids.length > 0 || late ? ids : undefined;
  };
  const ids = await step.waiter.until('the outcome of a create that was not answered', look, { pace: 500 });
  if (ids.length !== 1) {
    const record = toInstanceRecord(instance, run.tree.root.state.id);
    watchMarker(run.tree, instance.marker, { instance: record, until: clock.now() + SWEEP_PERIOD });
  }
  return ids;
}

/** Records the instance's object, and that it is the one to keep. */
export function recordId(step: Step, physicalId: string): void {
  const { tree } = step.run;
  step.change({ physicalId, sentAt: undefined });
  const entry = tree.uncertain.get(step.instance.marker);
  if (entry) watchMarker(tree, step.instance.marker, { ...entry, keep: physicalId });
}

/** An object known only by its properties might be anybody's by now, unless our own operation is still at work. */
function mayClaim(run: Run, snapshot: Instance, id: string): boolean {
  const wanted = (other: Instance): boolean =>
    other.implementation === snapshot.implementation && (other.physicalId === id || other.physicalId === undefined);
  return run.tree.root.state.operation !== undefined && ![...run.tree.instances.values()].some(wanted);
}

async function removeDuplicates(run: Run, entry: UncertainCreate): Promise<void> {
  const snapshot = fromInstanceRecord(entry.instance);
  using step = new Step(run, snapshot);
  const found = await findByMarker(step);
  // Read only now: the instance may have taken one of these while we were looking.
  const owner = run.tree.instances.get(snapshot.id);
  if (owner && owner.physicalId === undefined) return;
  const keep = owner?.physicalId ?? run.tree.uncertain.get(snapshot.marker)?.keep;
  for (const id of found) {
    if (id === keep || (step.type.naturalKey && !mayClaim(run, snapshot, id))) continue;
    await step.on({ ...snapshot, physicalId: id }, async (duplicate) =>
      duplicate.type.delete?.(duplicate.ctx, duplicate.properties()),
    );
    logStackEvent(run, run.tree.root, `Removed ${id}, made by an unanswered request for ${snapshot.name}`);
  }
}

/** Deletes the duplicates of one instance, so that they cannot block what it depended on. */
export async function removeDuplicatesOf({ run, instance }: Step): Promise<void> {
  const entry = run.tree.uncertain.get(instance.marker);
  if (entry) await removeDuplicates(run, entry);
}

/** Marks an instance's object as deleted: from now on nothing with its marker is to be kept. */
export function keepNothingOf({ run, instance }: Step): void {
  const entry = run.tree.uncertain.get(instance.marker);
  if (entry?.keep !== undefined) watchMarker(run.tree, instance.marker, { ...entry, keep: undefined });
}

/** Looks for every uncertain marker once, and forgets those whose period is over. Trouble leaves them for next time. */
export async function sweep(run: Run): Promise<void> {
  const { tree, services } = run;
  for (const [marker, entry] of [...tree.uncertain]) {
    const expired = services.clock.now() >= entry.until;
    const swept = await removeDuplicates(run, entry).then(
      () => true,
      () => false,
    );
    const abandoned = services.clock.now() >= entry.until + 24 * SWEEP_PERIOD;
    if (!((swept && expired) || abandoned) || tree.uncertain.get(marker)?.until !== entry.until) continue;
    if (!swept) logStackEvent(run, tree.root, `Gave up looking for objects marked ${marker}; one may be left over`);
    tree.uncertain.delete(marker);
    tree.journal.removeDocument(UNCERTAIN, marker);
  }
}
