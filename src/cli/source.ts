import { type CollectedSource, collectSource } from '../app/source-loader/collect-source.ts';
import { isError, TemplateError } from '../template/diagnostics/diagnostic.ts';
import type { Limits } from '../template/limits.ts';
import type { SourceFile, StackSource } from '../template/model/model.ts';
import { parseYaml } from '../template/parse/yaml.ts';
import type { Context } from './context.ts';
import { renderDiagnostics } from './render/diagnostics.ts';

export interface InputOptions {
  readonly environment?: readonly string[];
  readonly parameter?: readonly string[];
  readonly parameterFile?: readonly string[];
}

export function splitList(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

export function textsOf({ template, environments, files }: StackSource): Map<string, string> {
  return new Map([...files, ...[template, ...environments].map(({ name, text }) => [name, text] as const)]);
}

export async function gather(
  context: Context,
  template: string | SourceFile,
  options: InputOptions,
): Promise<CollectedSource> {
  const { environment: environments, parameter: parameters, parameterFile: parameterFiles } = options;
  const { cwd, settings } = context;
  const gathered = await context.clock.during(
    collectSource({ template, environments, parameters, parameterFiles, cwd, limits: settings.limits }),
  );
  context.texts = gathered.texts;
  return gathered;
}

function parameterNames(file: SourceFile, limits: Limits): string[] {
  const document = parseYaml(file, limits).value;
  const section = document.kind === 'map' && (document.entries.get('parameters') ?? document.entries.get('Parameters'));
  return section && section.kind === 'map' ? [...section.entries.keys()] : [];
}

/** An old value goes if a new environment sets that parameter, or if the template no longer has it. */
function overlay(old: StackSource, given: StackSource, limits: Limits): StackSource {
  const declared = new Set(parameterNames(given.template, limits));
  const overridden = new Set(given.environments.flatMap((file) => parameterNames(file, limits)));
  const kept = [...old.parameters].filter(([name]) => declared.has(name) && !overridden.has(name));
  const isGivenAgain = (file: SourceFile): boolean => given.environments.some(({ name }) => name === file.name);
  return {
    template: given.template,
    environments: [...old.environments.filter((file) => !isGivenAgain(file)), ...given.environments],
    files: new Map([...old.files, ...given.files]),
    links: new Map([...(old.links ?? []), ...(given.links ?? [])]),
    parameters: new Map([...kept, ...given.parameters]),
  };
}

/** Reads what the flags name, on top of an existing source if there is one. Throws `TemplateError`. */
export async function readSource(
  context: Context,
  template: string | SourceFile,
  options: InputOptions,
  existing?: StackSource,
): Promise<StackSource> {
  const { value, diagnostics, texts } = await gather(context, template, options);
  if (!value || diagnostics.some(isError)) throw new TemplateError(diagnostics);
  if (diagnostics.length > 0) context.say(`${renderDiagnostics(diagnostics, texts)}\n`);
  if (!existing) return value;
  const source = overlay(existing, value, context.settings.limits);
  context.texts = textsOf(source);
  return source;
}
