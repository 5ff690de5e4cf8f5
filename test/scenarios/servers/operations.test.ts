import { describe, expect } from 'vitest';
import { cinderApi } from '../../../src/openstack/cinder.ts';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { novaApi } from '../../../src/openstack/nova.ts';
import type { JsonObject } from '../../../src/runtime/json.ts';
import { servers } from '../../../src/sandbox/nova/tables.ts';
import { toPlain } from '../../../src/template/value/plain.ts';
import { hot, type World } from '../../support/world.ts';
import {
  ATTACHED,
  accepted,
  awsInstance,
  eventually,
  expectEnd,
  floatingIp,
  holdersOf,
  idsOf,
  livePort,
  liveServer,
  port,
  ref,
  sandboxScenario,
  scenario,
  server,
  volume,
} from '../kit.ts';

async function perform(world: World, verb: 'suspend' | 'resume' | 'check', end = 'COMPLETE'): Promise<string> {
  await world.stacks.perform('s', verb);
  return expectEnd(world, 's', `${verb.toUpperCase()}_${end}`);
}

const statusNow = async (world: World) => (await liveServer(world, (await idsOf(world)).server)).status;

async function deleteByHand(world: World, id: string): Promise<void> {
  await novaApi(world.cloud).deleteServer(id);
  await eventually(world, 'the server to go', async () => !(await novaApi(world.cloud).server(id)));
}

describe.each(Object.entries(ATTACHED))('%s: a server with a volume', (family, resources) => {
  const either = family === 'OS' ? scenario : sandboxScenario;

  either('is suspended, resumed, and deleted while suspended', async (world) => {
    await world.up('s', hot(resources));
    await perform(world, 'suspend');
    expect(await statusNow(world)).toBe('SUSPENDED');
    await perform(world, 'resume');
    expect(await statusNow(world)).toBe('ACTIVE');
    await perform(world, 'check');
    await perform(world, 'suspend');
    await world.down('s');
  });

  either('fails its check once it has been deleted, and the next update replaces it', async (world) => {
    await world.up('s', hot(resources));
    const before = await idsOf(world);
    await deleteByHand(world, before.server);
    expect(await perform(world, 'check', 'FAILED')).toContain('no longer exists');

    await world.up('s', hot(resources));
    expect(await holdersOf(world, before.volume)).toEqual([(await idsOf(world)).server]);
  });

  sandboxScenario('fails its check in ERROR, and the next update replaces it', async (world) => {
    await world.up('s', hot(resources), { timeoutMinutes: 5 });
    const before = await idsOf(world);
    world.sandbox.withState((cloud) => servers(cloud).update(before.server, { vm_state: 'error', fault: 'No disk.' }));
    expect(await perform(world, 'check', 'FAILED')).toContain('No disk.');

    await world.up('s', hot(resources));
    expect(await holdersOf(world, before.volume)).toEqual([(await idsOf(world)).server]);
    expect(await statusNow(world)).toBe('ACTIVE');
  });
});

sandboxScenario('a server in ERROR that is to be retained is not deleted to free its volume', async (world) => {
  await world.up('s', hot({ ...ATTACHED.OS, server: server({}, { deletion_policy: 'Retain' }) }), {
    timeoutMinutes: 1,
  });
  const { server: id } = await idsOf(world);
  world.sandbox.withState((cloud) => servers(cloud).update(id, { vm_state: 'error' }));
  await perform(world, 'check', 'FAILED');

  expect((await world.tryDown('s')).stack_status_reason).toContain('vm_state error');
  expect(accepted(world, 'nova.deleteServer')).toEqual([]);
  await deleteByHand(world, id);
});

const CONNECTED = {
  ...ATTACHED.OS,
  port: port(),
  ip: floatingIp({ port_id: ref('port') }),
  server: server({
    name: 'web',
    metadata: { role: 'web' },
    networks: [{ port: ref('port') }, { subnet: 'private-subnet' }],
  }),
};

