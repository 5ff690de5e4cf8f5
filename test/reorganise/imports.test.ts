import { describe, expect, test } from 'vitest';
import { withNewState } from '../discovery/new-state.ts';
import { actionsIn, network, thing } from '../engine/support.ts';
import { hot, sourceOf, type World } from '../support/world.ts';
import {
  atEveryCrash,
  group,
  handMade,
  INNER,
  keepingObjects,
  objectsIn,
  sandboxWorld,
  subnet,
  volume,
  withInner,
} from './support.ts';

describe('an import', () => {
  test('shows how the live objects differ, and then makes them as the template says', async () => {
    await using world = await sandboxWorld();
    const net = await handMade(world, 'network', { name: 'by-hand' });
    const sub = await handMade(world, 'subnet', { network_id: net, cidr: '10.1.0.0/24', ip_version: 4 });
    const template = hot({ net: network({ name: 'managed' }), sub: subnet('net') });
    const environment = { imports: { net, sub } };

    expect((await world.plan('s', template, { environment })).changes).toMatchObject([
      { action: 'update', importId: net, differences: [{ property: 'name', before: 'by-hand', after: 'managed' }] },
      { action: 'keep', importId: sub },
    ]);
    await keepingObjects(world, () => world.up('s', template, { environment }));

    expect(await world.drift('s')).toEqual([]);
    expect((await world.plan('s', template, { environment })).changes).toMatchObject([
      { action: 'keep' },
      { action: 'keep' },
    ]);
    await world.down('s');
    expect(objectsIn(world)).not.toContain(net);
  });

  test("leaves a subnet's DHCP port alone", async () => {
    await using world = await sandboxWorld();
    const net = await handMade(world, 'network', {});
    const sub = await handMade(world, 'subnet', { network_id: net, cidr: '10.1.0.0/24', ip_version: 4 });
    const ports = () => world.sandbox.inventory().flatMap(({ kind, id }) => (kind === 'neutron.port' ? id : []));
    const before = ports();

    await world.up('s', hot({ net: network(), sub: subnet('net') }), { imports: { net, sub } });

    expect(ports()).toEqual(before);
  });

  test('reaches into new nested stacks and groups of an existing stack', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ net: network() }));
    const [a, b] = [await handMade(world, 'volume', { size: 1 }), await handMade(world, 'volume', { size: 1 })];
    const options = { ...withInner({ data: volume() }), imports: { 'db/data': a, 'all/0': b } };

    await keepingObjects(world, () =>
      world.up('s', hot({ net: network(), db: INNER, all: group(1, volume()) }), options),
    );

    expect(await world.ids('s')).toMatchObject({ 'db.data': a, 'all.0': b });
  });

  test('is refused, with nothing changed, where it could not keep the object or make it ours', async () => {
    await using world = await sandboxWorld();
    await world.up('owner', hot({ net: network() }));
    await world.up('s', hot({ mine: network() }));
    const [{ net: owned }, { mine }] = [await world.ids('owner'), await world.ids('s')];
    const net = await handMade(world, 'network', {});
    const sub = await handMade(world, 'subnet', { network_id: net, cidr: '10.9.0.0/24', ip_version: 4 });
    const [shared] = await world.cloud
      .service('neutron')
      .list<{ id: string }>('/networks', 'networks', { query: { name: 'public' } });
    const refused = (resources: object, imports: Record<string, string | undefined>) =>
      expect(world.start('s', hot({ mine: network(), ...resources }), { imports: imports as Record<string, string> }))
        .rejects;

    await keepingObjects(world, async () => {
      await refused({ net: network(), sub: subnet('net') }, { net, sub }).toThrow(/sub: .*would be replaced \(cidr/);
      await refused({ x: network() }, { x: owned }).toThrow('belongs to the resource net of the stack owner');
      await refused({ x: network() }, { x: mine }).toThrow('use --move mine=x');
      await refused({ x: network(), y: network() }, { x: net, y: net }).toThrow('also given for');
      await refused({ x: network() }, { x: sub }).toThrow('the cloud has no OS::Neutron::Net with the id');
      await refused({ x: network() }, { x: shared?.id }).toThrow('another project');
      await refused({}, { x: net }).toThrow('the template has no such resource');
      await refused({}, { mine: net }).toThrow('it has an object already');
      await refused({ x: { type: 'OS::Heat::RandomString' } }, { x: 'abc' }).toThrow('no object that can be read');
    });
    expect(await world.stacks.get('s')).toMatchObject({ revision: 1 });
  });

  test('gives an object one owner when two stacks ask at once', async () => {
    await using world = await sandboxWorld();
    const net = await handMade(world, 'network', {});
    const template = hot({ slow: thing({ wait_secs: 30 }), net: network({}, { depends_on: 'slow' }) });
    await world.up('a', hot({}));
    await world.up('b', hot({}));
    const proposals = await Promise.all(
      ['a', 'b', 'c'].map((name) => world.stacks.propose(name, sourceOf(template), { imports: { net } })),
    );

    const outcomes = await Promise.allSettled(proposals.map(({ apply }) => apply()));

    expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
    for (const outcome of outcomes)
      if (outcome.status === 'rejected') expect(outcome.reason.message).toContain('is being taken in by the stack');
  });

  test.each(['s', 'new'])('is forgotten by a rollback, and never deleted (stack %s)', async (name) => {
    await using world = await sandboxWorld();
    await world.up('s', hot({}));
    const data = await handMade(world, 'volume', { size: 1 });
    const template = hot({ data: volume(), bad: thing({ fail: true }, { depends_on: 'data' }) });

    await keepingObjects(world, () => world.tryUp(name, template, { imports: { data }, rollback: true }));

    expect(await world.stacks.get(name)).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE' });
    expect(await world.ids(name)).toEqual({});
  });

  test('is safe to kill at any point', async () => {
    let net: string;
    await atEveryCrash(
      async (world) => {
        net = await handMade(world, 'network', { name: 'by-hand' });
      },
      async (world) => {
        await keepingObjects(world, () =>
          world.up('s', hot({ net: network({ name: 'managed' }) }), { imports: { net } }),
        );
        expect([await world.ids('s'), await world.drift('s')]).toEqual([{ net }, []]);
      },
    );
  });
});

