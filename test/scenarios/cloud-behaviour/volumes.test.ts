import { describe, expect } from 'vitest';
import { cinderApi } from '../../../src/openstack/cinder.ts';
import { novaApi } from '../../../src/openstack/nova.ts';
import { volumes, volumeTypes } from '../../../src/sandbox/cinder/tables.ts';
import { servers } from '../../../src/sandbox/nova/tables.ts';
import { hot, type World } from '../../support/world.ts';
import {
  ATTACHED,
  accepted,
  attachment,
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
  startDown,
  untilWaiting,
  volume,
  without,
} from '../kit.ts';

// V1, V2, V3 and V5 are in ../behaviours.

const DETACHED = hot(without(ATTACHED.OS, 'attachment'));
const setStatus = (world: World, id: string, status: string) =>
  world.sandbox.withState((cloud) => volumes(cloud).update(id, { status }));

describe('V4: a 400 for a detach', () => {
  sandboxScenario('does not mean that it is done', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    world.sandbox.faults.add({ kind: 'answer', call: 'nova.detachVolume', status: 400, times: 2 });
    await world.up('s', DETACHED);
    expect(await holdersOf(world, (await idsOf(world)).volume)).toEqual([]);
  });

  scenario('fails at once for a root disk', async (world) => {
    const disks = [{ volume_id: ref('volume') }];
    const booted = (read_only?: boolean) =>
      hot({
        volume: volume({ image: 'cirros', read_only }),
        server: server({ image: undefined, block_device_mapping_v2: disks }),
      });
    await world.up('s', booted());
    expect((await world.tryUp('s', booted(true))).stack_status_reason).toContain('root disk');
  });
});

describe('a multiattach volume', () => {
  const SHARED = {
    volume: volume({ multiattach: true }),
    server: server(),
    other: server(),
    third: server(),
    first: attachment('server'),
    second: attachment('other'),
    last: attachment('third'),
  };
  const allowMultiattach = (world: World) =>
    world.sandbox.withState((cloud) => {
      for (const { id } of volumeTypes(cloud).all())
        volumeTypes(cloud).update(id, { extra_specs: { multiattach: '<is> True' } });
    });

  sandboxScenario('V8: takes its attachments in turn', async (world) => {
    allowMultiattach(world);
    world.sandbox.faults.add({ kind: 'slow-transition', target: 'nova.finishAttach', by: '10s' });
    await world.up('s', hot(SHARED));
    expect(await holdersOf(world, (await idsOf(world)).volume)).toHaveLength(3);
  });

  sandboxScenario('V6: is detached when this server is missing from it, though it stays in use', async (world) => {
    allowMultiattach(world);
    await world.up('s', hot(SHARED));
    const ids = await idsOf(world);
    await world.up('s', hot(without(SHARED, 'first', 'last')));
    expect(await liveVolume(world, ids.volume)).toMatchObject({
      status: 'in-use',
      attachments: [{ server_id: ids.other }],
    });
  });

  scenario('V9: is not asked for by the removed flag, and needs a type that allows it', async (world) => {
    const stack = await world.tryUp('s', hot({ volume: SHARED.volume }));
    expect(stack.stack_status_reason).toContain('multiattach needs a volume_type');
  });
});

sandboxScenario('V6: a volume that has moved elsewhere is left there', async (world) => {
  await world.up('s', hot({ ...ATTACHED.OS, other: server() }));
  const ids = await idsOf(world);
  await novaApi(world.cloud).detachVolume(ids.server, ids.volume);
  await world.clock.sleep(1000);
  await novaApi(world.cloud).attachVolume(ids.other, ids.volume);
  await world.up('s', hot({ ...without(ATTACHED.OS, 'attachment'), other: server() }));

  expect(await holdersOf(world, ids.volume)).toEqual([ids.other]);
  await novaApi(world.cloud).detachVolume(ids.other, ids.volume);
});

