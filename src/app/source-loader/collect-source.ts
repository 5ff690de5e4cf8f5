import type { Checked } from '../../template/diagnostics/diagnostic.ts';
import { Report } from '../../template/diagnostics/report.ts';
import type { Limits } from '../../template/limits.ts';
import type { SourceFile, StackSource } from '../../template/model/model.ts';
import { readTemplate } from '../../template/model/template.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import type { Value } from '../../template/value/value.ts';
import { FileLoader, type LoadedFile } from './file-loader.ts';
import { referencesInEnvironment, referencesInTemplate, valuesInEnvironments } from './file-references.ts';
import { readersWithin } from './files-root.ts';
import {
  type Assignment,
  type Declarations,
  parseAssignments,
  parseParameterFlags,
  readVariables,
  toParameters,
} from './parameter-flags.ts';
import { type Read, readPathOrUrl } from './read-bytes.ts';

export interface CollectRequest {
  /** A path or URL, or the text itself. A text can name only `files` and the web addresses of templates. */
  readonly template: string | SourceFile;
  readonly environments?: readonly (string | SourceFile)[];
  /** Values that are typed already. The three lists below win over them. */
  readonly parameterValues?: ReadonlyMap<string, Value>;
  /** Each is `key=value`. If there is only one, it may hold several with `;` between. */
  readonly parameters?: readonly string[];
  /** Each is `key=path`, and the path is relative to the template. */
  readonly parameterFiles?: readonly string[];
  /** Each is `key=VARIABLE`, a name in `env`. */
  readonly parameterVariables?: readonly string[];
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Texts that need not be read, by the names that templates write for them. */
  readonly files?: ReadonlyMap<string, string>;
  /** Relative paths start here, and the names of files in the result are relative to it. */
  readonly cwd?: string;
  /** Templates and environments can name only files inside this folder, and no URL is read. */
  readonly filesRoot?: string;
  readonly read?: Read;
  readonly limits: Limits;
}

export interface CollectedSource extends Checked<StackSource | undefined> {
  /** Every file that was read, by name, for showing the lines that diagnostics point at. */
  readonly texts: ReadonlyMap<string, string>;
}

/** The text of every file of a source, by name. */
export function textsOf(source: Pick<StackSource, 'template' | 'files'> & Partial<StackSource>): Map<string, string> {
  const { template, environments = [], files } = source;
  return new Map([...files, ...[template, ...environments].map(({ name, text }) => [name, text] as const)]);
}

const withoutUrl = ({ name, text }: LoadedFile): SourceFile => ({ name, text });

async function givenParameters(
  request: CollectRequest,
  loader: FileLoader,
  template: LoadedFile,
  report: Report,
): Promise<Map<string, Value>> {
  const { parameters = [], parameterVariables = [], parameterFiles = [], env = {}, limits } = request;
  let declared: ReturnType<Declarations> | undefined;
  const declarations: Declarations = () => (declared ??= readTemplate(template, limits).value?.parameters ?? new Map());
  const inline = [
    ...parseParameterFlags(parameters, declarations, report),
    ...readVariables(parameterVariables, env, report),
  ];
  const fromFiles: Assignment[] = [];
  for (const [key, path] of parseAssignments(parameterFiles, 'parameter file', report)) {
    const text = await loader.readParameter(path, template);
    if (text !== undefined) fromFiles.push([key, text]);
  }
  return new Map([
    ...(request.parameterValues ?? []),
    ...toParameters(inline, declarations, report),
    ...toParameters(fromFiles, declarations, report),
  ]);
}

/**
 * Reads a template, its environments and every file that they name, each relative to the file that names it. Only
 * problems with reading are reported. If a file named inside another is missing, the rest is still returned, so that it
 * can be validated.
 */
export async function collectSource(request: CollectRequest): Promise<CollectedSource> {
  const { files = new Map(), cwd = process.cwd(), limits } = request;
  const report = new Report();
  const failure = (): CollectedSource => ({ ...report.with(undefined), texts: files });
  const readers = await readersWithin(request.filesRoot, cwd, request.read ?? readPathOrUrl);
  const loader = new FileLoader(files, cwd, readers, limits, report);
  const template = await loader.open(request.template);
  const environments: LoadedFile[] = [];
  for (const given of request.environments ?? []) {
    const environment = await loader.open(given);
    if (environment) environments.push(environment);
  }
  if (!template) return failure();
  const parameters = await givenParameters(request, loader, template, report);
  if (report.failed) return failure();

  let values: ReadonlyMap<string, Value> | undefined;
  const parameterValue = (name: string): Value | undefined => {
    values ??= new Map([
      ...valuesInEnvironments(environments.map((file) => parseYaml(file, limits).value)),
      ...parameters,
    ]);
    return values.get(name);
  };
  const root = withoutUrl(template);
  await loader.follow(template, (document) => referencesInTemplate(document, parameterValue), 0, root);
  for (const environment of environments) await loader.follow(environment, referencesInEnvironment);
  const source: StackSource = {
    template: root,
    environments: environments.map(withoutUrl),
    files: loader.files,
    links: loader.links,
    parameters,
  };
  return { ...report.with(source), texts: textsOf(source) };
}
