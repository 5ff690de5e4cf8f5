import { createInterface } from 'node:readline';
import { Refusal } from '../app/errors.ts';
import type { PlannedChange } from '../app/model.ts';
import { isDestructive } from '../app/model.ts';
import type { OperationOptions, Proposal } from '../app/stacks.ts';
import type { Context, FormatOptions } from './context.ts';
import { EXIT, UsageError } from './exit.ts';
import { readText } from './files.ts';
import { operate } from './operation.ts';
import { renderDiagnostics } from './render/diagnostics.ts';
import { renderRunning } from './render/operation.ts';
import { renderAdvice, renderPlan, renderPlanSummary } from './render/plan.ts';
import { caution, count, strong } from './render/text.ts';

export interface ApprovalOptions extends FormatOptions, OperationOptions {
  readonly yes?: boolean;
  /** What to ask even if the plan destroys nothing, as a statement: "This takes over 3 objects". */
  readonly question?: string;
}

/** The flags that every operation takes, as the library takes them. */
export const operationOptions = ({ ifBusy, message }: OperationOptions): OperationOptions => ({ ifBusy, message });

/** A stack that keeps changing under every new plan is given up on after this many. */
const MOST_PLANS = 20;

async function readAnswer({ io: { stdin }, signal }: Context): Promise<string | undefined> {
  if (!stdin.readable) return undefined;
  const lines = createInterface({ input: stdin, terminal: false, signal });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value;
}

/** Anything but yes, and the end of input, is no. */
export async function confirm(context: Context, danger: string): Promise<boolean> {
  const { stdin, stderr } = context.io;
  if (!stdin.isTTY) throw new UsageError(`${danger}, and there is no terminal to ask on. Pass --yes to approve.`);
  stderr.write(context.displayable(`${danger}. ${strong('Go ahead?')} [y/N] `, stderr));
  const answer = await readAnswer(context);
  if (answer === undefined) context.say('');
  context.signal.throwIfAborted();
  const approved = /^\s*y(es)?\s*$/i.test(answer ?? '');
  if (!approved) context.say('Nothing was changed.');
  return approved;
}

/** With `--if-busy wait`, says what the command is about to wait for. */
export async function announceWait(context: Context, name: string, { ifBusy }: OperationOptions): Promise<void> {
  if (ifBusy !== 'wait') return;
  const [stack] = await (await context.stacks()).list({ names: [name] });
  if (stack?.running) context.say(`Waiting for ${renderRunning(stack.running)} to end.`);
}

function showProposal(context: Context, name: string, { action, plan, supersedes }: Proposal, inFull: boolean): void {
  const { changes, stackChanges, warnings } = plan;
  if (warnings.length > 0) context.say(`${renderDiagnostics(warnings, context.texts)}\n`);
  if (action === 'continue') context.say(`Carrying on the unfinished operation on ${strong(name)}.`);
  else
    context.say(inFull ? renderPlan(name, changes, { stackChanges }) : renderPlanSummary(name, changes, stackChanges));
  const advice = action !== 'continue' && renderAdvice(plan);
  if (advice) context.say(advice);
  if (supersedes) context.say(`${caution('Taking over')} from ${renderRunning(supersedes)}, which has not finished.`);
}

/** Whether a change is worth showing in full even where nobody is asked. That a delete deletes is not. */
function isNotable(change: PlannedChange, action: Proposal['action']): boolean {
  if (action === 'delete') return change.action === 'forget';
  const { downtime, irreversible, movedFrom, importId, drift } = change;
  return (
    isDestructive(change) ||
    change.action === 'forget' ||
    (downtime ?? irreversible ?? movedFrom ?? importId ?? drift) !== undefined
  );
}

/** What the user has to agree to before this proposal is applied, if anything. */
function dangerOf(context: Context, { plan, supersedes }: Proposal, { ifBusy }: ApprovalOptions): string | undefined {
  const destroyed = plan.changes.filter(isDestructive);
  const verb = destroyed.every(({ certainty }) => certainty === 'will') ? 'destroys' : 'may destroy';
  const dangers = [
    // A script has nobody to ask, and supersedes by default.
    supersedes && ifBusy === undefined && context.io.stdin.isTTY && `stops the running ${supersedes.operation}`,
    destroyed.length > 0 && `${verb} ${count(destroyed.length, 'resource')}`,
  ].filter(Boolean);
  return dangers.length > 0 ? `This ${dangers.join(' and ')}` : undefined;
}

function applyProposal(
  context: Context,
  options: FormatOptions,
  name: string,
  { action, plan, apply }: Proposal,
): Promise<number> {
  return operate(context, options, { name, start: apply, planned: action === 'continue' ? [] : plan.changes });
}

const isStale = (error: unknown): error is Refusal =>
  error instanceof Refusal && (error.kind === 'stale' || error.kind === 'stack-exists');

/**
 * Shows a plan, asks if it is dangerous, and applies exactly that plan. If the stack has changed meanwhile, it plans
 * again; a user who was asked about one plan is then asked about the next, whatever that does.
 */
export async function carryOut(
  context: Context,
  options: ApprovalOptions,
  name: string,
  propose: () => Promise<Proposal>,
): Promise<number> {
  let wasAsked = false;
  for (let plans = 1; ; plans++) {
    await announceWait(context, name, options);
    const proposal = await propose();
    const { action, plan } = proposal;
    const fallback: string | undefined = wasAsked ? 'This is a new plan' : options.question;
    const mayAsk = !options.yes && action !== 'continue';
    const danger: string | undefined = mayAsk ? (dangerOf(context, proposal, options) ?? fallback) : undefined;

    showProposal(
      context,
      name,
      proposal,
      danger !== undefined || plan.changes.some((change) => isNotable(change, action)),
    );
    if (danger && !(await confirm(context, danger))) return EXIT.failed;
    wasAsked = danger !== undefined;
    try {
      return await applyProposal(context, options, name, proposal);
    } catch (error) {
      if (!isStale(error) || plans === MOST_PLANS) throw error;
      context.say(`${caution('Nothing was changed.')} ${error.message}\nPlanning again.\n`);
    }
  }
}

/** Applies a saved plan, which was approved by being passed on. */
export async function carryOutSaved(
  context: Context,
  options: ApprovalOptions,
  name: string,
  file: string,
  command: 'up' | 'down',
): Promise<number> {
  const saved = readText(context, file);
  const stacks = await context.stacks();
  await announceWait(context, name, options);
  const proposal = await stacks.loadPlan(name, saved, { ifBusy: options.ifBusy });
  const meantFor = proposal.verb === 'delete' ? 'down' : 'up';
  if (meantFor !== command) {
    throw new UsageError(`${file} is a plan to ${proposal.verb} ${name}. Apply it with "${meantFor} --plan".`);
  }
  const isDone = proposal.action === 'continue' && !(await stacks.get(proposal.stack.id)).running;
  if (isDone) context.say(`${file} has been applied to ${strong(name)} already.`);
  else showProposal(context, name, proposal, false);
  return applyProposal(context, options, name, proposal);
}
