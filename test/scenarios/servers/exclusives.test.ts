import { describe, expect } from 'vitest';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { novaApi } from '../../../src/openstack/nova.ts';
import { hot, type World } from '../../support/world.ts';
import {
  attachment,
  awsInstance,
  failingAfter,
  floatingIp,
  holdersOf,
  idsOf,
  livePort,
  liveServer,
  ownNetwork,
  port,
  ref,
  resource,
  sandboxScenario,
  scenario,
  server,
  volume,
} from '../kit.ts';

interface Case {
  /** Its `server` is replaced whenever the version changes. */
  resources(version: string): object;
  /** The server that has the exclusive thing. */
  holder(world: World): Promise<string | undefined>;
  /** The old server cannot outlive the handover, so a rollback makes another. */
  readonly lost?: boolean;
}

const ADDRESS = '10.0.9.9';
const MAC = 'fa:16:3e:09:09:09';
const versioned = (user_data: string, properties: object = {}) => server({ user_data, ...properties });
const ofPort = async (world: World) => (await livePort(world, (await idsOf(world)).port)).device_id;
const ofVolume = async (world: World) => (await holdersOf(world, (await idsOf(world)).volume)).join();

const ofPortWith = (text: string) => async (world: World) =>
  (await neutronApi(world.cloud).list('port', {})).find((each) => JSON.stringify(each).includes(`"${text}"`))
    ?.device_id;

async function ofFloatingIp(world: World): Promise<string | undefined> {
  const { port_id } = await neutronApi(world.cloud).get('floatingip', (await idsOf(world)).ip);
  return port_id ? (await livePort(world, port_id)).device_id : undefined;
}

const bootVolume = (delete_on_termination: boolean): Case => ({
  resources: (version) => ({
    volume: volume({ image: 'cirros' }),
    server: versioned(version, {
      image: undefined,
      block_device_mapping_v2: [{ volume_id: ref('volume'), delete_on_termination }],
    }),
  }),
  holder: ofVolume,
  lost: true,
});

const CASES: Record<string, Case> = {
  'N9: a port': {
    resources: (version) => ({ port: port(), server: versioned(version, { networks: [{ port: ref('port') }] }) }),
    holder: ofPort,
  },
  'Q7: a fixed address': {
    resources: (version) => ({ server: versioned(version, { networks: [{ network: 'private', fixed_ip: ADDRESS }] }) }),
    holder: ofPortWith(ADDRESS),
  },
  'Q7: a MAC address': {
    resources: (version) => ({
      server: versioned(version, { networks: [{ network: 'private', port_extra_properties: { mac_address: MAC } }] }),
    }),
    holder: ofPortWith(MAC),
  },
  'a floating IP': {
    resources: (version) => ({
      ip: floatingIp(),
      server: versioned(version, { networks: [{ network: 'private', floating_ip: ref('ip') }] }),
    }),
    holder: ofFloatingIp,
  },
  'an attached volume': {
    resources: (version) => ({ server: versioned(version), volume: volume(), attachment: attachment() }),
    holder: ofVolume,
  },
  'a mapped volume': {
    resources: (version) => ({
      volume: volume(),
      server: versioned(version, { block_device_mapping: [{ device_name: 'vdb', volume_id: ref('volume') }] }),
    }),
    holder: ofVolume,
  },
  'a boot volume': bootVolume(false),
  'a boot volume with delete_on_termination': bootVolume(true),
};

/** The same code under other names. */
const VARIANTS: Record<string, Case> = {
  'a fixed address on a subnet': {
    resources: (version) => ({
      server: versioned(version, { networks: [{ subnet: 'private-subnet', fixed_ip: ADDRESS }] }),
    }),
    holder: ofPortWith(ADDRESS),
  },
  "a floating IP's association": {
    resources: (version) => ({
      ip: floatingIp(),
      server: versioned(version, { networks: [{ network: 'private' }] }),
      link: resource('OS::Neutron::FloatingIPAssociation', {
        floatingip_id: ref('ip'),
        port_id: { get_attr: ['server', 'addresses', 'private', 0, 'port'] },
      }),
    }),
    holder: ofFloatingIp,
  },
  'a floating IP on a port with a fixed address, both replaced': {
    resources: (version) => ({
      port: port({ fixed_ips: [{ ip_address: ADDRESS }], mac_address: `fa:16:3e:00:00:0${version.length}` }),
      ip: floatingIp({ port_id: ref('port') }),
      server: versioned(version, { networks: [{ port: ref('port') }] }),
    }),
    holder: ofFloatingIp,
  },
  "AWS: an instance's port": {
    resources: (UserData) => ({ port: port(), server: awsInstance({ UserData }) }),
    holder: ofPort,
  },
  "AWS: an instance's elastic IP": {
    resources: (UserData) => ({
      server: awsInstance({ UserData, NetworkInterfaces: undefined }),
      ip: resource('AWS::EC2::EIP', { InstanceId: ref('server') }),
    }),
    holder: ofFloatingIp,
  },
};

