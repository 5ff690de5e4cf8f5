import {
  ADOPTION,
  type ConvergeOperation,
  copiesOf,
  DEFINITION,
  definitionIdOf,
  encodeSource,
  findDrift,
  isBeingDeleted,
  isConverging,
  isSuspended,
  nestedStackOf,
  type OperationDocument,
  ParsedSource,
  recordDrift,
  removals,
  type Settings,
  type StackState,
  snapshotOf,
  type Verb,
} from '../../engine/index.ts';
import type { BoundStack, StackSource } from '../../template/model/model.ts';
import { sameValue, UNKNOWN } from '../../template/value/value.ts';
import { Refusal } from '../errors.ts';
import { templateFacts } from '../queries/stack-views.ts';
import { bindingOf, type Opened, type Session, stackNotFound } from '../session.ts';
import type { ChangeOptions, Proposal } from '../stacks.ts';
import { create, newRoot, stackExists } from './create.ts';
import {
  continueOperation,
  inProgress,
  isBusy,
  notSupported,
  type OperationRequest,
  operate,
  refuseNested,
} from './operate.ts';
import { type Planned, planFor } from './planning.ts';
import { findSnapshot } from './snapshots.ts';

const CARRIED_ON_BY_UP: readonly (Verb | undefined)[] = ['create', 'update', 'adopt'];

function proposal(
  action: Proposal['action'],
  { plan, stack }: Pick<Planned, 'plan'> & { stack?: BoundStack },
  apply: Proposal['apply'],
): Proposal {
  return { action, plan, description: stack?.template.description ?? 'No description', ...templateFacts(stack), apply };
}

/** The order that a plan leads to, and that holds the operation to that plan. */
function bounded(
  session: Session,
  { run }: Opened,
  order: OperationRequest,
  { approved }: Planned,
  unbounded = false,
): OperationRequest & { id: string } {
  const id = order.id ?? session.services.random.uuid();
  session.services.keepLookups(id, run.lookups);
  return { ...order, id, approved: unbounded ? undefined : approved };
}

