import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type CollectedSource, collectSource } from '../../src/app/source-loader/collect-source.ts';
import { type Read, readPathOrUrl } from '../../src/app/source-loader/read-bytes.ts';
import type { Json } from '../../src/runtime/json.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';

/** A line of `expected.jsonl`: Heat's verdict on one template. */
export interface Entry {
  readonly path: string;
  readonly environments?: readonly string[];
  readonly parameter_values?: Record<string, Json>;
  readonly valid: boolean;
  readonly cause?: string;
  readonly culprit?: string;
}

const FOLDER = process.env.BRAZIER_CORPUS ?? fileURLToPath(new URL('../../../shared/corpus', import.meta.url));

export const ENTRIES: Entry[] = readFileSync(`${FOLDER}/expected.jsonl`, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const offline: Read = async (url, maxBytes) => {
  if (url.protocol !== 'file:') throw new Error('no address in a template is contacted');
  return readPathOrUrl(url, maxBytes);
};

/** `more` are further values, which nested templates get too. */
export function gather(
  { path: template, environments: named = [], parameter_values }: Entry,
  more?: object,
): Promise<CollectedSource> {
  const parameters = Object.entries({ ...parameter_values, ...more }).map(([name, value]) => `${name}=${value}`);
  const environments = [...named, { name: 'more', text: JSON.stringify({ parameter_defaults: more ?? {} }) }];
  return collectSource({ template, environments, parameters, cwd: FOLDER, read: offline, limits: DEFAULT_LIMITS });
}

/** What a table says about a template; its keys are the ends of paths. */
export function listedIn<T>(table: Readonly<Record<string, T>>, { path }: Entry): T | undefined {
  return Object.entries(table).find(([end]) => path.endsWith(`/${end}`))?.[1];
}