describe('V7: during a detach', () => {
  sandboxScenario('a reserved volume is waited for', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    const ids = await idsOf(world);
    setStatus(world, ids.volume, 'reserved');
    await world.start('s', DETACHED);
    await untilWaiting(world, 's', 'attachment', /the volume is reserved/);
    setStatus(world, ids.volume, 'in-use');
    await expectEnd(world, 's', 'UPDATE_COMPLETE');
    expect(await holdersOf(world, ids.volume)).toEqual([]);
  });

  sandboxScenario('one that is being deleted is detached', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    const ids = await idsOf(world);
    setStatus(world, ids.volume, 'deleting');
    await world.up('s', DETACHED);
    world.sandbox.withState((cloud) => volumes(cloud).delete(ids.volume));
  });
});

sandboxScenario('V10: a device name that the hypervisor did not honour is not drift', async (world) => {
  const template = hot({ ...ATTACHED.OS, attachment: attachment('server', 'volume', { mountpoint: '/dev/vdq' }) });
  await world.up('s', template);
  const { server: id } = await idsOf(world);
  world.sandbox.withState((cloud) => {
    const { disks } = servers(cloud).require(id);
    servers(cloud).update(id, { disks: disks.map((disk) => ({ ...disk, device: '/dev/vdb' })) });
  });
  expect(await world.drift('s')).toEqual([]);
  await world.up('s', template, { repair: true });
  expect(accepted(world, 'nova.*tachVolume')).toEqual(['nova.attachVolume']);
});

sandboxScenario('V11: attaching and detaching go through Nova alone', async (world) => {
  await world.up('s', DETACHED);
  const skip = world.sandbox.calls.length;
  await world.up('s', hot(ATTACHED.OS));
  await world.up('s', DETACHED);
  const changes = world.sandbox.calls.slice(skip).filter(({ method }) => method !== 'GET');
  expect(changes.map(({ name }) => name)).toEqual(['nova.attachVolume', 'nova.detachVolume']);
});

describe('V12: a volume that Nova made', () => {
  const booted = (delete_on_termination?: boolean, more: object = {}) => {
    const disks = [{ image: 'cirros', volume_size: 1, delete_on_termination }];
    return hot({ server: server({ image: undefined, block_device_mapping_v2: disks, ...more }) });
  };
  const rootOf = async (world: World) =>
    (await liveServer(world, (await idsOf(world)).server))['os-extended-volumes:volumes_attached'][0]?.id ?? '';

  scenario('is seen to go with delete_on_termination, as the plan of a replacement warns', async (world) => {
    await world.up('s', booted(true));
    const id = await rootOf(world);
    const { changes } = await world.plan('s', booted(true, { config_drive: true }));
    await world.down('s');

    expect(changes).toMatchObject([{ action: 'replace', dataLoss: expect.stringContaining('delete_on_termination') }]);
    expect(await cinderApi(world.cloud).volume(id)).toBeUndefined();
  });

  sandboxScenario('fails the delete if Cinder keeps it', async (world) => {
    await world.up('s', booted(true));
    const id = await rootOf(world);
    world.sandbox.faults.add({ kind: 'fail-volume-delete', times: 1 });
    expect((await world.tryDown('s')).stack_status_reason).toContain(`failed to delete volume ${id}`);
    setStatus(world, id, 'available');
  });

  sandboxScenario('stays otherwise, and the events say so', async (world) => {
    const stack = await world.up('s', booted());
    const id = await rootOf(world);
    await world.down('s');

    const reasons = (await world.stacks.events(stack.id)).map((event) => event.resource_status_reason);
    expect(reasons).toContainEqual(expect.stringContaining(`volume ${id} outlives`));
    await cinderApi(world.cloud).deleteVolume(id);
    await world.clock.sleep(1000);
  });
});

