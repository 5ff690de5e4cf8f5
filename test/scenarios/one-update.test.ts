// Changes that need an order which the template does not state. Each must finish in one update.

import { describe, expect } from 'vitest';
import { neutronApi } from '../../src/openstack/neutron.ts';
import { hot, sourceOf, type UpOptions, type World } from '../support/world.ts';
import {
  attachment,
  failingAfter,
  floatingIp,
  idsOf,
  livePort,
  liveServer,
  ownNetwork,
  port,
  ref,
  resource,
  routing,
  sandboxScenario,
  scenario,
  server,
  volume,
  without,
} from './kit.ts';

const ownPort = (ip_address?: string, subnet: string | false = 'subnet') =>
  port({ network: ref('network'), fixed_ips: subnet ? [{ subnet: ref(subnet), ip_address }] : undefined });

const subnetWith = (properties: object) =>
  resource('OS::Neutron::Subnet', { ...ownNetwork().subnet.properties, ...properties });

const EXPOSED = { ...ownNetwork(), ...routing, port: ownPort('10.20.0.10'), ip: floatingIp({ port_id: ref('port') }) };

const addressOf = async (world: World, id: string) =>
  (await livePort(world, id)).fixed_ips.map((each) => each.ip_address);

/** Creates `before`, updates it to `after`, and requires that exactly the named resources keep their objects. */
async function update(world: World, before: object, after: object, kept: string, options: UpOptions = {}) {
  const quickly = { timeoutMinutes: 5, ...options };
  await world.up('s', hot(before), quickly);
  const old: Record<string, string> = await idsOf(world);
  const { changes } = await world.plan('s', hot(after), quickly);
  await world.up('s', hot(after), quickly);
  const ids = await idsOf(world);
  expect(
    Object.entries(ids)
      .flatMap(([path, id]) => (old[path] === id ? path : []))
      .sort(),
  ).toEqual(kept.split(' ').sort());
  expect(await world.drift('s')).toEqual([]);
  expect((await world.plan('s', hot(after), quickly)).changes.filter(({ action }) => action !== 'keep')).toEqual([]);
  return { ids, planned: (name: string) => changes.find(({ path }) => path.join('.') === name) };
}

async function expectLeadsTo(world: World, ids: { ip: string; port: string }): Promise<void> {
  const [fixed_ip_address] = await addressOf(world, ids.port);
  expect(fixed_ip_address).toBeDefined();
  expect(await neutronApi(world.cloud).get('floatingip', ids.ip)).toMatchObject({
    port_id: ids.port,
    fixed_ip_address,
  });
}

scenario('an item is inserted at the head of a list that a group makes rules from', async (world) => {
  const rule = {
    security_group: { get_param: 'group' },
    remote_ip_prefix: { get_param: ['sources', { get_param: 'index' }] },
  };
  const parameters = { group: { type: 'string' }, sources: { type: 'json' }, index: { type: 'number' } };
  const files = { 'rule.yaml': hot({ rule: resource('OS::Neutron::SecurityGroupRule', rule) }, { parameters }) };
  const allowing = (...sources: string[]) => ({
    group: resource('OS::Neutron::SecurityGroup'),
    rules: resource('OS::Heat::ResourceGroup', {
      count: sources.length,
      resource_def: resource('rule.yaml', { group: ref('group'), sources, index: '%index%' }),
    }),
  });
  const sources = ['192.0.2.1/32', '192.0.2.2/32', '192.0.2.3/32'];
  await update(world, allowing(...sources.slice(1)), allowing(...sources), 'group rules rules.0 rules.1', { files });

  const rules = await world.cloud
    .service('neutron')
    .list<{ remote_ip_prefix: string }>('/security-group-rules', 'security_group_rules', {
      query: { security_group_id: (await world.ids('s')).group, direction: 'ingress' },
    });
  expect(rules.map((each) => each.remote_ip_prefix).sort()).toEqual(sources);
});

