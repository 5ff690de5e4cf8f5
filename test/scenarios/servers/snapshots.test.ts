import { describe, expect } from 'vitest';
import { cinderApi } from '../../../src/openstack/cinder.ts';
import { hot, ON_REAL_CLOUD, type World } from '../../support/world.ts';
import {
  ATTACHED,
  accepted,
  eventually,
  expectEnd,
  holdersOf,
  idsOf,
  liveServer,
  liveVolume,
  ref,
  sandboxScenario,
  scenario,
  server,
  volume,
} from '../kit.ts';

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

  scenario("keeps a server's id, and rebuilds it each time that it is restored", async (world) => {
    await world.up('s', hot({ server: server() }));
    const before = await idsOf(world);
    const { id } = await world.stacks.snapshot('s');
    await expectEnd(world, 's', 'SNAPSHOT_COMPLETE');
    for (const round of [1, 2]) {
      const proposal = await world.stacks.proposeRestore('s', id);
      expect(proposal.plan.changes).toMatchObject([
        { action: 'update', certainty: 'will', dataLoss: 'a rebuild erases the root disk' },
      ]);
      await proposal.apply();
      await expectEnd(world, 's', 'RESTORE_COMPLETE');
      expect(await idsOf(world)).toEqual(before);
      if (!ON_REAL_CLOUD) expect(accepted(world, 'nova.rebuild*')).toHaveLength(round);
    }
    expect((await world.plan('s', hot({ server: server() }))).changes).toMatchObject([{ action: 'keep' }]);
  });

  sandboxScenario('replaces a server whose image_update_policy is REPLACE', async (world) => {
    const resources = { server: server({ image_update_policy: 'REPLACE' }) };
    await snapshotAndRestore(world, resources, resources);
    expect(accepted(world, 'nova.createServer', 'nova.rebuild*')).toEqual(['nova.createServer', 'nova.createServer']);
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
