import { describe, expect } from 'vitest';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { novaApi } from '../../../src/openstack/nova.ts';
import { servers } from '../../../src/sandbox/nova/tables.ts';
import { hot, type World } from '../../support/world.ts';
import {
  accepted,
  expectEnd,
  idOfNamed,
  idsOf,
  livePort,
  liveServer,
  liveVolume,
  port,
  ref,
  resource,
  sandboxScenario,
  scenario,
  server,
  startDown,
  untilWaiting,
  volume,
} from '../kit.ts';

// N1 and N6 are in ../behaviours, and N9 in ../servers/exclusives.test.ts.

const one = (properties: object = {}) => hot({ server: server(properties) });
const slow = (world: World, target: string) => world.sandbox.faults.add({ kind: 'slow-transition', target, by: '1m' });

describe('N2: a build that fails', () => {
  sandboxScenario('is seen to be deleted before another is tried', async (world) => {
    world.sandbox.faults.configure({ quotas: { 'nova.instances': 1 } });
    world.sandbox.faults.add({ kind: 'fail-boot', times: 2 });
    slow(world, 'nova.finishDelete');
    await world.up('s', one());
    expect(accepted(world, 'nova.createServer', 'nova.deleteServer').map((name) => name.slice(5, 11))).toEqual([
      ...['create', 'delete', 'create', 'delete', 'create'],
    ]);
  });

  sandboxScenario('is tried a bounded number of times, and a later run finishes the stack', async (world) => {
    const resources = { port: port(), server: server({ networks: [{ port: ref('port') }] }) };
    world.sandbox.faults.add({ kind: 'fail-boot' });
    expect((await world.tryUp('s', hot(resources))).stack_status_reason).toContain('No valid host');
    expect(accepted(world, 'nova.createServer').length).toBeLessThanOrEqual(6);

    world.sandbox.faults.clear();
    await world.up('s', hot(resources));
    const ids = await idsOf(world);
    expect(await novaApi(world.cloud).servers({})).toMatchObject([{ id: ids.server, status: 'ACTIVE' }]);
    expect((await livePort(world, ids.port)).device_id).toBe(ids.server);
  });

  sandboxScenario('leaves no volume that Nova made for it', async (world) => {
    world.sandbox.faults.add({ kind: 'fail-boot', times: 1 });
    const disk = { image: 'cirros', volume_size: 1, delete_on_termination: true };
    await world.up('s', one({ image: undefined, block_device_mapping_v2: [disk] }));
    expect(world.sandbox.inventory().filter(({ kind }) => kind === 'cinder.volume')).toHaveLength(1);
  });
});

describe('N3: a cell that is down', () => {
  sandboxScenario('does not make a lost create look as if it never happened', async (world) => {
    world.sandbox.faults.add({ kind: 'drop-reply', call: 'nova.createServer', times: 1 });
    world.sandbox.faults.add({ kind: 'down-cell', for: '2m' });
    await world.start('s', one());
    await untilWaiting(world, 's', 'server', /a cell is down/);
    await expectEnd(world, 's', 'CREATE_COMPLETE');
    expect(world.sandbox.callsTo('nova.createServer')).toHaveLength(1);
  });

  sandboxScenario('does not make its servers look deleted', async (world) => {
    const properties = { count: 5, resource_def: server() };
    await world.up('s', hot({ group: resource('OS::Heat::ResourceGroup', properties) }));
    slow(world, 'nova.finishDelete');
    const start = world.clock.now();
    const stack = await startDown(world, 's');
    await untilWaiting(world, stack, 'group.0', /to be deleted/);
    world.sandbox.faults.add({ kind: 'down-cell', for: '30s' });
    await expectEnd(world, stack, 'DELETE_COMPLETE');
    expect(world.clock.now() - start).toBeGreaterThanOrEqual(60_000);
  });
});

