import type { Operation, Plan } from '../../engine/index.ts';
import {
  ADOPTION,
  approvalOf,
  DEFINITION,
  definitionIdOf,
  encodeSource,
  isBusy,
  isConverging,
  type Observation,
  type OperationDocument,
  ParsedSource,
  pathText,
  refresh,
  type Settings,
  settingChanges,
  targetsOf,
  type Verb,
} from '../../engine/index.ts';
import type { BoundStack, StackSource } from '../../template/model/model.ts';
import { sameValue, UNKNOWN } from '../../template/value/value.ts';
import { notSupported, Refusal } from '../errors.ts';
import { bindingOf, type Opened, type Session, stackNotFound } from '../session.ts';
import type { ChangeOptions, Proposal } from '../stacks.ts';
import { newRoot, refuseOwned, stackExists } from './create.ts';
import { openForPlan } from './open-for-plan.ts';
import { type Decided, proposeContinuing, proposeOperation } from './proposal.ts';
import { planChange } from './reorganise/plan-change.ts';
import { digestOf } from './reorganise/requests.ts';
import { type OperationRequest, unfinishedOperation, whenFree } from './submit.ts';

const CONTINUED_BY_UP: readonly Verb[] = ['create', 'update', 'adopt'];

export function refuseImmutable(before: BoundStack | undefined, after: BoundStack): void {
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
    state.pending !== undefined ||
    (isConverging(operation) && !isRepair) ||
    (state.action === 'ROLLBACK' && state.status !== 'COMPLETE');
  if (halfDone) {
    const goOn = isBusy(state) ? `"brazier continue ${name}"` : `"brazier up ${name} --existing" to continue it`;
    throw new Refusal(
      'not-supported',
      `The last change of ${name} is unfinished, and repairing the drift would carry out the rest of it. First run ${goOn}, or "brazier rollback ${name}".`,
    );
  }
  const [departure] = state.departures ?? [];
  if (departure) {
    throw new Refusal(
      'not-supported',
      `Repairing the drift would also create ${pathText(departure.path)}, which has left the stack. First apply a template without it.`,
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

/** Whether a request for this source, with these options, asks for what the unfinished operation is doing. */
function isSameRequest(operation: Operation, definitionId: string, request: string | undefined): boolean {
  if (!isConverging(operation) || !CONTINUED_BY_UP.includes(operation.verb) || operation.definitionId !== definitionId)
    return false;
  return request === undefined ? targetsOf(operation) === undefined : request === operation.request;
}

/** The certain moves that a plan suggests, as options, apart from those that were asked for already. */
function detectedMoves({ suggestedMoves = [] }: Plan, { moves = {} }: ChangeOptions): [string, string][] {
  return suggestedMoves
    .filter(({ certain, from }) => certain && !Object.hasOwn(moves, pathText(from)))
    .map(({ from, to }) => [pathText(from), pathText(to)]);
}

export const propose = (
  session: Session,
  stack: string,
  source: StackSource,
  options: ChangeOptions = {},
): Promise<Proposal> => proposeSource(session, stack, source, options, digestOf(options));

/** `asked` stands for the caller's own options, before any detected moves were added to them. */
async function proposeSource(
  session: Session,
  stack: string,
  source: StackSource,
  options: ChangeOptions,
  asked: string | undefined,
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
  const operation = approval.revision === 0 ? undefined : await unfinishedOperation(session, state);
  const continued =
    operation && isSameRequest(operation, definitionId, asked) && !options.only && !observations?.length
      ? operation
      : undefined;
  const claimed = (continued?.verb !== 'adopt' && continued?.claims) || [];
  const imports = {
    ...Object.fromEntries(claimed.map(({ path, physicalId }) => [pathText(path), physicalId])),
    ...options.imports,
  };
  const { fields, ...planned } = await planChange(session, run, parsedSource, bindingOf(opened)?.environment, {
    ...options,
    imports,
    blind,
    rollback: false,
    adoption: options.adopt,
  });
  const detected = options.detectMoves && !continued ? detectedMoves(planned.plan, options) : [];
  if (detected.length > 0) {
    const moves = { ...options.moves, ...Object.fromEntries(detected) };
    return proposeSource(session, stack, source, { ...options, moves }, asked);
  }
  refuseImmutable(before, planned.stack);
  const plan = {
    ...planned.plan,
    stackChanges: [...(planned.plan.stackChanges ?? []), ...changedSettings],
    warnings: [...planned.plan.warnings, ...warnings],
  };
  const decided = { ...planned, plan, opened, approval };

  if (continued) return proposeContinuing(session, decided, continued, settings);
  await refuseOwned(run, planned.claims);
  services.sources.keep(definitionId, parsedSource);
  const documents: OperationDocument[] = [{ kind: DEFINITION, id: definitionId, body }];
  let request: OperationRequest = {
    verb: approval.revision === 0 ? 'create' : 'update',
    definitionId,
    request: asked,
    ...fields,
  };
  if (options.adopt && approval.revision === 0) {
    if (fields.transfers || fields.targets || planned.plan.changes.some(({ importId }) => importId))
      throw notSupported('Adopting a stack together with moves, imports or targets');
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
