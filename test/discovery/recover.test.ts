import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { RecoverOptions, Recovery } from '../../src/app/discovery/recovery.ts';
import { builtInModules } from '../../src/resources/index.ts';
import { Terminal } from '../cli/terminal.ts';
import { inventoryOf } from '../support/inventory.ts';
import { createWorld, hot, sourceOf, type UpOptions, type World } from '../support/world.ts';
import { ByHand } from './hand-made.ts';
import { withNewState } from './new-state.ts';

const ref = (name: string) => ({ get_resource: name });
const resource = (type: string, properties: object = {}, rest: object = {}) => ({
  type: `OS::${type}`,
  properties,
  ...rest,
});
const volume = (properties: object = {}, rest: object = {}) =>
  resource('Cinder::Volume', { size: 1, ...properties }, rest);
const server = (properties: object) => resource('Nova::Server', { image: 'cirros', flavor: 'm1.tiny', ...properties });

const MEMBER = hot(
  {
    port: resource('Neutron::Port', { network: { get_param: 'net' } }),
    server: server({ name: 'web', networks: [{ port: ref('port') }] }),
    ip: resource('Neutron::FloatingIP', { floating_network: 'public' }),
    link: resource('Neutron::FloatingIPAssociation', { floatingip_id: ref('ip'), port_id: ref('port') }),
  },
  { parameters: { net: { type: 'string' } } },
);
const rule = (more: object) =>
  resource('Neutron::SecurityGroupRule', {
    security_group: ref('group'),
    port_range_min: 22,
    port_range_max: 22,
    ...more,
  });
const SHOP = hot({
  net: resource('Neutron::Net', { name: 'shop' }),
  subnet: resource('Neutron::Subnet', { network: ref('net'), cidr: '10.5.0.0/24' }),
  router: resource('Neutron::Router', { external_gateway_info: { network: 'public' } }),
  interface: resource('Neutron::RouterInterface', { router: ref('router'), subnet: ref('subnet') }),
  routes: resource('Neutron::ExtraRouteSet', {
    router: ref('router'),
    routes: [{ destination: '10.9.0.0/24', nexthop: '10.5.0.9' }],
  }),
  group: resource('Neutron::SecurityGroup', { description: 'Described, so without a label' }),
  ssh: rule({}),
  office: rule({ remote_ip_prefix: '192.0.2.0/24', description: 'Described, so without a marker' }),
  everyone: rule({ security_group: 'default' }),
  key: resource('Nova::KeyPair', { name: 'shop', save_private_key: true }),
  password: resource('Heat::RandomString'),
  config: resource('Heat::SoftwareConfig', { config: ref('password') }),
  db: server({
    networks: [{ subnet: ref('subnet') }],
    key_name: ref('key'),
    user_data: ref('config'),
    user_data_format: 'RAW',
  }),
  data: volume(),
  attachment: resource('Cinder::VolumeAttachment', { instance_uuid: ref('db'), volume_id: ref('data') }),
  webs: resource(
    'Heat::ResourceGroup',
    { count: 2, resource_def: { type: 'member.yaml', properties: { net: ref('net') } } },
    { depends_on: 'interface' },
  ),
  scaled: resource('Heat::AutoScalingGroup', { min_size: 2, max_size: 3, resource: volume() }),
  balancer: resource('Octavia::LoadBalancer', { vip_subnet: ref('subnet') }),
  listener: resource('Octavia::Listener', { loadbalancer: ref('balancer'), protocol: 'HTTP', protocol_port: 80 }),
  zone: resource('Designate::Zone', { name: 'shop.example.', email: 'dns@shop.example' }),
  www: resource('Designate::RecordSet', { zone: ref('zone'), name: 'www', type: 'A', records: ['192.0.2.1'] }),
  backups: resource('Swift::Container'),
});
const FILES = { files: { 'member.yaml': MEMBER } };

/** The built-in types as earlier releases had them, writing no labels. */
const WITHOUT_LABELS = (await builtInModules()).map(({ types }) => ({
  types: types.map((type) => ({ ...type, relabel: undefined })),
}));

const planRecovery = (world: World, template: object, options: UpOptions & RecoverOptions = {}): Promise<Recovery> =>
  world.stacks.planRecovery('s', sourceOf(template, options), options);

const pathsOf = (resources: readonly { path: readonly string[] }[]): string[] =>
  resources.map(({ path }) => path.join('/'));

