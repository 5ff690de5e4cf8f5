import { describe, expect } from 'vitest';
import { novaApi } from '../../../src/openstack/nova.ts';
import { hot } from '../../support/world.ts';
import {
  ATTACHED,
  accepted,
  eventually,
  expectEnd,
  holdersOf,
  idsOf,
  liveVolume,
  sandboxScenario,
  scenario,
  startDown,
  untilWaiting,
  volume,
  whileLocked,
  without,
} from '../kit.ts';

describe.each(Object.entries(ATTACHED))('detaching blocks nothing else: %s', (_, resources) => {
  const detached = hot(without(resources, 'attachment'));

  scenario('other steps run beside it, and it can be cancelled', async (world) => {
    await world.up('s', hot({ ...resources, other: volume() }));
    const ids = await idsOf(world);
    await whileLocked(world, ids.server, async () => {
      await world.start('s', detached);
      await untilWaiting(world, 's', 'attachment', /to detach/);
      await eventually(world, 'the other volume to go', async () =>
        (await world.history('s')).includes('other DELETE_COMPLETE'),
      );
      await world.stacks.cancel('s', { rollback: false });
      expect(await expectEnd(world, 's', 'UPDATE_FAILED')).toMatch(/cancel/i);
    });

    expect(await holdersOf(world, ids.volume)).toEqual([ids.server]);
    await world.up('s', detached);
    expect((await liveVolume(world, ids.volume)).status).toBe('available');
  });

  scenario('it survives an attachment and a volume that have already gone', async (world) => {
    await world.up('s', hot(resources));
    const ids = await idsOf(world);
    await novaApi(world.cloud).detachVolume(ids.server, ids.volume);
    await eventually(world, 'the detach', async () => (await liveVolume(world, ids.volume)).status === 'available');
    await world.cloud.service('cinder').delete(`/volumes/${ids.volume}`);
    await world.down('s');
  });

  sandboxScenario('it survives an attachment that has gone from a volume that stays', async (world) => {
    await world.up('s', hot(resources));
    const ids = await idsOf(world);
    await novaApi(world.cloud).detachVolume(ids.server, ids.volume);
    await world.clock.sleep(1000);
    await world.up('s', detached);
    expect((await liveVolume(world, ids.volume)).status).toBe('available');
  });

  sandboxScenario('V3: it is sent again when the volume falls back to in-use', async (world) => {
    await world.up('s', hot(resources));
    world.sandbox.faults.add({ kind: 'fail-detach', times: 3 });
    await world.up('s', detached);

    expect(accepted(world, 'nova.detachVolume')).toHaveLength(4);
    expect(await holdersOf(world, (await idsOf(world)).volume)).toEqual([]);
  });

  for (const [service, work, reason] of [
    ['Cinder', 'nova.finishDetach', /the volume is detaching/],
    ['Nova', 'nova.forgetAttachment', /Nova still lists the attachment/],
  ] as const) {
    sandboxScenario(`V2: it ends only when ${service} has let go`, async (world) => {
      await world.up('s', hot(resources));
      world.sandbox.faults.add({ kind: 'slow-transition', target: work, by: '1m' });
      const start = world.clock.now();
      const stack = await startDown(world, 's');
      await untilWaiting(world, stack, 'attachment', reason);
      await expectEnd(world, stack, 'DELETE_COMPLETE');

      const [next] = world.sandbox.callsTo('nova.deleteServer', 'cinder.deleteVolume');
      expect(next?.time).toBeGreaterThan(start + 60_000);
      expect(world.sandbox.callsTo('nova.detachVolume')).toHaveLength(1);
    });
  }
});
