import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { readersWithin } from '../../app/source-loader/files-root.ts';
import { causeOf, readPathOrUrl } from '../../app/source-loader/read-bytes.ts';
import { findTests } from '../../app/template-tests/find-tests.ts';
import { runTest } from '../../app/template-tests/run-test.ts';
import { orThrow } from '../../template/diagnostics/diagnostic.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT, UsageError } from '../exit.ts';
import { renderDiagnostics } from '../render/diagnostics.ts';
import { junitXml, renderTestResult, type TestResult } from '../render/test-results.ts';
import { bad, count, good } from '../render/text.ts';

function writeReport({ cwd }: Context, file: string, results: readonly TestResult[]): void {
  try {
    mkdirSync(dirname(resolve(cwd, file)), { recursive: true });
    writeFileSync(resolve(cwd, file), junitXml(results));
  } catch (error) {
    throw new UsageError(`${file} cannot be written: ${causeOf(error)}.`);
  }
}

export async function test(
  context: Context,
  paths: readonly string[],
  options: FormatOptions & { readonly junit?: string; readonly filesRoot?: string },
): Promise<number> {
  const { cwd, clock, signal } = context;
  const { limits, plugins, debug } = context.settings;
  const readers = await clock.during(readersWithin(options.filesRoot, cwd, readPathOrUrl));
  const found = await clock.during(findTests(paths.length > 0 ? paths : ['.'], cwd, readers, limits));
  context.texts = found.texts;
  const tests = orThrow(found);
  if (found.diagnostics.length > 0) context.say(`${renderDiagnostics(found.diagnostics, found.texts)}\n`);

  const results: TestResult[] = [];
  for (const each of tests) {
    const start = clock.now();
    const steps = await clock.during(
      runTest(each, { cwd, limits, plugins, debug, signal, read: readers.forReferences }),
    );
    const passed = steps.every(({ status }) => status === 'passed');
    const result = { file: each.file.name, passed, seconds: (clock.now() - start) / 1000, steps };
    results.push(result);
    if (options.format !== 'json') context.print(renderTestResult(result));
  }
  if (options.junit !== undefined) writeReport(context, options.junit, results);
  const failed = results.filter(({ passed }) => !passed).length;
  const total = count(results.length, 'test');
  await context.report(
    options,
    results,
    () => `\n${failed > 0 ? bad(`${failed} of ${total} failed`) : good(`${total} passed`)}.`,
  );
  return failed > 0 ? EXIT.failed : EXIT.done;
}