const survives =
  ({ resources, holder, lost = false }: Case) =>
  async (world: World) => {
    await world.up('s', hot(resources('one')));
    const first = await idsOf(world);
    const failing = { ...resources('second'), last: failingAfter(...Object.keys(resources('second'))) };
    const stack = await world.tryUp('s', hot(failing), { rollback: true });
    const back = await idsOf(world);

    expect(stack.stack_status, stack.stack_status_reason).toBe('ROLLBACK_COMPLETE');
    expect(back).toEqual({ ...first, ...(lost && { server: expect.not.stringMatching(first.server) }) });
    expect(await holder(world)).toBe(back.server);
    expect(await world.drift('s')).toEqual([]);

    await world.up('s', hot(resources('second')));
    const replaced = await idsOf(world);
    expect(await holder(world)).toBe(replaced.server);
    expect([replaced.volume, replaced.ip]).toEqual([first.volume, first.ip]);
    expect(await novaApi(world.cloud).server(back.server)).toBeUndefined();
  };

describe("what is exclusive survives a server's replacement, and its rollback", () => {
  for (const [title, each] of Object.entries(CASES)) scenario(title, survives(each));
  for (const [title, each] of Object.entries(VARIANTS)) sandboxScenario(title, survives(each));

  sandboxScenario('a port comes back from a new server that never booted', async (world) => {
    const resources = (version: string) => hot(CASES['N9: a port']?.resources(version) ?? {});
    await world.up('s', resources('one'));
    const ids = await idsOf(world);
    world.sandbox.faults.add({ kind: 'fail-boot' });

    expect((await world.tryUp('s', resources('two'), { rollback: true })).stack_status).toBe('ROLLBACK_COMPLETE');
    expect(await ofPort(world)).toBe(ids.server);
    expect((await liveServer(world, ids.server)).addresses.private).toHaveLength(1);
  });

  sandboxScenario('a boot volume is not put at risk where Nova cannot spare it', async (world) => {
    world.sandbox.faults.configure({ microversions: { nova: '2.79' } });
    await world.up('s', hot(bootVolume(true).resources('one')));
    const ids = await idsOf(world);

    expect((await world.tryUp('s', hot(bootVolume(true).resources('two')))).stack_status_reason).toContain('be lost');
    expect(await holdersOf(world, ids.volume)).toEqual([ids.server]);
  });

  sandboxScenario('two servers can exchange their ports and volumes', async (world) => {
    const paired = (first: string, second: string) =>
      hot({
        port: port(),
        spare: port(),
        volume: volume(),
        extra: volume(),
        [first]: server({ networks: [{ port: ref('port') }] }),
        [second]: server({ networks: [{ port: ref('spare') }] }),
        a: attachment(first, 'volume'),
        b: attachment(second, 'extra'),
      });
    await world.up('s', paired('server', 'other'));
    await world.up('s', paired('other', 'server'));
    const { other } = await idsOf(world);
    expect([await ofPort(world), await ofVolume(world)]).toEqual([other, other]);
  });

  sandboxScenario('two attachments can exchange their volumes', async (world) => {
    const paired = (first: string, second: string) =>
      hot({
        server: server(),
        other: server(),
        volume: volume(),
        extra: volume(),
        a: attachment('server', first),
        b: attachment('other', second),
      });
    await world.up('s', paired('volume', 'extra'));
    await world.up('s', paired('extra', 'volume'));
    expect(await ofVolume(world)).toBe((await idsOf(world)).other);
  });
});

describe("Q7: a subnet's range", () => {
  sandboxScenario('is freed for its replacement, and taken back', async (world) => {
    await world.up('s', hot(ownNetwork('10.20.0.0/24')));
    const failing = hot({ ...ownNetwork('10.20.0.0/16'), last: failingAfter('subnet') });
    const stack = await world.tryUp('s', failing, { rollback: true });

    expect(stack.stack_status, stack.stack_status_reason).toBe('ROLLBACK_COMPLETE');
    const { network } = await idsOf(world);
    expect(await neutronApi(world.cloud).list('subnet', { network_id: network })).toMatchObject([
      { cidr: '10.20.0.0/24' },
    ]);
  });

  sandboxScenario('is taken from under a port that stays, which gets its address back', async (world) => {
    const ranged = (cidr: string) => hot({ ...ownNetwork(cidr), port: port({ network: ref('network') }) });
    await world.up('s', ranged('10.20.0.0/24'));
    const ids = await idsOf(world);

    const [before] = (await livePort(world, ids.port)).fixed_ips;

    await world.up('s', ranged('10.20.0.0/16'));
    const { subnet } = await idsOf(world);
    expect((await livePort(world, ids.port)).fixed_ips).toEqual([{ ...before, subnet_id: subnet }]);
  });
});
