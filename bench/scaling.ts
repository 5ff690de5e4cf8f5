import { Terminal } from '../test/cli/terminal.ts';
import { printHead, printRow } from './measure.ts';
import { SCALING_CASES, type ScalingCase, UP } from './scaling-cases.ts';

// Looks for quadratic work, in the cases whose names match the first argument. Commands run in this process, on SQLite
// and the sandbox, in virtual time.

const FACTOR = 10;
/** Ten times the size may cost this many times as much. */
const MOST_GROWTH = 12;
/** Below this, one garbage collection decides the ratio. */
const LEAST_SECONDS = 0.5;
const LIFE = [UP, UP, 'down s --yes'];

/** The processor seconds that each of the case's commands takes. */
async function measure({ files, before = [], commands = LIFE }: ScalingCase, size: number): Promise<number[]> {
  using user = new Terminal({ ...files(size) });
  for (const command of before) await user.ok(command);
  const seconds: number[] = [];
  for (const command of commands) {
    const start = process.cpuUsage();
    await user.ok(command);
    const { user: own, system } = process.cpuUsage(start);
    seconds.push((own + system) / 1e6);
  }
  return seconds;
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

const only = new RegExp(process.argv[2] ?? '');
printHead('Processor time at N and at 10 N', 'Work', 'N', 'At N', 'At 10 N', 'Growth');
for (const each of SCALING_CASES.filter(({ name }) => only.test(name))) {
  const { name, size, commands = [] } = each;
  // The first run loads and compiles the code, which would otherwise hide growth.
  await measure(each, size);
  const [small, large] = [await measure(each, size), await measure(each, size * FACTOR)];
  const print = (label: string, from: number, to: number): void => {
    const growth = `${(to / from).toFixed(1)}×`;
    printRow(
      label,
      size,
      `${from.toFixed(2)} s`,
      `${to.toFixed(2)} s`,
      to > from * MOST_GROWTH && to > LEAST_SECONDS ? `**${growth}**` : growth,
    );
  };
  if (commands.length <= 1) print(name, sum(small), sum(large));
  else for (const [at, command] of commands.entries()) print(`\`${command}\``, small[at] ?? 0, large[at] ?? 0);
}
