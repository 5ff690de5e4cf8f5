import { expect, test } from 'vitest';
import { validate } from '../../src/app/validate.ts';
import { MANILA } from '../../src/resources/manila/api.ts';
import { ref } from '../contract/fixture.ts';
import { createWorld, hot, sourceOf } from '../support/world.ts';

const resource = (type: string, properties: object = {}): object => ({ type: `OS::${type}`, properties });

const vpn = ({ pfs = 'group5', cidr = '10.8.0.0/24', gateway = 'public' } = {}): object =>
  hot({
    net: resource('Neutron::Net'),
    subnet: resource('Neutron::Subnet', { network: ref('net'), cidr }),
    router: resource('Neutron::Router', { external_gateway_info: { network: gateway } }),
    link: resource('Neutron::RouterInterface', { router: ref('router'), subnet: ref('subnet') }),
    service: resource('Neutron::VPNService', { router: ref('router'), subnet: ref('subnet') }),
    ike: resource('Neutron::IKEPolicy', { pfs }),
    ipsec: resource('Neutron::IPsecPolicy'),
    tunnel: resource('Neutron::IPsecSiteConnection', {
      vpnservice_id: ref('service'),
      ikepolicy_id: ref('ike'),
      ipsecpolicy_id: ref('ipsec'),
      peer_address: '192.0.2.1',
      peer_id: 'office',
      peer_cidrs: ['10.99.0.0/24'],
      psk: 'made up',
    }),
  });

test.each([
  ['a policy that is in use', { pfs: 'group14' }, ['tunnel']],
  ['the subnet, to a range that overlaps', { cidr: '10.8.0.0/16' }, ['link', 'service', 'subnet', 'tunnel']],
  ["the router's external network", { gateway: 'outside' }, ['service', 'tunnel']],
])('a VPN follows a change of %s in one update', async (_, change, renewed) => {
  await using world = await createWorld({ sandbox: true, user: 'admin' });
  const net = resource('Neutron::Net', { name: 'outside', value_specs: { 'router:external': true } });
  await world.up(
    'outside',
    hot({ net, subnet: resource('Neutron::Subnet', { network: ref('net'), cidr: '198.19.0.0/24' }) }),
  );
  const atFirst = world.sandbox.inventory();
  await world.up('s', vpn());
  const before = await world.ids('s');

  await world.up('s', vpn(change));

  const after = await world.ids('s');
  expect(
    Object.keys(after)
      .filter((name) => after[name] !== before[name])
      .sort(),
  ).toEqual(renewed);
  expect(await world.drift('s')).toEqual([]);
  await world.down('s');
  expect(world.sandbox.inventory()).toEqual(atFirst);
});

test("a share that cannot be made fails with Manila's explanation, and can be deleted", async () => {
  await using world = await createWorld({ sandbox: true });
  const stack = await world.tryUp(
    's',
    hot({ share: resource('Manila::Share', { share_protocol: 'NFS', size: 50_000 }) }),
  );
  expect(stack.stack_status_reason).toMatch(/share \S+ is error: allocate host: No storage/);
  await world.down('s');
});

test('an access rule that was added to a share by hand is drift, and a repair removes it', async () => {
  await using world = await createWorld({ sandbox: true });
  const template = hot({
    share: resource('Manila::Share', {
      share_protocol: 'NFS',
      size: 1,
      access_rules: [{ access_type: 'ip', access_to: '192.0.2.1' }],
    }),
  });
  await world.up('s', template);
  const allow_access = { access_type: 'ip', access_to: '0.0.0.0/0' };
  await world.cloud.service(MANILA.service).post(`/shares/${(await world.ids('s')).share}/action`, { allow_access });

  expect(JSON.stringify(await world.drift('s'))).toContain('0.0.0.0/0');
  await world.up('s', template, { repair: true });
  expect(await world.drift('s')).toEqual([]);
});

