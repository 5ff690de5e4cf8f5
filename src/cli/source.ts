import { type CollectedSource, collectSource, textsOf } from '../app/source-loader/collect-source.ts';
import type { PartialSource } from '../app/source-loader/patch-source.ts';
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

/** Reads what the flags name. Throws `TemplateError`. */
export async function readSource(
  context: Context,
  template: string | SourceFile,
  options: InputOptions,
  files?: ReadonlyMap<string, string>,
): Promise<StackSource> {
  const { value, diagnostics, texts } = await collectInputs(context, template, options, files);
  if (!value || diagnostics.some(isError)) throw new TemplateError(diagnostics);
  if (diagnostics.length > 0) context.say(`${renderDiagnostics(diagnostics, texts)}\n`);
  return value;
}

/** Reads what the flags name, to be laid over a source that has the files `own`. Throws `TemplateError`. */
export async function readPatch(
  context: Context,
  own: Pick<StackSource, 'template' | 'files'>,
  { template, ...options }: InputOptions & { readonly template?: string },
): Promise<PartialSource> {
  // A template that is kept also keeps the templates that were fetched for it.
  const fetched = template === undefined ? [...own.files].filter(([name]) => isWebAddress(name)) : [];
  const given = await readSource(context, template ?? own.template, options, new Map(fetched));
  context.texts = new Map([...textsOf(own), ...context.texts]);
  return template === undefined ? { ...given, template: undefined } : given;
}
