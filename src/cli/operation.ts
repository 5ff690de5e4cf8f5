import { createInterface } from 'node:readline';
import { isDestructive, type PlannedChange } from '../app/model.ts';
import type { Proposal, Stacks } from '../app/stacks.ts';
import type { StackView } from '../app/views.ts';
import type { Context, FormatOptions } from './context.ts';
import { EXIT, UsageError } from './exit.ts';
import { type Progress, showProgress } from './progress.ts';
import { renderDiagnostics } from './render/diagnostics.ts';
import { planSummary, renderPlan } from './render/plan.ts';
import { renderOutputs } from './render/stack.ts';
import { count, paragraphs, strong } from './render/text.ts';
import { renderOutcome } from './render/why.ts';

export interface ApprovalOptions extends FormatOptions {
  readonly yes?: boolean;
}

export interface Operation {
  readonly name: string;
  start(): Promise<StackView>;
  /** Whether the status that it ends in is the one that was asked for. Default: the one that it began as, complete. */
  readonly succeeded?: (status: string) => boolean;
  readonly planned?: readonly PlannedChange[];
}

/** A refresh takes no more than this share of the time, however large the stack. */
const REFRESH_SHARE = 0.1;

/** Anything but yes, and the end of input, is no. */
export async function confirm(context: Context, danger: string): Promise<boolean> {
  const { stdin, stderr } = context.io;
  if (!stdin.isTTY) throw new UsageError(`${danger}, and there is no terminal to ask on. Pass --yes to approve.`);
  stderr.write(context.displayable(`${danger}. ${strong('Go ahead?')} [y/N] `, stderr));
  const lines = createInterface({ input: stdin, terminal: false, signal: context.signal });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (value === undefined) context.say('');
  context.signal.throwIfAborted();
  const approved = /^\s*y(es)?\s*$/i.test(value ?? '');
  if (!approved) context.say('Nothing was changed.');
  return approved;
}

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

/** Starts an operation and shows it until it ends. */
export async function follow(
  context: Context,
  operation: Operation,
): Promise<{ stack: StackView; succeeded: boolean }> {
  const stacks = await context.stacks();
  const started = await operation.start();
  context.unfinished = operation.name;
  const progress = showProgress(context, started.stack_name, operation.planned ?? []);
  const over = new AbortController();
  const finish = (): void => {
    if (!over.signal.aborted) progress.finish();
    over.abort();
  };
  // The last frame is drawn at once, so that it cannot overwrite the advice that follows Ctrl-C.
  context.signal.addEventListener('abort', finish);
  // Trouble with the state is for `watch` to report.
  keepFresh(context, stacks, started.id, progress, over.signal).catch(() => undefined);
  try {
    for await (const events of stacks.watch(started.id, { signal: context.signal })) progress.events(events);
  } finally {
    finish();
  }
  context.signal.throwIfAborted();
  context.unfinished = undefined;
  const stack = await stacks.get(started.id);
  const hoped = started.stack_status.replace(/_(IN_PROGRESS|FAILED)$/, '_COMPLETE');
  return { stack, succeeded: operation.succeeded?.(stack.stack_status) ?? stack.stack_status === hoped };
}

function advice(context: Context, { stack_name, stack_status, parked }: StackView): string | undefined {
  const command = (verb: string): string => strong(context.command(verb, stack_name));
  if (parked) return `With working credentials, carry on with:\n  ${command('continue')}`;
  if (stack_status === 'DELETE_FAILED') return `Once the cause is mended, finish with:\n  ${command('down')}`;
  if (!/^(CREATE|UPDATE|ROLLBACK)_FAILED$/.test(stack_status)) return undefined;
  return `Mend the cause and run "up" again: what is healthy is kept. Or:\n  ${command('rollback')}\n  ${command('down')}`;
}

/** Sees an operation through, reports how it ended, and returns the exit status. */
export async function operate(context: Context, options: FormatOptions, operation: Operation): Promise<number> {
  const { stack, succeeded } = await follow(context, operation);
  if (!succeeded) context.say(`\n${paragraphs(renderOutcome(stack), advice(context, stack))}`);
  const hasNewOutputs = succeeded && /^(CREATE|UPDATE|ADOPT|RESTORE)_COMPLETE$/.test(stack.stack_status);
  if (hasNewOutputs || options.format === 'json') {
    const detail = await (await context.stacks()).show(stack.id, { outputs: succeeded });
    await context.report(options, detail, () => renderOutputs(detail.outputs ?? [], { mask: true }));
  }
  return succeeded ? EXIT.done : EXIT.failed;
}

/** Says what a proposal will do, asks if that destroys anything, and then does no more than was shown. */
export async function carryOut(
  context: Context,
  options: ApprovalOptions,
  name: string,
  { action, plan: { changes, warnings }, apply }: Proposal,
): Promise<number> {
  if (warnings.length > 0) context.say(`${renderDiagnostics(warnings, context.texts)}\n`);
  const destroyed = changes.filter(isDestructive);
  const isNotable = destroyed.length > 0 || changes.some(({ downtime, irreversible }) => downtime ?? irreversible);
  if (action === 'continue') {
    context.say(`Carrying on the unfinished operation on ${strong(name)}.`);
  } else if (isNotable && !(options.yes && action === 'delete')) {
    context.say(renderPlan(name, changes));
  } else {
    context.say(`Plan for ${strong(name)}: ${planSummary(changes)}.`);
  }
  if (action !== 'continue' && destroyed.length > 0 && !options.yes) {
    const verb = destroyed.every(({ certainty }) => certainty === 'will') ? 'destroys' : 'may destroy';
    if (!(await confirm(context, `This ${verb} ${count(destroyed.length, 'resource')}`))) return EXIT.failed;
  }
  return operate(context, options, { name, start: apply, planned: action === 'continue' ? [] : changes });
}
