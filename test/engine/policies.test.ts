import { expect, test } from 'vitest';
import type { JsonObject } from '../../src/runtime/json.ts';
import { toPlain } from '../../src/template/value/plain.ts';
import { createWorld, hot } from '../support/world.ts';
import { actionsIn, network, networksIn, outputs, statusesIn, thing } from './support.ts';

const registry = (resources: object) => ({ resource_registry: { resources } });

test('a retained object and an external one outlive the stack', async () => {
  await using world = await createWorld();
  const { network: outside } = await world.cloud
    .service('neutron')
    .post<{ network: { id: string } }>('/networks', { network: { name: 'theirs' } });
  const resources = {
    kept: network({}, { deletion_policy: 'Retain' }),
    theirs: network({}, { external_id: outside.id }),
    mine: network(),
  };
  await world.up('s', hot(resources, outputs({ name: { get_attr: ['theirs', 'name'] } })));
  expect(await world.outputs('s')).toEqual({ name: 'theirs' });
  const { kept } = await world.ids('s');
  expect(actionsIn((await world.stacks.proposeDelete('s')).plan)).toEqual({
    kept: 'will forget',
    theirs: 'will forget',
    mine: 'will delete',
  });
  await world.down('s');
  expect(networksIn(world).sort()).toEqual([kept, outside.id].sort());
});

test('an external_id that names no object is refused before anything is made, in a nested template too', async () => {
  await using world = await createWorld();
  const typo = network({}, { external_id: '7c9e6679-7425-40de-944b-e07fc1f90ae7' });
  const message = /Invalid external resource: 7c9e6679.* \(OS::Neutron::Net\) can not be found/;

  await expect(world.start('s', hot({ mine: network(), typo }))).rejects.toThrow(message);
  const files = { 'part.yaml': hot({ typo }) };
  await expect(world.start('s', hot({ mine: network(), part: { type: 'part.yaml' } }), { files })).rejects.toThrow(
    message,
  );

  expect(networksIn(world)).toEqual([]);
});

test('a hook holds its resource until it is cleared, also across a restart', async () => {
  await using world = await createWorld();
  await world.start('s', hot({ a: thing(), b: thing({}, { depends_on: 'a' }) }), {
    environment: registry({ a: { hooks: ['pre-create', 'post-create'] } }),
  });
  await world.clock.sleep(60_000);
  expect(await world.stacks.resource('s', 'a')).toMatchObject({
    resource_status: 'INIT_COMPLETE',
    hooks: ['pre-create'],
  });
  await expect(world.stacks.clearHook('s', 'a', 'post-create')).rejects.toThrow('post-create');
  await world.worker.brazier.close();
  const { stacks } = world.addWorker();
  await stacks.clearHook('s', 'a', 'pre-create');
  await world.clock.sleep(60_000);
  expect(await statusesIn(world, 's')).toEqual({ a: 'CREATE_COMPLETE', b: 'INIT_COMPLETE' });
  await stacks.clearHook('s', 'a', 'post-create');
  expect((await stacks.wait('s')).stack_status).toBe('CREATE_COMPLETE');
});

test('a restricted replacement is refused before anything changes, or fails its resource as in Heat', async () => {
  await using world = await createWorld();
  const environment = registry({ a: { restricted_actions: 'replace' } });
  await world.up('s', hot({ a: thing() }), { environment });
  const before = await world.ids('s');
  const replacing = hot({ a: thing({ update_replace_value: 'x' }) });
  await expect(world.start('s', replacing, { environment })).rejects.toThrow('replace is restricted');
  expect((await world.tryUp('s', replacing, { environment, failLate: true })).stack_status_reason).toContain(
    'replace is restricted',
  );
  await world.up('s', hot({ a: thing({ value: 'in place' }) }), { environment });
  expect(await world.ids('s')).toEqual(before);
});

