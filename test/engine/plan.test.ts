import { expect, test } from 'vitest';
import { isDestructive } from '../../src/engine/plan/plan.ts';
import { createWorld, hot, sourceOf } from '../support/world.ts';
import { actionsIn, network, networksIn, thing, value } from './support.ts';

const subnet = (net: unknown, cidr = '10.0.0.0/24') => ({
  type: 'OS::Neutron::Subnet',
  properties: { network: net, cidr },
});

test('a plan tells what will happen from what may, and writes nothing', async () => {
  await using world = await createWorld();
  const template = (version: string) =>
    hot({
      source: thing({ update_replace_value: version }),
      byId: thing({ update_replace_value: { get_resource: 'source' } }),
      byAttribute: thing({ update_replace_value: { get_attr: ['source', 'output'] } }),
      constant: value('same'),
      byValue: thing({ update_replace_value: { get_attr: ['constant', 'value'] } }),
    });
  await world.up('s', template('1'));
  const writes = world.crashPoints.length;
  const plan = await world.plan('s', template('2'));
  expect(world.crashPoints).toHaveLength(writes);
  expect(actionsIn(plan)).toEqual({ source: 'will replace', byId: 'will replace', byAttribute: 'may replace' });
  expect(plan.changes[0]).toMatchObject({
    cause: 'update_replace_value cannot be changed in place',
    differences: [{ property: 'update_replace_value', before: '1', after: '2', forcesReplacement: true }],
  });
});

test('a plan goes through groups and nested stacks', async () => {
  await using world = await createWorld();
  const files = {
    'child.yaml': hot(
      { net: network({ name: { get_param: 'name' } }), same: thing() },
      { parameters: { name: { type: 'string' } } },
    ),
  };
  const template = (count: number, name: string) =>
    hot({
      group: {
        type: 'OS::Heat::ResourceGroup',
        properties: { count, resource_def: { type: 'child.yaml', properties: { name } } },
      },
    });
  await world.up('s', template(2, 'old'), { files });
  expect(actionsIn(await world.plan('s', template(1, 'new'), { files }))).toEqual({
    group: 'will update',
    'group.0': 'will update',
    'group.0.net': 'will update',
    'group.1': 'will delete',
    'group.1.net': 'will delete',
    'group.1.same': 'will delete',
  });
});

test('a group whose size is not known yet may lose members', async () => {
  await using world = await createWorld();
  const template = (size: string) =>
    hot({
      size: thing({ value: size }),
      group: {
        type: 'OS::Heat::ResourceGroup',
        properties: { count: { get_attr: ['size', 'output'] }, resource_def: network() },
      },
    });
  await world.up('s', template('2'));
  expect((await world.plan('s', template('1'))).changes.filter(isDestructive)).toMatchObject([
    { path: ['group'], certainty: 'may' },
  ]);
  await world.up('s', template('1'));
  expect(networksIn(world)).toHaveLength(1);
});

test('an operation destroys nothing that its plan did not name', async () => {
  await using world = await createWorld();
  await world.up('s', hot({ a: network() }));
  const stale = await world.stacks.propose('s', sourceOf(hot({ a: network({ name: 'renamed' }) })));
  await world.up('s', hot({ a: network(), b: network() }));
  await expect(stale.apply()).rejects.toMatchObject({ kind: 'stale' });
  expect(networksIn(world)).toHaveLength(2);
});

test('a name that the cloud lacks is refused before anything is made, unless the stack itself makes it', async () => {
  await using world = await createWorld();
  await expect(world.start('s', hot({ other: network(), subnet: subnet('mine') }))).rejects.toThrow(
    /subnet\.properties\.network.*mine/,
  );
  expect([await world.stacks.list(), networksIn(world)]).toEqual([[], []]);
  await world.up('s', hot({ net: network({ name: 'mine' }), subnet: { ...subnet('mine'), depends_on: 'net' } }));
});

test('a range that overlaps the one it replaces is planned, and made, by deleting first', async () => {
  await using world = await createWorld();
  const template = (cidr: string) => hot({ net: network(), subnet: subnet({ get_resource: 'net' }, cidr) });
  await world.up('s', template('10.0.0.0/24'));
  expect((await world.plan('s', template('10.0.0.0/16'))).changes[1]).toMatchObject({
    action: 'replace',
    deleteFirst: true,
  });
  await world.up('s', template('10.0.0.0/16'));
});

test('drift is found property by property, and repair mends it', async () => {
  await using world = await createWorld();
  const template = hot({ renamed: network({ name: 'mine' }), deleted: network(), untouched: network() });
  await world.up('s', template);
  const ids = await world.ids('s');
  await world.cloud.service('neutron').put(`/networks/${ids.renamed}`, { network: { name: 'theirs' } });
  await world.cloud.service('neutron').delete(`/networks/${ids.deleted}`);
  expect(await world.drift('s')).toMatchObject([
    { path: ['renamed'], kind: 'changed', differences: [{ property: 'name', expected: 'mine', actual: 'theirs' }] },
    { path: ['deleted'], kind: 'deleted' },
  ]);
  expect(actionsIn(await world.plan('s', template, { repair: true }))).toEqual({
    renamed: 'will update',
    deleted: 'will create',
  });
  await world.up('s', template, { repair: true });
  expect(await world.drift('s')).toEqual([]);
  expect(await world.ids('s')).toMatchObject({ renamed: ids.renamed, untouched: ids.untouched });
});

test("a member's template that is only named in another way is no change", async () => {
  await using world = await createWorld();
  const member = hot({ net: network() });
  const template = (type: string) =>
    hot({ group: { type: 'OS::Heat::ResourceGroup', properties: { resource_def: { type } } } });
  await world.up('s', template('file:///home/me/member.yaml'), { files: { 'file:///home/me/member.yaml': member } });
  expect(actionsIn(await world.plan('s', template('member.yaml'), { files: { 'member.yaml': member } }))).toEqual({});
});
