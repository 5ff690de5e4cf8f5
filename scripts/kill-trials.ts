// Kills the built command with SIGKILL at random moments of create, update and delete on the cloud that OS_CLOUD names,
// runs the same command again, and counts what is left over. Nothing else may use that project meanwhile.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { loadCloudConfig } from '../src/openstack/config.ts';
import { connect } from '../src/openstack/connect.ts';
import { nodeTransport } from '../src/openstack/http/node-transport.ts';
import { systemClock } from '../src/runtime/clock.ts';
import { systemRandom } from '../src/runtime/random.ts';
import { inventoryOf } from '../test/support/inventory.ts';

const { values: flags } = parseArgs({
  options: {
    kills: { type: 'string', default: '30' },
    cli: { type: 'string', default: resolve(import.meta.dirname, '../dist/brazier.js') },
  },
});
const wanted = Number(flags.kills);
const config = process.env.OS_CLOUD && loadCloudConfig({ cloud: process.env.OS_CLOUD, env: process.env });
if (!config || !(wanted > 0)) {
  console.error('Usage: OS_CLOUD=NAME npm run test:kill -- [--kills 30] [--cli dist/brazier.js]');
  process.exit(2);
}
const transport = nodeTransport(config.tls ?? {}, process.env);
const cloud = connect(config, { clock: systemClock, random: systemRandom, transport });
const folder = mkdtempSync(join(tmpdir(), 'brazier-kill-'));

const STACK = 'kill-trial';
const UP = ['up', STACK, '--yes', '-t', resolve(import.meta.dirname, '../test/simulation/example.yaml')];
const COMMANDS = { create: UP, update: [...UP, '--parameter', 'image=fedora'], delete: ['down', STACK, '--yes'] };
type Operation = keyof typeof COMMANDS;

/** Runs the command. Times count from its first report of progress, so that no kill is spent on a process that is still starting. */
async function brazier(args: string[], killAfter?: number) {
  const child = spawn(process.execPath, [flags.cli, ...args, '--state', join(folder, 'state.db')], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let stderr = '';
  let started: number | undefined;
  let timer: NodeJS.Timeout | undefined;
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
    if (started !== undefined || !stderr.includes('IN_PROGRESS')) return;
    started = Date.now();
    if (killAfter !== undefined) timer = setTimeout(() => child.kill('SIGKILL'), killAfter);
  });
  const [stdout, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  clearTimeout(timer);
  return { stdout, stderr, code, killed: signal === 'SIGKILL', took: Date.now() - (started ?? Date.now()) };
}

function fail(problem: string): never {
  console.error(`${problem}\nThe state is kept in ${folder}.`);
  process.exit(1);
}

async function read(...args: string[]) {
  const { stdout, stderr, code } = await brazier([...args, '-f', 'json']);
  return code === 0 ? JSON.parse(stdout) : fail(stderr);
}

const status = async (): Promise<string> => (await read('list'))[0]?.stack_status ?? 'no stack';

const durations = new Map<Operation, number>();
const kills: string[] = [];

/** Runs an operation to its end. Its first run is only timed, so that later kills can be spread over its duration. */
async function finish(operation: Operation): Promise<void> {
  const duration = durations.get(operation);
  const moment = duration !== undefined && kills.length < wanted ? randomInt(duration + 1) : undefined;
  let run = await brazier(COMMANDS[operation], moment);
  if (run.killed) {
    const found = await status();
    kills.push(found);
    const nothingLeftToDelete = operation === 'delete' && found === 'no stack';
    if (!nothingLeftToDelete) run = await brazier(COMMANDS[operation]);
    console.log(`${kills.length}. ${operation} killed after ${moment} ms at ${found}; again: ${await status()}`);
    if (nothingLeftToDelete) return;
  } else durations.set(operation, run.took);
  if (run.code !== 0) fail(`${operation} did not finish:\n${run.stderr}`);
}

const before = await inventoryOf(cloud);
const added = async (): Promise<string[]> => (await inventoryOf(cloud)).filter((line) => !before.includes(line));
let expectedKinds: string[] | undefined;

/** The objects and outputs that replacing the server must not change. Also fails if an object is duplicated. */
async function stableObjects(): Promise<unknown> {
  const objects = await added();
  const kinds = objects.map((line) => line.split(' ', 1).join());
  expectedKinds ??= kinds;
  if (!isDeepStrictEqual(kinds, expectedKinds)) fail(`Objects are missing or duplicated:\n${objects.join('\n')}`);
  return [objects.filter((line) => !line.startsWith('nova/servers')), await read('outputs', STACK)];
}

while (kills.length < wanted) {
  await finish('create');
  const created = await stableObjects();
  await finish('update');
  if (!isDeepStrictEqual(await stableObjects(), created))
    fail('The update replaced a healthy object or changed an output.');
  await finish('delete');
  const orphans = await added();
  if (orphans.length > 0) fail(`Orphans:\n${orphans.join('\n')}`);
}
const midway = kills.filter((found) => found.endsWith('IN_PROGRESS')).length;
console.log(
  `${kills.length} kills, ${midway} of them in mid-operation: all finished, with no duplicate and no orphan.`,
);
rmSync(folder, { recursive: true });