test('a resource that is marked unhealthy is replaced by the next update, unless the mark is taken off', async () => {
  await using world = await createWorld();
  const template = hot({ a: network(), b: network() });
  await world.up('s', template);
  const before = await world.ids('s');
  await world.stacks.markUnhealthy('s', 'a', true, 'it smells');
  await world.stacks.markUnhealthy('s', before.b as string, true);
  await world.stacks.markUnhealthy('s', 'b', false);
  expect(await statusesIn(world, 's')).toEqual({ a: 'CHECK_FAILED', b: 'CHECK_COMPLETE' });
  expect(actionsIn(await world.plan('s', template))).toEqual({ a: 'will replace' });
  await world.up('s', template);
  expect(networksIn(world)).toEqual(expect.not.arrayContaining([before.a]));
  expect((await world.ids('s')).b).toBe(before.b);
});

test('an immutable parameter cannot be changed', async () => {
  await using world = await createWorld();
  const template = hot(
    { a: thing({ value: { get_param: 'p' } }) },
    { parameters: { p: { type: 'string', immutable: true } } },
  );
  await world.up('s', template, { parameters: { p: 'one' } });
  await world.up('s', template, { parameters: { p: 'one' } });
  await expect(world.start('s', template, { parameters: { p: 'two' } })).rejects.toThrow(
    'immutable and may not be updated: p',
  );
});

test('suspend and resume reach nested stacks, and a suspended stack takes no update', async () => {
  await using world = await createWorld();
  const [template, files] = [hot({ child: { type: 'child.yaml' } }), { 'child.yaml': hot({ a: thing() }) }];
  await world.up('s', template, { files });
  for (const verb of ['suspend', 'resume', 'check'] as const) {
    await world.stacks.perform('s', verb);
    await world.stacks.wait('s');
    const status = `${verb.toUpperCase()}_COMPLETE`;
    expect(await statusesIn(world, 's')).toEqual({ child: status, 'child.a': status });
    if (verb === 'suspend') await expect(world.start('s', template, { files })).rejects.toThrow('suspended');
  }
});

test('an abandoned stack is adopted whole: ids, group members and generated secrets', async () => {
  await using world = await createWorld();
  const group = {
    type: 'OS::Heat::AutoScalingGroup',
    properties: { min_size: 2, max_size: 3, resource: { type: 'child.yaml' } },
  };
  const template = hot(
    { group, secret: { type: 'OS::Heat::RandomString' } },
    outputs({ secret: { get_attr: ['secret', 'value'] } }),
  );
  const files = { 'child.yaml': hot({ net: network() }) };
  await world.up('old', template, { files });
  const [networks, shown] = [networksIn(world), await world.outputs('old')];
  const adopt = toPlain(await world.stacks.abandon('old')) as JsonObject;
  expect(await world.stacks.list()).toEqual([]);

  expect((await world.up('new', template, { files, adopt })).stack_status).toBe('ADOPT_COMPLETE');
  expect([networksIn(world), await world.outputs('new')]).toEqual([networks, shown]);
  expect(actionsIn(await world.plan('new', template, { files }))).toEqual({});
  await world.down('new');
  expect(networksIn(world)).toEqual([]);
});

test('undoing a failed adoption deletes nothing', async () => {
  await using world = await createWorld();
  await world.up('old', hot({ net: network() }));
  const adopt = toPlain(await world.stacks.abandon('old')) as JsonObject;
  const template = hot({ net: network(), unknown: network({}, { depends_on: 'net' }) });
  expect((await world.tryUp('new', template, { adopt, rollback: true, failLate: true })).stack_status).toBe(
    'ROLLBACK_COMPLETE',
  );
  expect(networksIn(world)).toHaveLength(1);
});

test('a nested stack can be deleted by itself, and the next update makes it again', async () => {
  await using world = await createWorld();
  const [template, files] = [hot({ child: { type: 'child.yaml' } }), { 'child.yaml': hot({ net: network() }) }];
  await world.up('s', template, { files });
  await world.down((await world.ids('s')).child as string);
  expect(networksIn(world)).toEqual([]);
  await world.up('s', template, { files });
  expect(networksIn(world)).toHaveLength(1);
});
