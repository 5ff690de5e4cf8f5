// Runs many seeds of the deterministic simulation, or replays one with a trace.
import { parseArgs } from 'node:util';
import { report, simulate } from '../test/simulation/simulate.ts';

const { values: flags } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    count: { type: 'string', default: '1000' },
    seed: { type: 'string' },
  },
});
const [from, count] = (flags.seed ? [flags.seed, 1] : [flags.from, flags.count]).map(Number) as [number, number];
if (!Number.isInteger(from) || !Number.isInteger(count) || count < 1) {
  console.error('Usage: npm run simulate -- [--from 1] [--count 1000] | --seed SEED');
  process.exit(2);
}

const totals = new Map<string, number>();
let failed = 0;

function progress(done: number): string {
  const { user, system } = process.cpuUsage();
  return `${failed} of ${done} seeds failed, in ${Math.round((user + system) / 1e6)} s of processor time.`;
}

for (let seed = from; seed < from + count; seed++) {
  const outcome = await simulate(seed, { trace: flags.seed ? console.log : undefined });
  for (const [what, times] of outcome.tally) totals.set(what, (totals.get(what) ?? 0) + times);
  if (outcome.violations.length > 0) {
    failed++;
    console.log(report(seed, outcome));
  }
  if ((seed - from + 1) % 50 === 0) console.error(progress(seed - from + 1));
}
for (const what of [...totals.keys()].sort()) console.log(`${String(totals.get(what)).padStart(8)}  ${what}`);
console.log(progress(count));
process.exitCode = failed > 0 ? 1 : 0;
