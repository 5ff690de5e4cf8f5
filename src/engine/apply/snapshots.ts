import { Stopped } from '../../provider/stopped.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { DocumentRecord } from '../../store/contracts/store.ts';
import type { Status } from '../state/instance.ts';
import { describeError } from '../step/events.ts';
import type { Run, StackServices } from '../step/run.ts';
import { Waiter } from '../step/waiter.ts';
import { applyVerb, snapshot } from './verbs.ts';

export const SNAPSHOT = 'snapshot';

export interface Snapshot {
  readonly name: string | null;
  readonly status: Status;
  readonly reason: string | null;
  /** The source that the stack had, kept for as long as the snapshot is. */
  readonly definitionId: string;
  /** The stack as it was, for showing. */
  readonly data: JsonObject;
  /** Each resource's copy, and the type that made it, by resource path. */
  readonly copies: Readonly<Record<string, { readonly type: string; readonly copy: JsonObject }>>;
}

export const snapshotOf = (document: DocumentRecord): Snapshot => document.body as unknown as Snapshot;

export const copiesOf = ({ copies }: Snapshot): JsonObject =>
  Object.fromEntries(Object.entries(copies).map(([path, { copy }]) => [path, copy]));

/** Fills in the snapshot that the request left, copy by copy. */
export async function takeSnapshot(run: Run, id: string): Promise<void> {
  const document = await run.services.store.getDocument(SNAPSHOT, id);
  if (!document) return;
  let taken = snapshotOf(document);
  const save = (changes: Partial<Snapshot>): void => {
    taken = { ...taken, ...changes };
    run.tree.journal.saveDocument({ ...document, body: taken as unknown as JsonObject });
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

export async function deleteCopies({ types, cloud }: StackServices, document: DocumentRecord): Promise<void> {
  for (const { type: name, copy } of Object.values(snapshotOf(document).copies)) {
    const type = types.find(name);
    if (type?.kind === 'leaf') await type.deleteSnapshot?.(cloud, copy);
  }
}

export async function deleteSnapshots(run: Run): Promise<void> {
  for (const document of await run.services.store.listDocuments({ kind: SNAPSHOT, rootId: run.tree.root.state.id })) {
    if (!run.operation?.forget)
      await new Waiter(run, run.scope).throughOutages(() => deleteCopies(run.services, document));
    run.tree.journal.removeDocument(SNAPSHOT, document.id);
  }
}
