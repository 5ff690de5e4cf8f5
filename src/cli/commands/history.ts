import { Refusal } from '../../app/errors.ts';
import { own } from '../../app/model.ts';
import { writeYaml } from '../../template/parse/write-yaml.ts';
import type { Context, FormatOptions } from '../context.ts';
import { UsageError } from '../exit.ts';
import { renderHistory, renderPatch } from '../render/history.ts';
import { strong } from '../render/text.ts';

export async function history(
  context: Context,
  name: string,
  options: FormatOptions & { readonly diff?: readonly string[] },
): Promise<void> {
  const stacks = await context.stacks();
  if (!options.diff) {
    const rows = await stacks.history(name);
    return context.report(options, rows, () => renderHistory(rows));
  }
  const [from, to] = options.diff.map(Number);
  if (
    from === undefined ||
    to === undefined ||
    options.diff.length > 2 ||
    !options.diff.every((text) => /^\d{1,9}$/.test(text))
  )
    throw new UsageError('--diff takes two revisions, such as "--diff 3 5".');
  const differences = await stacks.compareRevisions(name, from, to);
  if (differences.length === 0) context.say(`Revisions ${from} and ${to} of ${strong(name)} have the same source.`);
  await context.report(options, differences, () => differences.map(renderPatch).join('\n'));
}

export async function template(
  context: Context,
  name: string,
  options: FormatOptions & { readonly revision?: number; readonly file?: string; readonly environment?: boolean },
): Promise<void> {
  const source = await (await context.stacks()).revisionSource(name, options.revision);
  if (options.format === 'json') return context.printJson(source);
  const { file } = options;
  const ofFile = file === undefined ? source.template.text : own(source.files, file);
  const text = options.environment ? writeYaml(source.environment.value, { readable: true }) : ofFile;
  if (text === undefined) {
    const known = Object.keys(source.files).join(', ') || 'none';
    throw new Refusal('not-found', `Revision ${source.revision} of ${name} has no file ${file}. Its files: ${known}.`);
  }
  // A file or a pipe gets the text exactly.
  if (context.io.stdout.isTTY) context.print(text.trimEnd());
  else context.io.stdout.write(text);
}
