// Beginning and ending a root's operation. These functions only change records, so each is committed as a whole.

import { Stopped } from '../../provider/stopped.ts';
import { applyMoves } from '../plan/reorganise/moves.ts';
import { keysOfClaims } from '../plan/reorganise/ownership.ts';
import { obstacleToReversal, reversalTo } from '../plan/reorganise/retention.ts';
import { ADOPTION } from '../state/codec/documents.ts';
import {
  deadlineFrom,
  isConverging,
  nestedStackOf,
  type Operation,
  type OperationDocument,
  raisesRevision,
  setsStatus,
  type Verb,
} from '../state/operation.ts';
import { isAtOrBelow, pathText } from '../state/path.ts';
import type { StackState } from '../state/stack-state.ts';
import type { StackNode } from '../state/tree.ts';
import { describeError, failStack, logStackEvent, recordStep, startStack } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { stoppedAfterFailure } from '../step/stop.ts';
import { addHistoryEntry, startHistory, withLatest } from './history.ts';

const ROLLED_BACK: readonly Verb[] = ['create', 'update', 'restore', 'adopt'];

/** The stack that the operation is about: the root, or the nested stack that it is confined to. */
export const subjectOf = ({ tree }: StackReader, operation: Operation): StackNode =>
  tree.stacks.get(nestedStackOf(operation) ?? '') ?? tree.root;

export function raiseRevision(run: StackReader): void {
  const { tree } = run;
  startHistory(run);
  tree.changeStack(tree.root, { revision: (tree.root.state.revision ?? 0) + 1 });
}

/** Makes the operation's moves, and records what it keeps, claims and forgets. */
function reorganise(run: StackReader, { id, verb, moves = [], retained = [], claims, forgotten }: Operation): void {
  const { tree, services } = run;
  const { state } = tree.root;
  tree.retain(retained);
  applyMoves(run, moves, id);
  const isReversal = verb === 'rollback' || verb === 'restore' || undefined;
  const logged = moves.map((batch) => ({ revision: state.revision ?? 1, moves: batch, isReversal }));
  if (logged.length > 0) tree.changeStack(tree.root, { moveLog: [...(state.moveLog ?? []), ...logged] });
  if (forgotten) {
    tree.changeStack(tree.root, {
      departures: [...(state.departures ?? []), ...forgotten.map((path) => ({ path }))],
      pendingImports: state.pendingImports?.filter(({ path }) => !forgotten.some((outer) => isAtOrBelow(path, outer))),
    });
  }
  if (claims) tree.journal.reserve(keysOfClaims(services.types, state, claims));
}

/** Makes this the root's operation, in place of any that it had. */
export function beginOperation(
  run: StackReader,
  operation: Operation,
  documents: readonly OperationDocument[] = [],
): void {
  const { tree } = run;
  const { state } = tree.root;
  const now = run.services.clock.now();
  const { verb, user } = operation;
  startHistory(run);
  if (state.operation) endOperation(run, state.operation, { result: 'superseded', endedBy: { user, verb } });
  if (raisesRevision(operation)) raiseRevision(run);
  for (const { kind, id, body } of documents) tree.journal.saveDocument(tree.document(kind, id, body, now));
  const definitionId = (isConverging(operation) && operation.definitionId) || state.definitionId;
  tree.changeStack(tree.root, {
    operation: { ...operation, startedAt: now },
    definitionId,
    sourceIds: state.sourceIds && withLatest(state.sourceIds, definitionId),
    parked: undefined,
    outputs: undefined,
  });
  if (operation.verb === 'scale') return;
  if (isConverging(operation))
    tree.changeStack(tree.root, {
      pending: undefined,
      pendingImports: verb === 'adopt' ? undefined : operation.claims,
    });
  for (const instance of tree.instances.values()) instance.resetHooks();
  const firstEventId = setsStatus(operation)
    ? startStack(run, subjectOf(run, operation), verb === 'abandon' ? 'DELETE' : verb.toUpperCase())
    : logStackEvent(run, tree.root, `Forgetting ${operation.forgotten?.map(pathText).join(', ')}`);
  reorganise(run, operation);
  // An automatic rollback is shown as part of the operation that failed.
  if (operation.verb === 'rollback' && operation.rollbackOf) return;
  tree.changeStack(tree.root, { firstEventId, requestedOperationId: operation.id });
  // A rollback of a failed operation goes on showing what failed, unless it is to a revision that the user chose.
  const undoesFailure = operation.verb === 'rollback' && operation.request === undefined;
  if (setsStatus(operation) && !undoesFailure) tree.changeStack(tree.root, { failure: undefined });
}

