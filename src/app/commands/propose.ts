// Each function here plans one kind of change, and returns the plan bound to the state that it was made for.

import {
  ADOPTION,
  approvalOf,
  copiesOf,
  DEFINITION,
  definitionIdOf,
  encodeSource,
  isBusy,
  isConverging,
  nestedStackOf,
  type Observation,
  type OperationDocument,
  obstacleTo,
  ParsedSource,
  type RestoreOperation,
  type RollbackOperation,
  recheckGone,
  refresh,
  removals,
  type Settings,
  type StackState,
  settingChanges,
  snapshotOf,
  statusText,
  type Verb,
} from '../../engine/index.ts';
import type { BoundStack, StackSource } from '../../template/model/model.ts';
import { sameValue, UNKNOWN } from '../../template/value/value.ts';
import { notSupported, Refusal, refuseFor } from '../errors.ts';
import { warningsOfUses } from '../other-stacks/uses.ts';
import { bindingOf, type Opened, type Session, stackNotFound } from '../session.ts';
import type { ChangeOptions, OperationOptions, Proposal } from '../stacks.ts';
import { newRoot, refuseOwned, stackExists } from './create.ts';
import { type PlanOptions, planFor } from './planning.ts';
import { type Decided, proposeContinuing, proposeOperation } from './proposal.ts';
import { findSnapshot } from './snapshots.ts';
import { type OperationRequest, unfinishedOperation, whenFree } from './submit.ts';

const CONTINUED_BY_UP: readonly Verb[] = ['create', 'update', 'adopt'];

/** Reads a stack's tree for planning, and takes the approval before anything in that copy is changed. */
async function openForPlan(
  session: Session,
  state: StackState,
  verb: Verb | undefined,
): Promise<Pick<Decided, 'opened' | 'approval'>> {
  const opened = await session.open(state);
  const approval = approvalOf(opened.run.tree);
  if (verb) refuseFor(obstacleTo(verb, opened.run.tree.root.state, opened.node.state));
  await recheckGone(opened.run);
  return { opened, approval };
}

function refuseImmutable(before: BoundStack | undefined, after: BoundStack): void {
  const modified = [...(before?.template.parameters.values() ?? [])].filter(({ name, immutable }) => {
    const value = after.parameters.get(name);
    return immutable && value && !sameValue(value, before?.parameters.get(name) ?? UNKNOWN);
  });
  if (modified.length === 0) return;
  const names = modified.map(({ name }) => name).join(', ');
  throw new Refusal('immutable-parameter', `The following parameters are immutable and may not be updated: ${names}`);
}

function settingsIn({ timeoutMinutes, rollback: rollbackOnFailure, tags }: ChangeOptions): Settings {
  return Object.fromEntries(
    Object.entries({ timeoutMinutes, rollbackOnFailure, tags }).filter(([, value]) => value !== undefined),
  );
}

/** A repair converges the whole stack, so it is refused where that would do more than undo the drift. */
function refuseWiderRepair({ run: { tree } }: Opened, drifted: readonly Observation[]): void {
  const { state } = tree.root;
  const { name, operation } = state;
  const instances = [...tree.instances.values()];
  const isRepair = operation?.verb === 'update' && operation.definitionId === state.goodDefinitionId;
  const halfDone =
    state.definitionId !== state.goodDefinitionId ||
    (isConverging(operation) && !isRepair) ||
    (state.action === 'ROLLBACK' && state.status !== 'COMPLETE');
  if (halfDone) {
    const goOn = isBusy(state) ? `"brazier continue ${name}"` : `"brazier up ${name} --existing" to continue it`;
    throw new Refusal(
      'not-supported',
      `The last change of ${name} is unfinished, and repairing the drift would carry out the rest of it. First run ${goOn}, or "brazier rollback ${name}".`,
    );
  }
  const listed = new Set(drifted.map(({ instanceId }) => instanceId));
  const unlisted = instances.find(
    ({ id, current, phase, taintReason }) => current && phase === 'ready' && taintReason && !listed.has(id),
  );
  if (unlisted) {
    throw new Refusal(
      'not-supported',
      `Repairing the drift would also replace ${unlisted.name}, because ${unlisted.taintReason}. Run "brazier up ${name} --existing --refresh" to do both.`,
    );
  }
}

/** The stack that a source is proposed for: the one that has this name, or else a new one that is not stored yet. */
async function openOrDraft(
  session: Session,
  stack: string,
  options: ChangeOptions,
): Promise<Pick<Decided, 'opened' | 'approval'>> {
  const found = await session.find(stack);
  if (found && found.deletedAt === undefined && options.only === 'create') throw stackExists(stack);
  const existing = found && found.deletedAt === undefined ? await whenFree(session, found, options) : undefined;
  if (existing && existing.deletedAt === undefined) return openForPlan(session, existing, 'update');
  if (options.only === 'update') throw stackNotFound(stack);
  const keptId = options.keepIds ? String(options.adopt?.id) : undefined;
  // An earlier adoption that was given up has used the ids already.
  const isFree = keptId !== undefined && !(await session.store.getStack(keptId));
  const opened = await session.openTemplate(await newRoot(session, stack, isFree ? keptId : undefined));
  return { opened, approval: approvalOf(opened.run.tree) };
}

