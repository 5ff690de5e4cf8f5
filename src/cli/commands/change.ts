import { Refusal } from '../../app/errors.ts';
import type { ChangeOptions } from '../../app/stacks.ts';
import type { StackSource } from '../../template/model/model.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { type ApprovalOptions, carryOut } from '../operation.ts';
import { renderDiagnostics } from '../render/diagnostics.ts';
import { renderDrift, renderPlan } from '../render/plan.ts';
import { paragraphs, strong } from '../render/text.ts';
import { type InputOptions, readSource, splitList, textsOf } from '../source.ts';

interface SourceOptions extends InputOptions {
  readonly template?: string;
  readonly existing?: boolean;
}

export interface RunOptions {
  readonly timeout?: number;
  readonly rollback?: boolean;
  readonly tags?: string;
}

export function changeOptions({ timeout, rollback, tags }: RunOptions): ChangeOptions {
  return { timeoutMinutes: timeout, rollback, tags: tags === undefined ? undefined : splitList(tags) };
}

async function wantedSource(context: Context, name: string, options: SourceOptions): Promise<StackSource> {
  const existing = options.existing ? await (await context.stacks()).source(name) : undefined;
  const template = options.template ?? existing?.template;
  if (template === undefined)
    throw new UsageError("Name a template with -t FILE, or keep the stack's own with --existing.");
  return readSource(context, template, options, existing);
}

export async function up(
  context: Context,
  name: string,
  options: SourceOptions & RunOptions & ApprovalOptions,
): Promise<number> {
  const source = await wantedSource(context, name, options);
  const proposal = await (await context.stacks()).propose(name, source, changeOptions(options));
  return carryOut(context, options, name, proposal);
}

export async function plan(
  context: Context,
  name: string,
  options: SourceOptions & FormatOptions & { readonly properties?: boolean },
): Promise<number> {
  const source = await wantedSource(context, name, options);
  const { action, plan, parameters } = await (await context.stacks()).propose(name, source, {
    quotas: true,
    failLate: true,
  });
  const { changes, warnings, notes = [] } = plan;
  await context.report(options, { stack_name: name, action, parameters, changes, warnings, notes }, () =>
    paragraphs(
      renderDiagnostics([...notes, ...warnings], context.texts),
      action === 'continue' && 'An unfinished operation has this same source: "up" will carry it on.',
      renderPlan(name, changes, options),
    ),
  );
  return changes.some(({ refusal, certainty }) => refusal && certainty === 'will') ? EXIT.badInput : EXIT.done;
}

export async function down(context: Context, name: string, options: ApprovalOptions): Promise<number> {
  const stacks = await context.stacks();
  try {
    return await carryOut(context, options, name, await stacks.proposeDelete(name));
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
  return carryOut(context, options, name, await (await context.stacks()).proposeRollback(name));
}

export async function drift(
  context: Context,
  name: string,
  options: ApprovalOptions & { readonly repair?: boolean },
): Promise<number> {
  const stacks = await context.stacks();
  const drifts = await stacks.drift(name);
  if (drifts.length > 0 && options.repair) {
    context.say(renderDrift(name, drifts));
    const source = await stacks.source(name);
    context.texts = textsOf(source);
    return carryOut(context, options, name, await stacks.propose(name, source, { repair: true, only: 'update' }));
  }
  await context.report(options, drifts, () => renderDrift(name, drifts));
  if (drifts.length === 0) return EXIT.done;
  context.say(`Mend it with:\n  ${strong(context.command('drift', name, '--repair'))}`);
  return EXIT.drift;
}
