import type { OperationRecord, StackState } from '../../engine/index.ts';
import { entryBeforeHistory, type ParsedSource, raisesRevision, readHistory } from '../../engine/index.ts';
import { Refusal } from '../errors.ts';
import type { Session } from '../session.ts';
import type { OperationView } from '../views.ts';
import { endedView, runningView } from './operation-views.ts';

async function recordsOf(session: Session, root: StackState): Promise<OperationRecord[]> {
  const records = await readHistory(session.store, root.id);
  const first = entryBeforeHistory(root);
  // A check changes nothing, so it has no revision of its own.
  return (first ? [first] : records).filter(({ verb }) => verb !== 'check');
}

export async function history(session: Session, stack: string): Promise<OperationView[]> {
  const root = await session.rootOf(await session.get(stack));
  const running = root.operation && raisesRevision(root.operation) ? runningView(root) : undefined;
  const ended = (await recordsOf(session, root)).filter(({ id }) => id !== running?.id).map(endedView);
  return running ? [...ended, running] : ended;
}

/** The source that a root stack had at a revision, and its id. */
export async function sourceAt(session: Session, root: StackState, revision: number): Promise<[string, ParsedSource]> {
  const latest = root.revision ?? 1;
  const record =
    revision === latest ? root : (await recordsOf(session, root)).findLast((one) => one.revision === revision);
  if (!record) {
    const why =
      revision > latest || revision < 1 ? `its revisions are 1 to ${latest}` : 'it is no longer in the history';
    throw new Refusal('not-found', `${root.name} has no revision ${revision}: ${why}.`);
  }
  const parsedSource = await session.services.sources.get(record.definitionId);
  const isStored = record.definitionId !== undefined && (root.sourceIds?.includes(record.definitionId) ?? true);
  if (parsedSource && isStored) return [record.definitionId as string, parsedSource];
  const kept = session.services.limits.historySources;
  throw new Refusal(
    'not-found',
    `The source of revision ${revision} of ${root.name} is no longer stored: only the last ${kept} are.`,
  );
}
