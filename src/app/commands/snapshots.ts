import {
  approvalOf,
  deleteCopies,
  obstacleTo,
  SNAPSHOT,
  type Snapshot,
  type StackState,
  snapshotCodec,
  snapshotOf,
} from '../../engine/index.ts';
import { isoTime } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { DocumentRecord } from '../../store/contracts/store.ts';
import { toPlain } from '../../template/value/plain.ts';
import { notSupported, Refusal, refuseFor } from '../errors.ts';
import { exported } from '../queries/definition.ts';
import type { Session } from '../session.ts';
import type { OperationOptions, Stacks } from '../stacks.ts';
import type { SnapshotView } from '../views.ts';
import { operate } from './operate.ts';
import { whenFree } from './submit.ts';

function snapshotView(document: DocumentRecord): SnapshotView {
  const { name, status, reason, data } = snapshotOf(document);
  return { id: document.id, name, status, status_reason: reason, creation_time: isoTime(document.createdAt), data };
}

export async function findSnapshot({ store }: Session, state: StackState, id: string): Promise<DocumentRecord> {
  const document = await store.getDocument(SNAPSHOT, id);
  if (document?.rootId === state.id) return document;
  throw new Refusal('not-found', `The Snapshot (${id}) for Stack (${state.name}) could not be found.`);
}

export async function snapshot(
  session: Session,
  stack: string,
  name?: string,
  options: OperationOptions = {},
): ReturnType<Stacks['snapshot']> {
  const state = await whenFree(session, await session.live(stack), options);
  refuseFor(obstacleTo('snapshot', await session.rootOf(state), state));
  const definitionId = state.definitionId as string;
  const opened = await session.open(state);
  const id = session.services.random.uuid();
  const data = toPlain(exported(opened, false)) as JsonObject;
  const body: Snapshot = {
    name: name ?? null,
    status: 'IN_PROGRESS',
    reason: null,
    definitionId,
    revision: state.revision,
    data,
    copies: {},
  };
  const documents = [{ kind: SNAPSHOT, id, body: snapshotCodec.encode(body) }];
  // The snapshot records the source and the data that were read here, so it is bound to that state.
  const approval = approvalOf(opened.run.tree);
  const { operation_id } = await operate(
    session,
    state,
    { verb: 'snapshot', snapshotId: id },
    { ...options, documents, approval },
  );
  return { ...snapshotView(await findSnapshot(session, state, id)), operation_id };
}

export async function snapshots(session: Session, stack: string): Promise<SnapshotView[]> {
  const { id: rootId } = await session.get(stack);
  return (await session.store.listDocuments({ kind: SNAPSHOT, rootId })).map(snapshotView);
}

export async function deleteSnapshot(session: Session, stack: string, id: string): Promise<void> {
  const state = await session.live(stack);
  const document = await findSnapshot(session, state, id);
  if (state.operation && 'snapshotId' in state.operation && state.operation.snapshotId === id)
    throw notSupported('Deleting in-progress snapshot');
  await deleteCopies((await session.openTemplate(state)).run.services, document);
  await session.store.deleteDocument(SNAPSHOT, id);
}
