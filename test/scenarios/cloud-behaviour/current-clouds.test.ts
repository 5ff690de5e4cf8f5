import { describe, expect } from 'vitest';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { attribute, reaches, viaSwift } from '../../guests/guest.ts';
import { hot, ON_REAL_CLOUD, type World } from '../../support/world.ts';
import {
  accepted,
  expectEnd,
  idsOf,
  livePort,
  liveVolume,
  port,
  ref,
  resource,
  sandboxScenario,
  scenario,
  server,
  startDown,
  untilWaiting,
  volume,
} from '../kit.ts';

// What differs between Zed with do-nothing drivers and the clouds that people run.

describe('on Ceph RGW', () => {
  const waiting = (count: number) =>
    hot({
      handle: resource('OS::Heat::SwiftSignalHandle'),
      wait: resource('OS::Heat::SwiftSignal', { handle: ref('handle'), timeout: 60, count }),
    });
  const account = (world: World, method: 'HEAD' | 'POST', headers = {}) =>
    world.cloud.service('swift').request(method, '', { headers });

  for (const header of [undefined, 'x-account-meta-temp-url-key', 'x-account-meta-temp-url-key-2']) {
    sandboxScenario(`a signal arrives, with ${header ?? 'no key'} set beforehand`, async (world) => {
      world.sandbox.faults.configure({ objectStore: 'rgw' });
      if (header) await account(world, 'POST', { [header]: 'theirs' });
      await world.start('s', waiting(1));
      await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
      await viaSwift(world, 'PUT', await attribute(world, 's', 'handle', 'endpoint'), { status: 'SUCCESS' });
      await expectEnd(world, 's', 'CREATE_COMPLETE');
      expect(accepted(world, 'swift.updateAccount')).toHaveLength(1);
    });
  }

  sandboxScenario('a guest can poll its metadata', async (world) => {
    world.sandbox.faults.configure({ objectStore: 'rgw' });
    const polling = { user_data_format: 'SOFTWARE_CONFIG', software_config_transport: 'POLL_TEMP_URL' };
    await world.up('s', hot({ server: server(polling) }));
    const config = Object(await attribute(world, 's', 'server', 'os_collect_config'));
    expect(JSON.parse(await viaSwift(world, 'GET', config.request.metadata_url))).toMatchObject({ deployments: [] });
  });

  sandboxScenario('several signals cannot be counted, which is said at once', async (world) => {
    world.sandbox.faults.configure({ objectStore: 'rgw' });
    expect((await world.tryUp('s', waiting(2))).stack_status_reason).toContain('cannot count 2 signals');
  });

  sandboxScenario("whereas Swift's account is left alone", async (world) => {
    await world.up('s', hot({ handle: resource('OS::Heat::SwiftSignalHandle') }));
    expect(accepted(world, 'swift.updateAccount')).toEqual([]);
  });
});

for (const imageStore of ['single', 'multiple'] as const) {
  sandboxScenario(`a failed download is tried once, and gives Glance's reason: ${imageStore} store`, async (world) => {
    world.sandbox.faults.configure({ imageStore });
    world.sandbox.faults.add({ kind: 'fail-image-import' });
    const source = { location: 'http://images.invalid/a.qcow2', disk_format: 'qcow2', container_format: 'bare' };
    const crash = world.crashAt(/^POST .*\/import$/);
    const stack = await world.tryUp('s', hot({ image: resource('OS::Glance::WebImage', source) }));

    expect(stack.stack_status_reason).toMatch(/could not import.*HTTP Error 404/);
    expect([crash.fired, accepted(world, 'glance.importImage').length]).toEqual([true, 1]);
  });
}

describe("a port's value_specs", () => {
  const withSpecs = (value_specs: object) => hot({ port: port({ network: 'public', value_specs }) });
  const profileNow = async (world: World) => (await livePort(world, (await idsOf(world)).port))['binding:profile'];

  scenario(
    'leave alone what Nova has put in binding:profile',
    async (world) => {
      const declared = { 'binding:profile': { trusted: 'true', old: 'key' } };
      await world.up('s', withSpecs(declared));
      const ofNova = { pci_slot: '0000:05:00.1' };
      await world.cloud.service('neutron').put(`/ports/${(await idsOf(world)).port}`, {
        port: { 'binding:profile': { ...declared['binding:profile'], ...ofNova } },
      });

      await world.up('s', withSpecs({ ...declared, admin_state_up: false }));
      expect(await profileNow(world)).toEqual({ trusted: 'true', old: 'key', ...ofNova });
      if (!ON_REAL_CLOUD)
        expect(world.sandbox.callsTo('neutron.updatePort').at(-1)?.body).toEqual({ port: { admin_state_up: false } });
      await world.up('s', withSpecs({ 'binding:profile': { trusted: 'false' } }));
      expect(await profileNow(world)).toEqual({ trusted: 'false', ...ofNova });
      await world.up('s', withSpecs({}));
      expect(await profileNow(world)).toEqual(ofNova);
    },
    { user: 'admin' },
  );

  sandboxScenario('go on overriding a property that changes', async (world) => {
    const named = (name: string) => hot({ port: port({ name, value_specs: { name: 'fixed' } }) });
    await world.up('s', named('one'));
    await world.up('s', named('two'));
    expect((await livePort(world, (await idsOf(world)).port)).name).toBe('fixed');
  });
});

