import { describe, expect } from 'vitest';
import { createWorld, hot, sandboxTest, type World } from '../support/world.ts';
import { ref } from './kit.ts';

const octavia = (type: string, properties: object) => ({ type: `OS::Octavia::${type}`, properties });
const member = (host: number, more = {}) =>
  octavia('PoolMember', { pool: ref('pool'), address: `10.0.0.${host}`, protocol_port: 80, ...more });
const listener = (more = {}) =>
  octavia('Listener', { loadbalancer: ref('balancer'), protocol: 'HTTP', protocol_port: 80, ...more });

const BASE = {
  balancer: octavia('LoadBalancer', { vip_subnet: 'private-subnet' }),
  listener: listener(),
  pool: octavia('Pool', { listener: ref('listener'), protocol: 'HTTP', lb_algorithm: 'ROUND_ROBIN' }),
};

const refusals = ({ sandbox }: World) =>
  sandbox.callsTo('octavia.*').filter(({ method, status }) => method !== 'GET' && status >= 400);
const kindsLeft = ({ sandbox }: World) =>
  sandbox.inventory().flatMap(({ kind }) => (kind.startsWith('octavia.') ? [kind.slice(8)] : []));

describe('L1: while a load balancer is busy', () => {
  sandboxTest('changes under it take turns, from nested stacks too, so none is refused', async () => {
    await using world = await createWorld();
    const before = world.sandbox.inventory();
    const withWeight = (weight: number) =>
      hot({
        ...BASE,
        balancer: octavia('LoadBalancer', { vip_subnet: 'private-subnet', description: `weight ${weight}` }),
        second: listener({ protocol_port: 81, connection_limit: weight }),
        monitor: octavia('HealthMonitor', {
          pool: ref('pool'),
          type: 'TCP',
          delay: weight,
          timeout: 1,
          max_retries: 1,
        }),
        members: {
          type: 'OS::Heat::ResourceGroup',
          properties: { count: 5, resource_def: member(0, { address: '10.0.0.1%index%', weight }) },
        },
      });

    await world.up('web', withWeight(1));
    await world.up('web', withWeight(2));
    expect(world.sandbox.callsTo('octavia.update*')).toHaveLength(8);
    expect(await world.drift('web')).toEqual([]);
    await world.down('web');

    expect(refusals(world)).toEqual([]);
    expect(world.sandbox.inventory()).toEqual(before);
  });

  sandboxTest('another load balancer does not wait for it', async () => {
    await using world = await createWorld();
    const { balancer } = BASE;
    await world.up(
      'web',
      hot({ balancer, listener: listener(), b: balancer, l: listener({ loadbalancer: ref('b') }) }),
    );

    const [first, second] = world.sandbox.callsTo('octavia.createListener').map(({ time }) => time);
    expect(second).toBe(first);
  });

  sandboxTest("with somebody else's change, a refusal is waited out", async () => {
    await using world = await createWorld();
    const message = 'Load Balancer x is immutable and cannot be updated.';
    world.sandbox.faults.add({ kind: 'answer', call: 'octavia.createMember', status: 409, message, times: 3 });
    await world.up('web', hot({ ...BASE, member: member(5) }));

    expect(world.sandbox.callsTo('octavia.createMember').map(({ status }) => status)).toEqual([409, 409, 409, 201]);
  });
});

describe('L2: a load balancer in ERROR', () => {
  async function broken() {
    const world = await createWorld();
    await world.up('web', hot({ ...BASE, kept: member(5) }));
    world.sandbox.faults.add({ kind: 'fail-load-balancer', times: 1 });
    const start = world.clock.now();
    const stack = await world.tryUp('web', hot({ ...BASE, kept: member(5), added: member(6) }));
    expect(stack.stack_status_reason).toMatch(/load balancer \S+ is in ERROR/);
    expect(world.clock.now() - start).toBeLessThan(10_000);
    return world;
  }

  sandboxTest('fails a change at once, and is deleted together with its parts', async () => {
    await using world = await broken();
    await world.down('web');

    expect(world.sandbox.callsTo('octavia.delete*')).toMatchObject([{ path: expect.stringMatching(/cascade=true$/) }]);
    expect(kindsLeft(world)).toEqual([]);
  });

  sandboxTest('is not deleted to get rid of one part', async () => {
    await using world = await broken();

    expect((await world.tryUp('web', hot(BASE))).stack_status).toBe('UPDATE_FAILED');
    expect(kindsLeft(world)).toEqual(['listener', 'loadbalancer', 'member', 'member', 'pool']);
  });
});

describe('L3: a refusal that will not pass', () => {
  sandboxTest("a duplicate of somebody else's member fails at once, and theirs stays", async () => {
    await using world = await createWorld();
    await world.up('web', hot(BASE));
    const { pool } = await world.ids('web');
    await world.up('theirs', hot({ member: member(5, { pool }) }));
    const stack = await world.tryUp('ours', hot({ member: member(5, { pool }) }));
    await world.down('ours');

    expect(stack.stack_status_reason).toContain('Another member on this pool is already using ip 10.0.0.5');
    expect(refusals(world)).toHaveLength(1);
    expect(kindsLeft(world)).toContain('member');
  });

  sandboxTest('an option that the provider lacks fails at once', async () => {
    await using world = await createWorld();
    const balancer = octavia('LoadBalancer', { vip_subnet: 'private-subnet', provider: 'ovn' });
    const stack = await world.tryUp('web', hot({ balancer, listener: listener() }));

    expect(stack.stack_status_reason).toContain("501: Provider 'ovn' does not support");
    expect(refusals(world)).toHaveLength(1);
  });

  sandboxTest("a load balancer with somebody else's listener is not deleted", async () => {
    await using world = await createWorld();
    await world.up('web', hot({ balancer: BASE.balancer }));
    await world.up('theirs', hot({ listener: listener({ loadbalancer: (await world.ids('web')).balancer }) }));

    expect((await world.tryDown('web')).stack_status_reason).toContain('it has children');
    expect(kindsLeft(world)).toEqual(['listener', 'loadbalancer']);
  });

  sandboxTest('is avoided by deleting first, when a replacement has the same port or address', async () => {
    await using world = await createWorld();
    await world.up('web', hot({ ...BASE, member: member(5) }));
    const before = await world.ids('web');
    await world.up('web', hot({ ...BASE, member: member(5, { monitor_port: 81 }) }));
    await world.up('web', hot({ ...BASE, listener: listener({ protocol: 'TCP' }), member: member(5) }));

    expect((await world.ids('web')).listener).not.toBe(before.listener);
    expect(refusals(world)).toEqual([]);
    expect(kindsLeft(world)).toEqual(['listener', 'loadbalancer', 'member', 'pool']);
  });
});

sandboxTest('a rollback gives the listener its old default pool back, with its members', async () => {
  await using world = await createWorld();
  await world.up('web', hot({ ...BASE, member: member(5) }));
  const before = await world.ids('web');
  world.sandbox.faults.add({ kind: 'answer', call: 'octavia.createMember', status: 400 });
  const pool = octavia('Pool', { ...BASE.pool.properties, protocol: 'PROXY' });
  const stack = await world.tryUp('web', hot({ ...BASE, pool, member: member(5) }), { rollback: true });

  expect(stack.stack_status).toBe('ROLLBACK_COMPLETE');
  expect(await world.ids('web')).toEqual(before);
  expect(await world.cloud.service('octavia').get(`/lbaas/listeners/${before.listener}`)).toMatchObject({
    listener: { default_pool_id: before.pool },
  });
});
