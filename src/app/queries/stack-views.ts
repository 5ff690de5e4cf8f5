import { evaluateOutputs, fromStackRecord, isBeingDeleted, RecordError, type StackState } from '../../engine/index.ts';
import { Exact } from '../../provider/resource-type.ts';
import { isoTime } from '../../runtime/clock.ts';
import type { StackQuery, StackRecord } from '../../store/contracts/store.ts';
import type { BoundStack } from '../../template/model/model.ts';
import { decodeValue, maskSecrets } from '../../template/value/plain.ts';
import type { Value } from '../../template/value/value.ts';
import { bindingOf, type Session } from '../session.ts';
import type { ListQuery } from '../stacks.ts';
import type { FailureView, OutputView, StackDetail, StackView, TemplateFacts } from '../views.ts';
import { clipLines, rewrittenBlock } from './excerpt.ts';
import { runningView } from './operation-views.ts';

const timeOrNull = (time: number | undefined): string | null => (time === undefined ? null : isoTime(time));

export function stackView(state: StackState): StackView {
  const { failure, path } = state;
  return {
    id: state.id,
    stack_name: state.name,
    description: state.description ?? 'No description',
    stack_status: `${state.action}_${state.status}`,
    stack_status_reason: state.reason,
    creation_time: isoTime(state.createdAt),
    updated_time: timeOrNull(state.updatedAt),
    deletion_time: timeOrNull(state.deletedAt),
    stack_owner: state.userName,
    project: state.projectId,
    parent: state.parentId ?? null,
    root_stack_id: state.rootId,
    tags: state.tags,
    timeout_mins: state.timeoutMinutes ?? null,
    disable_rollback: !state.rollbackOnFailure,
    parked: state.parked,
    revision: state.revision,
    running: runningView(state),
    operation_id: state.requestedOperationId,
    protected: state.isProtected,
    pending: state.pending,
    failure: failure && { ...failure, path: failure.path.slice(path.length) },
  };
}

/** The view, with the template line that its failure points at. */
export async function viewWithCause(session: Session, state: StackState): Promise<StackView> {
  const view = stackView(state);
  const span = view.failure?.span;
  if (!span) return view;
  const opened = await session.openTemplate(await session.rootOf(state));
  const text = opened.run.parsedSource?.textOf(span.file) ?? '';
  // Binding the template makes its hidden values known, so that they can be masked.
  bindingOf(opened);
  const redact = (shown: string | undefined): string | undefined => shown && opened.run.secrets.redact(shown);
  const line = redact(text.split(/\r\n?|\n/)[span.line - 1]);
  const block = redact(rewrittenBlock({ name: span.file, text }, span, session.services.limits));
  return { ...view, failure: { ...(view.failure as FailureView), line, block: block ? clipLines(block) : undefined } };
}

async function queryFor(session: Session, { allProjects, projectId, ...query }: ListQuery): Promise<StackQuery> {
  const scope = await session.scope();
  return { ...query, scope: allProjects && session.caller.allProjects ? { ...scope, projectId } : scope };
}

/** A stack whose record cannot be read is shown with the fields that are not encrypted, so that a list never fails. */
function listedView(record: StackRecord): StackView {
  let { damage } = record;
  try {
    if (damage === undefined) return stackView(fromStackRecord(record));
  } catch (error) {
    if (!(error instanceof RecordError)) throw error;
    damage = error.message;
  }
  return {
    ...stackView(fromStackRecord({ ...record, reason: damage, body: { path: [] } })),
    revision: undefined,
    damage,
  };
}

export async function list(session: Session, query: ListQuery = {}): Promise<StackView[]> {
  return (await session.store.listStacks(await queryFor(session, { includeDamaged: true, ...query }))).map(listedView);
}

export async function count(session: Session, query: ListQuery = {}): Promise<number> {
  return session.store.countStacks(await queryFor(session, query));
}

export function templateFacts(stack: BoundStack | undefined): TemplateFacts {
  const masked = Array.from(stack?.parameters ?? [], ([name, value]) => [name, new Exact(maskSecrets(value))]);
  const types = Array.from(stack?.template.parameters ?? [], ([name, { type }]) => [name, type]);
  return {
    parameters: Object.fromEntries(masked),
    parameter_types: Object.fromEntries(types),
    template_format: stack?.template.format ?? 'hot',
  };
}

const outputView = (key: string, description: string | undefined, value: Value, error?: string): OutputView => ({
  output_key: key,
  description: description ?? 'No description given',
  output_value: new Exact(value),
  output_error: error,
});

export async function outputsOf(session: Session, state: StackState): Promise<OutputView[]> {
  if (state.outputs)
    return state.outputs.map(({ key, description, value }) => outputView(key, description, decodeValue(value)));
  const opened = await session.open(state);
  if (!bindingOf(opened)) return [];
  const outputs = await evaluateOutputs(opened.run, opened.node);
  return outputs.map(({ key, description, value, error }) => outputView(key, description, value, error));
}

export async function show(session: Session, stack: string, { outputs = true } = {}): Promise<StackDetail> {
  const state = await session.get(stack);
  return {
    ...(await viewWithCause(session, state)),
    ...templateFacts(bindingOf(await session.openTemplate(state))?.stack),
    outputs: outputs && !isBeingDeleted(state) ? await outputsOf(session, state) : undefined,
  };
}