sandboxScenario('N4: a server that shows ERROR while it is being deleted is waited for', async (world) => {
  await world.up('s', one());
  const { server: id } = await idsOf(world);
  world.sandbox.withState((cloud) => servers(cloud).update(id, { vm_state: 'error' }));
  slow(world, 'nova.finishDelete');
  const stack = await startDown(world, 's');
  await untilWaiting(world, stack, 'server', /it is ERROR \(deleting\)/);
  await expectEnd(world, stack, 'DELETE_COMPLETE');
});

sandboxScenario('N5: a soft-deleted server is forced out', async (world) => {
  world.sandbox.faults.configure({ softDelete: true });
  await world.up('s', one());
  await world.down('s');
  expect(accepted(world, 'nova.*eleteServer')).toEqual(['nova.deleteServer', 'nova.forceDeleteServer']);
});

describe('N7: a resize', () => {
  sandboxScenario('is confirmed', async (world) => {
    await world.up('s', one());
    await world.up('s', one({ flavor: 'm1.small' }));
    const flavor = { id: await idOfNamed(world, 'flavor', 'm1.small') };
    expect(await liveServer(world, (await idsOf(world)).server)).toMatchObject({ status: 'ACTIVE', flavor });
  });

  sandboxScenario('may be confirmed by the cloud', async (world) => {
    await world.up('s', one());
    world.sandbox.faults.add({ kind: 'answer-after-effect', call: 'nova.confirmResize', status: 400 });
    await world.up('s', one({ flavor: 'm1.small' }));
    expect((await liveServer(world, (await idsOf(world)).server)).status).toBe('ACTIVE');
  });

  sandboxScenario('is judged by the flavor', async (world) => {
    await world.up('s', one());
    world.sandbox.faults.add({ kind: 'fail-resize', times: 1 });
    expect((await world.tryUp('s', one({ flavor: 'm1.small' }))).stack_status_reason).toContain('found no host');
    await world.up('s', one({ flavor: 'm1.small' }));
    expect(accepted(world, 'nova.createServer', 'nova.confirmResize')).toHaveLength(2);
  });
});

describe('N8: a new image for a server whose root disk is a volume', () => {
  const withVolume = (image: string) =>
    hot({
      volume: volume({ image: 'cirros' }),
      server: server({ image, block_device_mapping: [{ device_name: 'vda', volume_id: ref('volume') }] }),
    });

  sandboxScenario('overwrites the volume from 2.93, as the plan warns', async (world) => {
    await world.up('s', withVolume('cirros'));
    const plan = await world.plan('s', withVolume('fedora'));
    await world.up('s', withVolume('fedora'));

    expect(plan.changes.find(({ path }) => path[0] === 'server')?.dataLoss).toContain('erases the root disk');
    const { volume_image_metadata } = await liveVolume(world, (await idsOf(world)).volume);
    expect(volume_image_metadata?.image_id).toBe(await idOfNamed(world, 'image', 'fedora'));
  });

  sandboxScenario('is not attempted on an older cloud', async (world) => {
    world.sandbox.faults.configure({ microversions: { nova: '2.88' } });
    await world.up('s', withVolume('cirros'));
    expect((await world.tryUp('s', withVolume('fedora'))).stack_status_reason).toContain('API version 2.93');
    expect(world.sandbox.callsTo('nova.rebuildServer')).toEqual([]);
  });
});

describe('a change of interfaces', () => {
  const plugged = (name: string) =>
    hot({ port: port(), other: port(), server: server({ networks: [{ port: ref(name) }] }) });
  const addressesOf = async (world: World) =>
    Object.values((await liveServer(world, (await idsOf(world)).server)).addresses).flatMap((list) =>
      list.map(({ addr }) => addr),
    );

  for (const [title, work, reason] of [
    ["N10: a detach ends when the port has left the server's addresses", 'forgetAddresses', /still lists its address/],
    ['N11: an attach ends when its addresses appear', 'listAddresses', /to list its new addresses/],
  ] as const) {
    sandboxScenario(title, async (world) => {
      await world.up('s', plugged('port'));
      slow(world, `nova.${work}`);
      await world.start('s', plugged('other'));
      await untilWaiting(world, 's', 'server', reason);
      await expectEnd(world, 's', 'UPDATE_COMPLETE');
      const { fixed_ips } = await livePort(world, (await idsOf(world)).other);
      expect(await addressesOf(world)).toEqual([fixed_ips[0]?.ip_address]);
    });
  }

  sandboxScenario('N10: a 404 for a detach means that it was sent', async (world) => {
    await world.up('s', plugged('port'));
    world.sandbox.faults.add({ kind: 'answer-after-effect', call: 'nova.detachPort', status: 404 });
    await world.up('s', plugged('other'));
    expect(await addressesOf(world)).toHaveLength(1);
  });
});

