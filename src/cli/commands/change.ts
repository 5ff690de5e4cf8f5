import { isSavedPlan } from '../../app/commands/saved-plan.ts';
import { Refusal } from '../../app/errors.ts';
import { changesAnything } from '../../app/model.ts';
import type { ChangeOptions, OperationOptions, Proposal } from '../../app/stacks.ts';
import { type ApprovalOptions, carryOut, carryOutSaved, operationOptions } from '../approval.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { replaceFile } from '../files.ts';
import { renderDiagnostics } from '../render/diagnostics.ts';
import { renderRunning } from '../render/operation.ts';
import { renderPlan } from '../render/plan.ts';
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
}

export function changeOptions(options: RunOptions): ChangeOptions {
  const { timeout, rollback, tags, refresh } = options;
  return {
    ...operationOptions(options),
    timeoutMinutes: timeout,
    rollback,
    refresh,
    tags: tags === undefined ? undefined : splitList(tags),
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

interface PlanOptions extends SourceOptions, RunOptions, FormatOptions {
  readonly properties?: boolean;
  readonly destroy?: boolean;
  readonly out?: string;
  readonly detailedExitcode?: boolean;
}

async function proposeForPlan(context: Context, name: string, options: PlanOptions): Promise<Proposal> {
  if (options.destroy) return (await context.stacks()).proposeDelete(name, operationOptions(options));
  return proposeSource(context, name, options, { ...changeOptions(options), quotas: true, failLate: true });
}

export async function plan(context: Context, name: string, options: PlanOptions): Promise<number> {
  const { action, plan, parameters, stack, supersedes, verb, save } = await proposeForPlan(context, name, options);
  const { changes, stackChanges = [], warnings, notes = [] } = plan;
  const isRefused = changes.some(({ refusal, certainty }) => refusal && certainty === 'will');
  const file = isRefused ? undefined : options.out;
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
          ),
  );
  if (file !== undefined) {
    context.say(
      `Saved. Apply exactly this plan with:\n  ${strong(context.command(options.destroy ? 'down' : 'up', name, '--plan', file))}`,
    );
  }
  if (isRefused) return EXIT.badInput;
  return options.detailedExitcode && changesAnything({ action, plan }) ? EXIT.drift : EXIT.done;
}

export async function down(
  context: Context,
  name: string,
  options: ApprovalOptions & SavedPlanOptions,
): Promise<number> {
  if (options.plan !== undefined) return carryOutSaved(context, options, name, options.plan, 'down');
  const stacks = await context.stacks();
  try {
    return await carryOut(context, options, name, () => stacks.proposeDelete(name, operationOptions(options)));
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

export async function rollback(context: Context, name: string, options: ApprovalOptions): Promise<number> {
  return carryOut(context, options, name, async () =>
    (await context.stacks()).proposeRollback(name, operationOptions(options)),
  );
}
