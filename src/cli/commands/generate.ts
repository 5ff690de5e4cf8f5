import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Generated } from '../../app/discovery/generate.ts';
import type { Context, FormatOptions } from '../context.ts';
import { UsageError } from '../exit.ts';
import { makeFolder, writeNewFile } from '../files.ts';
import { columns } from '../render/table.ts';
import { caution, count, faint, good, indent, oneLine, paragraphs, section, strong } from '../render/text.ts';
import { splitList } from '../source.ts';

interface GenerateOptions extends FormatOptions {
  readonly output: string;
  readonly tag?: readonly string[];
  readonly name?: readonly string[];
  readonly from?: readonly string[];
}

function renderSkipped(skipped: Generated['skipped']): string {
  const groups = [...new Set(skipped.map(({ reason }) => reason))].map((reason) => {
    const rows = skipped
      .filter((each) => each.reason === reason)
      .map(({ kind, name, id }) => [kind, name, faint(id === name ? '' : id)]);
    return `because ${oneLine(reason)}:\n${indent(columns(rows).join('\n'), 2)}`;
  });
  return section('Skipped', groups.join('\n'));
}

function render({ resources, skipped }: Generated): string {
  const rows = resources.map((each) => [
    strong(each.resource_name),
    each.resource_type,
    faint(each.physical_resource_id),
  ]);
  const notes = resources.flatMap(({ resource_name, notes }) =>
    notes.map((note) => `${caution('note')}: ${strong(resource_name)}: ${oneLine(note)}`),
  );
  return paragraphs(section('Resources', columns(rows).join('\n')), renderSkipped(skipped), notes.join('\n'));
}

export async function generate(context: Context, options: GenerateOptions): Promise<void> {
  const [template, imports] = [join(options.output, 'stack.yaml'), join(options.output, 'imports.yaml')];
  const taken = [template, imports].find((file) => existsSync(resolve(context.cwd, file)));
  if (taken) throw new UsageError(`${taken} exists already. Remove it, or choose another folder with -o.`);
  const selection = { tags: options.tag?.flatMap(splitList), names: options.name, from: options.from };
  if (selection.tags?.length === 0) throw new UsageError('--tag needs a tag.');
  const generated = await (await context.stacks()).generate(selection);

  makeFolder(context, options.output);
  writeNewFile(context, template, generated.template);
  try {
    writeNewFile(context, imports, generated.imports);
  } catch (error) {
    // Without its imports, the template would build everything a second time.
    rmSync(resolve(context.cwd, template));
    throw error;
  }

  const { resources, skipped, warnings } = generated;
  await context.report(options, { template, imports, resources, skipped, warnings }, () => render(generated));
  context.say(
    `\n${paragraphs(
      warnings.map((warning) => `${caution('warning')}: ${oneLine(warning)}`).join('\n'),
      `${good('✓')} Wrote ${template} and ${imports}, with ${count(resources.length, 'resource')}.`,
      resources.some(({ resource_type }) => resource_type === 'OS::Nova::Server') &&
        "Nova does not show a server's user data, so the template has none. Add it before you import: adding it later replaces the server.",
      resources.length > 0 &&
        `See what importing them would do with:\n  ${strong(context.command('plan', 'NAME', '-t', template, '-e', imports))}`,
    )}`,
  );
}
