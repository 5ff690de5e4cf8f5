import { expect, test } from 'vitest';
import { loadTypes } from '../../src/app/load-types.ts';
import { PAIRS_PER_SEED, pairsOnSandbox } from './pairs.ts';
import { report, simulate } from './simulate.ts';

const SEEDS = 30;
const CHAINS = 8;

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);

async function failuresAmong(seeds: readonly number[]): Promise<string[]> {
  const failures: string[] = [];
  for (const seed of seeds) {
    const outcome = await simulate(seed);
    if (outcome.violations.length > 0) failures.push(report(seed, outcome));
  }
  return failures;
}

test(`${SEEDS} generated lives of a stack keep every promise`, { timeout: 600_000 }, async () => {
  expect(await failuresAmong(range(SEEDS))).toEqual([]);
});

test(`${CHAINS * PAIRS_PER_SEED} generated updates each converge in one operation`, { timeout: 600_000 }, async () => {
  for (const seed of range(CHAINS)) {
    const outcome = await pairsOnSandbox(seed);
    expect(outcome.violations, report(seed, outcome, '--pairs ')).toEqual([]);
  }
});

test('a seed replays exactly', async () => {
  const traces: string[][] = [[], []];
  for (const trace of traces) await simulate(1, { trace: (line) => trace.push(line) });
  expect(traces[0]?.length).toBeGreaterThan(50);
  expect(traces[1]).toEqual(traces[0]);
});

test('without the marker look-up, the simulation reports leaks', async () => {
  const types = (await loadTypes())
    .all()
    .flatMap((type) => (type.kind === 'leaf' && type.recover && !type.naturalKey ? type : []))
    .map((type) => ({ ...type, recover: async () => [] }));
  let leak: string | undefined;
  for (const seed of range(200)) {
    leak = (await simulate(seed, { modules: [{ types }] })).violations.find((line) => line.startsWith('leak: '));
    if (leak) break;
  }
  expect(leak).toMatch(/^leak: (nova|cinder|neutron)\./);
});