describe('under a floating IP', () => {
  scenario("that is removed, the router's gateway is removed too", async (world) => {
    const after = { ...without(EXPOSED, 'ip'), router: resource('OS::Neutron::Router') };
    await update(world, EXPOSED, after, 'network subnet router interface port');
  });

  scenario('a port gets another fixed address', async (world) => {
    const after = { ...EXPOSED, port: ownPort('10.20.0.11') };
    const { ids, planned } = await update(world, EXPOSED, after, 'network subnet router interface port ip');

    await expectLeadsTo(world, ids);
    expect(planned('ip')).toMatchObject({
      action: 'update',
      downtime: expect.stringContaining('keeps its address'),
      stepAside: { for: ['port'], how: 'release', reversible: true },
    });
  });

  scenario('a port moves to another subnet, and the old interface goes', async (world) => {
    const after = {
      ...without(EXPOSED, 'subnet', 'interface'),
      second: subnetWith({ cidr: '10.21.0.0/24' }),
      joint: resource('OS::Neutron::RouterInterface', { router: ref('router'), subnet: ref('second') }),
      port: ownPort(undefined, 'second'),
    };
    await expectLeadsTo(world, (await update(world, EXPOSED, after, 'network router port ip')).ids);
  });

  scenario('the router is renamed', async (world) => {
    const joint = resource('OS::Neutron::RouterInterface', { router: ref('renamed'), subnet: ref('subnet') });
    const after = { ...without(EXPOSED, 'router'), renamed: routing.router, interface: joint };
    await expectLeadsTo(world, (await update(world, EXPOSED, after, 'network subnet port ip')).ids);
  });

  scenario('a subnet that has ports is widened', async (world) => {
    const after = { ...EXPOSED, subnet: subnetWith({ cidr: '10.20.0.0/23' }) };
    const { ids, planned } = await update(world, EXPOSED, after, 'network router port ip');

    await expectLeadsTo(world, ids);
    expect(planned('subnet')).toMatchObject({ deleteFirst: true, stepAside: { how: 'delete', reversible: false } });
    expect(planned('port')?.stepAside).toMatchObject({ for: ['subnet'], how: 'release' });
  });

  scenario("a subnet's gateway moves", async (world) => {
    const after = { ...EXPOSED, subnet: subnetWith({ gateway_ip: '10.20.0.254' }) };
    const { ids } = await update(world, EXPOSED, after, 'network subnet router interface port ip');

    await expectLeadsTo(world, ids);
    const ports = await neutronApi(world.cloud).list('port', { device_id: ids.router, network_id: ids.network });
    expect(ports).toMatchObject([{ fixed_ips: [{ ip_address: '10.20.0.254' }] }]);
  });

  scenario('the network is replaced, and its subnet keeps its range and its router', async (world) => {
    const renamed = JSON.parse(
      JSON.stringify(without(EXPOSED, 'network')).replaceAll('resource":"network', 'resource":"lan'),
    );
    await expectLeadsTo(world, (await update(world, EXPOSED, { ...renamed, lan: EXPOSED.network }, 'router ip')).ids);
  });

  scenario('a failed update that made it step aside is rolled back', async (world) => {
    await world.up('s', hot(EXPOSED));
    const before = await idsOf(world);
    const failing = { ...EXPOSED, subnet: subnetWith({ cidr: '10.20.0.0/23' }), last: failingAfter('port') };

    expect((await world.tryUp('s', hot(failing), { rollback: true })).stack_status).toBe('ROLLBACK_COMPLETE');
    await expectLeadsTo(world, before);
  });
});

scenario('a router interface that an extra route needs is renamed', async (world) => {
  const route = resource('OS::Neutron::ExtraRoute', {
    router_id: ref('router'),
    destination: '192.0.2.0/24',
    nexthop: '10.20.0.9',
  });
  const before = { ...ownNetwork(), ...routing, route };
  const after = { ...without(before, 'interface'), renamed: routing.interface };
  const { ids } = await update(world, before, after, 'network subnet router route');

  expect((await neutronApi(world.cloud).get('router', ids.router)).routes).toHaveLength(1);
});

scenario('a subnet whose port names only the network gets a new range', async (world) => {
  const ranged = (cidr: string) => ({ ...ownNetwork(cidr), port: ownPort(undefined, false) });
  const { ids } = await update(world, ranged('10.20.0.0/24'), ranged('10.30.0.0/24'), 'network port');

  expect(await addressOf(world, ids.port)).toEqual([expect.stringMatching(/^10\.30\./)]);
});