test('an external resource can become owned, and the reverse', async () => {
  await using world = await sandboxWorld();
  const data = await handMade(world, 'volume', { size: 1 });
  const [external, owned] = [hot({ data: volume(1, { external_id: data }) }), hot({ data: volume() })];
  const fate = async () => actionsIn((await world.stacks.proposeDelete('s')).plan);
  await world.up('s', external);

  await expect(world.start('s', owned)).rejects.toThrow('import it');
  await keepingObjects(world, () => world.up('s', owned, { imports: { data } }));
  expect(await fate()).toEqual({ data: 'will delete' });
  const failing = hot({ data: volume(1, { external_id: data }), bad: thing({ fail: true }, { depends_on: 'data' }) });
  expect(await world.tryUp('s', failing, { rollback: true })).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE' });
  expect(await fate()).toEqual({ data: 'will delete' });
  await keepingObjects(world, () => world.up('s', external));
  expect(await fate()).toEqual({ data: 'will forget' });
});

test('forget lets one resource go, and changes no status', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({ db: INNER, net: network() }), withInner({ data: volume() }));
  const { 'db.data': data } = await world.ids('s');

  await expect(world.stacks.proposeForget('s', ['db/dat'])).rejects.toThrow('did you mean "db/data"?');
  await (await world.stacks.proposeForget('s', ['db/data'])).apply();

  expect(await world.stacks.wait('s')).toMatchObject({ stack_status: 'CREATE_COMPLETE', revision: 2 });
  expect(Object.keys(await world.ids('s'))).toEqual(['db', 'net']);
  await world.down('s');
  await keepingObjects(world, () => world.up('next', hot({ data: volume() }), { imports: { data: data as string } }));
});