export async function propose(
  session: Session,
  stack: string,
  source: StackSource,
  options: ChangeOptions = {},
): Promise<Proposal> {
  const { services, store } = session;
  const { opened, approval } = await openOrDraft(session, stack, options);
  const { run } = opened;
  const { state } = run.tree.root;
  const body = encodeSource(source);
  const definitionId = definitionIdOf(state.id, body, await store.signingKey());
  const isOwnSource = definitionId === state.definitionId;
  const { observations, warnings = [] } = options.refresh || options.repair ? await refresh(run) : {};
  if (observations && options.repair && isOwnSource) refuseWiderRepair(opened, observations);

  const settings = settingsIn(options);
  const changedSettings = approval.revision === 0 ? [] : settingChanges(state, { ...state, ...settings });
  Object.assign(state, settings);
  const parsedSource = (isOwnSource && run.parsedSource) || new ParsedSource(source, services.types, services.limits);
  const before = state.goodDefinitionId === undefined ? undefined : bindingOf(opened)?.stack;
  const blind = options.failLate && options.only === 'create';
  const planned = await planFor(run, parsedSource, { ...options, blind, rollback: false, adoption: options.adopt });
  refuseImmutable(before, planned.stack);
  const plan = {
    ...planned.plan,
    stackChanges: [...(planned.plan.stackChanges ?? []), ...changedSettings],
    warnings: [...planned.plan.warnings, ...warnings],
  };
  const decided = { ...planned, plan, opened, approval };

  const operation = await unfinishedOperation(session, state);
  const isUnderWay =
    isConverging(operation) && CONTINUED_BY_UP.includes(operation.verb) && operation.definitionId === definitionId;
  if (isUnderWay && !options.only && !observations?.length)
    return proposeContinuing(session, decided, operation, settings);
  services.sources.keep(definitionId, parsedSource);
  const documents: OperationDocument[] = [{ kind: DEFINITION, id: definitionId, body }];
  let request: OperationRequest = { verb: approval.revision === 0 ? 'create' : 'update', definitionId };
  if (options.adopt && approval.revision === 0) {
    await refuseOwned(run, planned.claims);
    request = {
      verb: 'adopt',
      definitionId,
      keepIds: options.keepIds && state.id === options.adopt.id,
      claims: planned.claims,
    };
    documents.push({ kind: ADOPTION, id: '', body: options.adopt });
  }
  return proposeOperation(session, decided, request, { ...options, settings, documents, observations });
}

function planEmptying({ run, node }: Opened, forget = false): Pick<Decided, 'plan' | 'approved'> {
  const instances = node.instances();
  return { plan: { changes: removals(run, instances, forget), warnings: [] }, approved: instances.map(({ id }) => id) };
}

export async function proposeDelete(
  session: Session,
  stack: string,
  options: OperationOptions = {},
): Promise<Proposal> {
  const state = await whenFree(session, await session.live(stack), options);
  const { rootId } = state;
  const operation = await unfinishedOperation(session, await session.rootOf(state));
  const isUnderWay = operation?.verb === 'delete' && (nestedStackOf(operation) ?? rootId) === state.id;
  // Continuing the delete of a nested stack is allowed, although beginning one would not be.
  const read = await openForPlan(session, state, isUnderWay ? undefined : 'delete');
  const { plan, approved } = planEmptying(read.opened);
  const warnings = await warningsOfUses(session.store, rootId, plan.changes, state.id);
  const decided = { ...read, approved, plan: { ...plan, warnings } };
  return isUnderWay
    ? proposeContinuing(session, decided, operation)
    : proposeOperation(session, decided, { verb: 'delete' }, options);
}

/** Plans going back to a stored source, or to no resources if there is none. */
async function proposeReturn(
  session: Session,
  read: Pick<Decided, 'opened' | 'approval'>,
  request: OperationRequest<RollbackOperation | RestoreOperation>,
  options: OperationOptions & PlanOptions,
): Promise<Proposal> {
  const { run } = read.opened;
  const parsedSource = await session.services.sources.get(request.definitionId);
  const forget = request.verb === 'rollback' && request.forget;
  const planned = parsedSource ? await planFor(run, parsedSource, options) : planEmptying(read.opened, forget);
  const operation = await unfinishedOperation(session, run.tree.root.state);
  const isUnderWay =
    operation?.verb === 'restore'
      ? request.verb === 'restore' && request.snapshotId === operation.snapshotId
      : operation?.verb === request.verb;
  const decided = { ...read, ...planned };
  return operation && isUnderWay
    ? proposeContinuing(session, decided, operation)
    : proposeOperation(session, decided, request, options);
}

export async function proposeRollback(
  session: Session,
  stack: string,
  options: OperationOptions = {},
): Promise<Proposal> {
  const read = await openForPlan(session, await whenFree(session, await session.live(stack), options), 'rollback');
  const { state } = read.opened.node;
  const { name, action, status, goodDefinitionId: definitionId } = state;
  // A check or a resume can complete on a stack whose last update did not.
  const hasUnfinishedUpdate = definitionId !== undefined && definitionId !== state.definitionId;
  if ((status === 'COMPLETE' || action === 'RESUME') && !hasUnfinishedUpdate) {
    throw new Refusal('not-supported', `The stack ${name} is ${statusText(state)}: there is nothing to roll back.`);
  }
  const request = { verb: 'rollback', definitionId, forget: action === 'ADOPT' } as const;
  return proposeReturn(session, read, request, { ...options, rollback: true });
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
  return proposeReturn(session, read, request, { ...options, restoration: copiesOf(snapshot) });
}
