import { describe, expect } from 'vitest';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { hot, type World } from '../../support/world.ts';
import {
  expectEnd,
  floatingIp,
  idsOf,
  livePort,
  ownNetwork,
  port,
  ref,
  resource,
  routing,
  sandboxScenario,
  scenario,
  server,
  untilWaiting,
  without,
} from '../kit.ts';

// Q2 is in ../behaviours, with more of Q1; Q7 is in ../servers/exclusives.test.ts.

const ROUTED = { ...ownNetwork(), ...routing, port: port({ network: ref('network') }) };
const refusals = (world: World) =>
  world.sandbox.calls.filter(({ method, status }) => method !== 'GET' && status >= 400).map(({ name }) => name);
const delay = (world: World, ...call: string[]) => world.sandbox.faults.add({ kind: 'slow-reply', call, by: '20s' });
const route = (destination: string) => ({ destination, nexthop: '10.20.0.9' });
const routeResource = (destination: string) =>
  resource('OS::Neutron::ExtraRoute', { router_id: ref('router'), ...route(destination) });

sandboxScenario('Q1: a delete that has no effect is sent again', async (world) => {
  await world.up('s', hot({ port: port() }));
  world.sandbox.faults.add({ kind: 'linger-delete', by: '1h', times: 1 });
  const start = world.clock.now();
  await world.down('s');
  expect(world.sandbox.callsTo('neutron.deletePort')).toHaveLength(2);
  expect(world.clock.now() - start).toBeLessThan(60_000);
});

sandboxScenario(
  "Q3: what names only a network comes after that network's subnets, and goes before them",
  async (world) => {
    const pause = resource('OS::Heat::Delay', { min_wait: 20 });
    const { network, subnet } = ownNetwork();
    const users = { port: ROUTED.port, server: server({ networks: [{ network: ref('network') }] }) };
    await world.up('s', hot({ network, pause, subnet: { ...subnet, depends_on: 'pause' }, ...users }));
    expect((await livePort(world, (await idsOf(world)).port)).fixed_ips).toHaveLength(1);
    await world.down('s');
    expect(refusals(world)).toEqual([]);
  },
);

describe('Q4: a floating IP', () => {
  sandboxScenario('comes after the path through its router', async (world) => {
    delay(world, 'neutron.createRouter');
    await world.up('s', hot({ ...ROUTED, ip: floatingIp({ port_id: ref('port') }) }));
    expect(refusals(world)).toEqual([]);
  });

  scenario('without one says what is missing', async (world) => {
    const resources = { ...without(ROUTED, 'router', 'interface'), ip: floatingIp({ port_id: ref('port') }) };
    expect((await world.tryUp('s', hot(resources))).stack_status_reason).toContain('A router needs an interface');
  });
});

describe('Q5: a router interface', () => {
  sandboxScenario('goes after the floating IPs and routes that need it', async (world) => {
    const ip = floatingIp({ port_id: ref('port') });
    await world.up('s', hot({ ...ROUTED, ip, route: routeResource('10.30.0.0/24') }));
    await world.down('s');
    expect(refusals(world)).toEqual([]);
  });

  sandboxScenario("waits for a stranger's floating IP, naming it", async (world) => {
    await world.up('s', hot(ROUTED));
    await world.up('stranger', hot({ ip: floatingIp({ port_id: (await idsOf(world)).port }) }));
    await world.start('s', hot(without(ROUTED, 'interface')));

    expect(await untilWaiting(world, 's', 'interface', /409/)).toContain((await idsOf(world, 'stranger')).ip);
    await world.down('stranger');
    await expectEnd(world, 's', 'UPDATE_COMPLETE');
  });
});

describe('Q6: a port that has a floating IP', () => {
  const ip = floatingIp({ port_id: ref('port') });

  scenario('gives it up for the one that takes its place', async (world) => {
    await world.up('s', hot({ port: port(), old: ip }));
    await world.up('s', hot({ port: port(), ip }));
    const ids = await idsOf(world);
    expect(await neutronApi(world.cloud).list('floatingip', { port_id: ids.port })).toMatchObject([{ id: ids.ip }]);
  });

  sandboxScenario("keeps a stranger's, and no further address is allocated", async (world) => {
    await world.up('stranger', hot({ port: port(), ip }));
    const theirs = await idsOf(world, 'stranger');
    const stack = await world.tryUp('s', hot({ ip: floatingIp({ port_id: theirs.port }) }));

    expect(stack.stack_status_reason).toContain(theirs.ip);
    expect(await neutronApi(world.cloud).list('floatingip', {})).toMatchObject([{ port_id: theirs.port }]);
  });
});