test.each([
  ['its labels', []],
  ['names and topology, if an earlier release made it', WITHOUT_LABELS],
])('a stack is recovered by %s', async (_, modules) => {
  await using old = await createWorld({ sandbox: true, modules });
  await old.up('s', SHOP, FILES);
  const [ids, objects] = [await old.ids('s'), await inventoryOf(old.cloud)];
  await using world = await withNewState(old);

  const { imports, matches, missing, lost, leftovers } = await planRecovery(world, SHOP, FILES);

  expect([missing, leftovers]).toEqual([[], []]);
  expect(pathsOf(lost).sort()).toEqual(['key', 'password']);
  expect(matches.find(({ path }) => path[0] === 'data')?.by).toBe(modules.length > 0 ? 'name' : 'label');
  const wrong = matches.filter(
    ({ path, physical_resource_id: id }) => path.at(-1) !== 'link' && ids[path.join('.')] !== id,
  );
  expect(wrong).toEqual([]);

  const { changes } = await world.plan('s', SHOP, { ...FILES, imports });
  expect(pathsOf(changes.filter(({ action, nested }) => action !== 'keep' && !nested)).sort()).toEqual([
    'config',
    'password',
  ]);
  await world.up('s', SHOP, { ...FILES, imports });
  expect(await inventoryOf(world.cloud)).toEqual(objects);
  expect(await world.drift('s')).toEqual([]);
  expect((await world.plan('s', SHOP, FILES)).changes.filter(({ action }) => action !== 'keep')).toEqual([]);

  // The objects have the new state's labels now, which the old state leaves alone when it lets them go.
  await old.stacks.abandon('s');
  await using third = await withNewState(world);
  expect((await planRecovery(third, SHOP, FILES)).matches.find(({ path }) => path[0] === 'data')?.by).toBe('label');
  await world.down('s');
  await using untouched = await createWorld({ sandbox: true });
  expect((await inventoryOf(world.cloud)).length).toBe((await inventoryOf(untouched.cloud)).length);
});

describe('recover never guesses', () => {
  const TWO = hot({ data: volume({ name: 'data' }), logs: volume() });

  test('between two objects of one name', async () => {
    await using old = await createWorld({ sandbox: true, modules: WITHOUT_LABELS });
    await old.up('s', TWO);
    const twin = await new ByHand(old.cloud, old.clock).volume({ name: 'data' });
    const { data } = await old.ids('s');
    await using world = await withNewState(old);

    const { imports, ambiguous } = await planRecovery(world, TWO);

    expect(imports).toBeUndefined();
    expect(ambiguous.flatMap(({ candidates }) => candidates.map((each) => each.physical_resource_id))).toEqual([
      data,
      twin.id,
    ]);
    expect((await planRecovery(world, TWO, { imports: { data: data as string } })).imports).toEqual(await old.ids('s'));
  });

  test('between two resources that fit one object', async () => {
    await using old = await createWorld({ sandbox: true, modules: WITHOUT_LABELS });
    await old.up('s', TWO);
    await using world = await withNewState(old);

    const { ambiguous } = await planRecovery(world, hot({ a: volume({ name: 'data' }), b: volume({ name: 'data' }) }));

    expect(pathsOf(ambiguous)).toEqual(['a', 'b']);
  });

  test('between the stacks of two states, until one object is given', async () => {
    await using first = await createWorld({ sandbox: true });
    await first.up('s', hot({ data: volume({ name: 'data' }) }));
    await using second = await withNewState(first);
    await second.up('s', hot({ logs: volume() }));
    await using world = await withNewState(first);

    expect(pathsOf((await planRecovery(world, TWO)).ambiguous)).toEqual(['data', 'logs']);
    const imports = await first.ids('s');
    expect(await planRecovery(world, TWO, { imports })).toMatchObject({ imports, missing: [{ path: ['logs'] }] });
  });

  test("from a clone's copy of the label", async () => {
    await using old = await createWorld({ sandbox: true });
    await old.up('s', TWO);
    const { data } = await old.ids('s');
    const cinder = old.cloud.service('cinder');
    const { name, metadata } = (await cinder.get<{ volume: { name: string; metadata: object } }>(`/volumes/${data}`))
      .volume;
    const clone = await new ByHand(old.cloud, old.clock).volume({ source_volid: data, name, metadata });
    await using world = await withNewState(old);
    expect((await planRecovery(world, TWO)).imports?.data).toBe(data);

    await cinder.delete(`/volumes/${data}`);
    await old.clock.sleep(60_000);

    expect((await planRecovery(world, TWO)).ambiguous).toMatchObject([
      {
        path: ['data'],
        candidates: [{ physical_resource_id: clone.id, evidence: expect.stringContaining('is a copy') }],
      },
    ]);
  });

  test('that a moved object without a label is gone', async () => {
    const named = (name: string) =>
      hot({ [name]: resource('Neutron::SecurityGroup', { description: 'Ours' }), logs: volume() });
    await using old = await createWorld({ sandbox: true });
    await old.up('s', named('group'));
    await old.up('s', named('firewall'), { moves: { group: 'firewall' } });
    await using world = await withNewState(old);

    expect((await planRecovery(world, named('firewall'))).ambiguous).toMatchObject([
      { path: ['firewall'], candidates: [{ physical_resource_id: (await old.ids('s')).firewall }] },
    ]);
  });

  test('that an object which the stack let go is still its own', async () => {
    await using old = await createWorld({ sandbox: true });
    await old.up(
      's',
      hot({ data: volume({ name: 'data' }, { deletion_policy: 'Retain' }), logs: volume(), old: volume() }),
    );
    await old.up('s', hot({ logs: volume(), old: volume() }));
    await using world = await withNewState(old);

    expect(pathsOf((await planRecovery(world, TWO)).ambiguous)).toEqual(['data']);
    expect((await planRecovery(world, TWO, { matchNames: true })).imports).toHaveProperty('data');
    const { missing, leftovers } = await planRecovery(world, TWO, { create: ['data'] });

    expect(pathsOf(missing)).toEqual(['data']);
    expect(leftovers).toMatchObject([{ physical_resource_id: (await old.ids('s')).old }]);
  });
});

