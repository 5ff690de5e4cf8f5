// Usage: npm run fuzz [-- --seed N --count N PARSER…]. Gives each parser long, repetitive inputs, and fails if one
// crashes it or takes too much processor time.
import { parseArgs } from 'node:util';
import { runInNewContext } from 'node:vm';
import { seededRandom } from '../src/runtime/random.ts';
import { feed, PARSERS, type Parser, randomInput, textOf } from '../test/fuzz/parsers.ts';

/** A longer input is tried only after a shorter one was quick. Patterns are refused beyond the second length. */
const LENGTHS = [8, 15_000, 200_000];
const MOST_SECONDS = 2;
const GIVE_UP_MILLISECONDS = 10_000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: '1' }, count: { type: 'string', default: '300' } },
});

/** Throws if the parser crashes or is given up on. */
function secondsFor(parser: Parser, text: string): number {
  const start = process.cpuUsage();
  runInNewContext('work()', { work: () => feed(parser, text) }, { timeout: GIVE_UP_MILLISECONDS });
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

for (const [name, parser] of Object.entries(PARSERS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  const random = seededRandom(Number(values.seed));
  let slowest = 0;
  for (let count = Number(values.count); count > 0; count--) {
    const input = randomInput(parser, random);
    for (const length of LENGTHS) {
      try {
        const seconds = secondsFor(parser, textOf(input, length));
        slowest = Math.max(slowest, seconds);
        if (seconds > MOST_SECONDS) throw new Error(`it took ${seconds.toFixed(1)} s`);
      } catch (error) {
        console.log(`${name}, ${length} characters of ${JSON.stringify(input)}: ${String(error).slice(0, 100)}`);
        process.exitCode = 1;
        break;
      }
    }
  }
  console.log(`${name}: ${values.count} inputs; the slowest took ${slowest.toFixed(2)} s`);
}
