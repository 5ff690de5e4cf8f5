import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { systemClock } from '../../src/runtime/clock.ts';
import { type Result, Terminal, template } from './terminal.ts';

const ROOT = join(import.meta.dirname, '../..');
let build: string;

beforeAll(() => {
  // Inside the checkout, so that the bundle finds its dependencies.
  mkdirSync(join(ROOT, 'node_modules/.cache'), { recursive: true });
  build = mkdtempSync(join(ROOT, 'node_modules/.cache/brazier-'));
  execFileSync(process.execPath, [join(ROOT, 'scripts/build.mjs'), '--code-only', '--out', build]);
});
afterAll(() => rmSync(build, { recursive: true }));

interface Running extends Disposable {
  readonly child: ChildProcessWithoutNullStreams;
  readonly result: Promise<Result>;
  /** Resolves with what it has printed, once its progress matches. */
  says(pattern: RegExp): Promise<string>;
}

function start(user: Terminal, command: string): Running {
  const child = spawn(process.execPath, [join(build, 'brazier.js'), ...command.split(' ')], {
    cwd: user.folder,
    env: user.env,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (output[name] += chunk));
  const result = once(child, 'close').then(([status]) => ({ status, ...output }));
  const says = async (pattern: RegExp): Promise<string> => {
    while (!pattern.test(output.stderr + output.stdout)) {
      const ended = await Promise.race([once(child.stderr, 'data'), once(child.stdout, 'data'), result]);
      if ('status' in ended) throw new Error(`it ended before saying ${pattern}:\n${output.stderr}`);
    }
    return output.stdout;
  };
  return { child, result, says, [Symbol.dispose]: () => child.kill('SIGKILL') };
}

const FILES = {
  'stack.json': template({
    first: { type: 'OS::Neutron::Net', properties: { name: 'twin' } },
    second: { type: 'OS::Neutron::Net', depends_on: 'first', properties: { name: 'twin' } },
  }),
  'hang.yaml': 'faults: [{kind: slow-reply, call: neutron.createNetwork, nth: 2, by: 1h}]',
};

const twins = (user: Terminal): Promise<{ id: string }[]> =>
  user.onCloud((cloud) => cloud.service('neutron').list('/networks', 'networks', { query: { name: 'twin' } }));

test.each(['SIGKILL', 'SIGINT'] as const)(
  'after %s in mid-request the same command finishes the stack',
  async (signal) => {
    using user = new Terminal(FILES, systemClock);
    using first = start(user, 'up s -t stack.json --faults hang.yaml');
    await first.says(/\[second\] CREATE_IN_PROGRESS/);
    await expect.poll(() => twins(user), { timeout: 30_000 }).toHaveLength(2);

    first.child.kill(signal);

    const interrupted = {
      status: 130,
      stderr: expect.stringMatching(/Carry on with:\n {2}brazier continue s --faults hang.yaml\n$/),
    };
    expect(await first.result).toMatchObject(signal === 'SIGINT' ? interrupted : { status: null });
    expect(await start(user, 'up s -t stack.json').result).toMatchObject({ status: 0 });
    expect((await twins(user)).map(({ id }) => id).sort()).toEqual(Object.values(await user.ids('s')).sort());
  },
);

test('a listening sandbox is a cloud like any other, with the clouds.yaml that it prints', async () => {
  using user = new Terminal(FILES, systemClock);
  using sandbox = start(user, 'sandbox --listen 127.0.0.1:0');
  const clouds = await sandbox.says(/listening[\s\S]*sandbox-admin/);
  user.write('wrong/clouds.yaml', clouds.replace('password: sandbox', 'password: wrong'));
  user.write('clouds.yaml', clouds);

  using up = start(user, 'up s -t stack.json --os-cloud sandbox-demo');
  up.child.stdout.destroy();
  up.child.stderr.destroy();
  expect((await up.result).status).toBe(0);
  expect(await twins(user)).toHaveLength(2);
  expect(await user.json('list')).toEqual([]);

  const env = { OS_CLIENT_CONFIG_FILE: join(user.folder, 'wrong/clouds.yaml') };
  expect((await user.run('list --os-cloud sandbox-demo', { env })).status).toBe(2);
  sandbox.child.kill('SIGTERM');
  expect((await sandbox.result).status).toBe(0);
});

test('the built command runs a TypeScript plug-in from a folder where Brazier is not installed', async () => {
  using user = new Terminal();
  cpSync(join(ROOT, 'examples/plugin'), user.folder, { recursive: true });
  expect(await start(user, 'up s -t stack.yaml --plugin snapshot.ts').result).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/size\W+2/),
  });
});
