import type { RestoreOperation, RollbackOperation } from '../../engine/index.ts';
import { copiesOf, obstacleToReversal, snapshotOf, statusText } from '../../engine/index.ts';
import { notSupported, Refusal } from '../errors.ts';
import { sourceAt } from '../queries/history.ts';
import { bindingOf, type Session } from '../session.ts';
import type { OperationOptions, Proposal, RollbackOptions } from '../stacks.ts';
import { openForPlan } from './open-for-plan.ts';
import type { PlanOptions } from './planning.ts';
import { throwRefusals } from './planning.ts';
import type { Decided } from './proposal.ts';
import { proposeContinuing, proposeOperation } from './proposal.ts';
import { refuseImmutable } from './propose.ts';
import { planReturn } from './reorganise/plan-return.ts';
import { findSnapshot } from './snapshots.ts';
import type { OperationRequest } from './submit.ts';
import { unfinishedOperation, whenFree } from './submit.ts';

/** Plans going back to a revision: to its source, or to no resources if there is none, and reversing what followed. */
async function proposeReturn(
  session: Session,
  read: Pick<Decided, 'opened' | 'approval'>,
  revision: number,
  request: OperationRequest<RollbackOperation | RestoreOperation>,
  options: OperationOptions & PlanOptions,
): Promise<Proposal> {
  const { tree } = read.opened.run;
  const obstacle = obstacleToReversal(tree.root.state, revision);
  if (obstacle) throw new Refusal('not-allowed', obstacle);
  const parsedSource = await session.services.sources.get(request.definitionId);
  const { fields, ...planned } = await planReturn(read.opened, revision, parsedSource, {
    ...options,
    withForgotten: request.verb === 'restore' || request.request !== undefined,
    forget: request.verb === 'rollback' && request.forget === true,
  });
  const decided: Decided = { ...read, ...planned };

  const operation = await unfinishedOperation(session, tree.root.state);
  const isSame =
    operation?.verb === 'restore'
      ? request.verb === 'restore' && request.snapshotId === operation.snapshotId
      : operation?.verb === request.verb && (request.request ?? operation.request) === operation.request;
  if (operation && isSame) return proposeContinuing(session, decided, operation);
  if (request.request !== undefined && decided.stack) {
    // Going back to a chosen revision is a change like any other, so the user's restrictions hold for it.
    refuseImmutable(bindingOf(read.opened)?.stack, decided.stack);
    throwRefusals(decided.plan.changes);
  }
  return proposeOperation(session, decided, { ...request, ...fields }, options);
}

export async function proposeRollback(
  session: Session,
  stack: string,
  options: RollbackOptions = {},
): Promise<Proposal> {
  const read = await openForPlan(session, await whenFree(session, await session.live(stack), options), 'rollback');
  const { state } = read.opened.node;
  const planOptions = { ...options, rollback: true };
  if (options.to !== undefined) {
    const [definitionId] = await sourceAt(session, state, options.to);
    return proposeReturn(
      session,
      read,
      options.to,
      { verb: 'rollback', definitionId, request: `to ${options.to}` },
      planOptions,
    );
  }
  const { name, action, status, goodDefinitionId: definitionId, goodRevision = 0, pending } = state;
  // A check or a resume can complete on a stack whose last update did not.
  const hasUnfinishedUpdate =
    pending !== undefined || (definitionId !== undefined && definitionId !== state.definitionId);
  if ((status === 'COMPLETE' || action === 'RESUME') && !hasUnfinishedUpdate) {
    throw new Refusal(
      'not-supported',
      `The stack ${name} is ${statusText(state)}: there is nothing to roll back. To go back to an earlier revision, name it with --to.`,
    );
  }
  return proposeReturn(
    session,
    read,
    goodRevision,
    { verb: 'rollback', definitionId, forget: action === 'ADOPT' },
    planOptions,
  );
}

export async function proposeRestore(
  session: Session,
  stack: string,
  snapshotId: string,
  options: OperationOptions = {},
): Promise<Proposal> {
  const read = await openForPlan(session, await whenFree(session, await session.live(stack), options), 'restore');
  const snapshot = snapshotOf(await findSnapshot(session, read.opened.node.state, snapshotId));
  if (snapshot.status !== 'COMPLETE') throw notSupported(`Restoring a snapshot that is ${snapshot.status}`);
  const request = { verb: 'restore', definitionId: snapshot.definitionId, snapshotId } as const;
  return proposeReturn(session, read, snapshot.revision ?? 0, request, { ...options, restoration: copiesOf(snapshot) });
}
