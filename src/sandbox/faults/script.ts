import { readFile } from 'node:fs/promises';
import { decodeText } from '../../runtime/decode-text.ts';
import { isJsonObject } from '../../runtime/json.ts';
import { likelyYamlMistake } from '../../runtime/yaml-mistakes.ts';
import { checkFault, checkSettings, FaultScriptError, refuseIfAny, type Vocabulary } from './check.ts';
import type { FaultSpec, Settings } from './schema.ts';

export interface FaultScript {
  readonly settings: Settings;
  readonly faults: readonly FaultSpec[];
}

async function readYaml(path: string): Promise<unknown> {
  const { load, CORE_SCHEMA } = await import('js-yaml');
  let text = '';
  try {
    text = decodeText(await readFile(path), 'it');
    return load(text, { schema: CORE_SCHEMA });
  } catch (error) {
    const { mark, reason, message } = error as Error & { mark?: { line: number; column: number }; reason?: string };
    const place = mark ? `${path}:${mark.line + 1}:${mark.column + 1}` : path;
    const cause = (mark && likelyYamlMistake(text, mark.line + 1)) ?? reason ?? message;
    throw new FaultScriptError(`${place}: cannot read the faults file: ${cause}`);
  }
}

/** Throws `FaultScriptError` with every mistake in the file. */
export async function readFaultScript(path: string, vocabulary: Vocabulary): Promise<FaultScript> {
  const document = (await readYaml(path)) ?? {};
  if (!isJsonObject(document)) throw new FaultScriptError(`${path}: a faults file is a map of "settings" and "faults"`);
  const settings = document.settings ?? {};
  const faults = document.faults ?? [];
  const problems = [
    ...Object.keys(document)
      .filter((key) => key !== 'settings' && key !== 'faults')
      .map((key) => `"${key}" is not a section; use settings and faults`),
    ...checkSettings(settings, vocabulary).map((problem) => `settings: ${problem}`),
    ...(Array.isArray(faults)
      ? faults.flatMap((fault, index) =>
          checkFault(fault, vocabulary).map((problem) => `fault ${index + 1}: ${problem}`),
        )
      : ['"faults" must be a list']),
  ];
  refuseIfAny(problems.map((problem) => `${path}: ${problem}`));
  return { settings, faults } as unknown as FaultScript;
}