/** Records how the root's operation ended, and drops what only that operation needed. */
export function endOperation(
  run: StackReader,
  operation: Operation,
  ending: Parameters<typeof addHistoryEntry>[2],
): void {
  const { tree } = run;
  addHistoryEntry(run, operation, ending);
  if (operation.verb === 'adopt') tree.journal.removeDocument(ADOPTION, operation.id);
  // An automatic rollback gets its claims only after it has begun.
  if (tree.root.state.operation?.claims) tree.journal.releaseReservations();
  tree.retain([]);
  tree.changeStack(tree.root, { operation: undefined });
}

/** Marks every resource and nested stack that is still in progress as failed, because the operation has ended. */
function failLeftovers(run: StackReader, reason: string): void {
  const { tree } = run;
  for (const instance of tree.instances.values()) {
    instance.pause(undefined);
    if (instance.lastStep?.outcome === 'running') recordStep(run, instance, instance.lastStep.action, 'failed', reason);
  }
  for (const node of tree.stacks.values()) {
    if (node.parent && node.state.status === 'IN_PROGRESS') failStack(run, node, new Error(reason));
  }
}

/** The operation that undoes a failed one: back to the last source that was applied in full, or to no resources. */
function rollbackOf(run: StackReader, failed: Operation, user: string | undefined): Operation {
  const { tree, services } = run;
  const { goodDefinitionId, goodRevision = 0, timeoutMinutes } = tree.root.state;
  return {
    id: services.random.uuid(),
    verb: 'rollback',
    user,
    deadline: deadlineFrom(services.clock.now(), timeoutMinutes),
    definitionId: goodDefinitionId,
    forget: failed.verb === 'adopt',
    rollbackOf: failed.id,
    ...reversalTo(run, goodRevision),
  };
}

export const cancellation = ({ action }: StackState): Stopped => new Stopped('cancelled', `Stack ${action} cancelled`);

/** Whether a failure of the running operation is followed by its rollback. */
export function rollsBackOnFailure({ tree, operation }: StackReader): boolean {
  const isReversible = operation !== undefined && ROLLED_BACK.includes(operation.verb) && !operation.cancelled;
  return isReversible && tree.root.state.rollbackOnFailure === true;
}

/** Shows the root's operation as cancelled. It stays on record until the steps that it has begun have ended. */
export function cancelAfterSteps(run: StackReader, operation: Operation, user: string | undefined): void {
  const { root } = run.tree;
  if (root.state.status !== 'FAILED') failStack(run, root, cancellation(root.state));
  run.tree.changeStack(root, { operation: { ...operation, cancelled: { user } } });
}

/** Ends the root's operation as failed or cancelled, and begins its rollback if that is wanted. */
export function failOperation(
  run: StackReader,
  operation: Operation,
  error: unknown,
  { rollback, cancelledBy }: { rollback: boolean; cancelledBy?: string },
): void {
  const why = error instanceof Stopped ? error.why : undefined;
  const subject = subjectOf(run, operation);
  // A failure that showed while other steps were finishing stays the stack's reason.
  if (setsStatus(operation) && subject.state.status !== 'FAILED')
    failStack(run, subject, why === 'timeout' ? new Error('Timed out') : error);
  failLeftovers(run, error instanceof Stopped ? error.message : stoppedAfterFailure().message);
  const reason = setsStatus(operation) ? subject.state.reason : describeError(run, error);
  const isCancelled = why === 'cancelled' || operation.cancelled !== undefined;
  const endedBy = isCancelled ? { user: operation.cancelled?.user ?? cancelledBy, verb: 'cancel' } : undefined;
  endOperation(run, operation, { result: endedBy ? 'cancelled' : 'failed', reason, endedBy });
  if (!rollback || !ROLLED_BACK.includes(operation.verb)) return;
  const { root } = run.tree;
  const obstacle = obstacleToReversal(root.state, root.state.goodRevision ?? 0);
  if (obstacle) run.tree.changeStack(root, { reason: `${root.state.reason}. It was not rolled back: ${obstacle}` });
  else beginOperation(run, rollbackOf(run, operation, cancelledBy ?? operation.user));
}
