import { expect, test } from 'vitest';
import { inventoryOf } from '../support/inventory.ts';
import { createWorld, hot, sandboxTest } from '../support/world.ts';
import { attribute, reaches, viaSwift } from './guest.ts';

const waiting = (terms: object, handle: object = {}, types = ['WaitConditionHandle', 'WaitCondition']) =>
  hot(
    {
      handle: { type: `OS::Heat::${types[0]}`, properties: handle },
      wait: {
        type: `OS::Heat::${types[1]}`,
        properties: { handle: { get_resource: 'handle' }, timeout: 600, ...terms },
      },
    },
    { outputs: { data: { value: { get_attr: ['wait', 'data'] } } } },
  );
const SWIFT = ['SwiftSignalHandle', 'SwiftSignal'];

test('a wait condition counts signals by their ids, and gives their data', async () => {
  await using world = await createWorld();
  await world.start('s', waiting({ count: 3 }));
  await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
  await world.stacks.signal('s', 'handle', { id: 2, data: 'first' });
  await world.stacks.signal('s', 'handle', { id: 2, data: 'again' });
  await world.stacks.signal('s', 'handle', null);
  await world.clock.sleep(6000);
  expect((await world.stacks.why('s')).resources).toMatchObject([{ waiting: { detail: '2 of 3 received' } }]);
  await world.stacks.signal('s', 'handle', { id: 'a', data: { ü: [1] } });

  expect(await world.stacks.wait('s')).toMatchObject({ stack_status: 'CREATE_COMPLETE' });
  expect(await world.outputs('s')).toEqual({ data: '{"2": "again", "3": null, "a": {"\\u00fc": [1]}}' });
  expect((await world.stacks.metadata('s', 'handle')).toJSON()).toMatchObject({
    3: { status: 'SUCCESS', reason: 'Signal 3 received', data: null },
  });
});

test('a signal of failure fails it, and a malformed one is refused', async () => {
  await using world = await createWorld();
  await world.start('s', waiting({}));
  await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
  for (const payload of [[], 'text', { status: 'FINE' }, { Status: 'SUCCESS' }])
    await expect(world.stacks.signal('s', 'handle', payload)).rejects.toThrow('Metadata format invalid');
  await world.stacks.signal('s', 'handle', { status: 'FAILURE', reason: 'disk full' });
  expect((await world.stacks.wait('s')).stack_status_reason).toContain('WaitConditionFailure: disk full');
});

sandboxTest('its time-out is not lengthened by a restart', async () => {
  await using world = await createWorld();
  const started = world.clock.now();
  await world.start('s', waiting({ count: 2, timeout: 100 }));
  await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
  await world.clock.sleep(60_000);
  const crash = world.crashAt(1);
  await world.command((stacks) => stacks.signal('s', 'handle', { id: 1, reason: 'one' }));
  const stack = await world.command((stacks) => stacks.wait('s'));
  expect(crash.fired).toBe(true);
  expect(stack.stack_status_reason).toContain('WaitConditionTimeout: 1 of 2 received - one');
  expect(world.clock.now() - started).toBeGreaterThanOrEqual(100_000);
  expect(world.clock.now() - started).toBeLessThan(110_000);
});

sandboxTest('signals that arrive together at two workers count once each, wherever one is killed', async () => {
  let crashes = 0;
  for (let point = 0; point < 30; point += 5) {
    await using world = await createWorld({ seed: point });
    await world.start('s', waiting({ count: 100 }));
    await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
    const workers = [world.worker, world.addWorker()];
    const crash = world.crashAt(point);
    const acknowledged: number[] = [];
    const send = async (number: number) => {
      await world.clock.sleep(Math.floor(number / 4));
      await workers[number % 2]?.stacks.signal('s', 'handle', { data: number });
      acknowledged.push(number);
    };
    await Promise.allSettled(Array.from({ length: 12 }, (_, number) => send(number)));
    crashes += Number(crash.fired);
    await world.command((stacks) => stacks.cancel('s', { rollback: false }));

    const counted = Object.values(JSON.parse(await attribute(world, 's', 'wait', 'data')));
    expect(counted).toEqual(expect.arrayContaining(acknowledged));
    expect(new Set(counted).size).toBe(counted.length);
    expect(acknowledged.length).toBeGreaterThan(0);
  }
  expect(crashes).toBeGreaterThan(3);
});

test('a higher count waits for more signals, and a replacement keeps those that came', async () => {
  await using world = await createWorld();
  await world.start('s', waiting({}));
  await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
  await world.stacks.signal('s', 'handle', { data: 'a' });
  await world.stacks.wait('s');
  await world.start('s', waiting({ count: 2 }));
  await reaches(world, 's', 'wait', 'UPDATE_IN_PROGRESS');
  await world.stacks.signal('s', 'handle', { data: 'b' });
  expect(await world.stacks.wait('s')).toMatchObject({ stack_status: 'UPDATE_COMPLETE' });
  await world.up('s', waiting({ count: 2, timeout: 5 }));
  expect(await world.outputs('s')).toEqual({ data: '{"1": "a", "2": "b"}' });

  await world.stacks.perform('s', 'suspend');
  await world.stacks.wait('s');
  await expect(world.stacks.signal('s', 'handle', {})).rejects.toThrow('Signal resource during SUSPEND');
});

