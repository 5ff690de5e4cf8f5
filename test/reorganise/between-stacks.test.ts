import { expect, test } from 'vitest';
import { actionsIn, network, thing } from '../engine/support.ts';
import { hot, sourceOf, type World } from '../support/world.ts';
import { atEveryCrash, INNER, keepingObjects, objectsIn, sandboxWorld, volume, withInner } from './support.ts';

const inner = withInner({ data: volume() });
const whole = hot({ net: network(), db: INNER });
const taking = { ...inner, moves: { 'app:db': 'store' } };

async function ownersOf(world: World, id: string | undefined): Promise<string[]> {
  const owners: string[] = [];
  for (const { stack_name } of await world.stacks.list())
    if (Object.values(await world.ids(stack_name)).includes(id as string)) owners.push(stack_name);
  return owners;
}

test('a nested stack moves into a stack of its own, and the old template is refused', async () => {
  await using world = await sandboxWorld();
  await world.up('app', whole, inner);
  const { 'db.data': data } = await world.ids('app');

  expect((await world.plan('db', hot({ store: INNER }), taking)).changes[0]).toMatchObject({
    movedFrom: 'app:db',
    action: 'keep',
  });
  await keepingObjects(world, () => world.up('db', hot({ store: INNER }), taking));
  await keepingObjects(world, () => world.up('db', hot({ store: INNER }), taking));

  expect(await ownersOf(world, data)).toEqual(['db']);
  expect(Object.keys(await world.ids('app'))).toEqual(['net']);
  const heatLike = await world.stacks.propose('app', sourceOf(whole, inner), { failLate: true });
  await expect(heatLike.apply({ unbounded: true })).rejects.toThrow('it was moved to db:store');
  await expect(world.stacks.proposeRollback('app', { to: 1 })).rejects.toThrow('between it and the stack db');
  expect((await world.stacks.history('app')).at(-1)).toMatchObject({
    revision: 2,
    operation: 'move',
    message: 'db to db:store',
  });

  await world.up('app', hot({ net: network() }));
  await world.down('app');
  expect(actionsIn(await world.plan('db', hot({ store: INNER }), inner))).toEqual({});
  await world.down('db');
  expect(objectsIn(world)).not.toContain(data);
});

test('the old template is still refused after the nested stack that it left is renamed', async () => {
  await using world = await sandboxWorld();
  await world.up('app', whole, inner);
  await world.up('db', hot({ data: volume() }), { moves: { 'app:db/data': 'data' } });

  await expect(
    world.start('app', hot({ net: network(), store: INNER }), { ...inner, moves: { db: 'store' } }),
  ).rejects.toThrow('store/data: it was moved to db:data');
});

test('a plan shows the move of an object that the stack has referred to by external_id', async () => {
  await using world = await sandboxWorld();
  await world.up('db', hot({ data: volume() }));
  const { data } = await world.ids('db');
  await world.up('app', hot({ disk: volume(1, { external_id: data }) }));

  const { changes } = await world.plan('app', hot({ disk: volume() }), { moves: { 'db:data': 'disk' } });

  expect(changes).toMatchObject([{ action: 'keep', movedFrom: 'db:data' }]);
});

test('it is refused if the other stack has changed since the plan, or is busy', async () => {
  await using world = await sandboxWorld();
  await world.up('app', whole, inner);
  const proposal = await world.stacks.propose('db', sourceOf(hot({ store: INNER }), inner), taking);
  await world.start('app', hot({ db: INNER, slow: thing({ wait_secs: 100 }) }), inner);

  await expect(proposal.apply()).rejects.toMatchObject({ kind: 'stale' });
  await expect(world.start('db', hot({ store: INNER }), taking)).rejects.toMatchObject({ kind: 'in-progress' });
  expect(await world.stacks.count()).toBe(1);
});

test('a failure after the move is not rolled back, since that would delete what came', async () => {
  await using world = await sandboxWorld();
  await world.up('app', whole, inner);
  const { 'db.data': data } = await world.ids('app');

  const stack = await world.tryUp('db', hot({ store: INNER, bad: thing({ fail: true }) }), {
    ...taking,
    rollback: true,
  });

  expect(stack).toMatchObject({
    stack_status: 'CREATE_FAILED',
    stack_status_reason: expect.stringContaining('not rolled back'),
  });
  await expect(world.stacks.proposeRollback('db')).rejects.toThrow('cannot go back');
  expect(await ownersOf(world, data)).toEqual(['db']);
});

test.each(['continued', 'cancelled'])(
  'a crash at any point leaves exactly one owner, and the move can be %s',
  async (outcome) => {
    let data: string | undefined;
    await atEveryCrash(
      async (world) => {
        await world.up('app', whole, inner);
        data = (await world.ids('app'))['db.data'];
      },
      async (world) => {
        const { life, brazier } = world.worker;
        const first = world.stacks.propose('db', sourceOf(hot({ store: INNER }), inner), taking);
        await first.then(async ({ apply }) => world.stacks.wait((await apply()).id)).catch(() => undefined);
        if (!life.dead) return;
        await brazier.close();
        expect(await ownersOf(world, data)).toHaveLength(1);

        const [taker] = await world.stacks.list({ names: ['db'] });
        if (outcome === 'continued') await world.up('db', hot({ store: INNER }), taking);
        else if (taker?.running)
          await world.stacks.cancel('db', { rollback: true }).then(() => world.stacks.wait('db'));
        const [owner, ...others] = await ownersOf(world, data);
        expect(others).toEqual([]);
        if (outcome === 'continued') expect(owner).toBe('db');

        for (const { stack_name } of await world.stacks.list()) if (stack_name !== owner) await world.down(stack_name);
        expect(objectsIn(world)).toContain(data);
        await world.down(owner as string);
        expect(objectsIn(world)).not.toContain(data);
      },
      outcome === 'continued' ? 1 : 2,
    );
  },
);
