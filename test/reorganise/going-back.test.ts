import { describe, expect, test } from 'vitest';
import type { Proposal } from '../../src/app/stacks.ts';
import { actionsIn, network, thing } from '../engine/support.ts';
import { hot, type World } from '../support/world.ts';
import {
  atEveryCrash,
  handMade,
  INNER,
  keepingObjects,
  objectsIn,
  sandboxWorld,
  subnet,
  volume,
  withInner,
} from './support.ts';

const carryOut = (world: World, propose: () => Promise<Proposal>) =>
  world.command(async () => world.stacks.wait((await (await propose()).apply()).id));
const forget = (world: World, ...paths: string[]) => carryOut(world, () => world.stacks.proposeForget('s', paths));

async function goBack(world: World, to?: number): Promise<void> {
  const stack = await carryOut(world, () => world.stacks.proposeRollback('s', { to }));
  expect(stack.stack_status, stack.stack_status_reason).toBe('ROLLBACK_COMPLETE');
}

const fateIn = async (world: World) => actionsIn((await world.stacks.proposeDelete('s')).plan);

describe('going back takes in what the stack has left in the cloud since', () => {
  test('an object that it came to refer to by external_id, there and back', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume() }));
    const { data } = await world.ids('s');
    await world.up('s', hot({ data: volume(1, { external_id: data }) }));

    expect((await world.stacks.proposeRollback('s', { to: 1 })).plan.changes).toMatchObject([
      { action: 'keep', importId: data },
    ]);
    for (const [to, fate] of [
      [1, 'will delete'],
      [2, 'will forget'],
      [3, 'will delete'],
    ] as const) {
      await keepingObjects(world, () => goBack(world, to));
      expect(await fateIn(world)).toEqual({ data: fate });
    }
  });

  test('forgotten and retained objects, under the paths that they had then', async () => {
    await using world = await sandboxWorld();
    const inner = withInner({ net: network(), sub: subnet('net') });
    const kept = volume(1, { deletion_policy: 'Retain' });
    await world.up('s', hot({ lan: INNER, kept }), inner);
    const { lan: _, ...before } = await world.ids('s');
    await world.up('s', hot({ wan: INNER, kept }), { ...inner, moves: { lan: 'wan' } });
    await forget(world, 'wan');
    await world.up('s', hot({}));

    await keepingObjects(world, () => goBack(world, 1));

    expect(await world.ids('s')).toMatchObject(before);
    expect(await world.drift('s')).toEqual([]);
  });

  test('in place of an object that was imported there, which is forgotten', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ net: network({ name: 'ours' }) }));
    const before = await world.ids('s');
    await forget(world, 'net');
    await world.cloud.service('neutron').put(`/networks/${before.net}`, { network: { name: 'renamed' } });
    const net = await handMade(world, 'network', { name: 'ours' });
    await world.up('s', hot({ net: network({ name: 'ours' }) }), { imports: { net } });

    await keepingObjects(world, () => goBack(world, 1));

    expect([await world.ids('s'), await world.drift('s')]).toEqual([before, []]);
  });

  test('an object that was imported again under another name', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ a: volume() }));
    const { a = '' } = await world.ids('s');
    await forget(world, 'a');
    await world.up('s', hot({ b: volume() }), { imports: { b: a } });

    await keepingObjects(world, () => goBack(world, 1));

    expect(await world.ids('s')).toEqual({ a });
  });

  test("but not one that is gone or another stack's, and the plan says so", async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ gone: network(), taken: network() }));
    const { gone, taken = '' } = await world.ids('s');
    await world.up('s', hot({ gone: network({}, { external_id: gone }), taken: network({}, { external_id: taken }) }));
    await world.cloud.service('neutron').delete(`/networks/${gone}`);
    await world.up('other', hot({ taken: network() }), { imports: { taken } });

    const { plan } = await world.stacks.proposeRollback('s', { to: 1 });
    await goBack(world, 1);

    expect(plan.warnings.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^gone gets a new object.*the cloud has no/),
      expect.stringMatching(/^taken gets a new object.*of the stack other/),
    ]);
    await world.down('s');
    expect(objectsIn(world)).toContain(taken);
  });

  test('with the protection that it had', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume() }));
    await world.stacks.protect('s', { paths: ['data'], isProtected: true });
    await forget(world, 'data');

    await goBack(world, 1);

    await expect(world.stacks.proposeDelete('s')).rejects.toThrow('data is protected');
  });

  test('at any crash', async () => {
    let before: Record<string, string>;
    await atEveryCrash(
      async (world) => {
        await world.up('s', hot({ net: network() }));
        before = await world.ids('s');
        await world.up('s', hot({ net: network({}, { external_id: before.net }) }));
      },
      async (world) => {
        await keepingObjects(world, () => goBack(world, 1));
        expect([await world.ids('s'), await fateIn(world)]).toEqual([before, { net: 'will delete' }]);
      },
    );
  });
});

describe('undoing a failed update', () => {
  test.each([true, false])('takes back what its clean-up had let go already (automatic: %s)', async (rollback) => {
    await using world = await sandboxWorld();
    const kept = network({}, { deletion_policy: 'Retain' });
    await world.up('s', hot({ data: volume(), kept, stuck: network() }));
    const { data, kept: keptId } = await world.ids('s');
    const refusal = world.sandbox.faults.add({ kind: 'answer', status: 403, call: 'neutron.deleteNetwork', times: 1 });

    await world.tryUp('s', hot({ data: volume(1, { external_id: data }) }), { rollback });
    if (!rollback) await goBack(world);

    expect(refusal.fired).toBe(1);
    expect(await world.stacks.get('s')).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE' });
    expect(await world.ids('s')).toMatchObject({ data, kept: keptId });
    expect(await fateIn(world)).toMatchObject({ data: 'will delete' });
  });

  test('does not make the stack own again what the user had forgotten, which the next update would delete', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume() }));
    const { data } = await world.ids('s');
    await forget(world, 'data');

    await world.tryUp('s', hot({ bad: thing({ fail: true }) }), { rollback: true });
    await world.down('s');

    expect(objectsIn(world)).toContain(data);
  });
});

test('going back restores a reference to another external object', async () => {
  await using world = await sandboxWorld();
  const [a, b] = [await handMade(world, 'network', {}), await handMade(world, 'network', {})];
  await world.up('s', hot({ net: network({}, { external_id: a }) }));
  await world.up('s', hot({}));
  await world.up('s', hot({ net: network({}, { external_id: b }) }));

  await keepingObjects(world, () => goBack(world, 1));

  expect(await world.ids('s')).toEqual({ net: a });
});