scenario('two ports exchange fixed addresses', async (world) => {
  const addressed = (a: string, b: string) => ({ ...ownNetwork(), port: ownPort(a), other: ownPort(b) });
  const [a, b] = ['10.20.0.10', '10.20.0.11'];
  const { ids } = await update(world, addressed(a, b), addressed(b, a), 'network subnet port other');

  expect([await addressOf(world, ids.port), await addressOf(world, ids.other)]).toEqual([[b], [a]]);
});

scenario('a new port asks for the address that Neutron chose for the one that it replaces', async (world) => {
  await world.up('s', hot({ ...ownNetwork(), other: ownPort() }));
  const [address] = await addressOf(world, (await idsOf(world)).other);

  await world.up('s', hot({ ...ownNetwork(), port: ownPort(address) }));
  expect(await addressOf(world, (await idsOf(world)).port)).toEqual([address]);
});

scenario("a record set's name is spelled in full", async (world) => {
  const named = (name: string) => ({
    zone: resource('OS::Designate::Zone', { name: 'one-update.example.org.', email: 'admin@example.org' }),
    www: resource('OS::Designate::RecordSet', { zone: ref('zone'), name, type: 'A', records: ['192.0.2.1'] }),
  });
  await update(world, named('www'), named('www.one-update.example.org.'), 'zone www');
});

sandboxScenario("a subnet whose delete a stranger's port blocked is kept when it is put back", async (world) => {
  const neutron = world.cloud.service('neutron');
  await world.up('s', hot(ownNetwork()), { timeoutMinutes: 1 });
  const ids = await idsOf(world);
  const stranger = await neutron.post<{ port: { id: string } }>('/ports', { port: { network_id: ids.network } });
  expect((await world.tryUp('s', hot(without(ownNetwork(), 'subnet')))).stack_status).toBe('UPDATE_FAILED');

  const { changes } = await world.plan('s', hot(ownNetwork()));
  expect(changes.filter(({ action }) => action !== 'keep' && action !== 'update')).toEqual([]);
  await world.up('s', hot(ownNetwork()));
  expect(await idsOf(world)).toEqual(ids);
  await neutron.delete(`/ports/${stranger.port.id}`);
});

scenario("a nested template's port names only the network whose subnet the parent makes", async (world) => {
  const inner = hot(
    { port: port({ network: { get_param: 'network' } }) },
    { parameters: { network: { type: 'string' } } },
  );
  const { network, subnet } = ownNetwork();
  const resources = {
    network,
    inner: resource('inner.yaml', { network: ref('network') }),
    delay: resource('OS::Heat::Delay', { min_wait: 2 }),
    subnet: { ...subnet, depends_on: 'delay' },
  };
  await world.up('s', hot(resources), { files: { 'inner.yaml': inner } });

  expect(await addressOf(world, (await world.ids('s'))['inner.port'] as string)).toHaveLength(1);
});

scenario("a fixed address moves from a server's networks to a new port of that server", async (world) => {
  const before = {
    ...ownNetwork(),
    server: server({ networks: [{ network: ref('network'), fixed_ip: '10.20.0.10' }] }),
  };
  const after = { ...ownNetwork(), port: ownPort('10.20.0.10'), server: server({ networks: [{ port: ref('port') }] }) };
  const { ids } = await update(world, before, after, 'network subnet server');

  expect(await livePort(world, ids.port)).toMatchObject({
    device_id: ids.server,
    fixed_ips: [{ ip_address: '10.20.0.10' }],
  });
});

sandboxScenario('an update after a failed resume resumes the servers', async (world) => {
  const resources = { server: server(), volume: volume(), attachment: attachment() };
  await world.up('s', hot(resources));
  await world.stacks.wait((await world.stacks.perform('s', 'suspend')).id);
  world.sandbox.faults.add({ kind: 'answer', call: 'nova.resumeServer', status: 403, times: 1 });
  expect((await world.stacks.wait((await world.stacks.perform('s', 'resume')).id)).stack_status).toBe('RESUME_FAILED');

  await world.up('s', hot(without(resources, 'attachment')));
  expect((await liveServer(world, (await idsOf(world)).server)).status).toBe('ACTIVE');
});

