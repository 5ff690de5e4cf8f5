import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Cost {
  readonly seconds: number;
  /** Peak memory, if the benchmark started the process that it measures. */
  readonly megabytes?: number;
  readonly calls?: number;
}

export const BRAZIER = process.env.BRAZIER_BENCH_COMMAND ?? new URL('../dist/brazier.js', import.meta.url).pathname;

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)] ?? Number.NaN;
}

export function medianOf(costs: readonly Cost[]): Cost {
  const of = (key: keyof Cost) =>
    percentile(
      costs.flatMap((cost) => cost[key] ?? []),
      0.5,
    );
  return { seconds: of('seconds'), megabytes: of('megabytes') || undefined, calls: of('calls') || undefined };
}

/** A field of Linux's status file for a process: `VmRSS` now, or `VmHWM` at its peak. */
export function megabytesOf(pid: number | undefined, field: 'VmRSS' | 'VmHWM'): number {
  try {
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

export async function timed(work: () => Promise<unknown>): Promise<Cost> {
  const began = performance.now();
  await work();
  return { seconds: (performance.now() - began) / 1000 };
}

/** Runs commands one after another. Their time is summed, start-up included. */
export async function commands(lines: readonly (readonly string[])[], cwd: string, env: object = {}): Promise<Cost> {
  let megabytes = 0;
  const { seconds } = await timed(async () => {
    for (const [program = '', ...args] of lines) {
      const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
      let tail = '';
      child.stderr.on('data', (chunk) => {
        tail = (tail + chunk).slice(-2_000);
      });
      const watch = setInterval(() => {
        megabytes = Math.max(megabytes, megabytesOf(child.pid, 'VmHWM'));
      }, 20);
      const [status] = await once(child, 'close').finally(() => clearInterval(watch));
      if (status !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${status}:\n${tail}`);
    }
  });
  return { seconds, megabytes };
}

export async function inTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(process.env.BRAZIER_BENCH_FOLDER ?? tmpdir(), 'brazier-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function printRow(...cells: readonly unknown[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

export function printHead(title: string, ...columns: readonly string[]): void {
  console.log(`\n${title}\n`);
  printRow(...columns);
  printRow(...columns.map(() => '---'));
}