test('an update handle makes its condition wait again at each update', async () => {
  await using world = await createWorld();
  const template = waiting({}, {}, ['UpdateWaitConditionHandle', 'WaitCondition']);
  for (const Data of ['first', 'second']) {
    await world.start('s', template);
    await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
    await world.stacks.signal('s', 'handle', { Status: 'SUCCESS', Reason: '', UniqueId: Data, Data });
    await world.stacks.wait('s');
    expect(await world.outputs('s')).toEqual({ data: `{"${Data}": "${Data}"}` });
  }
});

sandboxTest.each([
  ['a Swift signal', waiting({ count: 3 }, {}, SWIFT), 'endpoint'],
  ['a handle with TEMP_URL_SIGNAL', waiting({ count: 3 }, { signal_transport: 'TEMP_URL_SIGNAL' }), 'signal'],
])('%s needs no listener, and leaves nothing in Swift', async (_, template, name) => {
  await using world = await createWorld({ listening: false });
  const before = await inventoryOf(world.cloud);
  await world.start('s', template);
  await reaches(world, 's', 'wait', 'CREATE_IN_PROGRESS');
  const given = await attribute(world, 's', 'handle', name);
  const url = name === 'signal' ? JSON.parse(given).alarm_url : given;
  for (const payload of [{ data: 'a' }, undefined, { id: 'z', data: 'c' }]) {
    await world.clock.sleep(1500);
    expect(await world.stacks.get('s')).toMatchObject({ stack_status: 'CREATE_IN_PROGRESS' });
    await viaSwift(world, 'PUT', url, payload);
  }
  expect(await world.stacks.wait('s')).toMatchObject({ stack_status: 'CREATE_COMPLETE' });
  expect(await world.outputs('s')).toEqual({ data: '{"1": "a", "2": null, "z": "c"}' });
  await world.down('s');
  expect(await inventoryOf(world.cloud)).toEqual(before);
});

const server = (properties: object) => ({
  type: 'OS::Nova::Server',
  properties: { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }], ...properties },
});
const deployment = (signal_transport: string) => ({
  type: 'OS::Heat::SoftwareDeployment',
  properties: { server: { get_resource: 'server' }, signal_transport },
});
const scaling = {
  group: {
    type: 'OS::Heat::AutoScalingGroup',
    properties: { min_size: 0, max_size: 1, resource: { type: 'OS::Heat::None' } },
  },
  policy: {
    type: 'OS::Heat::ScalingPolicy',
    properties: {
      auto_scaling_group_id: { get_resource: 'group' },
      adjustment_type: 'exact_capacity',
      scaling_adjustment: 1,
    },
  },
};

test.each<[object, string]>([
  [{ handle: { type: 'OS::Heat::WaitConditionHandle' } }, '--signal-url'],
  [{ handle: { type: 'AWS::CloudFormation::WaitConditionHandle' } }, '--signal-url'],
  [{ server: { type: 'OS::Heat::DeployedServer' } }, '--signal-url'],
  [{ server: server({ user_data_format: 'SOFTWARE_CONFIG' }), deployment: deployment('NO_SIGNAL') }, '--signal-url'],
  [
    { ...scaling, use: { type: 'OS::Heat::Value', properties: { value: { get_attr: ['policy', 'alarm_url'] } } } },
    '--signal-url',
  ],
  [
    { server: server({ user_data_format: 'RAW' }), deployment: deployment('NO_SIGNAL') },
    'should be set to SOFTWARE_CONFIG',
  ],
  [
    { handle: { type: 'OS::Heat::WaitConditionHandle', properties: { signal_transport: 'HEAT_SIGNAL' } } },
    'stack_domain',
  ],
  [
    { handle: { type: 'OS::Heat::WaitConditionHandle', properties: { signal_transport: 'ZAQAR_SIGNAL' } } },
    'ZAQAR_SIGNAL needs a server that has a stack_domain',
  ],
  [{ policy: { type: 'OS::Heat::AccessPolicy', properties: { AllowedResources: ['absent'] } } }, 'absent not in stack'],
])('what cannot work is refused before anything is created: %#', async (resources, cause) => {
  await using world = await createWorld({ listening: false });
  await expect(world.start('s', hot(resources))).rejects.toThrow(cause);
  expect(await world.stacks.list()).toEqual([]);
});

test('what only could take callbacks needs no listener', async () => {
  await using world = await createWorld({ listening: false });
  const template = hot({ ...scaling, server: server({ user_data_format: 'SOFTWARE_CONFIG' }) });
  expect((await world.plan('s', template)).warnings).toMatchObject([
    { message: expect.stringContaining('no software deployments') },
  ]);
  await world.up('s', template);
});
