import {
  type ActionCounts,
  OPERATION,
  type OperationRecord,
  operationRecordCodec,
  type StackState,
} from '../../engine/index.ts';
import { isoTime } from '../../runtime/clock.ts';
import { Refusal } from '../errors.ts';
import type { Session } from '../session.ts';
import type { OperationView } from '../views.ts';

type Started = Pick<OperationRecord, 'id' | 'revision' | 'verb' | 'user' | 'message' | 'startedAt'> & {
  readonly counts?: ActionCounts;
};

function startedView({ id, revision, verb, user, startedAt, counts = {}, message }: Started): OperationView {
  return {
    id,
    revision,
    operation: verb,
    user: user ?? null,
    time: isoTime(startedAt),
    end_time: null,
    result: 'running',
    reason: null,
    counts,
    message: message ?? null,
  };
}

export function runningView({ operation, revision = 1, updatedAt, createdAt }: StackState): OperationView | undefined {
  return operation && startedView({ ...operation, revision, startedAt: operation.startedAt ?? updatedAt ?? createdAt });
}

export function endedView(record: OperationRecord): OperationView {
  const { endedAt, result, reason = null, endedBy } = record;
  const ended_by = endedBy && { user: endedBy.user ?? null, operation: endedBy.verb };
  return { ...startedView(record), end_time: isoTime(endedAt), result, reason, ended_by };
}

export async function findOperation(
  { store }: Session,
  root: StackState,
  id: string,
): Promise<OperationView | undefined> {
  if (root.operation?.id === id) return runningView(root);
  const document = await store.getDocument(OPERATION, id);
  return document?.rootId === root.id ? endedView(operationRecordCodec.decode(document.body, id)) : undefined;
}

export async function getOperation(session: Session, stack: string, id: string): Promise<OperationView> {
  const root = await session.rootOf(await session.get(stack));
  const found = await findOperation(session, root, id);
  if (!found) throw new Refusal('not-found', `The stack ${root.name} has no operation ${id}.`);
  return found;
}