test('a recovery that failed half way is finished by another', async () => {
  const template = hot(
    {
      data: volume(),
      step: resource('Heat::TestResource', { fail: { get_param: 'fail' } }, { depends_on: 'data' }),
      logs: volume({}, { depends_on: 'step' }),
    },
    { parameters: { fail: { type: 'boolean', default: false } } },
  );
  await using old = await createWorld({ sandbox: true });
  await old.up('s', template);
  await using world = await withNewState(old);
  const failing = { parameters: { fail: true }, imports: (await planRecovery(world, template)).imports };
  expect((await world.tryUp('s', template, failing)).stack_status).toBe('CREATE_FAILED');

  await world.up('s', template, { imports: (await planRecovery(world, template)).imports });

  const { data, logs } = await old.ids('s');
  expect(await world.ids('s')).toMatchObject({ data, logs });
});

test('a recovered stack does not wait for signals that came long ago', async () => {
  const template = hot({
    data: volume(),
    handle: resource('Heat::WaitConditionHandle'),
    wait: resource('Heat::WaitCondition', { handle: ref('handle'), timeout: 600 }),
  });
  await using old = await createWorld({ sandbox: true });
  await old.start('s', template);
  await old.clock.sleep(60_000);
  await old.stacks.signal('s', 'handle', { status: 'SUCCESS' });
  await old.stacks.wait('s');
  await using world = await withNewState(old);

  const { imports, lost } = await planRecovery(world, template);

  expect(pathsOf(lost)).toEqual(['handle', 'wait']);
  await world.up('s', template, { imports });
});

test('the command shows its evidence, warns of a second owner, and asks', async () => {
  using user = new Terminal({ 'stack.yaml': hot({ data: volume(), password: resource('Heat::RandomString') }) });
  const run = (command: string, typed?: string) => user.run(`${command} --state s.db`, { typed });
  await run('up s -t stack.yaml');
  expect(await run('recover s -t stack.yaml --yes')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('already exists'),
  });
  for (const file of ['s.db', 's.db.key']) rmSync(join(user.folder, file));

  expect(await run('recover other -t stack.yaml --yes')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('No object of the project'),
  });
  expect(await run('recover s -t stack.yaml')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Pass --yes'),
  });
  const declined = await run('recover s -t stack.yaml', 'n\n');
  expect(declined.status).toBe(1);
  expect(declined.stderr).toMatch(/it has the label brazier-\w{8}:s:data[\s\S]*Its value is lost[\s\S]*second owner/);
  expect((await run('list -f json')).stdout.trim()).toBe('[]');

  expect((await run('recover s -t stack.yaml', 'y\n')).status).toBe(0);
  expect((await run('plan s -t stack.yaml --detailed-exitcode')).status).toBe(0);
});
