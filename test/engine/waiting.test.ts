import { describe, expect, test } from 'vitest';
import { type Clock, steadyClock } from '../../src/runtime/clock.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import { createWorld, hot, sandboxTest, type World } from '../support/world.ts';

const HOUR = 3_600_000;
const ref = (name: string) => ({ get_resource: name });
const server = (more = {}) => ({
  type: 'OS::Nova::Server',
  properties: { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }], ...more },
});
const volume = { type: 'OS::Cinder::Volume', properties: { size: 1 } };
const delay = { type: 'OS::Heat::Delay', properties: { min_wait: 30 } };
const virtual = (world: World) => world.clock as VirtualClock;

describe('a steady clock', () => {
  test('counts only the time that passes', async () => {
    const clock = new VirtualClock();
    const steady = steadyClock(clock, 0);
    for (const step of [-HOUR, 2 * HOUR]) {
      clock.step(step);
      await clock.sleep(1000);
    }
    expect(steady.now()).toBe(2000);
  });

  test("survives a step back on a caller's clock that has no monotonic reading", async () => {
    const clock = new VirtualClock();
    const plain: Clock = { now: () => clock.now(), sleep: (time) => clock.sleep(time), during: (work) => work };
    const steady = steadyClock(plain, 0);
    const sleeping = steady.sleep(1000);
    clock.step(-HOUR);
    await sleeping;
    await clock.sleep(500);
    expect(steady.now()).toBe(1500);
  });
});

describe('setting the clock', () => {
  const template = hot({
    delay,
    server: server(),
    one: volume,
    two: volume,
    later: { ...volume, depends_on: 'delay' },
  });

  async function secondsToCreate(disturb: (world: World) => Promise<void>): Promise<number> {
    await using world = await createWorld();
    world.sandbox.faults.add({ kind: 'drop-request', call: 'cinder.createVolume', times: 1 });
    world.sandbox.faults.add({ kind: 'answer', call: 'nova.createServer', status: 429, retryAfter: 5, times: 1 });
    const start = virtual(world).monotonic();
    await Promise.all([world.up('web', template, { timeoutMinutes: 5 }), disturb(world)]);
    return (virtual(world).monotonic() - start) / 1000;
  }

  sandboxTest.each([-HOUR, HOUR])('by %i ms neither stalls nor hurries an operation', async (step) => {
    const seconds = await secondsToCreate(async (world) => {
      await world.clock.sleep(2000);
      virtual(world).step(step);
    });
    expect(seconds).toBeGreaterThanOrEqual(30);
    expect(seconds).toBeLessThan(40);
  });

  sandboxTest('back between a crash and the next command does not stall the stored waits', async () => {
    const seconds = await secondsToCreate(async (world) => {
      await world.clock.sleep(2000);
      virtual(world).step(-HOUR);
      world.crashAt(0);
    });
    expect(seconds).toBeLessThan(90);
  });

  sandboxTest('back before a `continue` does not make its new time-out end at once', async () => {
    await using world = await createWorld();
    await world.start('web', template, { timeoutMinutes: 5 });
    await world.clock.sleep(2000);
    await world.worker.brazier.close();
    virtual(world).step(-HOUR);
    const { stacks } = world.addWorker();

    await stacks.continue('web');

    expect(await stacks.wait('web')).toMatchObject({ stack_status: 'CREATE_COMPLETE' });
  });
});

