import { relative, resolve } from 'node:path';
import type { PlannedChange } from '../../app/model.ts';
import { loadPlugins } from '../../app/plugins.ts';
import { inSourceOrder, validate } from '../../app/validate.ts';
import { type Checked, type Diagnostic, isError, isNote } from '../../template/diagnostics/diagnostic.ts';
import { isWebAddress } from '../../template/model/file-references.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT } from '../exit.ts';
import { type Finding, githubAnnotation, sarifLog } from '../render/annotations.ts';
import { renderDiagnostics } from '../render/diagnostics.ts';
import { bad, caution, count, good, oneLine, paragraphs, strong } from '../render/text.ts';
import { collectInputs, type InputOptions } from '../source.ts';

/** The resources that a template would make, and all that is wrong with it. */
export async function checkTemplate(
  context: Context,
  file: string,
  options: InputOptions,
): Promise<Checked<readonly PlannedChange[]>> {
  const { limits, plugins, cwd } = context.settings;
  const modules = await context.clock.during(loadPlugins(plugins, cwd));
  const { value: source, diagnostics: unread } = await collectInputs(context, file, options);
  if (!source) return { value: [], diagnostics: unread };
  const { diagnostics, notes, changes } = await context.clock.during(validate(source, { limits, modules }));
  // A file that could not be read is reported again by the validator, without the reason.
  const place = ({ span }: Diagnostic): string => `${span?.file}:${span?.line}`;
  const reported = new Set(unread.filter(isError).map(place));
  const isRepeat = (found: Diagnostic): boolean => found.code === 'missing-file' && reported.has(place(found));
  return {
    value: changes,
    diagnostics: inSourceOrder([...unread, ...diagnostics.filter((found) => !isRepeat(found)), ...notes], source),
  };
}

interface FileResult {
  readonly file: string;
  readonly valid: boolean;
  /** Errors and warnings. */
  readonly diagnostics: readonly Diagnostic[];
  readonly notes: readonly Diagnostic[];
}

function verdict({ file, valid, diagnostics, notes }: FileResult, resources: number): string {
  const errors = diagnostics.filter(isError).length;
  const warnings = diagnostics.length - errors;
  const counts = [
    errors > 0 ? bad(count(errors, 'error')) : count(resources, 'resource'),
    warnings > 0 && caution(count(warnings, 'warning')),
    notes.length > 0 && count(notes.length, 'note'),
  ];
  const name = strong(oneLine(file));
  const outcome = valid ? `${good('✓')} ${name} is valid` : `${bad('✗')} ${name} is not valid`;
  return `${outcome}: ${counts.filter(Boolean).join(', ')}`;
}

/** GitHub looks for a file from the repository's root, whichever folder the step runs in. */
function inRepository({ env, cwd }: Context, file: string): string {
  return env.GITHUB_WORKSPACE && !isWebAddress(file) ? relative(env.GITHUB_WORKSPACE, resolve(cwd, file)) : file;
}

const findingsOf = (context: Context, { file, diagnostics, notes }: FileResult): Finding[] =>
  [...diagnostics, ...notes].map(({ span, ...diagnostic }) => ({
    ...diagnostic,
    span: span && { ...span, file: inRepository(context, span.file) },
    template: inRepository(context, file),
  }));

export async function validateFiles(
  context: Context,
  files: readonly string[],
  options: InputOptions & FormatOptions & { readonly strict?: boolean },
): Promise<number> {
  const { format, strict } = options;
  const results: FileResult[] = [];
  for (const file of files) {
    const { value: changes, diagnostics: all } = await checkTemplate(context, file, options);
    const diagnostics = all.filter((diagnostic) => !isNote(diagnostic));
    const valid = strict ? diagnostics.length === 0 : !diagnostics.some(isError);
    const result = { file, valid, diagnostics, notes: all.filter(isNote) };
    results.push(result);
    const summary = verdict(result, changes.filter(({ nested }) => !nested).length);
    if (format === 'table') context.print(paragraphs(renderDiagnostics(all, context.texts), summary));
    if (format === 'github') context.print([...findingsOf(context, result).map(githubAnnotation), summary].join('\n'));
  }
  if (format === 'json') await context.printJson(results);
  if (format === 'sarif') await context.printJson(sarifLog(results.flatMap((result) => findingsOf(context, result))));
  return results.every(({ valid }) => valid) ? EXIT.done : EXIT.badInput;
}
