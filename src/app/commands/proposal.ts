import {
  type ActionCounts,
  ADOPTION,
  type Approval,
  isAtOrBelow,
  isBusy,
  type OperateCommand,
  type Operation,
  type Plan,
  pathText,
  type Settings,
  type Verb,
} from '../../engine/index.ts';
import { isoTime } from '../../runtime/clock.ts';
import type { BoundStack } from '../../template/model/model.ts';
import { Refusal } from '../errors.ts';
import { runningView } from '../queries/operation-views.ts';
import { templateFacts } from '../queries/stack-views.ts';
import type { Opened, Session } from '../session.ts';
import type { ChangeOptions, OperationOptions, Proposal, StartedView } from '../stacks.ts';
import type { OperationView } from '../views.ts';
import { create, newRoot } from './create.ts';
import type { Planned } from './planning.ts';
import { type PreparedChange, sealPlan } from './saved-plan.ts';
import { continueOperation, newOperation, type OperationRequest, startedView, submit } from './submit.ts';

/** A plan, with what binds an operation to it. */
export interface Decided extends Pick<Planned, 'plan' | 'approved'> {
  readonly stack?: BoundStack;
  readonly opened: Opened;
  readonly approval: Approval;
}

function countActions({ changes }: Plan): ActionCounts {
  const counts: Record<string, number> = {};
  for (const { action, movedFrom, importId } of changes) {
    const kinds = [action !== 'keep' && action, movedFrom !== undefined && 'move', importId !== undefined && 'import'];
    for (const kind of kinds) if (kind) counts[kind] = (counts[kind] ?? 0) + 1;
  }
  return counts;
}

const MOST_LISTED = 10;

/** Throws if the plan has a change that rules out all of it, such as deleting a protected resource. */
function refuseWhole(name: string, { changes, suggestedMoves = [] }: Plan): void {
  const refused = changes.filter(({ refusesPlan }) => refusesPlan);
  if (refused.length === 0) return;
  const lines = refused.slice(0, MOST_LISTED).map(({ path, refusal }) => `  ${pathText(path)}: ${refusal}.`);
  if (refused.length > MOST_LISTED) lines.push(`  and ${refused.length - MOST_LISTED} more.`);
  const renames = suggestedMoves.filter(({ from }) => refused.some(({ path }) => isAtOrBelow(path, from)));
  for (const { from, to } of renames.slice(0, MOST_LISTED))
    lines.push(`If it was renamed, add --move ${pathText(from)}=${pathText(to)}`);
  throw new Refusal(
    'not-allowed',
    [`Nothing of ${name} was changed, because the plan is not allowed:`, ...lines].join('\n'),
  );
}

/** The other stacks' workers check this too, but by then the operation has begun. */
async function refuseChangedSources(session: Session, { operation }: OperateCommand): Promise<void> {
  for (const { from } of ('transfers' in operation && operation.transfers) || []) {
    const { revision } = await session.reload(from);
    if (revision !== from.revision)
      throw new Refusal(
        'stale',
        `The plan was made for revision ${from.revision} of ${from.name}, which is now at revision ${revision}.`,
      );
  }
}

function prepare(
  action: Proposal['action'],
  verb: Verb,
  { opened, plan, stack, approval }: Decided,
  command: PreparedChange['command'],
): PreparedChange {
  const { id, name, cloud, region, projectId } = opened.node.state;
  return {
    scope: { cloud, region, projectId },
    stack: { id, name, revision: approval.revision },
    action,
    verb,
    description: stack?.template.description,
    plan,
    command,
    ...templateFacts(stack),
  };
}

async function applyCreate(
  session: Session,
  { stack, description }: PreparedChange,
  command: OperateCommand,
): Promise<StartedView> {
  try {
    const root = await create(session, { ...(await newRoot(session, stack.name, stack.id)), description }, command);
    return startedView(root, command.operation.id);
  } catch (error) {
    const taken = error instanceof Refusal && error.kind === 'stack-exists' && command.approval;
    const other = taken && ((await session.find(stack.name)) ?? (await session.find(stack.id)));
    if (!other) throw error;
    const since = `${other.userName} has created it since, at ${isoTime(other.createdAt)}`;
    const deleted = other.deletedAt === undefined ? '' : ', and it has been deleted again';
    throw new Refusal('stack-exists', `${error.message} The plan was made before it did: ${since}${deleted}.`);
  }
}

export function toProposal(session: Session, change: PreparedChange, supersedes?: OperationView): Proposal {
  const { scope: _, command, description = 'No description', ...shown } = change;
  return {
    ...shown,
    description,
    supersedes,
    save: () => sealPlan(session, change),
    async apply({ unbounded = false } = {}) {
      if (command.kind === 'continue') return continueOperation(session, change.stack, command);
      refuseWhole(change.stack.name, change.plan);
      await refuseChangedSources(session, command);
      const operation = { ...command.operation, approved: undefined };
      const sent = unbounded ? { ...command, operation, approval: undefined } : command;
      return change.action === 'create' ? applyCreate(session, change, sent) : submit(session, change.stack, sent);
    },
  };
}

/** Proposes a new operation that is bound to this plan. */
export async function proposeOperation(
  session: Session,
  decided: Decided,
  request: OperationRequest,
  options: OperationOptions &
    Pick<ChangeOptions, 'failLate'> &
    Partial<Pick<OperateCommand, 'settings' | 'documents' | 'observations'>>,
): Promise<Proposal> {
  const { opened, plan, approval } = decided;
  const { tree, lookups } = opened.run;
  const { settings = {}, documents = [], observations } = options;
  if (!options.failLate) refuseWhole(opened.node.state.name, plan);
  // The plan shows an object that is recorded as gone as created anew, so approving it approves no delete.
  const approved = decided.approved.filter((id) => !tree.instances.get(id)?.gone);
  const bound = { ...request, approved, counts: countActions(plan), lookups: await lookups.entries() };
  const operation = await newOperation(session, opened.node.state, bound, options);
  // An adoption finds its data under the operation's id.
  const named = documents.map((document) =>
    document.kind === ADOPTION ? { ...document, id: operation.id } : document,
  );
  const action = approval.revision === 0 ? 'create' : request.verb === 'delete' ? 'delete' : 'update';
  const change = prepare(action, request.verb, decided, {
    kind: 'operate',
    operation,
    settings,
    documents: named,
    approval,
    observations,
  });
  return toProposal(session, change, isBusy(tree.root.state) ? runningView(tree.root.state) : undefined);
}

/** Proposes to continue the root's unfinished operation, which asks for the same as this plan. */
export function proposeContinuing(
  session: Session,
  decided: Decided,
  { id, verb }: Operation,
  settings: Settings = {},
): Proposal {
  return toProposal(session, prepare('continue', verb, decided, { kind: 'continue', operationId: id, settings }));
}
