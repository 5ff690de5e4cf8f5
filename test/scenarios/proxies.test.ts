import { describe, expect } from 'vitest';
import type { FaultSpec } from '../../src/sandbox/faults/schema.ts';
import { createWorld, hot, sandboxTest, type World } from '../support/world.ts';

const ref = (name: string) => ({ get_resource: name });

/** Something of every service. */
const template = (description = 'first') =>
  hot({
    group: { type: 'OS::Keystone::Group', properties: { description } },
    net: { type: 'OS::Neutron::Net', properties: { name: description } },
    subnet: { type: 'OS::Neutron::Subnet', properties: { network: ref('net'), cidr: '10.9.0.0/24' } },
    server: {
      type: 'OS::Nova::Server',
      properties: { name: description, image: 'cirros', flavor: 'm1.tiny', networks: [{ subnet: ref('subnet') }] },
    },
    volume: { type: 'OS::Cinder::Volume', properties: { size: 1, description } },
    image: {
      type: 'OS::Glance::WebImage',
      properties: { location: 'http://images.invalid/a', disk_format: 'raw', container_format: 'bare' },
    },
    balancer: { type: 'OS::Octavia::LoadBalancer', properties: { vip_subnet: ref('subnet'), description } },
    zone: { type: 'OS::Designate::Zone', properties: { name: 'a.test.', email: 'a@a.test', description } },
    secret: { type: 'OS::Barbican::Secret', properties: { payload: 'text', payload_content_type: 'text/plain' } },
    container: { type: 'OS::Swift::Container' },
    alarm: { type: 'OS::Aodh::EventAlarm', properties: { event_type: 'compute.*', description } },
  });

const CALLS = [
  'keystone.*Group*',
  ...['nova', 'cinder', 'neutron', 'glance', 'octavia', 'designate', 'barbican', 'aodh'].map((name) => `${name}.*`),
];
const EVERY_CALL = [...CALLS, 'swift.*'];

const FAULTS: FaultSpec[] = [
  { kind: 'proxy-reply', call: EVERY_CALL, status: 404 },
  { kind: 'proxy-reply', call: EVERY_CALL, status: 200 },
  { kind: 'proxy-reply', call: EVERY_CALL, status: 404, format: 'json' },
  { kind: 'proxy-reply', call: EVERY_CALL, status: 200, format: 'json' },
  { kind: 'proxy-reply', call: EVERY_CALL, status: 204, format: 'empty' },
  // Swift has no such 404.
  { kind: 'unknown-route', call: CALLS },
];

/** Each retry until the time-out costs processor time, and a few show as much as many. */
const BRIEFLY = { timeoutMinutes: 2 / 60 };

const kinds = (world: World) => world.sandbox.inventory().map(({ kind }) => kind);

describe.each(FAULTS)('under the fault $kind ($status, $format)', (fault) => {
  sandboxTest('nothing counts as gone or done, and a delete goes on when they are back', async () => {
    await using world = await createWorld({ user: 'admin' });
    const empty = world.sandbox.inventory();
    const { id } = await world.up('web', template(), BRIEFLY);
    const [made, ids] = [world.sandbox.inventory(), await world.ids('web')];
    const NAMED = /did not answer: [A-Z]+ http:\S+ got \d{3} /;

    world.sandbox.faults.add(fault);
    await expect(world.drift('web')).rejects.toThrow(NAMED);
    await expect(world.plan('other', template('second'))).rejects.toThrow(NAMED);
    await world.stacks.perform('web', 'check');
    const checked = await world.stacks.wait(id);
    expect(checked).toMatchObject({ stack_status: 'CHECK_FAILED', stack_status_reason: expect.stringMatching(NAMED) });

    world.sandbox.faults.clear();
    await world.up('web', template(), BRIEFLY);
    expect(await world.ids('web')).toEqual(ids);

    world.sandbox.faults.add(fault);
    const failed = await world.tryDown('web');
    expect(failed).toMatchObject({ stack_status: 'DELETE_FAILED', stack_status_reason: expect.stringMatching(NAMED) });
    const isBehindFault = ({ kind }: { kind: string }) => fault.call !== CALLS || kind !== 'swift.container';
    expect(world.sandbox.inventory()).toEqual(made.filter(isBehindFault));

    world.sandbox.faults.clear();
    world.sandbox.faults.add({ ...fault, for: '500ms' });
    await world.down('web');
    expect(world.sandbox.inventory()).toEqual(empty);
  });
});

sandboxTest.each([
  { kind: 'proxy-reply', status: 200 },
  { kind: 'proxy-reply-after-effect', status: 404 },
  { kind: 'proxy-reply-after-effect', status: 200, format: 'json' },
] as const)('each change that gets $kind $status once is made exactly once', async (fault) => {
  await using world = await createWorld({ user: 'admin' });
  const empty = kinds(world);
  await world.up('web', template());
  await world.up('web', template('second'));
  const whole = kinds(world);
  await world.down('web');

  const changes = world.sandbox.calls.filter(({ method, path }) => !/GET|HEAD/.test(method) && !/tokens/.test(path));
  const faults = [...new Set(changes.map(({ name }) => name))].map((call) =>
    world.sandbox.faults.add({ ...fault, call, times: 1 }),
  );
  await world.up('web', template());
  await world.up('web', template('second'));
  expect(kinds(world)).toEqual(whole);
  expect(await world.drift('web')).toEqual([]);
  await world.down('web');

  expect(kinds(world)).toEqual(empty);
  expect(faults.filter(({ fired }) => fired === 0)).toEqual([]);
});
