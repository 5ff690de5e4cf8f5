import { describe, expect, test } from 'vitest';
import { actionsIn, network, outputs, thing } from '../engine/support.ts';
import { attribute } from '../guests/guest.ts';
import { hot } from '../support/world.ts';
import {
  atEveryCrash,
  group,
  INNER,
  keepingObjects,
  objectsIn,
  sandboxWorld,
  subnet,
  suggestionsIn,
  volume,
  withInner,
} from './support.ts';

const scaled = (desired_capacity: number) => ({
  type: 'OS::Heat::AutoScalingGroup',
  properties: { min_size: 0, max_size: 5, desired_capacity, resource: volume() },
});

describe('a move', () => {
  test('renames a resource, keeps its secret, and can update it too', async () => {
    await using world = await sandboxWorld();
    const secret = { type: 'OS::Heat::RandomString' };
    await world.up('s', hot({ a: volume(1), key: secret }, outputs({ key: { get_resource: 'key' } })));
    const [{ a }, before] = [await world.ids('s'), await world.outputs('s')];
    const template = hot({ b: volume(2), pass: secret }, outputs({ key: { get_resource: 'pass' } }));
    const moves = { a: 'b', key: 'pass' };

    expect((await world.plan('s', template, { moves })).changes).toMatchObject([
      { path: ['b'], action: 'update', movedFrom: 'a', physicalId: a },
      { path: ['pass'], action: 'keep', movedFrom: 'key' },
    ]);
    await keepingObjects(world, () => world.up('s', template, { moves }));

    expect(await world.ids('s')).toMatchObject({ b: a });
    expect(await world.outputs('s')).toEqual(before);
    expect(await attribute(world, 's', 'b', 'size')).toBe('2');
    await keepingObjects(world, () => world.up('s', template, { moves }));
  });

  test('reaches into and out of nested stacks and groups, and takes a nested stack along whole', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume(), spare: volume() }));
    const { data, spare } = await world.ids('s');
    const inner = withInner({ data: volume() });
    const steps = [
      [
        { db: INNER, all: group(1, volume()) },
        { data: 'db/data', spare: 'all/0' },
        { 'db.data': data, 'all.0': spare },
      ],
      [
        { store: INNER, every: group(1, volume()) },
        { db: 'store', all: 'every' },
        { 'store.data': data, 'every.0': spare },
      ],
      [
        { many: group(1, INNER), one: volume() },
        { store: 'many/0', 'every/0': 'one' },
        { 'many.0.data': data, one: spare },
      ],
      [
        { many: volume(), one: INNER },
        { 'many/0/data': 'many', one: 'one/data' },
        { many: data, 'one.data': spare },
      ],
    ] as const;

    for (const [resources, moves, ids] of steps) {
      await keepingObjects(world, () => world.up('s', hot(resources), { ...inner, moves }));
      expect(await world.ids('s')).toMatchObject(ids);
      expect(actionsIn(await world.plan('s', hot(resources), inner))).toEqual({});
    }
    await world.down('s');
    expect(objectsIn(world)).not.toContain(data);
  });

  test('into a group survives the batches of a rolling update', async () => {
    await using world = await sandboxWorld();
    const rolling = { update_policy: { rolling_update: { max_batch_size: 1 } } };
    await world.up('s', hot({ all: group(2, volume(1), rolling), extra: volume(1) }));
    const { extra } = await world.ids('s');

    await keepingObjects(world, () =>
      world.up('s', hot({ all: group(3, volume(2), rolling) }), { moves: { extra: 'all/2' } }),
    );

    expect(await world.ids('s')).toMatchObject({ 'all.2': extra });
  });

  test('in an environment is made once, even if it is a swap, and entries add up', async () => {
    await using world = await sandboxWorld();
    const template = hot({ a: volume(), b: volume(), z: volume() });
    await world.up('s', hot({ a: volume(), b: volume(), x: volume() }));
    const { a, b, x } = await world.ids('s');
    const environment = { moved: { a: 'b', b: 'a', x: 'y', y: 'z' } };

    for (const options of [{ environment }, { environment }, {}, { environment }]) {
      await keepingObjects(world, () => world.up('s', template, options));
      expect(await world.ids('s')).toEqual({ a: b, b: a, z: x });
    }
    await world.up('fresh', template, { environment });
    await keepingObjects(world, () => world.up('fresh', template, { environment }));
  });

  test.each([
    [{ b: volume() }, { dta: 'b' }, 'has no resource dta (did you mean "data"?)'],
    [{ other: volume() }, { data: 'other' }, 'other has an object already'],
    [{ b: volume() }, { data: 'b', other: 'b' }, 'data is moved there too'],
    [{ b: volume(), c: volume() }, { data: 'b', 's:data': 'c' }, 'it is moved to b too'],
    [{ b: volume() }, { data: 'c' }, 'the template has no resource c'],
    [{ b: network() }, { data: 'b' }, 'cannot turn OS::Cinder::Volume into OS::Neutron::Net'],
    [{ b: volume() }, { data: 'b/inside' }, 'the template has no resource b/inside'],
    [{ b: volume() }, { data: 'b//c' }, 'is not the path of a resource'],
    [{ b: volume() }, { 'nowhere:data': 'b' }, 'there is no stack nowhere'],
  ])('that cannot keep its object is refused: %#', async (resources, moves, message) => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume(), other: volume() }));

    await keepingObjects(world, () => expect(world.start('s', hot(resources), { moves })).rejects.toThrow(message));

    expect(await world.stacks.get('s')).toMatchObject({ revision: 1 });
  });

  test.each([true, false])('is undone by a rollback (automatic: %s)', async (rollback) => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume() }));
    const before = await world.ids('s');
    const options = {
      ...withInner({ data: volume(), bad: thing({ fail: true }) }),
      moves: { data: 'db/data' },
      rollback,
    };

    await keepingObjects(world, async () => {
      await world.tryUp('s', hot({ db: INNER }), options);
      if (!rollback) await (await world.stacks.proposeRollback('s')).apply();
      expect(await world.stacks.wait('s')).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE' });
    });

    expect(await world.ids('s')).toEqual(before);
  });

  test('is safe to kill at any point', async () => {
    let before: Record<string, string>;
    const options = { ...withInner({ data: volume(2) }), moves: { a: 'b', b: 'a', c: 'db/data' } };
    await atEveryCrash(
      async (world) => {
        await world.up('s', hot({ a: volume(), b: volume(), c: volume() }));
        before = await world.ids('s');
      },
      async (world) => {
        await keepingObjects(world, () =>
          world.command(async (stacks) => {
            // Once the operation has completed, the same flags would ask for another swap.
            const { revision, running } = await stacks.get('s');
            if (revision === 1 || running)
              await world.start('s', hot({ a: volume(), b: volume(), db: INNER }), options);
            await stacks.wait('s');
          }),
        );
        expect(await world.ids('s')).toMatchObject({ a: before.b, b: before.a, 'db.data': before.c });
      },
      2,
    );
  });

  test.each([true, false])('reaches into a nested stack that becomes a group (failing: %s)', async (fail) => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ db: INNER }), withInner({ data: volume(), log: volume(2) }));
    const before = await world.ids('s');
    const template = hot({ db: group(1, volume()), last: thing({ fail }, { depends_on: 'db' }) });

    const stack = await world.tryUp('s', template, { moves: { 'db/data': 'db/0' }, rollback: true });

    expect(stack.stack_status).toBe(fail ? 'ROLLBACK_COMPLETE' : 'UPDATE_COMPLETE');
    expect(await world.ids('s')).toMatchObject(fail ? before : { 'db.0': before['db.data'] });
    expect(objectsIn(world).includes(before['db.log'] as string)).toBe(fail);
  });

  test('into a new group whose first update fails is kept by the next', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume() }));
    const { data } = await world.ids('s');
    const template = hot({ all: group(1, INNER) });
    const members = (fail: boolean) => withInner({ data: volume(), last: thing({ fail }, { depends_on: 'data' }) });

    await world.tryUp('s', template, { ...members(true), moves: { data: 'all/0/data' } });
    await world.up('s', template, members(false));

    expect(await world.ids('s')).toMatchObject({ 'all.0.data': data });
  });

  test('reaches into and out of a group that makes up its names, and no other member pays for it', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ all: scaled(2), data: volume() }));
    const { data } = await world.ids('s');

    await keepingObjects(world, () => world.up('s', hot({ all: scaled(3) }), { moves: { data: 'all/extra' } }));
    await keepingObjects(world, () =>
      world.up('s', hot({ all: scaled(2), data: volume() }), { moves: { 'all/extra': 'data' } }),
    );

    expect(await world.ids('s')).toMatchObject({ data });
  });

  test('can end in a reference by external_id', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ a: volume() }));
    const { a } = await world.ids('s');

    await keepingObjects(world, () => world.up('s', hot({ b: volume(1, { external_id: a }) }), { moves: { a: 'b' } }));

    expect(await world.ids('s')).toEqual({ b: a });
  });

  test('keeps a snapshot restorable', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ net: network(), data: volume() }));
    const { net } = await world.ids('s');
    const { id } = await world.stacks.snapshot('s');
    await world.stacks.wait('s');
    await world.up('s', hot({ lan: network(), disk: volume() }), { moves: { net: 'lan', data: 'disk' } });

    await (await world.stacks.proposeRestore('s', id)).apply();

    expect(await world.stacks.wait('s')).toMatchObject({ stack_status: 'RESTORE_COMPLETE' });
    expect(await world.ids('s')).toEqual({ net, data: expect.any(String) });
    expect(
      world.sandbox.calls.some(
        (call) => call.path.endsWith('/restore') || JSON.stringify(call.body ?? '').includes('backup_id'),
      ),
    ).toBe(true);
  });
});

