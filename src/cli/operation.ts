import type { PlannedChange } from '../app/model.ts';
import type { Stacks, StartedView } from '../app/stacks.ts';
import type { OperationView, StackView } from '../app/views.ts';
import type { Context, FormatOptions } from './context.ts';
import { EXIT } from './exit.ts';
import { type Progress, showProgress } from './progress.ts';
import { renderEnding, renderOvertaken } from './render/operation.ts';
import { renderOutputs } from './render/stack.ts';
import { caution, paragraphs, strong } from './render/text.ts';
import { renderOutcome } from './render/why.ts';

export interface Operation {
  readonly name: string;
  start(): Promise<Pick<StartedView, 'id' | 'stack_name' | 'operation_id'>>;
  /** For a request about another operation, such as a cancel: whether the stack's final status is the wanted one. */
  readonly succeeded?: (status: string) => boolean;
  readonly planned?: readonly PlannedChange[];
}

/** A refresh takes no more than this share of the time, however large the stack. */
const REFRESH_SHARE = 0.1;

async function keepFresh(
  context: Context,
  stacks: Stacks,
  id: string,
  progress: Progress,
  signal: AbortSignal,
): Promise<void> {
  const { clock } = context;
  for (let cost = 0; ; ) {
    await clock.sleep(Math.max(progress.refreshMilliseconds, Math.min(cost / REFRESH_SHARE, 2_000)), signal);
    const began = clock.now();
    const why = await stacks.why(id, { startedOnly: true });
    signal.throwIfAborted();
    progress.refresh(why);
    cost = clock.now() - began;
  }
}

interface Outcome {
  readonly stack: StackView;
  readonly succeeded: boolean;
  /** The caller's own operation, if another request has followed it, so that `stack` shows that request's status. */
  readonly overtaken?: OperationView;
  /** The caller's own operation, if somebody has cancelled it. */
  readonly cancelled?: OperationView;
}

/** Starts an operation and shows it until it ends, or until another request takes its place. */
export async function follow(context: Context, operation: Operation): Promise<Outcome> {
  const stacks = await context.stacks();
  const { id, stack_name, operation_id } = await operation.start();
  context.unfinished = operation.name;
  const progress = showProgress(context, stack_name, operation.planned ?? []);
  const over = new AbortController();
  const finish = (): void => {
    if (!over.signal.aborted) progress.finish();
    over.abort();
  };
  // The last frame is drawn at once, so that it cannot overwrite the advice that follows Ctrl-C.
  context.signal.addEventListener('abort', finish);
  // An error in reading the state is reported by `watch`.
  keepFresh(context, stacks, id, progress, over.signal).catch(() => undefined);
  try {
    for await (const events of stacks.watch(id, { signal: context.signal, operation: operation_id }))
      progress.events(events);
  } finally {
    finish();
  }
  context.signal.throwIfAborted();
  context.unfinished = undefined;
  const own = await stacks.operation(id, operation_id);
  const stack = await stacks.get(id);
  const isLatest = (stack.operation_id ?? operation_id) === operation_id;
  if (isLatest && operation.succeeded) return { stack, succeeded: operation.succeeded(stack.stack_status) };
  const cancelled = own.result === 'cancelled' ? own : undefined;
  return { stack, succeeded: own.result === 'complete', overtaken: isLatest ? undefined : own, cancelled };
}

/** What a user can do about a delete that is stuck at this resource. */
export function waysOutOfDelete(context: Context, name: string, path: readonly string[] = []): string {
  const down = (...flags: string[]): string => strong(context.command('down', name, ...flags));
  const retain = down('--retain', path.join('/') || 'PATH');
  return `To leave a resource in the cloud, or to set how long to wait:\n  ${retain}\n  ${down('--timeout', 'MINUTES')}`;
}

function advice(context: Context, { stack_name, stack_status, parked, failure }: StackView): string | undefined {
  const command = (verb: string): string => strong(context.command(verb, stack_name));
  if (parked) return `With working credentials, carry on with:\n  ${command('continue')}`;
  if (stack_status === 'DELETE_FAILED')
    return `Once the cause is fixed, finish with:\n  ${command('down')}\n${waysOutOfDelete(context, stack_name, failure?.path)}`;
  if (!/^(CREATE|UPDATE|ROLLBACK)_FAILED$/.test(stack_status)) return undefined;
  return `Fix the cause and run "up" again: what is healthy is kept. Or:\n  ${command('rollback')}\n  ${command('down')}`;
}

/** Tells the user what became of an operation, unless it simply succeeded. */
export function reportOutcome(context: Context, { stack, succeeded, overtaken, cancelled }: Outcome): void {
  if (overtaken) context.say(`\n${renderOvertaken(stack, overtaken)}`);
  else if (!succeeded)
    context.say(`\n${paragraphs(renderOutcome(stack), cancelled && renderEnding(cancelled), advice(context, stack))}`);
}

/** Follows an operation, reports how it ended, and returns the exit status. */
export async function operate(context: Context, options: FormatOptions, operation: Operation): Promise<number> {
  const outcome = await follow(context, operation);
  const { stack, succeeded, overtaken } = outcome;
  reportOutcome(context, outcome);
  const isImporting = operation.planned?.some(({ importId }) => importId !== undefined);
  if (!succeeded && isImporting && stack.stack_status.startsWith('ROLLBACK'))
    context.say(
      `${caution('Give the same imports again')}: the rollback has undone them, so "up" without them creates new objects.`,
    );
  // After another request, the outputs are no longer those of the caller's inputs.
  const isOwn = succeeded && !overtaken;
  if ((isOwn && /^(CREATE|UPDATE|ADOPT|RESTORE)_COMPLETE$/.test(stack.stack_status)) || options.format === 'json') {
    const detail = await (await context.stacks()).show(stack.id, { outputs: isOwn });
    await context.report(options, detail, () => renderOutputs(detail.outputs ?? [], { mask: true }));
  }
  return succeeded ? EXIT.done : EXIT.failed;
}
