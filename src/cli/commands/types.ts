import { templateJsonSchema } from '../../app/json-schema.ts';
import { loadTypes } from '../../app/load-types.ts';
import type { TypeRegistry } from '../../app/model.ts';
import { loadPlugins } from '../../app/plugins.ts';
import { closestMatch } from '../../template/diagnostics/suggest.ts';
import type { Context, FormatOptions } from '../context.ts';
import { UsageError } from '../exit.ts';
import { columns } from '../render/table.ts';
import { faint } from '../render/text.ts';
import { renderType } from '../render/types.ts';
import { truncate } from '../render/width.ts';

const LONGEST_SUMMARY = 80;

export async function knownTypes({ settings, clock }: Context): Promise<TypeRegistry> {
  return clock.during(loadPlugins(settings.plugins, settings.cwd).then(loadTypes));
}

export async function types(context: Context, name: string | undefined, options: FormatOptions): Promise<void> {
  const registry = await knownTypes(context);
  const names = registry.names();
  if (name === undefined) {
    const summary = (type: string): string =>
      faint(truncate(registry.find(type)?.doc.split('. ')[0] ?? '', LONGEST_SUMMARY));
    return context.report(options, names, () => columns(names.map((type) => [type, summary(type)])).join('\n'));
  }
  const found = registry.find(name);
  if (found) {
    const { type, doc, support = 'SUPPORTED', successor, caveat, properties, attributes, updatePolicy } = found;
    const described = {
      resource_type: type,
      doc,
      support,
      successor,
      caveat,
      properties,
      attributes,
      update_policy: updatePolicy,
    };
    return context.report(options, described, () => renderType(found));
  }
  const reason = registry.unsupported.get(name);
  if (reason) throw new UsageError(`Heat has the type ${name}, but Brazier does not support it: ${reason}.`);
  const nearest =
    closestMatch(name, names) ?? names.find((type) => type.toLowerCase().endsWith(`::${name.toLowerCase()}`));
  throw new UsageError(
    `There is no resource type ${name}. ${nearest ? `Did you mean ${nearest}?` : '"brazier types" lists them.'}`,
  );
}

export async function schema(context: Context): Promise<void> {
  await context.printJson(templateJsonSchema((await knownTypes(context)).all()));
}
