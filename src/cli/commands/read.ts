import { Refusal } from '../../app/errors.ts';
import type { EventFilter } from '../../app/stacks.ts';
import type { EventView, OutputView } from '../../app/views.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { findResource } from '../find-resource.ts';
import { waysOutOfDelete } from '../operation.ts';
import {
  renderOutputs,
  renderResource,
  renderResources,
  renderStack,
  renderStacks,
  valueText,
} from '../render/stack.ts';
import { isRunning, renderEvent } from '../render/status.ts';
import { bad, caution, paragraphs } from '../render/text.ts';
import { renderWhy } from '../render/why.ts';
import { splitList } from '../source.ts';

const FOLLOW_MILLISECONDS = 300;

interface DepthOptions extends FormatOptions {
  readonly nestedDepth?: number;
}

export async function list(
  context: Context,
  options: FormatOptions & { readonly deleted?: boolean; readonly nested?: boolean; readonly tags?: string },
): Promise<void> {
  const tags = { all: splitList(options.tags ?? '') };
  const stacks = await (await context.stacks()).list({
    includeDeleted: options.deleted,
    includeNested: options.nested,
    tags,
  });
  if (stacks.length === 0 && options.format !== 'json') context.say('There are no stacks.');
  await context.report(options, stacks, () => renderStacks(stacks));
  for (const { damage } of stacks) if (damage) context.say(`${caution('warning')}: ${damage}`);
  if (stacks.some(({ damage }) => damage)) context.say('"brazier state verify" names every damaged record.');
}

export async function show(
  context: Context,
  name: string,
  path: string | undefined,
  options: FormatOptions & { readonly withAttr?: readonly string[] },
): Promise<void> {
  if (path === undefined && options.withAttr) throw new UsageError('--with-attr needs a resource: show NAME RESOURCE.');
  const stacks = await context.stacks();
  if (path === undefined) {
    const stack = await context.masked(await stacks.show(name, { outputs: true }));
    return context.report(options, stack, () => renderStack(stack));
  }
  const place = await findResource(stacks, name, path);
  const resource = await context.masked(await stacks.resource(...place, { attributes: options.withAttr }));
  return context.report(options, resource, () => renderResource(resource));
}

export async function resources(context: Context, name: string, options: DepthOptions): Promise<void> {
  const found = await (await context.stacks()).resources(name, { nestedDepth: options.nestedDepth });
  await context.report(options, found, () => renderResources(found));
}

export async function events(
  context: Context,
  name: string,
  options: DepthOptions & { readonly resource?: readonly string[]; readonly last?: number; readonly follow?: boolean },
): Promise<void> {
  const stacks = await context.stacks();
  // The stack is followed by its id, because its name no longer resolves once it is deleted.
  const { id } = await stacks.get(name);
  const filter: EventFilter = { nestedDepth: options.nestedDepth, resourceNames: options.resource };
  let batch: EventView[] = (await stacks.events(id, { ...filter, direction: 'desc', limit: options.last })).reverse();
  if (!options.follow) return context.report(options, batch, () => batch.map(renderEvent).join('\n'));

  // `watch` would take over an interrupted operation, which a command that only reads must not do.
  let afterSequence: number | undefined;
  for (let isOver = false; ; ) {
    for (const event of batch) {
      if (options.format === 'json') await context.printJson(event, 0);
      else context.print(renderEvent(event));
    }
    if (isOver) return;
    afterSequence = batch.at(-1)?.sequence ?? afterSequence;
    isOver = !isRunning((await stacks.get(id)).stack_status);
    if (!isOver) await context.clock.sleep(FOLLOW_MILLISECONDS, context.signal);
    batch = await stacks.events(id, { ...filter, afterSequence });
  }
}

async function printOutput(context: Context, { output_value }: OutputView, options: FormatOptions): Promise<void> {
  if (options.format === 'json') return context.printJson(output_value);
  const text = valueText(output_value.value).replace(/\n$/, '');
  // A file or a pipe gets the value exactly: it may be a key or a script.
  if (context.io.stdout.isTTY) context.print(text);
  else context.io.stdout.write(`${text}\n`);
}

export async function outputs(
  context: Context,
  name: string,
  key: string | undefined,
  options: FormatOptions,
): Promise<number> {
  const all = await context.masked(await (await context.stacks()).outputs(name));
  const wanted = all.filter(({ output_key }) => key === undefined || output_key === key);
  const good = wanted.filter(({ output_error }) => !output_error);
  if (key === undefined) {
    const values = Object.fromEntries(wanted.map(({ output_key, output_value }) => [output_key, output_value]));
    await context.report(options, values, () => renderOutputs(good, { mask: false }));
  } else if (good[0]) {
    await printOutput(context, good[0], options);
  } else if (wanted.length === 0) {
    const known = all.map(({ output_key }) => output_key).join(', ') || 'none';
    throw new Refusal('not-found', `${name} has no output "${key}". Its outputs: ${known}.`);
  }
  for (const { output_key, output_error } of wanted) {
    if (output_error) context.say(`${bad('error')}: output ${output_key}: ${output_error}`);
  }
  return good.length === wanted.length ? EXIT.done : EXIT.failed;
}

export async function why(context: Context, name: string, options: FormatOptions): Promise<void> {
  const view = await (await context.stacks()).why(name);
  const { stack_status, failure } = view.stack;
  const stuck =
    stack_status === 'DELETE_FAILED'
      ? (failure ?? { path: [] })
      : stack_status === 'DELETE_IN_PROGRESS' && view.resources.find(({ waiting }) => waiting);
  await context.report(options, view, () =>
    paragraphs(
      renderWhy(view, context.clock.now(), context.command('continue', name)),
      stuck && waysOutOfDelete(context, name, stuck.path),
    ),
  );
}
