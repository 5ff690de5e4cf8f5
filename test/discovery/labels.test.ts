import { expect, test } from 'vitest';
import { isOfPath, isOfStack, labelIn, labelText } from '../../src/provider/labels.ts';
import { createWorld, hot, type World } from '../support/world.ts';

const ref = (name: string) => ({ get_resource: name });

/** One resource for each way of carrying a label. */
const everyCarrier = (rest = {}) => ({
  net: { type: 'OS::Neutron::Net', ...rest },
  subnet: { type: 'OS::Neutron::Subnet', properties: { network: ref('net'), cidr: '10.5.0.0/24' }, ...rest },
  volume: { type: 'OS::Cinder::Volume', properties: { size: 1, metadata: { role: 'db' } }, ...rest },
  server: {
    type: 'OS::Nova::Server',
    properties: { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }], tags: ['web'] },
    ...rest,
  },
  balancer: { type: 'OS::Octavia::LoadBalancer', properties: { vip_subnet: ref('subnet') }, ...rest },
  zone: { type: 'OS::Designate::Zone', properties: { name: 'a.example.', email: 'dns@a.example' }, ...rest },
});

const PATHS = [
  ['neutron', '/networks'],
  ['neutron', '/subnets'],
  ['cinder', '/volumes/detail'],
  ['nova', '/servers/detail'],
  ['octavia', '/lbaas/loadbalancers'],
  ['designate', '/zones'],
] as const;

async function listed(world: World): Promise<string> {
  const replies = PATHS.map(([service, path]) =>
    world.cloud.service(service).get(path, { microversion: service === 'nova' ? '2.26' : undefined }),
  );
  return JSON.stringify(await Promise.all(replies));
}

const labelsIn = async (world: World): Promise<string[]> =>
  Array.from((await listed(world)).matchAll(/brazier-[0-9a-f]{8}:([^"]+)/g), ([, place]) => place as string).sort();

const updatesIn = (world: World): string[] =>
  world.sandbox.calls.filter(({ method }) => method === 'PUT' || method === 'PATCH').map(({ name }) => name);

test('objects are labelled by the request that creates them, and users do not see it', async () => {
  await using world = await createWorld({ sandbox: true });
  await world.up('s', hot(everyCarrier()));

  expect(await labelsIn(world)).toEqual(['s:balancer', 's:net', 's:server', 's:subnet', 's:volume', 's:zone']);
  expect(updatesIn(world)).toEqual([]);
  expect(await world.drift('s')).toEqual([]);
  for (const name of Object.keys(everyCarrier()))
    expect(JSON.stringify(await world.stacks.resource('s', name, { attributes: ['show'] }))).not.toContain('brazier-');
});

test("a user's description displaces the label, which returns when it is removed", async () => {
  await using world = await createWorld({ sandbox: true });
  const zone = (description?: string) =>
    hot({
      zone: { type: 'OS::Designate::Zone', properties: { name: 'a.example.', email: 'dns@a.example', description } },
    });
  await world.up('s', zone('Ours'));
  expect(await labelsIn(world)).toEqual([]);

  await world.up('s', zone());
  expect(await labelsIn(world)).toEqual(['s:zone']);
});

test.each(['Retain', 'abandon'])('%s clears the labels, and leaves what the user wrote', async (way) => {
  await using world = await createWorld({ sandbox: true });
  await world.up('s', hot(everyCarrier(way === 'Retain' ? { deletion_policy: 'Retain' } : {})));

  await (way === 'Retain' ? world.down('s') : world.stacks.abandon('s'));

  const objects = await listed(world);
  expect(objects).not.toContain('brazier-');
  expect(objects).toContain('"metadata":{"role":"db"}');
  expect(objects).toContain('"tags":["web"]');
});

test('a label that cannot be cleared is reported, and does not fail the delete', async () => {
  await using world = await createWorld({ sandbox: true });
  const { volume } = everyCarrier({ deletion_policy: 'Retain' });
  const { id } = await world.up('s', hot({ volume }));
  world.sandbox.faults.add({ kind: 'answer', call: 'cinder.*', status: 503 });

  await world.down('s');

  const reasons = (await world.stacks.events(id)).map(({ resource_status_reason }) => resource_status_reason);
  expect(reasons).toContainEqual(expect.stringMatching(/^its label could not be removed: .*Cinder/));
});

test.each([
  ['web', ['db', 'data']],
  ['web', ['a:b', 'ü /,']],
  ['s'.repeat(255), ['r'.repeat(300)]],
])('a label fits its field, and still identifies the resource: %#', (stack, path) => {
  const text = labelText({ state: '0123abcd', stack, path }, 119);
  const found = labelIn(text);

  expect(text.length).toBeLessThanOrEqual(119);
  expect(found && [isOfStack(found, stack), isOfPath(found, path), isOfPath(found, [path.join(':'), ''])]).toEqual([
    true,
    true,
    false,
  ]);
});
