import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSource, openStacks } from '../src/index.ts';
import type { Changes } from '../src/store/contracts/store.ts';
import { BRAZIER, type Cost, commands, inTemporaryFolder, medianOf, printHead, printRow, timed } from './measure.ts';
import { onBrazier } from './peers.ts';
import { diamond, hot, value } from './workloads.ts';

// Benchmarks that compare Brazier with no other tool.

async function repeated(rounds: number, run: () => Promise<Cost>): Promise<Cost> {
  const costs: Cost[] = [];
  while (costs.length < rounds) costs.push(await run());
  return medianOf(costs);
}

export async function growth(rounds: number): Promise<void> {
  printHead('Growth: a diamond, created and deleted', 'Resources', 'Time', 'Each', 'Peak memory', 'Each');
  for (const size of [1_000, 10_000, 50_000]) {
    const limits = ['--limit', 'resources=50000', '--limit', 'fileBytes=20000000,valueNodes=5000000'];
    const { seconds, megabytes = 0 } = await repeated(rounds, () => onBrazier(diamond(size), limits));
    const each = (amount: number): string => ((amount * 1000) / size).toFixed(2);
    printRow(
      size,
      `${seconds.toFixed(2)} s`,
      `${each(seconds)} ms`,
      `${Math.round(megabytes)} MB`,
      `${each(megabytes)} kB`,
    );
  }
}

export async function smallUpdates(): Promise<void> {
  printHead('Updates of a stack of 10,000 values', 'Changed', 'Time', 'Resource rows written', 'Events written');
  await inTemporaryFolder(async (cwd) => {
    const { stacks, store, close } = await openStacks({ cloud: 'sandbox', state: 'state.db', cwd });
    const commits: Changes[] = [];
    const commit = store.commit.bind(store);
    store.commit = (claim, changes) => {
      commits.push(changes);
      return commit(claim, changes);
    };
    const up = async (first: string): Promise<void> => {
      const resources = Array.from({ length: 10_000 }, (_, index) => [`r${index}`, value(index === 0 ? first : index)]);
      const source = await loadSource({
        template: { name: 'stack.yaml', text: JSON.stringify(hot(Object.fromEntries(resources))) },
      });
      await stacks.wait((await (await stacks.propose('bench', source)).apply()).id);
    };
    await up('old');
    for (const changed of ['one', 'none']) {
      commits.length = 0;
      const { seconds } = await timed(() => up('new'));
      const written = (key: 'instances' | 'events'): number =>
        commits.flatMap((changes): readonly unknown[] => changes[key] ?? []).length;
      printRow(changed, `${seconds.toFixed(2)} s`, written('instances'), written('events'));
    }
    await close();
  });
}

export async function startUp(): Promise<void> {
  printHead('Start-up: medians of 15', 'Command', 'Time', 'Over bare Node');
  await inTemporaryFolder(async (folder) => {
    writeFileSync(join(folder, 'empty.js'), '');
    const template = new URL('../tools/lab/examples/server.yaml', import.meta.url).pathname;
    const time = async (...args: string[]): Promise<number> =>
      (await repeated(15, () => commands([[process.execPath, ...args]], folder))).seconds;
    const bare = await time('empty.js');
    for (const args of [['--version'], ['validate', template]]) {
      const seconds = await time(BRAZIER, ...args);
      printRow(args[0], `${seconds.toFixed(3)} s`, `${(seconds - bare).toFixed(3)} s`);
    }
  });
}