test('a container whose networks are removed goes back to the one that Zun chooses, and frees its port', async () => {
  await using world = await createWorld({ sandbox: true });
  const template = (networks?: object[]): object =>
    hot({
      port: resource('Neutron::Port', { network: 'private' }),
      web: resource('Zun::Container', { image: 'nginx', networks }),
    });
  await world.up('s', template([{ port: ref('port') }]));
  const before = await world.ids('s');

  await world.up('s', template());

  const ports = await world.cloud
    .service('neutron')
    .list<{ id: string }>('/ports', 'ports', { query: { device_id: before.web } });
  expect(ports).toHaveLength(1);
  expect(ports[0]?.id).not.toBe(before.port);
  expect(await world.ids('s')).toEqual(before);
});

const clusterTemplate = resource('Magnum::ClusterTemplate', {
  coe: 'kubernetes',
  image: 'fedora',
  external_network: 'public',
  docker_volume_size: 3,
});

test.each([
  ['Magnum::Cluster', { master_count: 3 }, /Magnum cannot change master_count/],
  ['Magnum::Cluster', { discovery_url: 'https://discovery.example.test' }, /Magnum cannot change discovery_url/],
])('%s refuses the change %j before anything is sent', async (type, change, message) => {
  await using world = await createWorld({ sandbox: true });
  const template = (more = {}): object =>
    hot({ kind: clusterTemplate, cluster: resource(type, { cluster_template: ref('kind'), ...more }) });
  await world.up('s', template());
  await expect(world.start('s', template(change))).rejects.toThrow(message);
});

const lease = { name: 'l', start_date: '2099-01-02 09:00', end_date: '2099-01-03 09:00', reservations: [] };

test.each([
  ['Zun::Container', { image: 'x', restart_policy: 'always:3' }, /restart_policy "always:3" is not one of/],
  ['Zun::Container', { image: 'x', command: "echo 'hello" }, /command cannot be split/],
  ['Zun::Container', { image: 'x', mounts: [{ mount_path: '/a' }] }, /exactly one of volume_id and volume_size/],
  ['Zun::Container', { image: 'x', networks: [{ fixed_ip: '10.0.0.9' }] }, /one of network and port/],
  ['Zun::Container', { image: 'x', networks: [{ port: 'p', fixed_ip: '10.0.0.9' }] }, /fixed_ip cannot be given/],
  ['Blazar::Lease', { ...lease, end_date: '2099-01-01 09:00' }, /later than start_date/],
  ['Blazar::Lease', { ...lease, reservations: [{ resource_type: 'physical:host', min: 1 }] }, /needs max/],
  ['Blazar::Host', { name: 'a', extra_capability: { name: 'b' } }, /does not take "name"/],
  ['Manila::ShareNetwork', { neutron_network: 'private' }, /needs neutron_subnet/],
  ['Manila::ShareNetwork', { nova_network: 'old' }, /nova-network no longer exists/],
  [
    'Magnum::ClusterTemplate',
    { coe: 'swarm', image: 'i', external_network: 'n', docker_volume_size: 3, volume_driver: 'cinder' },
    /use rexray/,
  ],
  ['Magnum::ClusterTemplate', { coe: 'kubernetes', image: 'i', external_network: 'n' }, /at least 3/],
  ['Neutron::FirewallRule', {}, /removed in OpenStack Stein/],
])('%s with %j is found out offline', async (type, properties, message) => {
  const { diagnostics } = await validate(sourceOf(hot({ subject: resource(type, properties) })));
  expect(diagnostics.map((each) => `${each.message} ${each.help}`)).toEqual([expect.stringMatching(message)]);
});

test('a cluster that Magnum cannot show while it adds or removes its node groups is waited for', async () => {
  await using world = await createWorld({ sandbox: true });
  const message = "Invalid input for field/attribute master_count. Value: '0'. Value should be greater or equal to 1";
  const refuseReads = (): unknown =>
    world.sandbox.faults.add({ kind: 'answer', call: 'magnum.getCluster', status: 400, message, times: 6 });

  refuseReads();
  await world.up(
    's',
    hot({ kind: clusterTemplate, cluster: resource('Magnum::Cluster', { cluster_template: ref('kind') }) }),
  );
  refuseReads();
  await world.up('s', hot({ kind: clusterTemplate }));

  expect(world.sandbox.callsTo('magnum.getCluster').filter(({ status }) => status === 400)).toHaveLength(12);
  expect(world.sandbox.callsTo('magnum.createCluster')).toHaveLength(1);
});
