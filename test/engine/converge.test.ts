import { expect, test } from 'vitest';
import { TEST_POSTGRES } from '../support/store.ts';
import { createWorld, hot } from '../support/world.ts';
import { network, networksIn, outputs, statusesIn, thing, value } from './support.ts';

const after = (name: string) => ({ depends_on: name });

test('resources are made in order, side by side where they can be, and deleted in reverse', async () => {
  await using world = await createWorld();
  const slow = { wait_secs: 10 };
  const began = world.clock.now();
  const { id } = await world.up('s', hot({ a: thing(slow), b: thing(slow, after('a')), c: thing(slow, after('a')) }));
  expect(world.clock.now() - began).toBeLessThan(21_000);
  await world.down('s');
  const done = (await world.history(id)).filter((line) => line.endsWith('COMPLETE'));
  expect([done[0], done.at(-1)]).toEqual(['a CREATE_COMPLETE', 'a DELETE_COMPLETE']);
  expect(done).toHaveLength(6);
});

test('a replaced resource is deleted only once its dependents have moved to the new one', async () => {
  await using world = await createWorld();
  const template = (version: string) =>
    hot(
      { a: thing({ update_replace_value: version }), b: thing({ value: { get_resource: 'a' } }) },
      outputs({ b: { get_attr: ['b', 'output'] } }),
    );
  await world.up('s', template('1'));
  const before = await world.ids('s');
  await world.up('s', template('2'));
  const now = await world.ids('s');
  expect(now.a).not.toBe(before.a);
  expect(now.b).toBe(before.b);
  expect(await world.outputs('s')).toEqual({ b: now.a });
  expect((await world.history('s')).slice(4).filter((line) => line.endsWith('COMPLETE'))).toEqual([
    'a CREATE_COMPLETE',
    'b UPDATE_COMPLETE',
    'a DELETE_COMPLETE',
  ]);
});

test('an update that changes nothing touches no resource, in nested stacks either', async () => {
  await using world = await createWorld();
  const template = hot({
    net: network(),
    group: { type: 'OS::Heat::ResourceGroup', properties: { count: 2, resource_def: { type: 'child.yaml' } } },
  });
  const files = { 'child.yaml': hot({ net: network(), name: value({ get_attr: ['net', 'name'] }) }) };
  await world.up('s', template, { files });
  const [history, calls] = [await world.history('s'), world.sandbox.calls.length];
  await world.up('s', template, { files });
  expect(await world.history('s')).toEqual(history);
  expect(world.sandbox.calls.slice(calls).filter(({ method }) => method !== 'GET')).toEqual([]);
});

test('a failure names its resource and line, and the next update keeps what is healthy', async () => {
  await using world = await createWorld();
  const template = (fail: boolean) => `heat_template_version: 2021-04-16
resources:
  good: {type: OS::Neutron::Net}
  bad: {type: OS::Heat::TestResource, properties: {fail: ${fail}}, depends_on: good}
  never: {type: OS::Heat::TestResource, depends_on: bad}
`;
  expect(await world.tryUp('s', template(true))).toMatchObject({
    stack_status: 'CREATE_FAILED',
    failure: { path: ['bad'], span: { file: 'stack.yaml', line: 4 }, line: expect.stringContaining('bad: {') },
  });
  expect(await statusesIn(world, 's')).toEqual({
    good: 'CREATE_COMPLETE',
    bad: 'CREATE_FAILED',
    never: 'INIT_COMPLETE',
  });
  const { good } = await world.ids('s');
  await world.up('s', template(false));
  expect(networksIn(world)).toEqual([good]);
});

test('a stack that runs out of time says what it was waiting for', async () => {
  await using world = await createWorld();
  const began = world.clock.now();
  const stack = await world.tryUp('s', hot({ slow: thing({ action_wait_secs: { create: -1 } }) }), {
    timeoutMinutes: 2,
  });
  expect(stack.stack_status).toBe('CREATE_FAILED');
  expect(stack.stack_status_reason).toMatch(/^Timed out: .*slow.*waiting for a create that never ends/);
  expect(world.clock.now() - began).toBeLessThan(125_000);
  await world.down('s');
});

test('a failed create is rolled back to nothing', async () => {
  await using world = await createWorld();
  const stack = await world.tryUp('s', hot({ net: network(), bad: thing({ fail: true }, after('net')) }), {
    rollback: true,
  });
  expect(stack).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE', failure: { path: ['bad'] } });
  expect(networksIn(world)).toEqual([]);
  expect(await world.stacks.resources('s')).toEqual([]);
});

test.each(['at once', 'on demand'])('a failed update is rolled back %s to the very objects it had', async (when) => {
  await using world = await createWorld();
  const secret = (salt: string) => ({ type: 'OS::Heat::RandomString', properties: { salt } });
  const shown = outputs({ secret: { get_attr: ['secret', 'value'] }, name: { get_attr: ['net', 'name'] } });
  await world.up('s', hot({ secret: secret('1'), net: network({ name: 'old' }), gone: network() }, shown));
  const before = [await world.ids('s'), await world.outputs('s'), networksIn(world)];
  const next = {
    secret: secret('2'),
    net: network({ name: 'new' }),
    added: network(),
    bad: thing({ fail: true }, { depends_on: ['secret', 'net', 'added'] }),
  };
  await world.tryUp('s', hot(next, shown), { rollback: when === 'at once' });
  if (when === 'on demand') await (await world.stacks.proposeRollback('s')).apply();
  expect((await world.stacks.wait('s')).stack_status).toBe('ROLLBACK_COMPLETE');
  expect([await world.ids('s'), await world.outputs('s'), networksIn(world)]).toEqual(before);
});

