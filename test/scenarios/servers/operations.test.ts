import { describe, expect } from 'vitest';
import { cinderApi } from '../../../src/openstack/cinder.ts';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { novaApi } from '../../../src/openstack/nova.ts';
import type { JsonObject } from '../../../src/runtime/json.ts';
import { servers } from '../../../src/sandbox/nova/tables.ts';
import { toPlain } from '../../../src/template/plain.ts';
import { hot, ON_REAL_CLOUD, type World } from '../../support/world.ts';
import {
  ATTACHED,
  accepted,
  eventually,
  expectEnd,
  floatingIp,
  holdersOf,
  idsOf,
  livePort,
  liveServer,
  liveVolume,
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

describe('a snapshot', () => {
  async function snapshotAndRestore(world: World, resources: object, changed: object) {
    await world.up('s', hot(resources));
    const { id } = await world.stacks.snapshot('s', 'nightly');
    await expectEnd(world, 's', 'SNAPSHOT_COMPLETE');
    await world.up('s', hot(changed));
    await (await world.stacks.proposeRestore('s', id)).apply();
    await expectEnd(world, 's', 'RESTORE_COMPLETE');
    expect(await world.drift('s')).toEqual([]);
    return idsOf(world);
  }

  scenario('brings back a server and a volume from their copies, which go with the stack', async (world) => {
    const ids = await snapshotAndRestore(world, ATTACHED.OS, { ...ATTACHED.OS, server: server({ name: 'later' }) });
    const { image, name } = await liveServer(world, ids.server);

    expect(name).toMatch(/^s-server-/);
    expect(await world.cloud.service('glance').get(`/images/${Object(image).id}`)).toMatchObject({
      image_type: 'snapshot',
    });
    expect(await holdersOf(world, ids.volume)).toEqual([ids.server]);
    await world.up('s', hot(ATTACHED.OS));
    expect(await idsOf(world)).toEqual(ids);
  });

  sandboxScenario('brings back a volume that has since been removed', async (world) => {
    const ids = await snapshotAndRestore(world, { volume: volume({ name: 'data' }) }, {});
    expect(world.sandbox.callsTo('cinder.restoreBackup')).toMatchObject([
      { body: { restore: { volume_id: ids.volume } } },
    ]);
    expect((await liveVolume(world, ids.volume)).name).toBe('data');
  });

  const disks = (disk: object) => ({ image: undefined, block_device_mapping_v2: [disk] });

  for (const [root, resources] of Object.entries({
    'that Nova made': { server: server(disks({ image: 'cirros', volume_size: 1, delete_on_termination: true })) },
    'of the stack': { volume: volume({ image: 'cirros' }), server: server(disks({ volume_id: ref('volume') })) },
  })) {
    scenario(`brings back a server whose root disk is a volume ${root}`, async (world) => {
      const ids = await snapshotAndRestore(world, resources, resources);
      const [disk] = (await liveServer(world, ids.server))['os-extended-volumes:volumes_attached'];
      const restored = await liveVolume(world, disk?.id ?? '');
      expect(restored).toMatchObject({ bootable: 'true', ...(ids.volume && { id: ids.volume }) });
      if (!ON_REAL_CLOUD) {
        const restores = world.sandbox.callsTo('cinder.restoreBackup');
        expect(restores).toMatchObject([{ body: { restore: { volume_id: restored.id } } }]);
      }
    });
  }

  sandboxScenario('brings back a root volume that outlives its server, as the first one does', async (world) => {
    const resources = { server: server(disks({ image: 'cirros', volume_size: 1 })) };
    await snapshotAndRestore(world, resources, resources);
    await world.down('s');
    const left = world.sandbox.inventory().filter(({ kind }) => kind === 'cinder.volume');

    expect(left).toHaveLength(2);
    for (const { id } of left) await cinderApi(world.cloud).deleteVolume(id);
    await world.clock.sleep(1000);
  });
});

describe('deletion_policy: Snapshot', () => {
  const kept = { deletion_policy: 'Snapshot' };

  scenario('keeps an image of a server and a backup of a volume', async (world) => {
    const stack = await world.up('s', hot({ server: server({}, kept), volume: volume({}, kept) }));
    const ids = await idsOf(world);
    await world.down('s');
    const reasons = (await world.stacks.events(stack.id)).map((event) => event.resource_status_reason).join('\n');
    const [image, backup = ''] = ['image', 'backup'].map(
      (kind) => new RegExp(`kept as ${kind} (\\S+)`).exec(reasons)?.[1],
    );
    const cinder = cinderApi(world.cloud);

    expect(await world.cloud.service('glance').get(`/images/${image}`)).toMatchObject({
      status: 'active',
      instance_uuid: ids.server,
    });
    expect(await cinder.copy('backup', backup)).toMatchObject({ status: 'available', volume_id: ids.volume });
    await world.cloud.service('glance').delete(`/images/${image}`);
    await cinder.deleteCopy('backup', backup);
    await eventually(world, 'the backup to go', async () => !(await cinder.copy('backup', backup)));
  });

  sandboxScenario('keeps the volume itself if its backup fails', async (world) => {
    await world.up('s', hot({ volume: volume({}, kept) }));
    world.sandbox.faults.add({ kind: 'answer', call: 'cinder.createBackup', status: 413, message: 'Backup quota' });
    expect((await world.tryDown('s')).stack_status).toBe('DELETE_FAILED');
    expect(accepted(world, 'cinder.deleteVolume')).toEqual([]);
    await cinderApi(world.cloud).deleteVolume((await idsOf(world)).volume);
  });

  sandboxScenario('keeps a backup of a root volume that goes with its server', async (world) => {
    const disk = { image: 'cirros', volume_size: 1, delete_on_termination: true };
    await world.up('s', hot({ server: server({ image: undefined, block_device_mapping_v2: [disk] }, kept) }));
    await world.down('s');
    const left = world.sandbox.inventory().filter(({ kind }) => /^cinder.(backup|volume|snapshot)$/.test(kind));

    expect(left).toMatchObject([{ kind: 'cinder.backup' }]);
    await cinderApi(world.cloud).deleteCopy('backup', left[0]?.id ?? '');
    await world.clock.sleep(1000);
  });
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
