import { isSavedPlan } from '../../app/commands/saved-plan.ts';
import { Refusal } from '../../app/errors.ts';
import { changesAnything, isRefused } from '../../app/model.ts';
import type { ChangeOptions, DeleteOptions, OperationOptions, Proposal } from '../../app/stacks.ts';
import { type ApprovalOptions, carryOut, carryOutSaved, operationOptions } from '../approval.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { replaceFile } from '../files.ts';
import { renderDiagnostics } from '../render/diagnostics.ts';
import { renderRunning } from '../render/operation.ts';
import { renderAdvice, renderPlan } from '../render/plan.ts';
import { renderPlanMarkdown } from '../render/plan-markdown.ts';
import { paragraphs, strong } from '../render/text.ts';
import { type InputOptions, readPatch, readSource, splitList } from '../source.ts';

interface SourceOptions extends InputOptions {
  readonly template?: string;
  readonly existing?: boolean;
}

export interface RunOptions extends OperationOptions {
  readonly refresh?: boolean;
  readonly timeout?: number;
  readonly rollback?: boolean;
  readonly tags?: string;
  readonly move?: readonly string[];
  readonly detectMoves?: boolean;
  readonly import?: readonly string[];
  readonly target?: readonly string[];
}

/** Splits flags such as `--move OLD=NEW` at the first `=`, because an id may contain more. */
function pairsOf(flag: string, form: string, texts: readonly string[] = []): Record<string, string> | undefined {
  const pairs = new Map<string, string>();
  for (const text of texts) {
    const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
    if (key === undefined || value === undefined) throw new UsageError(`${flag} takes ${form}, not "${text}".`);
    if ((pairs.get(key) ?? value) !== value) throw new UsageError(`${flag} is given twice for ${key}.`);
    pairs.set(key, value);
  }
  return pairs.size > 0 ? Object.fromEntries(pairs) : undefined;
}

interface DownOptions extends OperationOptions {
  readonly retain?: readonly string[];
  readonly timeout?: number;
}

const deleteOptions = (options: DownOptions): DeleteOptions => ({
  ...operationOptions(options),
  retain: options.retain,
  timeoutMinutes: options.timeout,
});

export function changeOptions(options: RunOptions): ChangeOptions {
  const { timeout, rollback, tags, refresh } = options;
  return {
    ...operationOptions(options),
    timeoutMinutes: timeout,
    rollback,
    refresh,
    tags: tags === undefined ? undefined : splitList(tags),
    moves: pairsOf('--move', 'OLD=NEW', options.move),
    detectMoves: options.detectMoves,
    imports: pairsOf('--import', 'PATH=ID', options.import),
    targets: options.target,
  };
}

/** Reads the source that the flags name, and plans the change to it. */
async function proposeSource(
  context: Context,
  name: string,
  options: SourceOptions,
  change: ChangeOptions,
): Promise<Proposal> {
  if (options.existing) {
    const stacks = await context.stacks();
    return stacks.proposePatch(name, await readPatch(context, await stacks.files(name), options), change);
  }
  if (options.template === undefined)
    throw new UsageError("Name a template with -t FILE, or keep the stack's own with --existing.");
  const source = await readSource(context, options.template, options);
  return (await context.stacks()).propose(name, source, change);
}

interface SavedPlanOptions {
  readonly plan?: string;
}

export function up(
  context: Context,
  name: string,
  options: SourceOptions & RunOptions & ApprovalOptions & SavedPlanOptions,
): Promise<number> {
  if (options.plan !== undefined) return carryOutSaved(context, options, name, options.plan, 'up');
  return carryOut(context, options, name, () => proposeSource(context, name, options, changeOptions(options)));
}

interface PlanOptions extends SourceOptions, RunOptions, DownOptions, FormatOptions {
  readonly properties?: boolean;
  readonly destroy?: boolean;
  readonly out?: string;
  readonly detailedExitcode?: boolean;
}

async function proposeForPlan(context: Context, name: string, options: PlanOptions): Promise<Proposal> {
  if (options.destroy) return (await context.stacks()).proposeDelete(name, deleteOptions(options));
  if (options.retain)
    throw new UsageError('--retain goes with --destroy. To drop one resource and keep its object, use "forget".');
  return proposeSource(context, name, options, { ...changeOptions(options), quotas: true, failLate: true });
}

export async function plan(context: Context, name: string, options: PlanOptions): Promise<number> {
  const { action, plan, parameters, stack, supersedes, verb, save } = await proposeForPlan(context, name, options);
  const { changes, stackChanges = [], warnings, notes = [] } = plan;
  const hasRefusal = changes.some(isRefused);
  const file = hasRefusal ? undefined : options.out;
  if (file !== undefined) replaceFile(context, file, await save(), isSavedPlan);
  const { revision } = stack;
  const { properties } = options;
  const remark = paragraphs(
    action === 'continue' && `An unfinished ${verb} asks for the same, and would be carried on.`,
    supersedes && `This would take over from ${renderRunning(supersedes)}.`,
  );
  await context.report(
    options,
    {
      stack_name: name,
      action,
      revision,
      supersedes,
      parameters,
      changes,
      stack_changes: stackChanges,
      suggested_moves: plan.suggestedMoves ?? [],
      pending: plan.pending,
      warnings,
      notes,
    },
    () =>
      options.format === 'markdown'
        ? renderPlanMarkdown(name, plan, { properties, remark, texts: context.texts })
        : paragraphs(
            renderDiagnostics([...notes, ...warnings], context.texts),
            remark,
            renderPlan(name, changes, { properties, stackChanges }),
            renderAdvice(plan),
          ),
  );
  if (file !== undefined) {
    context.say(
      `Saved. Apply exactly this plan with:\n  ${strong(context.command(options.destroy ? 'down' : 'up', name, '--plan', file))}`,
    );
  }
  if (hasRefusal) return EXIT.badInput;
  return options.detailedExitcode && changesAnything({ action, plan }) ? EXIT.drift : EXIT.done;
}

export async function down(
  context: Context,
  name: string,
  options: ApprovalOptions & SavedPlanOptions & DownOptions,
): Promise<number> {
  if (options.plan !== undefined) return carryOutSaved(context, options, name, options.plan, 'down');
  const stacks = await context.stacks();
  try {
    return await carryOut(context, options, name, () => stacks.proposeDelete(name, deleteOptions(options)));
  } catch (error) {
    if (!(error instanceof Refusal && error.kind === 'stack-not-found')) throw error;
    // A `down` that was killed may have finished first. Running it again must not look like a failure.
    const [deleted] = await stacks.list({ names: [name], includeDeleted: true, limit: 1 });
    if (!deleted?.deletion_time) throw error;
    context.say(`${strong(name)} was deleted already, at ${deleted.deletion_time}.`);
    await context.report(options, deleted, () => '');
    return EXIT.done;
  }
}

export async function rollback(
  context: Context,
  name: string,
  options: ApprovalOptions & { readonly to?: number },
): Promise<number> {
  return carryOut(context, options, name, async () =>
    (await context.stacks()).proposeRollback(name, { ...operationOptions(options), to: options.to }),
  );
}

export async function forget(
  context: Context,
  name: string,
  paths: readonly string[],
  options: ApprovalOptions,
): Promise<number> {
  const status = await carryOut(context, options, name, async () =>
    (await context.stacks()).proposeForget(name, paths, operationOptions(options)),
  );
  if (status === EXIT.done)
    context.say(
      `Remove ${paths.join(', ')} from the template too, or the next "up" creates ${paths.length > 1 ? 'new objects' : 'a new object'}.`,
    );
  return status;
}
