// Beginning and ending a root's operation. These functions only change records, so each is committed as a whole.

import { Stopped } from '../../provider/stopped.ts';
import { ADOPTION } from '../state/codec/documents.ts';
import {
  deadlineFrom,
  isConverging,
  nestedStackOf,
  type Operation,
  type OperationDocument,
  raisesRevision,
  type Verb,
} from '../state/operation.ts';
import type { StackNode } from '../state/tree.ts';
import { describeError, failStack, recordStep, startStack } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { addHistoryEntry, withLatest } from './history.ts';

const ROLLED_BACK: readonly Verb[] = ['create', 'update', 'restore', 'adopt'];

/** The stack that the operation is about: the root, or the nested stack that it is confined to. */
export const subjectOf = ({ tree }: StackReader, operation: Operation): StackNode =>
  tree.stacks.get(nestedStackOf(operation) ?? '') ?? tree.root;

export function raiseRevision({ tree }: StackReader): void {
  tree.changeStack(tree.root, { revision: (tree.root.state.revision ?? 0) + 1 });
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
  for (const instance of tree.instances.values()) instance.resetHooks();
  const firstEventId = startStack(run, subjectOf(run, operation), verb === 'abandon' ? 'DELETE' : verb.toUpperCase());
  // An automatic rollback is shown as part of the operation that failed.
  if (operation.verb === 'rollback' && operation.rollbackOf) return;
  tree.changeStack(tree.root, { firstEventId, failure: undefined, requestedOperationId: operation.id });
}

/** Records how the root's operation ended, and drops what only that operation needed. */
export function endOperation(
  run: StackReader,
  operation: Operation,
  ending: Parameters<typeof addHistoryEntry>[2],
): void {
  const { tree } = run;
  addHistoryEntry(run, operation, ending);
  if (operation.verb === 'adopt') {
    tree.journal.removeDocument(ADOPTION, operation.id);
    tree.journal.releaseReservations();
  }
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
function rollbackOf({ tree, services }: StackReader, failed: Operation, user: string | undefined): Operation {
  const { goodDefinitionId, timeoutMinutes } = tree.root.state;
  return {
    id: services.random.uuid(),
    verb: 'rollback',
    user,
    deadline: deadlineFrom(services.clock.now(), timeoutMinutes),
    definitionId: goodDefinitionId,
    forget: failed.verb === 'adopt',
    rollbackOf: failed.id,
  };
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
  if (operation.verb !== 'scale') failStack(run, subject, why === 'timeout' ? new Error('Timed out') : error);
  failLeftovers(run, error instanceof Stopped ? error.message : 'stopped because another resource failed');
  const reason = operation.verb === 'scale' ? describeError(run, error) : subject.state.reason;
  const endedBy = why === 'cancelled' ? { user: cancelledBy, verb: 'cancel' } : undefined;
  endOperation(run, operation, { result: endedBy ? 'cancelled' : 'failed', reason, endedBy });
  if (rollback && ROLLED_BACK.includes(operation.verb)) {
    beginOperation(run, rollbackOf(run, operation, cancelledBy ?? operation.user));
  }
}
