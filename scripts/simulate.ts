// Runs many seeds of the simulation, or replays one with a trace.
import { parseArgs } from 'node:util';
import { type ChainOutcome, pairsOnCloud, pairsOnSandbox } from '../test/simulation/pairs.ts';
import { type Outcome, report, simulate } from '../test/simulation/simulate.ts';

const { values: flags } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    count: { type: 'string' },
    seed: { type: 'string' },
    pairs: { type: 'boolean' },
    cloud: { type: 'string' },
  },
});
const { cloud, pairs } = flags;
const range = flags.seed ? [flags.seed, 1] : [flags.from, flags.count ?? (cloud ? 30 : 1000)];
const [from, count] = range.map(Number) as [number, number];
if (!Number.isInteger(from) || !Number.isInteger(count) || count < 1) {
  console.error('Usage: npm run simulate -- [--pairs | --cloud NAME] [--from 1] [--count 1000] [--seed SEED]');
  process.exit(2);
}
const trace = flags.seed ? console.log : undefined;
const mode = cloud ? `--cloud ${cloud} ` : pairs ? '--pairs ' : '';

function tallied({ violations, endings }: ChainOutcome): Outcome {
  const tally = new Map<string, number>();
  for (const [status = ''] of endings.map((ending) => ending.split(',')))
    tally.set(status, (tally.get(status) ?? 0) + 1);
  return { violations, tally };
}

async function run(seed: number): Promise<Outcome> {
  if (cloud) return tallied(await pairsOnCloud(cloud, seed, trace));
  return pairs ? tallied(await pairsOnSandbox(seed, trace)) : simulate(seed, { trace });
}

const totals = new Map<string, number>();
let failed = 0;

function progress(done: number): string {
  const { user, system } = process.cpuUsage();
  return `${failed} of ${done} seeds failed, in ${Math.round((user + system) / 1e6)} s of processor time.`;
}

for (let seed = from; seed < from + count; seed++) {
  const outcome = await run(seed);
  for (const [what, times] of outcome.tally) totals.set(what, (totals.get(what) ?? 0) + times);
  if (outcome.violations.length > 0) {
    failed++;
    console.log(report(seed, outcome, mode));
  }
  if (cloud || (seed - from + 1) % 50 === 0) console.error(progress(seed - from + 1));
}
for (const what of [...totals.keys()].sort()) console.log(`${String(totals.get(what)).padStart(8)}  ${what}`);
console.log(progress(count));
process.exitCode = failed > 0 ? 1 : 0;
