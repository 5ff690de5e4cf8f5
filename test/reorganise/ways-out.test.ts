import { expect, test } from 'vitest';
import { defineResource } from '../../src/provider/resource-type.ts';
import { actionsIn, network, thing } from '../engine/support.ts';
import { createWorld, hot, sourceOf } from '../support/world.ts';
import { handMade, INNER, objectsIn, sandboxWorld, subnet, volume, withInner } from './support.ts';

test('a stuck delete can be given a time-out, and can leave a resource behind with what that needs', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({ net: network(), sub: subnet('net'), data: volume() }));
  const { net, sub, data } = await world.ids('s');
  await handMade(world, 'port', { network_id: net });
  const began = world.clock.now();

  const { id } = await (await world.stacks.proposeDelete('s', { timeoutMinutes: 2 })).apply();
  expect(await world.stacks.wait(id)).toMatchObject({ stack_status: 'DELETE_FAILED', timeout_mins: null });
  expect(world.clock.now() - began).toBeLessThan(3 * 60_000);

  await expect(world.stacks.proposeDelete('s', { retain: ['subn'] })).rejects.toThrow('has no resource subn');
  const retaining = await world.stacks.proposeDelete('s', { retain: ['sub'] });
  expect(actionsIn(retaining.plan)).toEqual({ sub: 'will forget', net: 'will forget' });
  await retaining.apply();
  expect(await world.stacks.wait(id)).toMatchObject({ stack_status: 'DELETE_COMPLETE' });
  expect(objectsIn(world)).toEqual(expect.arrayContaining([net, sub]));
  expect(objectsIn(world)).not.toContain(data);
});

test('a cancelled delete is taken back by an update, but not through a door that shows no plan', async () => {
  await using world = await sandboxWorld();
  const slow = thing({ action_wait_secs: { delete: 600 } }, { depends_on: 'data' });
  const inner = withInner({ data: volume(), slow, net: network({}, { depends_on: 'slow' }) });
  await world.up('s', hot({ db: INNER }), inner);
  const before = await world.ids('s');
  await (await world.stacks.proposeDelete('s')).apply();
  await world.clock.sleep(60_000);
  await expect(world.start('s', hot({ db: INNER }), inner)).rejects.toThrow('when it is deleting');
  await world.stacks.cancel('s', { rollback: false });

  const unseen = await world.stacks.propose('s', sourceOf(hot({ db: INNER }), inner));
  await expect(unseen.apply({ unbounded: true })).rejects.toThrow('when it is deleting');
  await world.up('s', hot({ db: INNER }), inner);

  const after = await world.ids('s');
  expect(after['db.data']).toBe(before['db.data']);
  expect(objectsIn(world)).toContain(after['db.net']);
});

test('a target changes one resource and what it needs, and the rest shows as pending', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({ a: volume(1), old: volume(), db: INNER }), withInner({ data: volume(1), logs: volume(1) }));
  const template = hot({ a: volume(2), net: network(), sub: subnet('net'), db: INNER });
  const inner = withInner({ data: volume(2), logs: volume(2) });
  const targets = ['sub', 'db/data'];

  await expect(world.start('s', template, { ...inner, targets: ['sib'] })).rejects.toThrow('did you mean "sub"?');
  expect(actionsIn(await world.plan('s', template, { ...inner, targets }))).toEqual({
    net: 'will create',
    sub: 'will create',
    db: 'will update',
    'db.data': 'will update',
  });
  expect((await world.up('s', template, { ...inner, targets })).pending?.toSorted()).toEqual(['a', 'db/logs', 'old']);

  expect(actionsIn(await world.plan('s', template, inner))).toEqual({
    a: 'will update',
    old: 'will delete',
    db: 'will update',
    'db.logs': 'will update',
  });
  expect((await world.up('s', template, { ...inner, targets: ['old'] })).pending?.toSorted()).toEqual([
    'a',
    'db',
    'db/logs',
  ]);
  expect((await world.up('s', template, inner)).pending).toBeUndefined();
});

test('a replaced target stays until the resources that use it have been updated', async () => {
  await using world = await sandboxWorld();
  const template = (cidr: string) =>
    hot({
      net: network(),
      sub: subnet('net', cidr),
      port: {
        type: 'OS::Neutron::Port',
        properties: { network: { get_resource: 'net' }, fixed_ips: [{ subnet: { get_resource: 'sub' } }] },
      },
    });
  await world.up('s', template('10.1.0.0/24'));
  const { sub } = await world.ids('s');

  expect(await world.up('s', template('10.2.0.0/24'), { targets: ['sub'] })).toMatchObject({ pending: ['port'] });
  expect(objectsIn(world)).toContain(sub);
  await world.up('s', template('10.2.0.0/24'));
  expect(objectsIn(world)).not.toContain(sub);
});

test('a delete that lacks a plug-in is refused before it starts', async () => {
  const types = [defineResource({ type: 'Acme::Thing', doc: '', properties: {}, create: () => 'made' })];
  const modules = [{ types }];
  await using world = await createWorld({ sandbox: true, modules });
  await world.up('s', hot({ own: { type: 'Acme::Thing' }, net: network({}, { depends_on: 'own' }) }));
  modules.length = 0;
  const { stacks } = world.addWorker();

  await expect(stacks.proposeDelete('s')).rejects.toThrow('the type Acme::Thing is not loaded');

  expect(await stacks.get('s')).toMatchObject({ stack_status: 'CREATE_COMPLETE' });
  const { id } = await (await stacks.proposeDelete('s', { retain: ['own'] })).apply();
  expect(await stacks.wait(id)).toMatchObject({ stack_status: 'DELETE_COMPLETE' });
});