test.each([
  [false, 'UPDATE_FAILED', 2],
  [true, 'ROLLBACK_COMPLETE', 1],
])('cancel with rollback %s ends in %s', async (rollback, status, networks) => {
  await using world = await createWorld();
  await world.up('s', hot({ net: network() }));
  await world.start('s', hot({ net: network(), added: network(), slow: thing({ action_wait_secs: { create: 600 } }) }));
  await world.clock.sleep(30_000);
  await world.stacks.cancel('s', { rollback });
  expect((await world.stacks.wait('s')).stack_status).toBe(status);
  expect(networksIn(world)).toHaveLength(networks);
  await expect(world.stacks.cancel('s', { rollback })).rejects.toThrow(`when stack is ${status}`);
});

test.each(['update', 'delete'])('%s from another process supersedes a running create', async (verb) => {
  await using world = await createWorld();
  const { id } = await world.start('s', hot({ net: network(), slow: thing({ action_wait_secs: { create: -1 } }) }));
  await world.clock.sleep(30_000);
  const { stacks } = world.addWorker();
  const source = {
    ...(await stacks.source('s')),
    template: { name: 't', text: JSON.stringify(hot({ net: network() })) },
  };
  await (await (verb === 'update' ? stacks.propose('s', source) : stacks.proposeDelete('s'))).apply();
  expect((await stacks.wait(id)).stack_status).toBe(`${verb.toUpperCase()}_COMPLETE`);
  expect(networksIn(world)).toHaveLength(verb === 'update' ? 1 : 0);
});

test('the same change from a second process follows the first', async () => {
  await using world = await createWorld();
  await world.start('s', hot({ slow: thing({ wait_secs: 60 }) }));
  await world.clock.sleep(30_000);
  const { stacks } = world.addWorker();
  const proposal = await stacks.propose('s', await stacks.source('s'));
  expect(proposal.action).toBe('continue');
  await proposal.apply();
  expect((await stacks.wait('s')).stack_status).toBe('CREATE_COMPLETE');
  expect(await world.history('s')).toEqual(['slow CREATE_IN_PROGRESS', 'slow CREATE_COMPLETE']);
});

test('why names each wait, and what each other resource is blocked by', async () => {
  await using world = await createWorld();
  const files = { 'child.yaml': hot({ slow: thing({ wait_secs: -1 }) }) };
  await world.start(
    's',
    hot({ done: thing(), child: { type: 'child.yaml' }, last: thing({}, { depends_on: ['done', 'child'] }) }),
    { files, timeoutMinutes: 10 },
  );
  await world.clock.sleep(120_000);
  expect(await world.addWorker().stacks.why('s')).toMatchObject({
    running: true,
    seconds_left: 480,
    resources: [
      { path: ['child'], resource_status: 'CREATE_IN_PROGRESS' },
      { path: ['child', 'slow'], waiting: { what: 'a create that never ends' } },
      { path: ['last'], blocked_by: ['child'] },
    ],
  });
});

const servers = (count: number) =>
  hot({
    group: {
      type: 'OS::Heat::ResourceGroup',
      properties: {
        count,
        resource_def: {
          type: 'OS::Nova::Server',
          properties: { name: 'web-%index%', image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }] },
        },
      },
    },
  });

test('a member whose first boot fails is made again, and its group does not fail', async () => {
  await using world = await createWorld();
  world.sandbox.faults.add({ kind: 'fail-boot', target: 'web-1', times: 1 });
  await world.up('s', servers(3));
  expect(world.sandbox.callsTo('nova.createServer')).toHaveLength(4);
});

test('a group that failed halfway is updated in place, and keeps its healthy members', async () => {
  await using world = await createWorld();
  world.sandbox.faults.add({ kind: 'fail-boot', target: 'web-1', times: 3 });
  expect((await world.tryUp('s', servers(2))).stack_status).toBe('CREATE_FAILED');
  const before = await world.ids('s');
  await world.up('s', servers(3));
  expect(await world.ids('s')).toMatchObject({ group: before.group, 'group.0': before['group.0'] });
});

// On PostgreSQL the two would race in real time, which is for the benchmark to measure.
test.runIf(!TEST_POSTGRES)("a huge stack does not keep another's small one waiting", async () => {
  await using world = await createWorld();
  const huge = {
    type: 'OS::Heat::ResourceGroup',
    properties: { count: 3_000, resource_def: { type: 'OS::Heat::None' } },
  };
  await world.start('huge', hot({ huge }));
  await world.up('small', hot({ a: value(1) }));
  expect((await world.stacks.get('huge')).stack_status).toBe('CREATE_IN_PROGRESS');
});
