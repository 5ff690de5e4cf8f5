import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { captureSandboxSettings } from '../../src/app/sandbox-capture.ts';
import { createWorld } from '../support/world.ts';
import { Terminal, template } from './terminal.ts';

const NETWORK = '11111111-2222-4333-8444-555555555555';

const settings = {
  regions: ['north', 'south'],
  zones: ['a', 'b'],
  images: [{ name: 'ubuntu', minDisk: 10 }],
  flavors: ['large', { name: 'm1.tiny', id: 'tiny', vcpus: 1, ram: 256, disk: 10 }],
  networks: [
    { name: 'prod', id: NETWORK, subnets: [{ cidr: '172.16.0.0/24' }], gateway: 'ext' },
    { name: 'isolated', router: false },
    { name: 'ext', external: true },
  ],
  keyPairs: ['me'],
  securityGroups: ['web'],
  volumeTypes: ['ssd'],
  quotas: { 'neutron.network': 1, 'nova.instances': 3 },
  microversions: { nova: '2.60' },
  missingExtensions: ['trunk'],
  missingServices: ['swift'],
};

const stack = template(
  {
    port: { type: 'OS::Neutron::Port', properties: { network: NETWORK, security_groups: ['web'] } },
    address: {
      type: 'OS::Neutron::FloatingIP',
      properties: { floating_network: 'ext', port_id: { get_resource: 'port' } },
    },
    disk: { type: 'OS::Cinder::Volume', properties: { size: 1, volume_type: 'ssd', availability_zone: 'b' } },
    server: {
      type: 'OS::Nova::Server',
      properties: {
        image: 'ubuntu',
        flavor: 'large',
        key_name: 'me',
        availability_zone: 'b',
        networks: [{ port: { get_resource: 'port' } }],
      },
    },
  },
  { outputs: { region: { value: { get_param: 'OS::region' } } } },
);

test('a stack uses what the settings declare, and so it does on a sandbox made from a capture', async () => {
  using user = new Terminal({ 'cloud.yaml': { settings }, 'stack.json': stack });
  await user.ok('sandbox capture --faults cloud.yaml -o captured.yaml');
  const [original, copy] = ['--faults cloud.yaml', '--faults captured.yaml --state copy.db'];
  for (const flags of [original, copy]) {
    await user.ok(`up s -t stack.json ${flags}`);
    expect(await user.json(`outputs s ${flags}`)).toEqual({ region: 'north' });
  }
  await user.ok(`down s --yes ${original}`);
  await user.ok(`down s --yes ${copy}`);
  const captured = (await user.ok(`sandbox capture ${original}`)).stdout;
  expect((await user.ok(`sandbox capture ${copy}`)).stdout).toBe(captured);
  const { quotas, microversions, missingExtensions, missingServices } = settings;
  expect(load(captured)).toMatchObject({
    settings: {
      images: [{ name: 'cirros' }, { name: 'fedora' }, { name: 'ubuntu', minDisk: 10 }],
      flavors: [{ name: 'large' }, { name: 'm1.medium' }, { name: 'm1.small' }, { id: 'tiny', ram: 256 }],
      regions: ['north', 'RegionOne', 'south'],
      quotas,
      microversions,
      missingExtensions,
      missingServices,
    },
  });
});

test('a sandbox that exists gains what is declared later, once', async () => {
  using user = new Terminal({ 'cloud.yaml': { settings }, 'stack.json': stack });
  expect((await user.run('plan s -t stack.json')).status).toBe(2);
  await user.ok('plan s -t stack.json --faults cloud.yaml');
  await user.ok('up s -t stack.json --faults cloud.yaml --os-region-name south');
});

test('a declared region can be chosen, and one that the sandbox lacks leaves the default', async () => {
  const where = template({}, { outputs: { region: { value: { get_param: 'OS::region' } } } });
  using user = new Terminal({ 'cloud.yaml': { settings }, 'where.json': where });
  const [south, elsewhere] = ['south', 'elsewhere'].map((name) => `--faults cloud.yaml --os-region-name ${name}`);
  await user.ok(`up s -t where.json ${south}`);
  expect(await user.json(`outputs s ${south}`)).toEqual({ region: 'south' });
  expect(await user.json('list --faults cloud.yaml')).toEqual([]);

  await user.ok(`up s -t where.json ${elsewhere}`);
  expect(await user.json('outputs s --faults cloud.yaml')).toEqual({ region: 'north' });
});

test('a suggested command reaches the same sandbox', async () => {
  using user = new Terminal({ 'cloud.yaml': { settings }, 'stack.json': stack });
  const { stdout, stderr } = await user.ok('plan s -t stack.json --faults cloud.yaml -o s.plan');
  const [, suggested = ''] = /^ {2}brazier (up .*)$/m.exec(stdout + stderr) ?? [];
  await user.ok(suggested);
});

test.each([
  [{ images: [{ nmae: 'a' }] }, '"images" at entry 1, name is missing'],
  [{ images: ['a', 24.04] }, 'at entry 2 must be text'],
  [{ flavors: [{ name: 'a', cpus: 1 }] }, 'cpus is not allowed here; use name, id, vcpus'],
  [{ networks: [{ name: 'a', subnets: [{ cidr: '10.0.0.0' }] }] }, 'cidr must be a CIDR'],
  [{ networks: [{ name: 'a', gateway: 'private' }] }, 'private, is not an external network'],
])('a mistake in a declaration is named: %j', async (wrong, says) => {
  using user = new Terminal({ 'cloud.yaml': { settings: wrong } });
  expect(await user.run('list --faults cloud.yaml')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(says),
  });
});

test('a capture only reads, and names what the cloud would not show', async () => {
  await using world = await createWorld({ sandbox: true });
  world.sandbox.faults.add({ kind: 'answer', call: 'nova.listKeyPairs', status: 403 });
  const { settings: found, problems } = await captureSandboxSettings(world.cloud);
  expect([found.keyPairs, problems]).toEqual([undefined, [expect.stringContaining('key pairs of nova')]]);
  const writes = world.sandbox.calls.filter(({ method }) => method !== 'GET');
  expect(writes.map(({ path }) => path)).toEqual([expect.stringContaining('/auth/tokens')]);
});
