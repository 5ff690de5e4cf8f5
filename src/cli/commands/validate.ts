import type { PlannedChange } from '../../app/model.ts';
import { loadPlugins } from '../../app/plugins.ts';
import { inSourceOrder, validate } from '../../app/validate.ts';
import { type Checked, type Diagnostic, isError } from '../../template/diagnostics/diagnostic.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT } from '../exit.ts';
import { renderDiagnostics } from '../render/diagnostics.ts';
import { bad, caution, count, good, paragraphs, strong } from '../render/text.ts';
import { gather, type InputOptions } from '../source.ts';

/** The resources that a template would make, and all that is wrong with it. */
export async function checkTemplate(
  context: Context,
  file: string,
  options: InputOptions,
): Promise<Checked<readonly PlannedChange[]>> {
  const { limits, plugins, cwd } = context.settings;
  const modules = await context.clock.during(loadPlugins(plugins, cwd));
  const { value: source, diagnostics: unread } = await gather(context, file, options);
  if (!source) return { value: [], diagnostics: unread };
  const { diagnostics, changes } = await context.clock.during(validate(source, { limits, modules }));
  // A file that could not be read is missed a second time by the validator, which does not know why.
  const place = ({ span }: Diagnostic): string => `${span?.file}:${span?.line}`;
  const told = new Set(unread.filter(isError).map(place));
  const isEcho = (found: Diagnostic): boolean => found.code === 'missing-file' && told.has(place(found));
  return {
    value: changes,
    diagnostics: inSourceOrder([...unread, ...diagnostics.filter((found) => !isEcho(found))], source),
  };
}

function verdict(file: string, valid: boolean, diagnostics: readonly Diagnostic[], resources: number): string {
  const errors = diagnostics.filter(isError).length;
  const warnings = diagnostics.length - errors;
  const findings = [
    errors > 0 ? bad(count(errors, 'error')) : count(resources, 'resource'),
    warnings > 0 && caution(count(warnings, 'warning')),
  ];
  const outcome = valid ? `${good('✓')} ${strong(file)} is valid` : `${bad('✗')} ${strong(file)} is not valid`;
  return `${outcome}: ${findings.filter(Boolean).join(', ')}`;
}

export async function validateFiles(
  context: Context,
  files: readonly string[],
  options: InputOptions & FormatOptions & { readonly strict?: boolean },
): Promise<number> {
  const results: { file: string; valid: boolean; diagnostics: readonly Diagnostic[] }[] = [];
  for (const file of files) {
    const { value: changes, diagnostics } = await checkTemplate(context, file, options);
    const valid = options.strict ? diagnostics.length === 0 : !diagnostics.some(isError);
    results.push({ file, valid, diagnostics });
    if (options.format === 'json') continue;
    const resources = changes.filter(({ nested }) => !nested).length;
    context.print(
      paragraphs(renderDiagnostics(diagnostics, context.texts), verdict(file, valid, diagnostics, resources)),
    );
  }
  if (options.format === 'json') await context.printJson(results);
  return results.every(({ valid }) => valid) ? EXIT.done : EXIT.badInput;
}
