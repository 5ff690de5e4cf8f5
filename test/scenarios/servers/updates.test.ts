import { describe, expect } from 'vitest';
import { novaApi } from '../../../src/openstack/nova.ts';
import { servers } from '../../../src/sandbox/nova/tables.ts';
import { hot, type World } from '../../support/world.ts';
import {
  accepted,
  eventually,
  failingAfter,
  holdersOf,
  idOfNamed,
  idsOf,
  liveServer,
  ownNetwork,
  port,
  ref,
  sandboxScenario,
  scenario,
  server,
  volume,
} from '../kit.ts';

const one = (properties: object = {}) => hot({ server: server(properties) });
const current = async (world: World) => liveServer(world, (await idsOf(world)).server);

/** Applies a change and says what it did to the server, which the plan must have foretold. */
async function change(world: World, template: object): Promise<'update' | 'replace'> {
  const before = await idsOf(world);
  const { changes } = await world.plan('s', template);
  await world.up('s', template);
  const done = (await idsOf(world)).server === before.server ? 'update' : 'replace';
  expect(changes.find(({ path }) => path[0] === 'server')?.action).toBe(done);
  expect(await world.drift('s')).toEqual([]);
  return done;
}

describe('a server is updated', () => {
  const LABELLED = { name: 'first', metadata: { role: 'web', old: 'x' }, tags: ['a', 'b'] };
  const RELABELLED = { name: 'second', metadata: { role: 'db', ports: [1, 2] }, tags: ['b', 'c'] };

  scenario('in its name, metadata and tags, which can also be removed', async (world) => {
    await world.up('s', one(LABELLED));
    expect(await change(world, one(RELABELLED))).toBe('update');
    const { attributes } = await world.stacks.resource('s', 'server', { attributes: ['show'] });
    expect(attributes.show?.toJSON()).toMatchObject({ name: 'second', tags: ['b', 'c'] });
    expect((await current(world)).metadata).toEqual({ role: 'db', ports: '[1, 2]' });

    await change(world, one());
    const bare = await current(world);
    expect([bare.name, bare.metadata, bare.tags]).toEqual([
      expect.stringMatching(/^s-server-/),
      {},
      [expect.stringMatching(/^brazier-/)],
    ]);
  });

  scenario('in its image, labels and password at once, and a rollback undoes it', async (world) => {
    const everything = { ...RELABELLED, image: 'fedora', admin_pass: 'new' };
    await world.up('s', one(LABELLED));
    const { id, name, metadata, flavor, image, tags } = await current(world);
    const failing = hot({ server: server(everything), last: failingAfter('server') });

    expect((await world.tryUp('s', failing, { rollback: true })).stack_status).toBe('ROLLBACK_COMPLETE');
    const back = await current(world);
    expect(back).toMatchObject({ id, name, metadata, flavor, image, status: 'ACTIVE' });
    expect(back.tags?.toSorted()).toEqual(tags?.toSorted());
  });

  scenario('not to a flavor whose disk is too small, and it says what else would do', async (world) => {
    await world.up('s', one({ flavor: 'm1.small' }));
    expect((await world.tryUp('s', one())).stack_status_reason).toMatch(/cannot shrink from 20 GB to 1 GB.*REPLACE/);
    expect(await change(world, one({ flavor_update_policy: 'REPLACE' }))).toBe('replace');
  });

  scenario('while it is stopped, and stays so', async (world) => {
    await world.up('s', one());
    await novaApi(world.cloud).act((await idsOf(world)).server, 'os-stop');
    await eventually(world, 'the server to stop', async () => (await current(world)).status === 'SHUTOFF');
    await change(world, one({ flavor: 'm1.small', image: 'fedora' }));
    const flavor = { id: await idOfNamed(world, 'flavor', 'm1.small') };
    expect(await current(world)).toMatchObject({ status: 'SHUTOFF', flavor });
  });

  scenario('in its user data, by a rebuild', async (world) => {
    await world.up('s', one({ user_data: 'one', user_data_update_policy: 'REBUILD' }));
    const before = await current(world);
    expect(await change(world, one({ user_data: 'two', user_data_update_policy: 'REBUILD' }))).toBe('update');
    expect((await current(world))['OS-SRV-USG:launched_at']).not.toBe(before['OS-SRV-USG:launched_at']);
  });

  for (const [what, after, calls] of [
    ['a flavor under REPLACE', { flavor: 'm1.small', flavor_update_policy: 'REPLACE' }, 'createServer deleteServer'],
    ['user data, by default', { user_data: 'new' }, 'createServer deleteServer'],
    ['user data under IGNORE', { user_data: 'new', user_data_update_policy: 'IGNORE' }, ''],
    ['a password', { admin_pass: 'new' }, 'changePassword'],
    ['an image and a password', { image: 'fedora', admin_pass: 'new' }, 'rebuildServer'],
    ['security groups', { security_groups: ['default'] }, 'createServer deleteServer'],
    ['a policy alone', { image_update_policy: 'REPLACE' }, ''],
  ] as const) {
    sandboxScenario(`in ${what}: ${calls || 'no call'}`, async (world) => {
      await world.up('s', one({ networks: [{ network: 'private' }] }));
      const skip = world.sandbox.calls.length;
      await change(world, one({ networks: [{ network: 'private' }], ...after }));
      const sent = world.sandbox.calls.slice(skip).filter(({ method, name }) => method !== 'GET' && /^nova/.test(name));
      expect(sent.map(({ name }) => name.slice(5)).join(' ')).toBe(calls);
    });
  }

  sandboxScenario('by one rebuild that carries the new user data and spares the ephemeral disk', async (world) => {
    const policies = { user_data_update_policy: 'REBUILD', image_update_policy: 'REBUILD_PRESERVE_EPHEMERAL' };
    await world.up('s', one({ ...policies, user_data_format: 'RAW', user_data: 'one' }));
    await change(world, one({ ...policies, user_data_format: 'RAW', user_data: 'two', image: 'fedora' }));
    expect(world.sandbox.callsTo('nova.rebuildServer')).toMatchObject([
      { body: { rebuild: { user_data: btoa('two'), preserve_ephemeral: true } } },
    ]);
  });

  sandboxScenario('not at all when an image is only named by its id instead', async (world) => {
    await world.up('s', one());
    await world.up('s', one({ image: await idOfNamed(world, 'image', 'cirros') }));
    expect(accepted(world, 'nova.createServer', 'nova.rebuildServer')).toHaveLength(1);
  });

  sandboxScenario('out of ERROR, by a rebuild', async (world) => {
    await world.up('s', one());
    const { server: id } = await idsOf(world);
    world.sandbox.withState((cloud) => servers(cloud).update(id, { vm_state: 'error' }));
    await change(world, one({ image: 'fedora' }));
    expect(await current(world)).toMatchObject({ id, status: 'ACTIVE' });
  });
});

