import { type Checked, isError } from '../../template/diagnostics/diagnostic.ts';
import { Report } from '../../template/diagnostics/report.ts';
import type { Limits } from '../../template/limits.ts';
import type { SourceFile, StackSource } from '../../template/model/model.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import { list, string, type Value } from '../../template/value/value.ts';
import { FileLoader, type Located } from './file-loader.ts';
import { referencesInEnvironment, referencesInTemplate, valuesInEnvironments } from './file-references.ts';
import { type Read, readPathOrUrl } from './read-bytes.ts';

export interface CollectRequest {
  /** A path or URL, or the text itself. A text can name only `files` and the web addresses of templates. */
  readonly template: string | SourceFile;
  readonly environments?: readonly (string | SourceFile)[];
  /** Each is `key=value`. If there is only one, it may hold several with `;` between. */
  readonly parameters?: readonly string[];
  /** Each is `key=path`, and the path is relative to the template. */
  readonly parameterFiles?: readonly string[];
  /** Files that are at hand already, by the names that are written for them. */
  readonly files?: ReadonlyMap<string, string>;
  /** Where relative paths start, and what files are named relative to. */
  readonly cwd?: string;
  readonly read?: Read;
  readonly limits: Limits;
}

export interface CollectedSource extends Checked<StackSource | undefined> {
  /** Every file that was read, by name, for showing the lines that diagnostics point at. */
  readonly texts: ReadonlyMap<string, string>;
}

/** The text of a malformed one is not shown: it may be the tail of a password. */
function assignments(items: readonly string[], what: string, report: Report): [string, string][] {
  return items.flatMap((item, index): [string, string][] => {
    const equals = item.indexOf('=');
    if (equals > 0) return [[item.slice(0, equals), item.slice(equals + 1)]];
    report.error('malformed-parameter', `Malformed ${what} (number ${index + 1}). Use the key=value format.`);
    return [];
  });
}

/** A key that is given several times gets the list of its values. */
function parseParameters(given: readonly string[], report: Report): Map<string, Value> {
  const items = given.length === 1 ? (given[0] as string).replace(/;$/, '').split(';') : given;
  const parameters = new Map<string, Value>();
  for (const [key, text] of assignments(items, 'parameter', report)) {
    const earlier = parameters.get(key);
    const all = earlier && (earlier.kind === 'list' ? earlier.items : [earlier]);
    parameters.set(key, all ? list([...all, string(text)]) : string(text));
  }
  return parameters;
}

const bare = ({ name, text }: Located): SourceFile => ({ name, text });

/**
 * Reads a template, its environments and every file that they name, each relative to the file that names it. Only
 * problems with reading are reported. If a file named inside another is missing, the rest is still given, for validation.
 */
export async function collectSource(request: CollectRequest): Promise<CollectedSource> {
  const { files = new Map(), cwd = process.cwd(), read = readPathOrUrl, limits } = request;
  const report = new Report();
  const gatherer = new FileLoader(files, cwd, read, limits, report);
  const parameters = parseParameters(request.parameters ?? [], report);
  const template = await gatherer.open(request.template);
  const environments: Located[] = [];
  for (const given of request.environments ?? []) {
    const environment = await gatherer.open(given);
    if (environment) environments.push(environment);
  }
  for (const [key, path] of assignments(request.parameterFiles ?? [], 'parameter file', report)) {
    const file = await gatherer.load(path, template?.url?.protocol === 'file:' ? template.url : gatherer.cwd, 'data');
    if (file) parameters.set(key, string(file.text));
  }
  if (!template || report.with(undefined).diagnostics.some(isError)) return { ...report.with(undefined), texts: files };

  let values: ReadonlyMap<string, Value> | undefined;
  const given = (name: string): Value | undefined => {
    values ??= new Map([
      ...valuesInEnvironments(environments.map((file) => parseYaml(file, limits).value)),
      ...parameters,
    ]);
    return values.get(name);
  };
  const root = bare(template);
  await gatherer.follow(template, (document) => referencesInTemplate(document, given), 0, root);
  for (const environment of environments) await gatherer.follow(environment, referencesInEnvironment);
  const source: StackSource = {
    template: root,
    environments: environments.map(bare),
    files: gatherer.files,
    links: gatherer.links,
    parameters,
  };
  const texts = new Map([
    ...gatherer.files,
    ...[template, ...environments].map(({ name, text }) => [name, text] as const),
  ]);
  return { ...report.with(source), texts };
}
