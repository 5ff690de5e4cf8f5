import type { Store } from '../../store/contracts/store.ts';
import { readLeftObjects } from '../plan/reorganise/left-objects.ts';
import {
  DEFINITION,
  OPERATION,
  type OperationRecord,
  operationRecordCodec,
  SNAPSHOT,
  snapshotOf,
} from '../state/codec/documents.ts';
import { LEFT_OBJECT } from '../state/codec/reorganisation.ts';
import { isConvergingVerb, type Operation } from '../state/operation.ts';
import type { StackState } from '../state/stack-state.ts';
import type { StackReader } from '../step/stack-reader.ts';

/** The history is pruned after every this many operations, and keeps at least this many entries. */
const PRUNE_EVERY = 200;

type Ending = Pick<OperationRecord, 'result' | 'reason' | 'endedBy'>;

/** Adds an entry to the history, at the stack's present revision. */
export function addHistoryEntry(
  { tree, services }: StackReader,
  operation: Pick<Operation, 'id' | 'user' | 'message' | 'counts' | 'startedAt'> & { readonly verb: string },
  ending: Ending,
): void {
  const { revision = 1, definitionId, historyLength = 0 } = tree.root.state;
  const { id, verb, user, message, counts } = operation;
  const endedAt = services.clock.now();
  const { startedAt = endedAt } = operation;
  const record = { id, revision, verb, user, message, counts, startedAt, endedAt, definitionId, ...ending };
  tree.journal.saveDocument(tree.document(OPERATION, id, operationRecordCodec.encode(record), endedAt));
  tree.changeStack(tree.root, { historyLength: historyLength + 1 });
}

/** Format 1 kept no history. This entry stands for what such a stack was when a later version first changed it. */
export function entryBeforeHistory(root: StackState): OperationRecord | undefined {
  const { id, historyLength, revision, operation, action, status, reason, definitionId } = root;
  if (historyLength !== undefined || revision !== 1 || operation) return undefined;
  const time = root.updatedAt ?? root.createdAt;
  const result = status === 'COMPLETE' ? 'complete' : 'failed';
  const failure = result === 'failed' ? reason : undefined;
  return {
    id,
    revision,
    verb: action.toLowerCase(),
    startedAt: time,
    endedAt: time,
    result,
    reason: failure,
    definitionId,
  };
}

/** Stores the entry of a stack from format 1, before anything is added to its history. */
export function startHistory({ tree }: StackReader): void {
  const entry = entryBeforeHistory(tree.root.state);
  if (!entry) return;
  tree.journal.saveDocument(tree.document(OPERATION, entry.id, operationRecordCodec.encode(entry), entry.endedAt));
  tree.changeStack(tree.root, { historyLength: 1 });
}

/** The operations of a root stack that have ended, oldest first. */
export async function readHistory(store: Store, rootId: string): Promise<OperationRecord[]> {
  const documents = await store.listDocuments({ kind: OPERATION, rootId });
  return documents.map(({ id, body }) => operationRecordCodec.decode(body, id)).sort((a, b) => a.revision - b.revision);
}

async function pruneSources({ tree, services: { store, limits } }: StackReader): Promise<void> {
  const { id: rootId, definitionId, goodDefinitionId, sourceIds = [] } = tree.root.state;
  if (sourceIds.length <= limits.historySources) return;
  const snapshots = await store.listDocuments({ kind: SNAPSHOT, rootId });
  const needed = new Set([definitionId, goodDefinitionId, ...snapshots.map((one) => snapshotOf(one).definitionId)]);
  const dropped = sourceIds.slice(0, sourceIds.length - limits.historySources).filter((id) => !needed.has(id));
  for (const id of dropped) tree.journal.removeDocument(DEFINITION, id);
  tree.changeStack(tree.root, { sourceIds: sourceIds.filter((id) => !dropped.includes(id)) });
}

async function pruneEntries({ tree, services }: StackReader): Promise<void> {
  const { id: rootId, sourceIds = [], historyLength = 0 } = tree.root.state;
  if (historyLength < 2 * PRUNE_EVERY) return;
  const entries = await readHistory(services.store, rootId);
  const older = entries.slice(0, -PRUNE_EVERY);
  // However often a group scales, each stored source keeps the latest entry that applied it.
  const applying = older.filter(
    ({ verb, definitionId = '' }) => isConvergingVerb(verb) && sourceIds.includes(definitionId),
  );
  const kept = new Set(new Map(applying.map((entry) => [entry.definitionId, entry])).values());
  for (const entry of older) if (!kept.has(entry)) tree.journal.removeDocument(OPERATION, entry.id);
  tree.changeStack(tree.root, { historyLength: PRUNE_EVERY });
  const oldest = entries.find((entry, at) => at >= older.length || kept.has(entry))?.revision ?? 0;
  for (const { id, revision } of await readLeftObjects(services.store, rootId))
    if (revision <= oldest) tree.journal.removeDocument(LEFT_OBJECT, id);
}

/** Drops the oldest sources and history entries. It keeps every source that the stack or a snapshot can go back to. */
export async function pruneHistory(run: StackReader): Promise<void> {
  const { tree, services } = run;
  const { id: rootId, sourceIds, definitionId } = tree.root.state;
  if (!sourceIds) {
    // Format 1 kept no list of a stack's sources.
    const stored = (await services.store.listDocuments({ kind: DEFINITION, rootId })).map(({ id }) => id);
    tree.changeStack(tree.root, { sourceIds: withLatest(stored, definitionId) });
  }
  await pruneSources(run);
  await pruneEntries(run);
}

/** The list with this id at its end. */
export const withLatest = (ids: readonly string[], latest: string | undefined): readonly string[] =>
  latest === undefined ? ids : [...ids.filter((id) => id !== latest), latest];