describe('an entry that is removed from value_specs', () => {
  const network = (value_specs: object) => hot({ network: resource('OS::Neutron::Net', { value_specs }) });
  const live = async (world: World) => neutronApi(world.cloud).get('network', (await idsOf(world)).network);

  scenario('is removed in the cloud', async (world) => {
    await world.up('s', network({ mtu: 1300 }));
    await world.up('s', network({}));
    expect(await live(world)).toMatchObject({ mtu: 1450 });
  });

  scenario('is refused by name if Neutron cannot unset it', async (world) => {
    await world.up('s', hot({ port: port({ value_specs: { mac_address: 'fa:16:3e:00:00:77' } }) }));
    await expect(world.start('s', hot({ port: port() }))).rejects.toThrow('value_specs.mac_address cannot be removed');
  });
});

sandboxScenario("a subnet's gateway and pools go back to the defaults, or to none as in Heat", async (world) => {
  const explicit = subnetWith({
    gateway_ip: '10.20.0.254',
    allocation_pools: [{ start: '10.20.0.10', end: '10.20.0.99' }],
  });
  const afterRemoving = async (unbounded: boolean) => {
    await world.up('s', hot({ ...ownNetwork(), subnet: explicit }));
    const proposal = await world.stacks.propose('s', sourceOf(hot(ownNetwork())));
    await world.stacks.wait((await proposal.apply({ unbounded })).id);
    expect(await world.drift('s')).toEqual([]);
    return neutronApi(world.cloud).get('subnet', (await idsOf(world)).subnet);
  };

  expect(await afterRemoving(false)).toMatchObject({
    gateway_ip: '10.20.0.1',
    allocation_pools: [{ start: '10.20.0.2' }],
  });
  expect(await afterRemoving(true)).toMatchObject({ gateway_ip: null, allocation_pools: [] });
});

sandboxScenario('what is restricted does not step aside, and the plan says so', async (world) => {
  const environment = { resource_registry: { resources: { ip: { restricted_actions: 'update' } } } };
  await world.up('s', hot(EXPOSED), { environment });

  await expect(world.start('s', hot({ ...EXPOSED, port: ownPort('10.20.0.11') }), { environment })).rejects.toThrow(
    'ip would have to step aside, but update is restricted for it',
  );
});

sandboxScenario('a request that showed no plan does not delete data early', async (world) => {
  const zone = resource('OS::Designate::Zone', { name: 'kept.example.org.', email: 'admin@example.org' });
  await world.up('s', hot({ zone }));
  const proposal = await world.stacks.propose('s', sourceOf(hot({ renamed: zone })));
  const { stack_status_reason } = await world.stacks.wait((await proposal.apply({ unbounded: true })).id);

  expect(stack_status_reason).toContain('zone would have to be deleted first, which would lose every record');
  expect(world.sandbox.callsTo('designate.delete*')).toEqual([]);
});

