import { execFileSync } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import type { Changes } from '../src/store/contracts/store.ts';
import { BRAZIER, type Cost, commands, inTemporaryFolder, medianOf, printHead, printRow, timed } from './measure.ts';
import { onBrazier } from './peers.ts';
import { sharing, UP } from './scaling-cases.ts';
import { diamond, hot, value } from './workloads.ts';

// Benchmarks that compare Brazier with no other tool.

async function repeated(rounds: number, run: () => Promise<Cost>): Promise<Cost> {
  const costs: Cost[] = [];
  while (costs.length < rounds) costs.push(await run());
  return medianOf(costs);
}

export async function growth(rounds: number, sizes: readonly number[]): Promise<void> {
  printHead('Growth: a diamond, created and deleted', 'Resources', 'Time', 'Each', 'Peak memory', 'Each');
  for (const size of sizes) {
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
  const library: typeof import('../src/index.ts') = await import(join(dirname(BRAZIER), 'index.js'));
  const { loadSource, openStacks } = library;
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

export async function sharedList(): Promise<void> {
  printHead('1,500 members that each get the list of 1,500 addresses, created', 'Time', 'Peak memory', 'State');
  await inTemporaryFolder(async (folder) => {
    writeFileSync(join(folder, 'stack.json'), JSON.stringify(sharing(1_500)['stack.json']));
    const line = [process.execPath, BRAZIER, ...UP.split(' '), '--os-cloud', 'sandbox', '--state', 'state.db'];
    const { seconds, megabytes = 0 } = await commands([line], folder);
    const stored = statSync(join(folder, 'state.db')).size / 2 ** 20;
    printRow(`${seconds.toFixed(2)} s`, `${Math.round(megabytes)} MB`, `${stored.toFixed(1)} MB`);
  });
}

/** It runs from a bundle, as the command does, because code that tsx has compiled is much slower. */
export async function scaling(only: string): Promise<void> {
  const outfile = join(import.meta.dirname, '../node_modules/.cache/bench/scaling.mjs');
  const entryPoints = [join(import.meta.dirname, 'scaling.ts')];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    target: 'node20',
    format: 'esm',
  });
  execFileSync(process.execPath, [outfile, only], { stdio: 'inherit' });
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