function refuseChange(state: StackState): void {
  refuseNested(state, 'Updating');
  if (isBeingDeleted(state)) throw notSupported('Updating a stack when it is deleting');
  if (isSuspended(state)) throw notSupported('Updating a stack when it is suspended');
  const superseded: readonly (Verb | undefined)[] = [...CARRIED_ON_BY_UP, 'rollback', 'restore', 'check'];
  if (isBusy(state) && !superseded.includes(state.operation?.verb)) throw inProgress(state);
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

export async function propose(
  session: Session,
  stack: string,
  source: StackSource,
  options: ChangeOptions = {},
): Promise<Proposal> {
  const { services, store } = session;
  const found = await session.find(stack);
  const existing = found?.deletedAt === undefined ? found : undefined;
  if (existing && options.only === 'create') throw stackExists(stack);
  if (!existing && options.only === 'update') throw stackNotFound(stack);
  if (existing) refuseChange(existing);
  const settings = settingsIn(options);
  const keptId = options.keepIds ? String(options.adopt?.id) : undefined;
  // An earlier attempt that was given up has used the ids already.
  const keepIds = keptId !== undefined && !(await store.getStack(keptId));
  const state = { ...(existing ?? (await newRoot(session, stack, keepIds ? keptId : undefined))), ...settings };
  const opened = await (existing ? session.open(state) : session.openTemplate(state));
  const { run } = opened;
  if (options.repair) recordDrift(await findDrift(run, opened.node));

  const body = encodeSource(source);
  const definitionId = definitionIdOf(state.id, body, await store.signingKey());
  const parsedSource =
    (definitionId === state.definitionId && run.parsedSource) ||
    new ParsedSource(source, services.types, services.limits);
  const before = state.goodDefinitionId === undefined ? undefined : bindingOf(opened)?.stack;
  const blind = options.failLate && options.only === 'create';
  const planned = await planFor(run, parsedSource, { ...options, blind, rollback: false, adoption: options.adopt });
  refuseImmutable(before, planned.stack);

  const { operation } = state;
  const same =
    CARRIED_ON_BY_UP.includes(operation?.verb) && isConverging(operation) && operation.definitionId === definitionId;
  if (same && !options.only && !options.repair)
    return proposal('continue', planned, () => continueOperation(session, state, settings));
  const request: OperationRequest =
    options.adopt && !existing
      ? { verb: 'adopt', definitionId, keepIds }
      : { verb: existing ? 'update' : 'create', definitionId, findDrift: options.repair };
  return proposal(existing ? 'update' : 'create', planned, ({ unbounded } = {}) => {
    services.sources.keep(definitionId, parsedSource);
    const order = bounded(session, opened, request, planned, unbounded);
    const documents: OperationDocument[] = [{ kind: DEFINITION, id: definitionId, body }];
    if (options.adopt) documents.push({ kind: ADOPTION, id: order.id, body: options.adopt });
    if (existing) return operate(session, existing, order, { settings, documents });
    return create(session, { ...state, description: planned.stack.template.description }, order, documents);
  });
}

function emptying({ run, node }: Opened): Pick<Planned, 'plan'> {
  return { plan: { changes: removals(run, node.instances()), warnings: [] } };
}

export async function proposeDelete(session: Session, stack: string): Promise<Proposal> {
  const state = await session.live(stack);
  const root = await session.rootOf(state);
  const planned = emptying(await session.open(state));
  const underWay = root.operation?.verb === 'delete' && (nestedStackOf(root.operation) ?? root.id) === state.id;
  if (underWay) return proposal('continue', planned, () => continueOperation(session, state));
  if (state !== root && isBusy(root)) throw inProgress(root);
  return proposal('delete', planned, () => operate(session, state, { verb: 'delete' }));
}

async function proposeReturn(
  session: Session,
  state: StackState,
  order: OperationRequest<ConvergeOperation>,
  options: Parameters<typeof planFor>[2],
): Promise<Proposal> {
  const opened = await session.open(state);
  const parsedSource = await session.services.sources.get(order.definitionId);
  if (!parsedSource) return proposal('update', emptying(opened), () => operate(session, state, order));
  const planned = await planFor(opened.run, parsedSource, options);
  return proposal('update', planned, ({ unbounded } = {}) =>
    operate(session, state, bounded(session, opened, order, planned, unbounded)),
  );
}

export async function proposeRollback(session: Session, stack: string): Promise<Proposal> {
  const state = await session.live(stack);
  refuseChange(state);
  const { name, action, status, operation, goodDefinitionId: definitionId } = state;
  if (status === 'COMPLETE' || action === 'RESUME')
    throw new Refusal('not-supported', `The stack ${name} is ${action}_${status}: there is nothing to roll back.`);
  // What was adopted existed before, so undoing the adoption leaves it be.
  const order: OperationRequest = { verb: 'rollback', definitionId, forget: action === 'ADOPT' };
  const proposed = await proposeReturn(session, state, order, { rollback: true });
  return operation?.verb === 'rollback'
    ? { ...proposed, action: 'continue', apply: () => continueOperation(session, state) }
    : proposed;
}

export async function proposeRestore(session: Session, stack: string, snapshotId: string): Promise<Proposal> {
  const state = await session.live(stack);
  refuseChange(state);
  const snapshot = snapshotOf(await findSnapshot(session, state, snapshotId));
  if (snapshot.status !== 'COMPLETE') throw notSupported(`Restoring a snapshot that is ${snapshot.status}`);
  const order: OperationRequest = { verb: 'restore', definitionId: snapshot.definitionId, snapshotId };
  const proposed = await proposeReturn(session, state, order, { restoration: copiesOf(snapshot) });
  return state.operation?.verb === 'restore' && state.operation.snapshotId === snapshotId
    ? { ...proposed, action: 'continue', apply: () => continueOperation(session, state) }
    : proposed;
}
