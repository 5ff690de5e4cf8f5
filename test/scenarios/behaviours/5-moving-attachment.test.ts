import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { novaApi } from '../../../src/openstack/nova.ts';
import { hot, ON_REAL_CLOUD, type World } from '../../support/world.ts';
import {
  ATTACHED,
  awsInstance,
  holdersOf,
  idOfNamed,
  idsOf,
  liveServer,
  ref,
  sandboxScenario,
  scenario,
  without,
} from '../kit.ts';

const EXAMPLE = readFileSync(new URL('../../../examples/server-with-volume.yaml', import.meta.url), 'utf8');

/** Changes the image, and checks that the same volume ends up on a server that has it. */
async function changeImage(world: World, up: (image: string) => Promise<unknown>) {
  await up('cirros');
  const before = await idsOf(world);
  const skip = ON_REAL_CLOUD ? 0 : world.sandbox.calls.length;
  await up('fedora');
  const after = await idsOf(world);

  expect(after.volume).toBe(before.volume);
  expect(await holdersOf(world, after.volume)).toEqual([after.server]);
  expect((await liveServer(world, after.server)).image).toMatchObject({
    id: await idOfNamed(world, 'image', 'fedora'),
  });
  const calls = () =>
    world.sandbox.calls
      .slice(skip)
      .filter(({ name }) => /^nova\.(createServer|deleteServer|(at|de)tachVolume)$/.test(name))
      .map(({ name, path }) => name.slice(5) + (path.includes(before.server) ? ' old' : ' new'));
  return { old: before.server, now: after.server, calls };
}

const example = (world: World, image_update_policy: string) => (image: string) =>
  world.up('s', EXAMPLE, { parameters: { image, image_update_policy } });

const IN_ORDER = ['createServer new', 'detachVolume old', 'attachVolume new', 'deleteServer old'];

describe('V5: an attachment moves from the old server', () => {
  scenario('under REBUILD the server and its attachment stay', async (world) => {
    const { old, now } = await changeImage(world, example(world, 'REBUILD'));
    expect(now).toBe(old);
    expect(await world.history('s')).not.toContain('attachment UPDATE_IN_PROGRESS');
  });

  scenario('under REPLACE the volume moves, and only then does the old server go', async (world) => {
    const { old } = await changeImage(world, example(world, 'REPLACE'));
    expect(await novaApi(world.cloud).server(old)).toBeUndefined();
    expect((await world.history('s')).slice(-6)).toEqual([
      ...['server CREATE_IN_PROGRESS', 'server CREATE_COMPLETE'],
      ...['attachment UPDATE_IN_PROGRESS', 'attachment UPDATE_COMPLETE'],
      ...['server DELETE_IN_PROGRESS', 'server DELETE_COMPLETE'],
    ]);
  });

  sandboxScenario('the detach is sent to the old server', async (world) => {
    expect((await changeImage(world, example(world, 'REPLACE'))).calls()).toEqual(IN_ORDER);
  });

  sandboxScenario('AWS: with a VolumeAttachment', async (world) => {
    const up = (ImageId: string) => world.up('s', hot({ ...ATTACHED.AWS, server: awsInstance({ ImageId }) }));
    expect((await changeImage(world, up)).calls()).toEqual(IN_ORDER);
  });

  scenario("AWS: with an instance's Volumes", async (world) => {
    const Volumes = [{ Device: '/dev/vdb', VolumeId: ref('volume') }];
    const up = (ImageId: string) =>
      world.up('s', hot({ ...without(ATTACHED.AWS, 'attachment'), server: awsInstance({ ImageId, Volumes }) }));
    const { old } = await changeImage(world, up);
    expect(await novaApi(world.cloud).server(old)).toBeUndefined();
  });
});
