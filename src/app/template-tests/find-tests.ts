import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { decodeText } from '../../runtime/decode-text.ts';
import type { Checked } from '../../template/diagnostics/diagnostic.ts';
import { Report } from '../../template/diagnostics/report.ts';
import type { Limits } from '../../template/limits.ts';
import { isWebAddress } from '../../template/model/file-references.ts';
import { causeOf, type Read, type Readers } from '../source-loader/read-bytes.ts';
import { readTest, type TemplateTest } from './test-file.ts';

export interface FoundTests extends Checked<readonly TemplateTest[]> {
  /** The text of each test file, for showing the lines that diagnostics point at. */
  readonly texts: ReadonlyMap<string, string>;
}

/** Hidden folders, `node_modules` and links to folders are not searched. */
async function testFilesIn(folder: string, cwd: string): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(resolve(cwd, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(/^\.|^node_modules$/.test(entry.name) ? [] : await testFilesIn(path, cwd)));
    else if (/\.test\.ya?ml$/.test(entry.name)) files.push(path);
  }
  return files.sort();
}

/**
 * The files to try before anything runs. The sandbox reads its settings itself, so only here is `--files-root` applied to
 * them. A misspelt template would get its step refused, and a step that expects a refusal would pass without testing anything.
 */
function filesNamedBy({ cloud, steps }: TemplateTest): Set<string> {
  const inputs = steps.flatMap((step) => (step.inputs ? [step.inputs.template, ...step.inputs.environments] : []));
  return new Set([...(cloud === undefined ? [] : [cloud]), ...inputs.filter((path) => !isWebAddress(path))]);
}

/** Reads the tests that the paths name: files, and the `*.test.yaml` below folders. */
export async function findTests(
  paths: readonly string[],
  cwd: string,
  readers: Readers,
  limits: Limits,
): Promise<FoundTests> {
  const report = new Report();
  const texts = new Map<string, string>();
  const tests: TemplateTest[] = [];
  async function attempt<T>(subject: string, work: () => Promise<T>): Promise<T | undefined> {
    return work().catch((error: unknown) =>
      report.error('missing-file', `Could not read ${subject}: ${causeOf(error)}`),
    );
  }
  const textAt = (path: string, read: Read, namedBy?: string): Promise<string | undefined> =>
    attempt(namedBy ? `${path}, which ${namedBy} names` : path, async () =>
      decodeText(await read(pathToFileURL(resolve(cwd, path)), limits.fileBytes), path),
    );

  for (const path of paths) {
    const names = await attempt(path, async () =>
      (await stat(resolve(cwd, path))).isDirectory() ? testFilesIn(path, cwd) : [path],
    );
    if (names?.length === 0) report.error('missing-file', `There is no *.test.yaml in ${path}.`);
    for (const name of names ?? []) {
      const text = texts.has(name) ? undefined : await textAt(name, readers.forArguments);
      if (text === undefined) continue;
      texts.set(name, text);
      const test = report.take(readTest({ name, text }, limits));
      if (!test) continue;
      for (const file of filesNamedBy(test)) await textAt(file, readers.forReferences, name);
      tests.push(test);
    }
  }
  return { ...report.with(tests), texts };
}
