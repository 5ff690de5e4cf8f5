import { changeOfRoot, isBusy, operationHasEnded, stalePlan } from '../../engine/index.ts';
import type { Scope } from '../../store/contracts/records.ts';
import { Refusal, refuseFor } from '../errors.ts';
import { findOperation, runningView } from '../queries/operation-views.ts';
import { sameScope } from '../services.ts';
import type { Session } from '../session.ts';
import type { OperationOptions, Proposal } from '../stacks.ts';
import { toProposal } from './proposal.ts';
import { type PreparedChange, unsealPlan } from './saved-plan.ts';
import { unfinishedOperation, whenFree } from './submit.ts';

function refuseOtherScope({ scope }: PreparedChange, here: Scope): void {
  const place = ({ cloud, region, projectId }: Scope): string =>
    `project ${projectId} in region ${region || '(none)'} of ${cloud}`;
  if (!sameScope(scope, here))
    throw new Refusal('invalid', `The plan was made for ${place(scope)}, not for ${place(here)}.`);
}

export async function loadPlan(
  session: Session,
  stack: string,
  saved: string,
  options: OperationOptions = {},
): Promise<Proposal> {
  const change = await unsealPlan(session, saved);
  const { id, name } = change.stack;
  refuseOtherScope(change, await session.scope());
  if (stack !== name && stack !== id)
    throw new Refusal('invalid', `The plan was made for the stack ${name}, not for ${stack}.`);
  const found = await session.find(id);
  if (!found && change.action !== 'create')
    throw new Refusal('stale', `The plan was made for a stack ${name} that has been deleted since.`);
  if (!found) return toProposal(session, change);

  const { command } = change;
  const operationId = command.kind === 'operate' ? command.operation.id : command.operationId;
  const root = await session.rootOf(found);
  const begun =
    operationId && root.requestedOperationId === operationId && (await findOperation(session, root, operationId));
  const isUnfinished = (await unfinishedOperation(session, root))?.id === operationId;
  if (isUnfinished || (begun && begun.result === 'complete')) {
    return toProposal(session, {
      ...change,
      action: 'continue',
      command: { kind: 'continue', operationId, settings: command.kind === 'continue' ? command.settings : {} },
    });
  }
  const now = await session.rootOf(await whenFree(session, found, options));
  const approval = command.kind === 'operate' ? command.approval : undefined;
  const difference = approval && changeOfRoot(approval, now);
  if (difference) refuseFor(await stalePlan(session.store, approval, now, difference));
  if (!approval) refuseFor(operationHasEnded(now));
  return toProposal(session, change, isBusy(now) ? runningView(now) : undefined);
}
