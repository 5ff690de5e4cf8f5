// How the worker of a root stack accepts or refuses a command. It is the only writer, so what it checks still holds
// when it acts.

import { ReservedError } from '../../store/contracts/store.ts';
import { startTimeOf } from '../apply/operation-run.ts';
import { beginOperation, cancelAfterSteps, cancellation, failOperation } from '../apply/operation-status.ts';
import { offerIsOpen } from '../apply/transfer.ts';
import { recordObservations } from '../plan/refresh.ts';
import { describeReservation, keysOfClaims, ownershipConflict } from '../plan/reorganise/ownership.ts';
import type { RefusalReason } from '../state/codec/documents.ts';
import type { Command, OperateCommand } from '../state/messages.ts';
import { deadlineFrom, isConverging, nestedStackOf } from '../state/operation.ts';
import type { StackState } from '../state/stack-state.ts';
import { isBeingDeleted } from '../state/stack-state.ts';
import type { Tree } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { changeOfInstances, changeOfRoot, createdSince, stalePlan } from './approval.ts';
import { obstacleTo, updateOfDeleting } from './preconditions.ts';
import { obstacleToDelete } from './protect.ts';

export const operationHasEnded = ({ name }: StackState): RefusalReason => ({
  kind: 'stale',
  message: `That operation on ${name} has ended, or another has taken its place.`,
});

/** Why the command cannot be carried out in the stack's present state, whatever was approved. */
export function obstacleToCommand(tree: Tree, command: Command): RefusalReason | undefined {
  const { state } = tree.root;
  if (command.kind !== 'operate') {
    const isRunning = state.operation && (command.operationId ?? state.operation.id) === state.operation.id;
    return isRunning ? undefined : operationHasEnded(state);
  }
  const { operation, approval } = command;
  const subject = tree.stacks.get(nestedStackOf(operation) ?? state.id);
  if (!subject) return { kind: 'stack-not-found', message: `That nested stack of ${state.name} has been deleted.` };
  const obstacle = obstacleTo(operation.verb, state, subject.state) ?? offerIsOpen(state);
  if (obstacle) return obstacle;
  // As in Heat, a stack whose delete has stopped cannot be updated, unless the caller has seen what that creates anew.
  if (isConverging(operation) && isBeingDeleted(state) && !approval) return updateOfDeleting;
  return operation.verb === 'delete' ? obstacleToDelete(tree, subject, operation.retained) : undefined;
}

/**
 * Why the command is refused, if it is. Acceptance is returned at once, so that no step runs between it and the stop.
 */
export function refusalOfCommand(
  run: StackReader,
  command: Command,
): RefusalReason | Promise<RefusalReason> | undefined {
  const { state } = run.tree.root;
  if (command.kind === 'operate' && command.approval) {
    const { approval, operation } = command;
    const change = changeOfRoot(approval, state) ?? changeOfInstances(approval, run, operation.verb);
    if (change) return stalePlan(run.services.store, approval, state, change);
  }
  return obstacleToCommand(run.tree, command);
}

/** Reserves the objects that a command claims, or says which other stack has one of them. */
export async function reserveClaims(run: StackReader, command: Command): Promise<RefusalReason | undefined> {
  const claims = command.kind === 'operate' ? command.operation.claims : undefined;
  if (!claims) return undefined;
  const { tree, services } = run;
  const { state } = tree.root;
  try {
    await tree.journal.tryReserve(keysOfClaims(services.types, state, claims));
  } catch (error) {
    if (!(error instanceof ReservedError)) throw error;
    return { kind: 'invalid', message: await describeReservation(services.store, error, state) };
  }
  const message = await ownershipConflict(run, claims);
  return message === undefined ? undefined : { kind: 'invalid', message };
}

function begin(run: StackReader, { operation, documents, approval, observations = [] }: OperateCommand): void {
  const { tree } = run;
  // Scaling that this operation interrupts is requested again, and runs after the operation.
  for (const instance of tree.root.state.operation?.verb === 'scale' ? tree.instances.values() : []) {
    if (instance.isRunning && tree.childOf(instance)) tree.requestScaling(instance);
  }
  recordObservations(tree, observations);
  // The plan could not name what the superseded operation began afterwards. None of that is finished, or it is refused.
  const begun = approval ? createdSince(approval, tree).map(({ id }) => id) : [];
  beginOperation(run, { ...operation, approved: operation.approved && [...operation.approved, ...begun] }, documents);
}

/** Carries out a command that has been accepted, once the running operation has stopped. */
export function applyCommand(run: StackReader, command: Command): void {
  const { tree } = run;
  const { state } = tree.root;
  tree.changeStack(tree.root, command.settings);
  if (command.kind === 'operate') begin(run, command);
  else if (state.operation && command.kind === 'cancel') {
    const canFinish =
      command.finishSteps && isConverging(state.operation) && state.operation.definitionId && !state.parked;
    if (canFinish) cancelAfterSteps(run, state.operation, command.user);
    else
      failOperation(run, state.operation, cancellation(state), {
        rollback: command.rollback,
        cancelledBy: command.user,
      });
  } else if (state.operation) {
    const operation = {
      ...state.operation,
      deadline: deadlineFrom(startTimeOf(run, state.operation), state.operation.timeoutMinutes ?? state.timeoutMinutes),
    };
    const reason = state.status === 'FAILED' ? state.reason : `Stack ${state.action} started`;
    tree.changeStack(tree.root, { operation, parked: undefined, reason });
  }
}
