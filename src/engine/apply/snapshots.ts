import { Pending } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { DocumentRecord } from '../../store/contracts/store.ts';
import { SNAPSHOT, type Snapshot, snapshotCodec, snapshotOf } from '../state/codec/documents.ts';
import { forgetsObjects } from '../state/operation.ts';
import { describeError } from '../step/events.ts';
import type { StackServices } from '../step/stack-reader.ts';
import { Waiter } from '../step/waiter.ts';
import type { OperationRun } from './operation-run.ts';
import { applyVerb, snapshot } from './verbs.ts';

export const copiesOf = ({ copies }: Snapshot): JsonObject =>
  Object.fromEntries(Object.entries(copies).map(([path, { copy }]) => [path, copy]));

/** Copies each resource, and records each copy in the snapshot document that the request stored. */
export async function takeSnapshot(run: OperationRun, id: string): Promise<void> {
  const document = await run.services.store.getDocument(SNAPSHOT, id);
  if (!document) return;
  let taken = snapshotOf(document);
  const save = (changes: Partial<Snapshot>): void => {
    taken = { ...taken, ...changes };
    run.tree.journal.saveDocument({ ...document, body: snapshotCodec.encode(taken) });
  };
  const keep = (path: readonly string[], type: string, copy: JsonObject): void =>
    save({ copies: { ...taken.copies, [JSON.stringify(path)]: { type, copy } } });
  try {
    await applyVerb(run, run.tree.root, snapshot(`brazier-${id.replaceAll('-', '')}`, keep));
    save({ status: 'COMPLETE', reason: 'Stack SNAPSHOT completed successfully' });
  } catch (error) {
    const resumable = error instanceof Stopped && (error.why === 'leaving' || error.why === 'parked');
    if (!resumable) save({ status: 'FAILED', reason: describeError(run, error) });
    throw error;
  }
}

/** Asks for each copy to be deleted. The result is pending while the cloud still shows one. */
export async function deleteCopies({ types, cloud }: StackServices, document: DocumentRecord): Promise<Pending | true> {
  let result: Pending | true = true;
  for (const { type: name, copy } of Object.values(snapshotOf(document).copies)) {
    const type = types.find(name);
    const outcome = type?.kind === 'leaf' && (await type.snapshots?.delete(cloud, copy));
    if (outcome instanceof Pending) result = outcome;
  }
  return result;
}

export async function deleteSnapshots(run: OperationRun): Promise<void> {
  const waiter = new Waiter(run, run.scope);
  const cloud = run.services.cloud.guarded({ watch: (describe, answer) => waiter.watch(describe, answer) });
  for (const document of await run.services.store.listDocuments({ kind: SNAPSHOT, rootId: run.tree.root.state.id })) {
    if (!forgetsObjects(run.operation))
      await waiter.until(`snapshot ${document.id} to be deleted`, () =>
        deleteCopies({ ...run.services, cloud }, document),
      );
    run.tree.journal.removeDocument(SNAPSHOT, document.id);
  }
}