sandboxScenario('on Ceph RBD, a stack goes down although its server is a clone of its snapshot', async (world) => {
  world.sandbox.faults.configure({ clonesImages: true });
  await world.up('s', hot({ server: server() }));
  const { id } = await world.stacks.snapshot('s');
  await expectEnd(world, 's', 'SNAPSHOT_COMPLETE');
  await (await world.stacks.proposeRestore('s', id)).apply();
  await expectEnd(world, 's', 'RESTORE_COMPLETE');
  await expect(world.stacks.deleteSnapshot('s', id)).rejects.toThrow('in use');
  await world.down('s');
});

sandboxScenario("a new binding:vnic_type for a server's port fails at once, with a remedy", async (world) => {
  world.sandbox.faults.configure({ release: 'current' });
  const typed = (type: string) =>
    hot({ port: port({ 'binding:vnic_type': type }), server: server({ networks: [{ port: ref('port') }] }) });
  await world.up('s', typed('normal'));
  expect((await world.tryUp('s', typed('direct'))).stack_status_reason).toContain('give the port another name');
});

describe('a key pair', () => {
  const named = (name: string, more = {}) => hot({ key: resource('OS::Nova::KeyPair', { name, ...more }) });

  scenario('can be named like an address', async (world) => {
    await world.up('s', named('me@example.org'));
    expect(await world.drift('s')).toEqual([]);
  });

  sandboxScenario('whose name Nova would refuse is refused beforehand', async (world) => {
    await expect(world.start('s', named('a/b'))).rejects.toThrow('only letters, digits');
    await expect(world.start('s', named('a.b', { type: 'x509' }))).rejects.toThrow('give public_key');
    world.sandbox.faults.configure({ microversions: { nova: '2.90' } });
    await expect(world.start('s', named('me@example.org'))).rejects.toThrow('needs API version 2.92');
  });
});

scenario("Cinder takes display_name as a volume's name", async (world) => {
  await world.up('s', hot({ volume: volume({ name: 'data' }) }));
  const { volume: id } = await idsOf(world);
  await world.cloud.service('cinder').put(`/volumes/${id}`, { volume: { display_name: 'renamed' } });
  expect((await liveVolume(world, id)).name).toBe('renamed');
  expect(await world.drift('s')).toHaveLength(1);
});

scenario('gateway_ip: auto is the first address, also in an update', async (world) => {
  const pools = [{ start: '10.30.0.10', end: '10.30.0.20' }];
  const withGateway = async (gateway_ip?: string) => {
    const subnet = { network: ref('network'), cidr: '10.30.0.0/24', allocation_pools: pools, gateway_ip };
    await world.up(
      's',
      hot({ network: resource('OS::Neutron::Net'), subnet: resource('OS::Neutron::Subnet', subnet) }),
    );
    expect(await world.drift('s')).toEqual([]);
    return attribute(world, 's', 'subnet', 'gateway_ip');
  };
  expect([await withGateway('auto'), await withGateway()]).toEqual(['10.30.0.1', '10.30.0.1']);
  await world.down('s');
  expect([await withGateway('10.30.0.254'), await withGateway('auto')]).toEqual(['10.30.0.254', '10.30.0.1']);
});

sandboxScenario("OVN's metadata port is not named as blocking a delete", async (world) => {
  world.sandbox.faults.configure({ networkBackend: 'ovn' });
  const subnet = resource('OS::Neutron::Subnet', { network: ref('network'), cidr: '10.30.0.0/24' });
  await world.up('s', hot({ network: resource('OS::Neutron::Net'), subnet }));
  const { network } = await idsOf(world);
  await world.up('stranger', hot({ port: port({ network }) }));
  const owners = (await neutronApi(world.cloud).list('port', { network_id: network })).map((each) => each.device_owner);
  const stack = await startDown(world, 's');
  const reason = await untilWaiting(world, stack, 'subnet', /used by/);

  expect(owners).toContain('network:distributed');
  expect(reason.match(/port [\da-f-]{36}/g)).toEqual([`port ${(await idsOf(world, 'stranger')).port}`]);
  await world.down('stranger');
  await expectEnd(world, stack, 'DELETE_COMPLETE');
});

sandboxScenario(
  "deleting Neutron's quota puts back a limit that is below what is now in use",
  async (world) => {
    world.sandbox.faults.configure({ release: 'current', quotas: { 'neutron.network': 1 } });
    const quota = (network: number) => hot({ quota: resource('OS::Neutron::Quota', { project: 'admin', network }) });
    await world.up('quota', quota(5));
    await world.up('s', hot({ network: resource('OS::Neutron::Net') }));
    expect((await world.tryUp('quota', quota(0))).stack_status_reason).toContain('already used 2');
    await world.down('quota');
    expect((await world.tryUp('more', hot({ network: resource('OS::Neutron::Net') }))).stack_status_reason).toMatch(
      /quota/i,
    );
  },
  { user: 'admin' },
);

sandboxScenario('stateful and physical_network are checked before anything is created', async (world) => {
  world.sandbox.faults.configure({ missingExtensions: ['stateful-security-group'] });
  const group = (stateful: boolean) => hot({ group: resource('OS::Neutron::SecurityGroup', { stateful }) });
  await expect(world.start('s', group(false))).rejects.toThrow('no stateless security groups');
  await world.up('s', group(true));
  expect(world.sandbox.callsTo('neutron.createSecurityGroup')[0]?.body).not.toHaveProperty('security_group.stateful');

  const tunnel = resource('OS::Neutron::ProviderNet', { network_type: 'geneve', physical_network: 'public' });
  await expect(world.start('net', hot({ tunnel }))).rejects.toThrow('physical_network not allowed for geneve');
});