describe("a name that passes from one of the stack's objects to another", () => {
  const firewalled = (group: string) => ({
    [group]: resource('OS::Neutron::SecurityGroup', { name: 'passed-on' }),
    port: { ...port({ security_groups: ['passed-on'] }), depends_on: group },
  });

  scenario('takes those that use the name along', async (world) => {
    const { ids, planned } = await update(world, firewalled('old'), firewalled('renamed'), 'port');

    expect(planned('port')).toMatchObject({ action: 'update', certainty: 'will' });
    expect((await livePort(world, ids.port)).security_groups).toEqual([(await world.ids('s')).renamed]);
  });

  scenario('takes them back in a rollback', async (world) => {
    await world.up('s', hot(firewalled('old')));
    const before = await world.ids('s');

    const failing = hot({ ...firewalled('renamed'), bad: failingAfter('port') });
    const { stack_status } = await world.tryUp('s', failing, { rollback: true, timeoutMinutes: 5 });

    expect([stack_status, await world.ids('s')]).toEqual(['ROLLBACK_COMPLETE', before]);
  });

  scenario('is not ambiguous for a new resource, or after a failure', async (world) => {
    await world.up('s', hot(without(firewalled('old'), 'port')));
    await world.tryUp('s', hot({ ...without(firewalled('renamed'), 'port'), bad: failingAfter('renamed') }));

    await world.up('s', hot(firewalled('renamed')), { timeoutMinutes: 5 });
  });

  const guarded = (group: string) => ({
    ...without(firewalled(group), 'port'),
    server: server({ networks: [{ network: 'private' }], security_groups: ['passed-on'] }, { depends_on: group }),
  });

  sandboxScenario('replaces a server that holds the old group, and a rollback brings the first back', async (world) => {
    await world.up('s', hot(guarded('old')));
    const before = await world.ids('s');
    const quickly = { timeoutMinutes: 5, rollback: true };

    const { stack_status } = await world.tryUp(
      's',
      hot({ ...guarded('renamed'), bad: failingAfter('server') }),
      quickly,
    );
    expect([stack_status, await world.ids('s')]).toEqual(['ROLLBACK_COMPLETE', before]);

    await world.up('s', hot(guarded('renamed')), quickly);
    expect((await world.ids('s')).server).not.toBe(before.server);
    expect((await world.plan('s', hot(guarded('renamed')))).changes).toMatchObject([
      { action: 'keep' },
      { action: 'keep' },
    ]);
  });

  sandboxScenario('does not replace that server for a request that showed no plan', async (world) => {
    await world.up('s', hot(guarded('old')));
    const { server: id } = await world.ids('s');

    const proposal = await world.stacks.propose('s', sourceOf(hot(guarded('renamed'))), { timeoutMinutes: 1 });
    await world.stacks.wait((await proposal.apply({ unbounded: true })).id);

    expect(await world.ids('s')).toMatchObject({ server: id });
  });

  sandboxScenario('leaves alone a volume that was only made from the old one', async (world) => {
    const imaged = (image: string) => ({
      [image]: resource('OS::Glance::WebImage', {
        name: 'passed-on',
        location: 'http://127.0.0.1/disk.img',
        container_format: 'bare',
        disk_format: 'raw',
      }),
      volume: volume({ image: 'passed-on' }, { depends_on: image }),
    });

    await update(world, imaged('old'), imaged('renamed'), 'volume');
  });

  for (const cidr of ['10.21.0.0/24', '10.20.0.0/23']) {
    scenario(`leads to the subnet that replaces the old one with ${cidr}`, async (world) => {
      const named = (range: string) => ({
        ...ownNetwork(),
        subnet: subnetWith({ name: 'passed-on', cidr: range }),
        port: { ...port({ network: ref('network'), fixed_ips: [{ subnet: 'passed-on' }] }), depends_on: 'subnet' },
      });

      const { ids } = await update(world, named('10.20.0.0/24'), named(cidr), 'network port');

      expect((await livePort(world, ids.port)).fixed_ips).toMatchObject([{ subnet_id: ids.subnet }]);
    });
  }
});

sandboxScenario("a network's subnet comes from a pool, and then from another", async (world) => {
  const pooled = (name: string) => ({
    network: ownNetwork().network,
    [name]: resource('OS::Neutron::SubnetPool', { prefixes: ['10.30.0.0/16'], default_prefixlen: 24 }),
    subnet: resource('OS::Neutron::Subnet', { network: ref('network'), subnetpool: ref(name) }),
    port: ownPort(),
  });

  await update(world, { ...ownNetwork(), port: ownPort() }, pooled('first'), 'network port');
  await update(world, pooled('first'), pooled('second'), 'network port');
});

sandboxScenario('a renamed container takes the name of the old one', async (world) => {
  const container = resource('OS::Swift::Container', { name: 'files' });
  await update(world, { container, volume: volume() }, { renamed: container, volume: volume() }, 'volume');
});

for (const [type, actor] of [
  ['User', 'user'],
  ['Group', 'group'],
] as const) {
  sandboxScenario(
    `a role stays granted as it goes from an assignment to the ${actor} itself, and back`,
    async (world) => {
      const roles = [{ role: 'member', project: 'demo' }];
      const own = { actor: resource(`OS::Keystone::${type}`, { roles }) };
      const assigned = {
        actor: resource(`OS::Keystone::${type}`),
        assignment: resource(`OS::Keystone::${type}RoleAssignment`, { [actor]: ref('actor'), roles }),
      };

      await update(world, assigned, own, 'actor');
      await update(world, own, assigned, 'actor');
    },
    { user: 'admin' },
  );
}