test("a plan warns of importing what has another state's label", async () => {
  await using first = await sandboxWorld();
  const properties = { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }] };
  const template = hot({ net: network(), data: volume(), web: { type: 'OS::Nova::Server', properties } });
  await first.up('old', template);
  const imports = await first.ids('old');
  await using world = await withNewState(first);

  expect((await world.plan('s', template, { imports })).warnings).toMatchObject([
    {
      code: 'second-owner',
      message: expect.stringMatching(/as data, net, web has the label of the stack old in another/),
    },
  ]);

  await first.stacks.wait((await (await first.stacks.proposeForget('old', Object.keys(imports))).apply()).id);
  expect((await world.plan('s', template, { imports })).warnings).toEqual([]);
});

describe('an import that a failed update did not reach', () => {
  const withGate = (fail: boolean, resources: object) => hot({ gate: thing({ fail }), ...resources });
  const gated = (size = 2) => ({ data: volume(size, { depends_on: 'gate' }) });

  async function failBeforeImport(world: World): Promise<string> {
    const data = await handMade(world, 'volume', { size: 2 });
    await world.tryUp('s', withGate(true, gated()), { imports: { data } });
    expect(await world.ids('s')).not.toHaveProperty('data', data);
    return data;
  }

  test('is made by the next, however often that fails too, and only once', async () => {
    await using world = await sandboxWorld();
    const data = await failBeforeImport(world);
    await world.tryUp('s', withGate(true, gated()));

    expect((await world.plan('s', withGate(false, gated()))).changes.at(-1)).toMatchObject({ importId: data });
    await keepingObjects(world, () => world.up('s', withGate(false, gated())));

    await world.stacks.wait((await (await world.stacks.proposeForget('s', ['data'])).apply()).id);
    expect(actionsIn(await world.plan('s', withGate(false, gated())))).toEqual({ data: 'will create' });
  });

  test('is made by an update that takes over, and follows a move of its nested stack', async () => {
    await using world = await sandboxWorld();
    const data = await handMade(world, 'volume', { size: 2 });
    const waiting = (wait_secs: number) => withInner({ gate: thing({ wait_secs }), ...gated() });
    await world.start('s', hot({ db: INNER }), { ...waiting(100), imports: { 'db/data': data } });
    await world.clock.sleep(5_000);

    await keepingObjects(world, () => world.up('s', hot({ store: INNER }), { ...waiting(0), moves: { db: 'store' } }));

    expect(await world.ids('s')).toMatchObject({ 'store.data': data });
  });

  test('refuses a template that would replace the object, until it is withdrawn', async () => {
    await using world = await sandboxWorld();
    const net = await handMade(world, 'network', {});
    const sub = await handMade(world, 'subnet', { network_id: net, cidr: '10.1.0.0/24', ip_version: 4 });
    const lan = (cidr: string) => ({ net: network(), sub: { ...subnet('net', cidr), depends_on: 'gate' } });
    await world.tryUp('s', withGate(true, lan('10.1.0.0/24')), { imports: { net, sub } });

    await expect(world.start('s', withGate(false, lan('10.2.0.0/24')))).rejects.toThrow('"brazier forget s sub"');
    await world.stacks.wait((await (await world.stacks.proposeForget('s', ['sub'])).apply()).id);
    await world.up('s', withGate(false, lan('10.2.0.0/24')));

    expect(objectsIn(world)).toContain(sub);
  });

  test('gives way to a new object, with a warning, if its own is gone', async () => {
    await using world = await sandboxWorld();
    await world.cloud.service('cinder').delete(`/volumes/${await failBeforeImport(world)}`);
    await world.clock.sleep(30_000);

    expect((await world.plan('s', withGate(false, gated()))).warnings).toMatchObject([{ code: 'import-skipped' }]);
    await world.up('s', withGate(false, gated()));
  });

  test('is dropped by a rollback, and can be given for another path', async () => {
    await using world = await sandboxWorld();
    const data = await failBeforeImport(world);
    const both = withGate(false, { other: volume(2), ...gated() });
    expect(actionsIn(await world.plan('s', both, { imports: { other: data } }))).toMatchObject({ data: 'will create' });

    await world.stacks.wait((await (await world.stacks.proposeRollback('s')).apply()).id);

    expect(actionsIn(await world.plan('s', withGate(false, gated())))).toMatchObject({ data: 'will create' });
  });
});
