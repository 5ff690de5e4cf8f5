import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { servers } from '../../src/sandbox/nova/tables.ts';
import { createWorld, type World } from '../support/world.ts';

const EXAMPLE = readFileSync(new URL('example.yaml', import.meta.url), 'utf8');

/** The requests that made something, counted by name. */
function creations({ sandbox }: World): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { name, status } of sandbox.callsTo(
    'nova.create*',
    'cinder.create*',
    'neutron.create*',
    '*.attachVolume',
  )) {
    if (status < 300) counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

/** Creates the example, replaces its server and deletes it, with the worker killed at this point of each. */
async function liveWithCrashesAt(point: number) {
  await using world = await createWorld({ sandbox: true });
  const { sandbox } = world;
  const before = sandbox.inventory();
  const look = async () => ({
    ids: await world.ids('example'),
    outputs: await world.outputs('example'),
    kinds: sandbox.inventory().map(({ kind }) => kind),
    creations: creations(world),
  });

  const inCreate = world.crashAt(point);
  await world.up('example', EXAMPLE);
  const created = await look();

  const inUpdate = world.crashAt(point);
  await world.up('example', EXAMPLE, { parameters: { image: 'fedora' } });
  const updated = await look();
  const place = `crash point ${point}`;
  expect(updated.ids.server, place).not.toBe(created.ids.server);
  expect({ ...updated.ids, server: '' }, place).toEqual({ ...created.ids, server: '' });
  expect(updated.outputs, place).toEqual(created.outputs);
  expect(
    sandbox.withState((cloud) => servers(cloud).all()),
    place,
  ).toMatchObject([
    {
      id: updated.ids.server,
      metadata: { password: created.outputs.password },
      nics: [{ port: { id: created.ids.port } }],
      disks: [{ volume_id: created.ids.volume }],
    },
  ]);
  expect(await world.drift('example'), place).toEqual([]);

  const inDelete = world.crashAt(point);
  await world.down('example');
  expect(sandbox.inventory(), place).toEqual(before);

  return {
    crashed: [inCreate, inUpdate, inDelete].map(({ fired }) => fired),
    made: [created, updated].map(({ kinds, creations }) => ({ kinds, creations })),
  };
}

test('killed at any commit or request of create, replacement or delete, the example ends as if it had not been', async () => {
  const undisturbed = await liveWithCrashesAt(Number.POSITIVE_INFINITY);
  expect(undisturbed.made[1]?.creations).toMatchObject({ 'nova.createServer': 2, 'cinder.createVolume': 1 });

  const crashes: boolean[][] = [];
  do {
    const { crashed, made } = await liveWithCrashesAt(crashes.length);
    expect(made, `crash point ${crashes.length}`).toEqual(undisturbed.made);
    crashes.push(crashed);
  } while (crashes.at(-1)?.includes(true));

  for (const operation of [0, 1, 2]) expect(crashes.filter((crashed) => crashed[operation]).length).toBeGreaterThan(20);
});
