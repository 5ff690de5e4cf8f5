import { describe, expect } from 'vitest';
import { novaApi } from '../../../src/openstack/nova.ts';
import { servers } from '../../../src/sandbox/nova/tables.ts';
import { hot, type World } from '../../support/world.ts';
import {
  ATTACHED,
  attachment,
  awsInstance,
  expectEnd,
  holdersOf,
  idOfNamed,
  idsOf,
  livePort,
  liveServer,
  port,
  ref,
  sandboxScenario,
  scenario,
  server,
  startDown,
  untilWaiting,
  volume,
  whileLocked,
  without,
} from '../kit.ts';

/** Makes a change while the server is locked, sees this resource say so, and sees it finish once the lock is off. */
async function outlastsLock(world: World, serverId: string, name: string, resources: object): Promise<void> {
  await whileLocked(world, serverId, async () => {
    await world.start('s', hot(resources));
    await untilWaiting(world, 's', name, /409.* is locked/);
  });
  await expectEnd(world, 's', 'UPDATE_COMPLETE');
}

const setState = (world: World, id: string, vm_state: 'error' | 'active') =>
  world.sandbox.withState((cloud) => servers(cloud).update(id, { vm_state }));

describe('V1, N6: detach outlasts a refusal', () => {
  for (const [family, resources] of Object.entries(ATTACHED)) {
    scenario(`${family}: on delete, while the server is locked`, async (world) => {
      await world.up('s', hot(resources));
      const ids = await idsOf(world);
      const stack = await whileLocked(world, ids.server, async () => {
        const id = await startDown(world, 's');
        await untilWaiting(world, id, 'attachment', /409.* is locked/);
        expect(await holdersOf(world, ids.volume)).toEqual([ids.server]);
        return id;
      });
      await expectEnd(world, stack, 'DELETE_COMPLETE');
    });

    sandboxScenario(`${family}: while the server is in ERROR`, async (world) => {
      await world.up('s', hot(resources));
      const ids = await idsOf(world);
      setState(world, ids.server, 'error');
      await world.start('s', hot(without(resources, 'attachment')));
      await untilWaiting(world, 's', 'attachment', /vm_state error/, 5);
      setState(world, ids.server, 'active');

      await expectEnd(world, 's', 'UPDATE_COMPLETE');
      expect(await holdersOf(world, ids.volume)).toEqual([]);
    });

    sandboxScenario(`${family}: until the time-out, whose message gives Nova's reason`, async (world) => {
      await world.up('s', hot(resources), { timeoutMinutes: 3 });
      const ids = await idsOf(world);
      const start = world.clock.now();
      const stack = await whileLocked(world, ids.server, () => world.tryDown('s'));

      expect(stack.stack_status).toBe('DELETE_FAILED');
      expect(stack.stack_status_reason).toMatch(/timed out/i);
      expect(stack.stack_status_reason).toContain(`Instance ${ids.server} is locked`);
      expect(Math.round((world.clock.now() - start) / 60_000)).toBe(3);
    });
  }

  scenario('when an attachment is updated, and when one is made', async (world) => {
    const both = { server: server(), other: server(), volume: volume() };
    await world.up('s', hot(both));
    const ids = await idsOf(world);

    await outlastsLock(world, ids.server, 'attachment', { ...both, attachment: attachment('server') });
    expect(await holdersOf(world, ids.volume)).toEqual([ids.server]);
    await outlastsLock(world, ids.server, 'attachment', { ...both, attachment: attachment('other') });
    expect(await holdersOf(world, ids.volume)).toEqual([ids.other]);
  });

  scenario('so does every other change that a locked server refuses', async (world) => {
    let properties = {};
    await world.up('s', hot({ port: port(), server: server() }));
    const ids = await idsOf(world);
    const change = async (more: object) => {
      properties = { ...properties, ...more };
      await outlastsLock(world, ids.server, 'server', { port: port(), server: server(properties) });
      return liveServer(world, ids.server);
    };

    await change({ networks: [{ port: ref('port') }] });
    expect((await livePort(world, ids.port)).device_id).toBe(ids.server);
    await change({ networks: [{ allocate_network: 'none' }] });
    expect((await livePort(world, ids.port)).device_id).toBe('');
    expect((await change({ flavor: 'm1.small' })).flavor.id).toBe(await idOfNamed(world, 'flavor', 'm1.small'));
    expect((await change({ image: 'fedora' })).image).toMatchObject({ id: await idOfNamed(world, 'image', 'fedora') });
    expect((await change({ metadata: { role: 'web' } })).metadata).toEqual({ role: 'web' });
    await outlastsLock(world, ids.server, 'server', { port: port() });
    expect(await novaApi(world.cloud).server(ids.server)).toBeUndefined();
  });

  sandboxScenario('and a suspend or a resume', async (world) => {
    await world.up('s', hot({ server: server() }));
    for (const verb of ['suspend', 'resume'] as const) {
      const lock = world.sandbox.faults.add({ kind: 'lock-server', for: '2m' });
      await world.stacks.perform('s', verb);
      await expectEnd(world, 's', `${verb.toUpperCase()}_COMPLETE`);
      expect(lock.fired).toBeGreaterThan(1);
    }
  });

  sandboxScenario('AWS: a resize, a change of ports, and the handover of Volumes', async (world) => {
    const stack = (properties: object) => ({
      port: port(),
      other: port(),
      volume: volume(),
      server: awsInstance({ Volumes: [{ Device: '/dev/vdb', VolumeId: ref('volume') }], ...properties }),
    });
    await world.up('s', hot(stack({})));
    const ids = await idsOf(world);
    const changes = { InstanceType: 'm1.small', NetworkInterfaces: [ref('other')] };

    await outlastsLock(world, ids.server, 'server', stack({ InstanceType: 'm1.small' }));
    await outlastsLock(world, ids.server, 'server', stack(changes));
    expect((await livePort(world, ids.other)).device_id).toBe(ids.server);
    await outlastsLock(world, ids.server, 'server', stack({ ...changes, ImageId: 'fedora' }));
    expect(await holdersOf(world, ids.volume)).toEqual([(await idsOf(world)).server]);
  });
});