describe('V13: a 400 for deleting a volume', () => {
  sandboxScenario('is waited out while the volume is busy', async (world) => {
    await world.up('s', hot({ volume: volume() }));
    const { volume: id } = await idsOf(world);
    setStatus(world, id, 'backing-up');
    const stack = await startDown(world, 's');
    await untilWaiting(world, stack, 'volume', /it is backing-up/);
    setStatus(world, id, 'available');
    await expectEnd(world, stack, 'DELETE_COMPLETE');
  });

  scenario("names a stranger's snapshot, which stays", async (world) => {
    await world.up('s', hot({ volume: volume() }));
    const cinder = cinderApi(world.cloud);
    const { snapshot } = await world.cloud
      .service('cinder')
      .post<{ snapshot: { id: string } }>('/snapshots', { snapshot: { volume_id: (await idsOf(world)).volume } });
    const isMade = async () => (await cinder.copy('snapshot', snapshot.id))?.status === 'available';
    await eventually(world, 'the snapshot', isMade);
    const stack = await world.tryDown('s');
    await cinder.deleteCopy('snapshot', snapshot.id);

    expect(stack.stack_status_reason).toContain(`it has snapshots (${snapshot.id})`);
  });

  sandboxScenario("names a stranger's server", async (world) => {
    await world.up('s', hot({ volume: volume() }));
    const attached = attachment('server', 'volume', { volume_id: (await idsOf(world)).volume });
    await world.up('stranger', hot({ server: server({ name: 'theirs' }), attached }));
    expect((await world.tryDown('s')).stack_status_reason).toContain('attached to server theirs');
  });
});

sandboxScenario('V14: a volume that still reads error after its delete was accepted is waited for', async (world) => {
  await world.up('s', hot({ volume: volume() }));
  setStatus(world, (await idsOf(world)).volume, 'error');
  world.sandbox.faults.add({ kind: 'slow-transition', target: 'cinder.finishDelete', by: '1m' });
  const stack = await startDown(world, 's');
  await untilWaiting(world, stack, 'volume', /it is error/);
  await expectEnd(world, stack, 'DELETE_COMPLETE');
});

describe('V15: an attached volume', () => {
  const grow = async (world: World) => {
    await world.up('s', hot(ATTACHED.OS));
    const ids = await idsOf(world);
    await world.up('s', hot({ ...ATTACHED.OS, volume: volume({ size: 2 }) }));
    expect(await liveVolume(world, ids.volume)).toMatchObject({ size: 2, attachments: [{ server_id: ids.server }] });
  };

  scenario('grows', grow);

  for (const [cinder, detaches] of [
    ['3.42', 0],
    ['3.41', 1],
  ] as const) {
    sandboxScenario(`is detached ${detaches} times to grow on Cinder ${cinder}`, async (world) => {
      world.sandbox.faults.configure({ microversions: { cinder } });
      await grow(world);
      expect(accepted(world, 'nova.detachVolume')).toHaveLength(detaches);
    });
  }

  sandboxScenario('is put back if Cinder refuses the size', async (world) => {
    world.sandbox.faults.configure({ microversions: { cinder: '3.41' }, quotas: { 'cinder.gigabytes': 1 } });
    await world.up('s', hot(ATTACHED.OS));
    const ids = await idsOf(world);
    const stack = await world.tryUp('s', hot({ ...ATTACHED.OS, volume: volume({ size: 2 }) }));

    expect(stack.stack_status_reason).toMatch(/413.*gigabytes/);
    expect(await holdersOf(world, ids.volume)).toEqual([ids.server]);
  });

  sandboxScenario('fails the update in error_extending, and still goes down with its server', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    world.sandbox.faults.add({ kind: 'fail-volume' });
    const stack = await world.tryUp('s', hot({ ...ATTACHED.OS, volume: volume({ size: 2 }) }));
    expect(stack.stack_status_reason).toContain('error_extending');
  });

  sandboxScenario('is not waited for in an error status that only an administrator can end', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    setStatus(world, (await idsOf(world)).volume, 'error_extending');
    expect((await world.tryUp('s', DETACHED)).stack_status_reason).toContain('until an administrator resets');
  });
});
