import { Refusal } from '../../app/errors.ts';
import type { OperationOptions } from '../../app/stacks.ts';
import type { Hook } from '../../template/model/model.ts';
import { announceWait, operationOptions } from '../approval.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT } from '../exit.ts';
import { parseJson, readText } from '../files.ts';
import { findResource } from '../find-resource.ts';
import { operate } from '../operation.ts';
import { renderNotes } from '../render/drift.ts';
import { hasFailed, renderPath } from '../render/status.ts';
import { count, paragraphs, strong } from '../render/text.ts';

export async function carryOn(context: Context, name: string, options: FormatOptions): Promise<number> {
  const stacks = await context.stacks();
  return operate(context, options, { name, start: () => stacks.continue(name) });
}

export async function cancel(
  context: Context,
  name: string,
  options: FormatOptions & { readonly rollback?: boolean },
): Promise<number> {
  const stacks = await context.stacks();
  const rollback = options.rollback === true;
  return operate(context, options, {
    name,
    start: () => stacks.cancel(name, { rollback }),
    succeeded: (status) => (rollback ? status === 'ROLLBACK_COMPLETE' : hasFailed(status)),
  });
}

/** Says what a check leaves out: it does not compare properties, and a stopped server passes it. */
async function explainCheck(context: Context, name: string): Promise<void> {
  const compared = await (await context.stacks()).drift(name, { all: true });
  const changed = compared.filter(({ kind }) => kind === 'changed').length;
  const differing = changed > 0 ? `They differ in ${count(changed, 'resource')}; see how` : 'Compare them';
  const scope = `A check asks whether each object exists and is healthy. Properties were not compared.`;
  context.say(
    paragraphs(renderNotes(compared), `${scope} ${differing} with:\n  ${strong(context.command('drift', name))}`),
  );
}

export function perform(verb: 'suspend' | 'resume' | 'check') {
  return async (context: Context, name: string, options: FormatOptions & OperationOptions): Promise<number> => {
    const stacks = await context.stacks();
    await announceWait(context, name, options);
    const start = () => stacks.perform(name, verb, operationOptions(options));
    const status = await operate(context, options, { name, start });
    if (verb === 'check' && status === EXIT.done) await explainCheck(context, name);
    return status;
  };
}

export async function markUnhealthy(
  context: Context,
  name: string,
  path: string,
  reason: string | undefined,
  { reset = false }: { readonly reset?: boolean },
): Promise<void> {
  const stacks = await context.stacks();
  await stacks.markUnhealthy(...(await findResource(stacks, name, path)), !reset, reason);
  context.say(
    `${strong(path)} is ${reset ? 'no longer marked unhealthy' : 'marked unhealthy: the next "up" replaces it'}.`,
  );
}

function pathMatcher(pattern: string): RegExp {
  const literal = (text: string): string => text.replace(/[^\w\s/]/g, (sign) => (sign < '\x80' ? `\\${sign}` : sign));
  return new RegExp(`^${pattern.split(/\*+/).map(literal).join('[^/]*')}$`);
}

export async function clearHook(
  context: Context,
  name: string,
  patterns: readonly string[],
  { hook: only }: { readonly hook?: Hook },
): Promise<void> {
  const stacks = await context.stacks();
  const members = await stacks.resources(name, { nestedDepth: context.settings.limits.nestingDepth });
  const paused = members.flatMap((member) =>
    (member.hooks ?? []).map((hook) => ({ member, hook, path: member.path.join('/') })),
  );
  const matchers = patterns.map(pathMatcher);
  const chosen = paused.filter(
    ({ hook, path }) =>
      (only ?? hook) === hook && (matchers.length === 0 || matchers.some((matcher) => matcher.test(path))),
  );
  const unmatched = patterns.find((_, at) => !chosen.some(({ path }) => matchers[at]?.test(path)));
  if (chosen.length === 0 || unmatched !== undefined) {
    const which = unmatched === undefined ? `of ${name}` : `matching "${unmatched}"`;
    const others = paused.map(({ path, hook }) => `${path} (${hook})`).join(', ');
    throw new Refusal(
      'not-found',
      `No resource ${which} is paused on ${only ?? 'a hook'}.${others && ` Paused: ${others}.`}`,
    );
  }
  for (const { member, hook } of chosen) {
    await stacks.clearHook(member.stack_id, member.resource_name, hook);
    context.say(`Cleared ${hook} on ${strong(renderPath(member.path))}.`);
  }
}

export async function signal(
  context: Context,
  name: string,
  path: string,
  { data, dataFile }: { readonly data?: string; readonly dataFile?: string },
): Promise<void> {
  const text = dataFile === undefined ? data : readText(context, dataFile);
  const payload = text === undefined ? null : parseJson(text, dataFile ?? '--data');
  const stacks = await context.stacks();
  await stacks.signal(...(await findResource(stacks, name, path)), payload);
  context.say(`Signalled ${strong(path)}.`);
}