describe('a plan notices', () => {
  test('renames, following references both ways', async () => {
    await using world = await sandboxWorld();
    const named = (prefix: string) =>
      hot({
        [`${prefix}1`]: network(),
        [`${prefix}2`]: network(),
        [`${prefix}1_sub`]: subnet(`${prefix}1`, '10.1.0.0/24'),
        [`${prefix}2_sub`]: subnet(`${prefix}2`, '10.2.0.0/24'),
      });
    await world.up('s', named('a'));

    expect(suggestionsIn(await world.plan('s', named('b')))).toEqual([
      'a1=b1',
      'a1_sub=b1_sub',
      'a2=b2',
      'a2_sub=b2_sub',
    ]);
    await keepingObjects(world, () => world.up('s', named('b'), { detectMoves: true }));
  });

  test('a resource that goes into a nested stack, and a renamed nested stack', async () => {
    await using world = await sandboxWorld();
    const inner = withInner({ data: volume(), net: network() });
    await world.up('s', hot({ db_data: volume(), db_net: network() }));

    expect(suggestionsIn(await world.plan('s', hot({ db: INNER }), inner))).toEqual([
      'db_data=db/data',
      'db_net=db/net',
    ]);
    await keepingObjects(world, () => world.up('s', hot({ db: INNER }), { ...inner, detectMoves: true }));
    expect(suggestionsIn(await world.plan('s', hot({ store: INNER }), inner))).toEqual(['db=store']);
  });

  test('a renamed group that makes up its names', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ old: scaled(2) }));

    expect(suggestionsIn(await world.plan('s', hot({ all: scaled(1) })))).toEqual(['old=all?']);
    await keepingObjects(world, () => world.up('s', hot({ all: scaled(2) }), { detectMoves: true }));
  });

  test('equal resources that keep a part of their paths', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ old: group(2, volume()) }));
    const suggested = async (resources: object) =>
      suggestionsIn(await world.plan('s', hot(resources), withInner({ data: volume() })));

    expect(await suggested({ all: group(3, volume()) })).toEqual(['old/0=all/0', 'old/1=all/1']);
    expect(await suggested({ old: group(2, INNER) })).toEqual(['old/0=old/0/data', 'old/1=old/1/data']);
  });

  test('what is ambiguous or differs, and does not move that by itself', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ a: volume(), b: volume(), net: network({ name: 'old' }) }));
    const template = hot({ c: volume(), d: volume(), lan: network({ name: 'new' }) });

    const plan = await world.plan('s', template, { detectMoves: true });

    expect(suggestionsIn(plan)).toEqual(['a=c?', 'a=d?', 'b=c?', 'b=d?', 'net=lan?']);
    expect(plan.changes.filter(({ movedFrom }) => movedFrom)).toEqual([]);
  });
});