scenario('N12: the ports made for a server go with it, and a supplied one stays', async (world) => {
  const networks = [{ port: ref('port') }, { network: 'private' }, { subnet: 'private-subnet' }];
  await world.up('s', hot({ port: port(), server: server({ networks }) }));
  const ids = await idsOf(world);
  const all = (await novaApi(world.cloud).interfaces(ids.server)).map(({ port_id }) => port_id);
  await world.up('s', hot({ port: port() }));

  const left = await Promise.all(all.map((id) => neutronApi(world.cloud).find('port', id)));
  expect(all).toHaveLength(3);
  expect(left.filter(Boolean)).toMatchObject([{ id: ids.port, device_id: '' }]);
});

describe('N13: microversions', () => {
  for (const nova of ['2.1', '2.30', '2.50', '2.60', '2.96']) {
    sandboxScenario(`a server has its whole life on Nova ${nova}`, async (world) => {
      world.sandbox.faults.configure({ microversions: { nova } });
      world.sandbox.faults.add({ kind: 'drop-reply', call: 'nova.createServer', times: 1 });
      const given = { networks: undefined, personality: { '/etc/motd': 'hello' }, key_name: ref('key') };
      const key = resource('OS::Nova::KeyPair', { name: 'key' });
      await world.up('s', hot({ key, server: server(given) }));
      await world.up('s', hot({ key, server: server({ ...given, flavor: 'm1.small', metadata: { a: 'b' } }) }));
      expect(await world.drift('s')).toEqual([]);
      expect(world.sandbox.callsTo('nova.createServer')).toHaveLength(1);
    });
  }

  sandboxScenario('what the cloud cannot do is refused before anything is made', async (world) => {
    world.sandbox.faults.configure({ microversions: { nova: '2.20' } });
    await expect(world.start('s', one({ networks: undefined, tags: ['a'] }))).rejects.toThrow('API version 2.26');
  });

  scenario('so is what no version can do', async (world) => {
    const disks = [{ image: 'cirros', volume_size: 1, boot_index: -1, volume_type: '__DEFAULT__' }];
    const impossible = one({ personality: { '/etc/motd': 'hello' }, block_device_mapping_v2: disks });
    await expect(world.start('s', impossible)).rejects.toThrow('both personality');
  });
});

describe('N14: oversized input', () => {
  for (const [what, properties, message] of [
    ['user data', { user_data: 'x'.repeat(50_000) }, 'at most 65535'],
    ['a metadata value', { metadata: { a: 'x'.repeat(256) } }, 'at most 255'],
    ['a metadata key', { metadata: { ['x'.repeat(256)]: 'a' } }, 'at most 255'],
  ] as const) {
    scenario(`${what} is refused before anything is made`, async (world) => {
      await expect(world.start('s', hot({ port: port(), server: server(properties) }))).rejects.toThrow(message);
      expect(await world.stacks.list()).toEqual([]);
    });
  }

  sandboxScenario('user data that grows too large when it is wrapped makes no port and no server', async (world) => {
    const template = one({ user_data: 'x'.repeat(49_000), networks: [{ subnet: 'private-subnet' }] });
    expect((await world.tryUp('s', template)).stack_status_reason).toContain('at most 65535');
    expect(world.sandbox.callsTo('neutron.createPort', 'nova.createServer')).toEqual([]);
  });
});
