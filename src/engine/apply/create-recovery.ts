import { ignoreNotFound } from '../../openstack/errors.ts';
import { UNANSWERED_CREATE, type UnansweredCreate, unansweredCreateCodec } from '../state/codec/documents.ts';
import { fromInstanceRecord, toInstanceRecord } from '../state/codec/instance.ts';
import { Instance } from '../state/instance.ts';
import type { Tree } from '../state/tree.ts';
import { logStackEvent } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';

// A create request whose reply was lost may take effect after Brazier has looked for the object and sent another. Its
// marker is therefore kept for a while, even after the instance or the stack is deleted, and duplicates that appear
// with that marker are deleted.

/** How long a request is assumed to stay in flight. Before that, finding no object proves nothing. */
const SETTLE = 5_000;
export const SWEEP_PERIOD = 60 * 60_000;

function watchMarker(tree: Tree, marker: string, entry: UnansweredCreate): void {
  tree.unansweredCreates.set(marker, entry);
  tree.journal.saveDocument(tree.document(UNANSWERED_CREATE, marker, unansweredCreateCodec.encode(entry)));
}

export async function findByMarker(step: Step): Promise<readonly string[]> {
  // If the parent that would hold the object is gone, so is the object.
  return (await ignoreNotFound(step.type.recover?.(step.ctx, step.properties()) ?? Promise.resolve([]))) ?? [];
}

/** The ids of the objects that an unanswered create request made, if any. */
export async function findUnansweredCreate(step: Step): Promise<readonly string[]> {
  const { run, instance } = step;
  if (!step.type.recover) return [];
  const { clock } = run.services;
  // The request was sent in the future if the clock has been set back since.
  const settledAt = Math.min(instance.createSentAt ?? 0, clock.now()) + SETTLE;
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
  step.instance.markCreated(physicalId);
  const entry = tree.unansweredCreates.get(step.instance.marker);
  if (entry) watchMarker(tree, step.instance.marker, { ...entry, keep: physicalId });
}

/**
 * Whether an object that is identified only by its properties may be deleted as a duplicate. Once the operation has
 * ended, somebody else may have made it.
 */
function mayClaim(run: StackReader, snapshot: Instance, id: string): boolean {
  const wanted = (other: Instance): boolean =>
    other.implementation === snapshot.implementation && (other.physicalId === id || other.physicalId === undefined);
  return run.tree.root.state.operation !== undefined && ![...run.tree.instances.values()].some(wanted);
}

async function removeDuplicates(run: StackReader, entry: UnansweredCreate): Promise<void> {
  const snapshot = fromInstanceRecord(entry.instance);
  using step = new Step(run, snapshot);
  const found = await findByMarker(step);
  // The instance is read after the search, because it may have taken one of the found objects meanwhile.
  const owner = run.tree.instances.get(snapshot.id);
  if (owner && owner.physicalId === undefined) return;
  const keep = owner?.physicalId ?? run.tree.unansweredCreates.get(snapshot.marker)?.keep;
  for (const id of found) {
    if (id === keep || (step.type.naturalKey && !mayClaim(run, snapshot, id))) continue;
    await step.on(new Instance({ ...snapshot, physicalId: id }), async (duplicate) =>
      duplicate.type.delete?.(duplicate.ctx, duplicate.properties()),
    );
    logStackEvent(run, run.tree.root, `Removed ${id}, made by an unanswered request for ${snapshot.name}`, snapshot);
  }
}

/** Deletes the duplicates of one instance, so that they cannot block what it depended on. */
export async function removeDuplicatesOf({ run, instance }: Step): Promise<void> {
  const entry = run.tree.unansweredCreates.get(instance.marker);
  if (entry) await removeDuplicates(run, entry);
}

/** Records that the instance's object is deleted: from now on, every object with its marker is a duplicate. */
export function keepNoObjectOf({ run, instance }: Step): void {
  const entry = run.tree.unansweredCreates.get(instance.marker);
  if (entry?.keep !== undefined) watchMarker(run.tree, instance.marker, { ...entry, keep: undefined });
}

/**
 * Searches once for each unanswered create, and drops those that have expired. After an error, the next sweep tries
 * again.
 */
export async function sweep(run: StackReader): Promise<void> {
  const { tree, services } = run;
  for (const [marker, entry] of [...tree.unansweredCreates]) {
    const expired = services.clock.now() >= entry.until;
    const swept = await removeDuplicates(run, entry).then(
      () => true,
      () => false,
    );
    const abandoned = services.clock.now() >= entry.until + 24 * SWEEP_PERIOD;
    if (!((swept && expired) || abandoned) || tree.unansweredCreates.get(marker)?.until !== entry.until) continue;
    if (!swept) logStackEvent(run, tree.root, `Gave up looking for objects marked ${marker}; one may be left over`);
    tree.unansweredCreates.delete(marker);
    tree.journal.removeDocument(UNANSWERED_CREATE, marker);
  }
}
