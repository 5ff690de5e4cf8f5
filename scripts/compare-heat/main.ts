// Replays the same requests at Heat and at Brazier, on one cloud, and reports where their answers differ.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { openCloud } from '../../src/app/open-cloud.ts';
import { isJsonObject } from '../../src/runtime/json.ts';
import { GUESTS } from './guests.ts';
import { KNOWN_DIFFERENCES } from './known-differences.ts';
import { LIFECYCLES } from './lifecycles.ts';
import { READS } from './reads.ts';
import { REFUSALS } from './refusals.ts';
import { type Scenario, Session } from './session.ts';

const options = { all: { type: 'boolean' }, keep: { type: 'string' } } as const;
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const [heat, brazier, filter = ''] = positionals;
if (!heat || !brazier) {
  process.stderr.write('usage: npm run compare:heat -- [--all] [--keep FOLDER] HEAT_URL BRAZIER_URL [PATTERN]\n');
  process.exit(2);
}

const { cloud } = await openCloud({});
const { projectId } = await cloud.identity();

async function replay(url: string, name: string, scenario: Scenario): Promise<Map<string, string>> {
  const session = new Session(`${url}/v1/${projectId}`, await cloud.token(), `compare.${name}`);
  await scenario(session).catch((error: Error) => session.note('broke off', error.message));
  await session.cleanUp();
  return new Map([...session.notes].flatMap(([label, value]) => leaves(`${name}: ${label}:`, value)));
}

/** Heat is slow, so with `--keep` it is asked only once. */
async function answersOfHeat(url: string, name: string, scenario: Scenario): Promise<Map<string, string>> {
  if (!values.keep) return replay(url, name, scenario);
  const file = join(values.keep, `${name}.json`);
  mkdirSync(values.keep, { recursive: true });
  if (!existsSync(file)) writeFileSync(file, JSON.stringify([...(await replay(url, name, scenario))]));
  return new Map(JSON.parse(readFileSync(file, 'utf8')));
}

function leaves(place: string, value: unknown): [string, string][] {
  const members = isJsonObject(value) || Array.isArray(value) ? Object.entries(value) : [];
  if (members.length === 0) return [[place, JSON.stringify(value)]];
  return members.flatMap(([key, member]) => leaves(`${place} ${key}`, member));
}

const counts = { same: 0, known: 0, unexplained: 0 };
for (const [name, scenario] of Object.entries({ ...REFUSALS, ...READS, ...LIFECYCLES, ...GUESTS })) {
  if (!new RegExp(filter).test(name)) continue;
  const theirs = await answersOfHeat(heat, name, scenario);
  const ours = await replay(brazier, name, scenario);
  for (const place of new Set([...theirs.keys(), ...ours.keys()])) {
    const isSame = theirs.get(place) === ours.get(place);
    const verdict = isSame
      ? 'same'
      : KNOWN_DIFFERENCES.some(([pattern]) => pattern.test(place))
        ? 'known'
        : 'unexplained';
    counts[verdict]++;
    if (verdict === 'unexplained' || (values.all && !isSame))
      process.stdout.write(`${place}\n  Heat:    ${theirs.get(place) ?? '-'}\n  Brazier: ${ours.get(place) ?? '-'}\n`);
  }
}
process.stdout.write(
  `${counts.same} values the same, ${counts.known} known to differ, ${counts.unexplained} unexplained\n`,
);
process.exit(counts.unexplained > 0 || counts.same === 0 ? 1 : 0);