describe('drift', () => {
  scenario('shows what was changed by hand, and a repair undoes it', async (world) => {
    await world.up('s', hot(CONNECTED));
    const ids = await idsOf(world);
    expect(await world.drift('s')).toEqual([]);
    const nova = novaApi(world.cloud);
    await nova.rename(ids.server, 'renamed');
    await nova.setMetadata(ids.server, { role: 'db' });
    await nova.detachVolume(ids.server, ids.volume);
    await neutronApi(world.cloud).update('floatingip', ids.ip, { port_id: null });
    await nova.detachPort(ids.server, ids.port);
    const isFree = async () =>
      !(await nova.attachment(ids.server, ids.volume)) && !(await livePort(world, ids.port)).device_id;
    await eventually(world, 'the volume and the port to be free', isFree);

    const found = (await world.drift('s')).map(({ path, kind, differences }) =>
      [...path, kind, ...differences.map(({ property }) => property).sort()].join(' '),
    );
    expect(found.sort()).toEqual(['attachment deleted', 'ip changed port_id', 'server changed metadata name networks']);
    await world.up('s', hot(CONNECTED), { repair: true });
    expect(await world.drift('s')).toEqual([]);
    expect(await idsOf(world)).toEqual(ids);
  });

  sandboxScenario('finds a deleted server, and a repair gives its successor the port and the volume', async (world) => {
    await world.up('s', hot(CONNECTED));
    const before = await idsOf(world);
    await deleteByHand(world, before.server);
    expect((await world.drift('s')).map(({ path, kind }) => `${path} ${kind}`).sort()).toEqual([
      'attachment deleted',
      'server deleted',
    ]);

    await world.up('s', hot(CONNECTED), { repair: true });
    const { server: id } = await idsOf(world);
    expect([(await livePort(world, before.port)).device_id, ...(await holdersOf(world, before.volume))]).toEqual([
      id,
      id,
    ]);
  });

  sandboxScenario('finds a deleted port under a server', async (world) => {
    await world.up('s', hot(CONNECTED));
    const before = await idsOf(world);
    for (const { port_id } of await novaApi(world.cloud).interfaces(before.server)) {
      await world.cloud.service('neutron').delete(`/ports/${port_id}`);
    }
    await world.up('s', hot(CONNECTED), { repair: true, timeoutMinutes: 5 });
    expect(await world.drift('s')).toEqual([]);
    expect(await novaApi(world.cloud).interfaces(before.server)).toHaveLength(2);
  });

  sandboxScenario('finds a resize and a grown volume; a repair undoes the one that can be', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    const ids = await idsOf(world);
    const [, larger] = await world.cloud.service('nova').list<{ id: string }>('/flavors', 'flavors');
    await novaApi(world.cloud).act(ids.server, 'resize', { flavorRef: larger?.id });
    await cinderApi(world.cloud).act(ids.volume, 'os-extend', { new_size: 3 }, '3.42');
    await world.clock.sleep(1000);
    expect(await world.drift('s')).toHaveLength(2);

    await world.up('s', hot(ATTACHED.OS), { repair: true });
    expect(await world.drift('s')).toMatchObject([{ differences: [{ property: 'size', expected: 1, actual: 3 }] }]);
  });
});

scenario('an abandoned server stack is adopted whole, and can be changed and deleted', async (world) => {
  await world.up('old', hot(CONNECTED));
  const ids = await idsOf(world, 'old');
  const ports = await novaApi(world.cloud).interfaces(ids.server);
  const adopt = toPlain(await world.stacks.abandon('old')) as JsonObject;
  await world.up('s', hot(CONNECTED), { adopt });

  expect(await idsOf(world)).toEqual(ids);
  expect(await world.drift('s')).toEqual([]);
  await world.up('s', hot({ ...CONNECTED, volume: volume({ size: 2 }) }));
  await world.down('s');
  for (const { port_id } of ports) expect(await neutronApi(world.cloud).find('port', port_id)).toBeUndefined();
});

sandboxScenario('so is an AWS instance, with the port that was made for its SubnetId', async (world) => {
  const [subnet] = await neutronApi(world.cloud).list('subnet', { name: 'private-subnet' });
  const template = hot({ server: awsInstance({ NetworkInterfaces: undefined, SubnetId: subnet?.id }) });
  await world.up('old', template);
  const [plugged] = await novaApi(world.cloud).interfaces((await idsOf(world, 'old')).server);
  await world.up('s', template, { adopt: toPlain(await world.stacks.abandon('old')) as JsonObject });
  await world.down('s');
  expect(await neutronApi(world.cloud).find('port', plugged?.port_id ?? '')).toBeUndefined();
});
