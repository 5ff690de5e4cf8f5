import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Result, Terminal, template } from './terminal.ts';

const slow = template({
  slow: { type: 'OS::Heat::TestResource', properties: { action_wait_secs: { create: 30 } } },
  after: { type: 'OS::Heat::None', depends_on: 'slow' },
});

const nested = {
  'root.json': template(
    { app: { type: 'lib/app.yaml' } },
    { outputs: { key: { value: { get_attr: ['app', 'key'] } } } },
  ),
  'lib/app.yaml': template(
    {
      disk: { type: 'OS::Cinder::Volume', properties: { size: 1, description: { get_file: 'note.txt' } } },
      key: { type: 'OS::Heat::RandomString' },
    },
    { outputs: { key: { value: { get_attr: ['key', 'value'] } } } },
  ),
  'lib/note.txt': 'from a file',
};

/** Starts a command, and returns when its operation has been running for a second. */
async function inBackground(user: Terminal, command: string): Promise<{ result: Promise<Result>; interrupt(): void }> {
  const interruption = new AbortController();
  const result = user.run(command, { signal: interruption.signal });
  await user.clock.sleep(1_000);
  return { result, interrupt: () => interruption.abort() };
}

test('an interrupted operation says how to carry on, and `why` and `continue` take it from there', async () => {
  using user = new Terminal({ 'slow.json': slow });
  const up = await inBackground(user, 'up s -t slow.json --os-cloud sandbox');
  await user.clock.sleep(15_000);
  const waiting = (await user.ok('why s')).stdout;
  up.interrupt();
  const { status, stderr } = await up.result;

  expect(waiting).toMatch(/slow +OS::Heat::TestResource +CREATE_IN_PROGRESS +for 1\ds\n +waiting for /);
  expect(waiting).toMatch(/after .*\n +blocked by slow\n\nIt times out in 59m/);
  expect(status).toBe(130);
  expect(stderr).toMatch(/Z \[slow\] waiting for .* \(for 1\ds\)\n/);
  expect(stderr).toMatch(/Interrupted.*\n {2}brazier continue s --os-cloud sandbox\n$/);
  expect((await user.ok('why s')).stdout).toContain('Nobody is running this operation');
  expect(await user.json('continue s')).toMatchObject({ stack_status: 'CREATE_COMPLETE' });
});

test('a second command follows the running operation instead of doing it again', async () => {
  using user = new Terminal({ 'slow.json': slow });
  const first = await inBackground(user, 'up s -t slow.json');

  const [second, events] = await Promise.all([user.ok('up s -t slow.json'), user.ok('events s --follow -f json')]);

  expect((await first.result).status).toBe(0);
  expect(second.stderr).toMatch(/^Carrying on[\s\S]*\[after\] CREATE_COMPLETE/);
  const lines = events.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.map((event) => `${event.resource_name} ${event.resource_status.replace('CREATE_', '')}`)).toEqual([
    's IN_PROGRESS',
    'slow IN_PROGRESS',
    'slow COMPLETE',
    'after IN_PROGRESS',
    'after COMPLETE',
    's COMPLETE',
  ]);
});

test.each([
  ['cancel s', 'CREATE_FAILED'],
  ['cancel s --rollback', 'ROLLBACK_COMPLETE'],
  ['down s --yes', 'DELETE_COMPLETE'],
])('"%s" succeeds, and the command that it stopped fails', async (command, status) => {
  using user = new Terminal({ 'slow.json': slow });
  const up = await inBackground(user, 'up s -t slow.json');
  expect(await user.json(command)).toMatchObject({ stack_status: status });
  expect((await up.result).status).toBe(1);
});

test('hooks in a nested stack are cleared by path', async () => {
  const hooks = { resource_registry: { resources: { app: { '*': { hooks: 'pre-create' } } } } };
  using user = new Terminal({ ...nested, 'hooks.json': hooks });
  const up = await inBackground(user, 'up s -t root.json -e hooks.json');

  expect(await user.run('clear-hook s disk')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('app/disk (pre-create)'),
  });
  expect((await user.ok('clear-hook s app/d*')).stderr).toBe('Cleared pre-create on app/disk.\n');
  await user.ok('clear-hook s --hook pre-create');
  expect((await up.result).status).toBe(0);
});

test('a stack is suspended, resumed and checked, and a nested resource marked unhealthy is replaced', async () => {
  using user = new Terminal(nested);
  await user.ok('up s -t root.json');
  const { key } = await user.json('outputs s');
  for (const verb of ['suspend', 'resume', 'check']) {
    expect(await user.json(`${verb} s`)).toMatchObject({ stack_status: `${verb.toUpperCase()}_COMPLETE` });
  }

  await user.ok('mark-unhealthy s app/key leaked');

  expect((await user.ok('resources s -n 1')).stdout).toMatch(/app\/key .*CHECK_FAILED .*leaked/);
  await user.ok('up s -t root.json --yes');
  expect(await user.json('outputs s')).not.toEqual({ key });
  expect((await user.ok('graph s')).stdout).toMatch(/subgraph r0\["app · .*\n +r1\["disk<br\/>OS::Cinder::Volume/);
});

test('a snapshot is made, restored and deleted by its label', async () => {
  const text = (value: string) => template({}, { outputs: { text: { value } } });
  using user = new Terminal({ 'old.json': text('old'), 'new.json': text('new') });
  await user.ok('up s -t old.json');
  expect(await user.json('snapshot create s monday')).toMatchObject({ name: 'monday', status: 'COMPLETE' });
  await user.ok('up s -t new.json');

  expect((await user.ok('snapshot restore s monday')).stdout).toBe('text  old\n');
  expect((await user.run('snapshot delete s monday')).status).toBe(2);
  await user.ok('snapshot delete s monday --yes');
  expect(await user.json('snapshot list s')).toEqual([]);
});

test('an abandoned stack is adopted with its objects and secrets, from its data alone', async () => {
  using user = new Terminal(nested);
  await user.ok('up old -t root.json');
  const outputs = await user.json('outputs old');
  const disk = await user.json('show old app/disk');

  expect((await user.run('abandon old --yes -o root.json')).stderr).toContain('already exists');
  await user.ok('abandon old --yes -o data.json');
  expect(await user.json('list')).toEqual([]);
  expect(statSync(join(user.folder, 'data.json')).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(join(user.folder, 'data.json'), 'utf8'))).toMatchObject({ name: 'old' });

  await user.ok('adopt new --adopt-file data.json');
  expect(await user.json('outputs new')).toEqual(outputs);
  expect(await user.json('show new app/disk')).toMatchObject({ physical_resource_id: disk.physical_resource_id });
});