describe('a time-out names the wait and the last answer', () => {
  const hang = (call: string) => ({ kind: 'slow-reply', call, by: '2h' }) as const;
  const ONE_MINUTE = { timeoutMinutes: 1 };
  const flavorName = { type: 'OS::Heat::TestResource', properties: { value: 'm1.tiny' } };
  const lateLookUp = { name: flavorName, server: server({ flavor: { get_attr: ['name', 'output'] } }) };

  sandboxTest('of a request that hangs, which `why` shows meanwhile', async () => {
    await using world = await createWorld();
    world.sandbox.faults.add(hang('cinder.createVolume'));
    const { id } = await world.start('web', hot({ volume }), ONE_MINUTE);
    await world.clock.sleep(5000);
    const what = /Cinder to answer POST http:\S+\/volumes/;

    expect((await world.stacks.why(id)).resources[0]?.waiting?.what).toMatch(what);
    expect((await world.stacks.wait(id)).stack_status_reason).toMatch(what);
  });

  sandboxTest('of a shared poll that hangs', async () => {
    await using world = await createWorld();
    world.sandbox.faults.add({ kind: 'slow-transition', target: 'cinder.*', by: '1h' });
    world.sandbox.faults.add({ ...hang('cinder.getVolume'), nth: 3, times: 9 });
    const { stack_status_reason } = await world.tryUp('web', hot({ volume }), ONE_MINUTE);

    expect(stack_status_reason).toMatch(/waiting for volume .*creating; now waiting for Cinder to answer GET/);
  });

  sandboxTest('of a rate limit', async () => {
    await using world = await createWorld();
    world.sandbox.faults.add({ kind: 'answer', call: 'cinder.createVolume', status: 429, retryAfter: 600 });
    const { stack_status_reason } = await world.tryUp('web', hot({ volume }), ONE_MINUTE);

    expect(stack_status_reason).toMatch(/waiting for Cinder to answer POST .*: Cinder answered 429/);
  });

  sandboxTest.each([
    [hang('nova.listFlavors*'), /Nova to answer GET \S+\/flavors/],
    [{ kind: 'answer', call: 'nova.listFlavors*', status: 503 } as const, /Nova answered 503/],
  ])('of a look-up, which an event reports meanwhile (%j)', async (fault, named) => {
    await using world = await createWorld();
    world.sandbox.faults.add(fault);
    const failed = await world.tryUp('web', hot(lateLookUp), ONE_MINUTE);

    expect(failed.stack_status_reason).toMatch(/^Timed out: resources.server: the stack timed out while waiting for /);
    expect(failed.stack_status_reason).toMatch(named);
    const events = await world.stacks.events('web');
    expect(events.find((event) => /^Still waiting/.test(event.resource_status_reason))?.resource_status_reason).toMatch(
      named,
    );
  });

  sandboxTest("of an attribute's read, in a nested stack with its own time-out", async () => {
    await using world = await createWorld();
    const reader = { type: 'OS::Heat::Value', properties: { value: { get_attr: ['server', 'addresses'] } } };
    const child = {
      type: 'AWS::CloudFormation::Stack',
      properties: { TimeoutInMinutes: 1, TemplateURL: 'child.yaml' },
    };
    const files = {
      'child.yaml': hot({
        server: server(),
        delay: { ...delay, depends_on: 'server' },
        reader: { ...reader, depends_on: 'delay' },
      }),
    };
    const { id } = await world.start('web', hot({ child }), { files });
    await world.clock.sleep(20_000);
    world.sandbox.faults.add({ kind: 'answer', call: 'neutron.*', status: 503 });

    expect((await world.stacks.wait(id)).stack_status_reason).toMatch(
      /resources.reader: \S+ ran out of time while waiting for .*Neutron answered 503/,
    );
  });

  sandboxTest('of a lock, with what its holder waits for', async () => {
    await using world = await createWorld();
    const attach = (name: string) => ({
      type: 'OS::Cinder::VolumeAttachment',
      properties: { instance_uuid: ref('server'), volume_id: ref(name) },
    });
    world.sandbox.faults.add(hang('nova.attachVolume'));
    await world.tryUp(
      'web',
      hot({ server: server(), a: volume, b: volume, x: attach('a'), y: attach('b') }),
      ONE_MINUTE,
    );

    const failed = (await world.stacks.resources('web')).filter(({ resource_status }) =>
      /FAILED/.test(resource_status),
    );
    const reasons = failed.map(({ resource_status_reason }) => resource_status_reason);
    expect(reasons).toEqual([1, 2].map(() => expect.stringMatching(/waiting for .*Nova to answer POST/)));
    expect(reasons.join()).toMatch(/its turn at .*: [xy] has the turn/);
  });
});
