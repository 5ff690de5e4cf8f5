import { type CollectedSource, collectSource, textsOf } from '../app/source-loader/collect-source.ts';
import { patchSource } from '../app/source-loader/patch-source.ts';
import { isError, TemplateError } from '../template/diagnostics/diagnostic.ts';
import { isWebAddress } from '../template/model/file-references.ts';
import type { SourceFile, StackSource } from '../template/model/model.ts';
import type { Context } from './context.ts';
import { renderDiagnostics } from './render/diagnostics.ts';

export { textsOf };

export interface InputOptions {
  readonly environment?: readonly string[];
  readonly parameter?: readonly string[];
  readonly parameterFile?: readonly string[];
  readonly parameterEnv?: readonly string[];
  readonly filesRoot?: string;
}

export function splitList(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

/** Reads what the flags name, and returns the problems with the source instead of throwing them. */
export async function collectInputs(
  context: Context,
  template: string | SourceFile,
  options: InputOptions,
  files?: ReadonlyMap<string, string>,
): Promise<CollectedSource> {
  const collected = await context.clock.during(
    collectSource({
      template,
      files,
      environments: options.environment,
      parameters: options.parameter,
      parameterFiles: options.parameterFile,
      parameterVariables: options.parameterEnv,
      filesRoot: options.filesRoot,
      env: context.env,
      cwd: context.cwd,
      limits: context.settings.limits,
    }),
  );
  context.texts = collected.texts;
  return collected;
}

/** Reads what the flags name, on top of an existing source if there is one. Throws `TemplateError`. */
export async function readSource(
  context: Context,
  template: string | SourceFile,
  options: InputOptions,
  existing?: StackSource,
): Promise<StackSource> {
  const keepsTemplate = existing?.template === template;
  // A template that is kept also keeps the templates that were fetched for it.
  const fetched = keepsTemplate ? [...existing.files].filter(([name]) => isWebAddress(name)) : [];
  const { value, diagnostics, texts } = await collectInputs(context, template, options, new Map(fetched));
  if (!value || diagnostics.some(isError)) throw new TemplateError(diagnostics);
  if (diagnostics.length > 0) context.say(`${renderDiagnostics(diagnostics, texts)}\n`);
  if (!existing) return value;
  const given = keepsTemplate ? { ...value, template: undefined } : value;
  const source = patchSource(existing, given, { limits: context.settings.limits });
  context.texts = new Map([...textsOf(source), ...texts]);
  return source;
}