describe("a server's interfaces", () => {
  const on = (...networks: object[]) => hot({ ...ownNetwork(), port: port(), server: server({ networks }) });
  const plugged = async (world: World) => novaApi(world.cloud).interfaces((await idsOf(world)).server);
  const portIds = async (world: World) => (await plugged(world)).map(({ port_id }) => port_id).sort();

  scenario('come and go, and those that still fit are kept', async (world) => {
    await world.up('s', on({ network: 'private' }));
    const [kept] = await portIds(world);
    const ids = await idsOf(world);

    await change(world, on({ port: ref('port') }, { network: 'private' }, { subnet: ref('subnet') }));
    expect(await portIds(world)).toEqual(expect.arrayContaining([kept, ids.port]));
    expect(await portIds(world)).toHaveLength(3);
    await change(world, on({ network: ref('network'), fixed_ip: '10.20.0.77' }));
    expect(await plugged(world)).toMatchObject([{ fixed_ips: [{ ip_address: '10.20.0.77' }] }]);
  });

  sandboxScenario('are not touched by a new order', async (world) => {
    const entries = [{ port: ref('port') }, { network: 'private' }, { subnet: ref('subnet') }];
    await world.up('s', on(...entries));
    await change(world, on(...entries.toReversed()));
    expect(accepted(world, 'nova.*tachPort')).toEqual([]);
  });

  sandboxScenario("leave a stranger's alone", async (world) => {
    await world.up('stranger', hot({ port: port() }));
    await world.up('s', on({ subnet: ref('subnet') }));
    const theirs = (await idsOf(world, 'stranger')).port;
    await novaApi(world.cloud).attachPort((await idsOf(world)).server, theirs, undefined);
    await change(world, on({ allocate_network: 'none' }));
    expect(await portIds(world)).toEqual([theirs]);
  });

  sandboxScenario('take new port settings in place', async (world) => {
    const entry = (admin_state_up: boolean) => ({ network: 'private', port_extra_properties: { admin_state_up } });
    await world.up('s', on(entry(true)));
    const [id] = await portIds(world);
    await change(world, on(entry(false)));
    expect(await world.cloud.service('neutron').get(`/ports/${id}`)).toMatchObject({ port: { admin_state_up: false } });
  });

  sandboxScenario("go back to the project's only network when none is named", async (world) => {
    await world.up('s', one());
    await change(world, one({ networks: undefined }));
    expect(Object.keys((await current(world)).addresses)).toEqual(['private']);
  });

  sandboxScenario('follow a network that is replaced', async (world) => {
    const named = (name: string, cidr: string) => {
      const { network, subnet } = ownNetwork(cidr);
      const properties = { ...subnet.properties, network: ref(name) };
      const networks = [{ network: ref(name) }];
      return hot({ [name]: network, subnet: { ...subnet, properties }, server: server({ networks }) });
    };
    await world.up('s', named('old', '10.20.0.0/24'));
    expect(await change(world, named('network', '10.30.0.0/24'))).toBe('update');
    expect(await plugged(world)).toMatchObject([{ net_id: (await idsOf(world)).network }]);
  });
});

scenario('new block devices replace a server, and the volumes that it had move along', async (world) => {
  const mapped = (...names: string[]) =>
    hot({
      volume: volume(),
      other: volume(),
      server: server({ block_device_mapping_v2: names.map((name) => ({ volume_id: ref(name), boot_index: -1 })) }),
    });
  await world.up('s', mapped('volume'));
  expect(await change(world, mapped('other', 'volume'))).toBe('replace');
  const ids = await idsOf(world);
  expect([await holdersOf(world, ids.volume), await holdersOf(world, ids.other)]).toEqual([[ids.server], [ids.server]]);
});