scenario('Q8: a subnet without a free address fails at once', async (world) => {
  const on = port({ network: ref('network'), fixed_ips: [{ subnet: ref('subnet') }] });
  const resources = { ...ownNetwork('10.20.0.0/30'), port: on, other: { ...on, depends_on: 'port' } };
  const stack = await world.tryUp('s', hot(resources), { timeoutMinutes: 10 });
  expect(stack.stack_status_reason).toMatch(/resources\.other.*No more IP addresses/);
  expect(stack.stack_status_reason).not.toMatch(/timed out/i);
});

scenario("Q9: a group's rules are compared in their normal form", async (world) => {
  const group = (...rules: object[]) => hot({ other: resource('OS::Neutron::SecurityGroup', { rules }) });
  const rulesNow = async () =>
    (await neutronApi(world.cloud).get('security_group', (await idsOf(world)).other)).security_group_rules
      .map(({ id }) => id)
      .sort();
  const ssh = { port_range_min: 22, port_range_max: 22 };
  await world.up('s', group({ ...ssh, protocol: 'tcp' }, { direction: 'egress' }));
  const before = await rulesNow();
  const respelled = { ...ssh, protocol: '6', remote_ip_prefix: '0.0.0.0/0' };
  await world.up(
    's',
    group({ direction: 'egress', remote_ip_prefix: '0.0.0.0/0' }, respelled, { ...ssh, protocol: 'tcp' }),
  );

  expect(await rulesNow()).toEqual(before);
  expect(await world.drift('s')).toEqual([]);
});

sandboxScenario('Q10: changes under one router, or one group, take turns', async (world) => {
  const calls = ['neutron.addRouterInterface', 'neutron.createSecurityGroupRule'];
  const members = [1, 2, 3].flatMap((n) => [
    [`subnet${n}`, ownNetwork(`10.2${n}.0.0/24`).subnet],
    [`interface${n}`, resource('OS::Neutron::RouterInterface', { router: ref('router'), subnet: ref(`subnet${n}`) })],
    [`rule${n}`, resource('OS::Neutron::SecurityGroupRule', { security_group: ref('group'), protocol: `${n}` })],
  ]);
  const parents = { network: ROUTED.network, router: ROUTED.router, group: resource('OS::Neutron::SecurityGroup') };
  delay(world, ...calls);
  await world.up('s', hot({ ...parents, ...Object.fromEntries(members) }));

  for (const call of calls) {
    const [first = 0, ...later] = world.sandbox.callsTo(call).map(({ time }) => time);
    expect(later.map((time) => Math.floor((time - first) / 20_000))).toEqual([1, 2]);
  }
  const stray = { kind: 'answer', status: 404, type: 'PortNotFound', times: 1 } as const;
  world.sandbox.faults.add({ ...stray, call: 'neutron.removeRouterInterface' });
  await world.down('s');
});

for (const missingExtensions of [[], ['extraroute-atomic']]) {
  const how = missingExtensions.length > 0 ? 'by revision' : 'by the atomic calls';
  sandboxScenario(`Q11: another writer's route is not lost, ${how}`, async (world) => {
    const api = neutronApi(world.cloud);
    world.sandbox.faults.configure({ missingExtensions });
    await world.up('s', hot(ROUTED));
    const { router } = await idsOf(world);
    // The second read is the one that the write is based on.
    world.sandbox.faults.add({ kind: 'slow-reply', call: 'neutron.getRouter', by: '20s', times: 9 });
    await world.start('s', hot({ ...ROUTED, route: routeResource('10.30.0.0/24') }));
    await world.clock.sleep(30_000);
    await api.update('router', router, { routes: [route('10.40.0.0/24')] });
    await expectEnd(world, 's', 'UPDATE_COMPLETE');

    const { routes } = await api.get('router', router);
    expect(routes.map(({ destination }) => destination).sort()).toEqual(['10.30.0.0/24', '10.40.0.0/24']);
    expect(refusals(world)).toEqual(missingExtensions.map(() => 'neutron.updateRouter'));
    await api.update('router', router, { routes: [] });
  });
}
