import { describe, expect, test } from 'vitest';
import { ZAQAR } from '../../src/openstack/zaqar.ts';
import { MISTRAL } from '../../src/resources/mistral/service.ts';
import { TROVE } from '../../src/resources/trove/common.ts';
import type { JsonObject } from '../../src/runtime/json.ts';
import { createWorld, hot, type World } from '../support/world.ts';

const ref = (name: string): object => ({ get_resource: name });
const of = (type: string, properties: object = {}): object => ({ type, properties });
const onSandbox = (): Promise<World> => createWorld({ sandbox: true });

const workflow = (more: object = {}): object =>
  of('OS::Mistral::Workflow', {
    type: 'direct',
    input: { word: 'usual' },
    tasks: [{ name: 't', action: 'std.noop' }],
    ...more,
  });
const executions = (world: World): Promise<JsonObject[]> =>
  world.cloud.service(MISTRAL).list('/executions', 'executions');
const database = (more: object = {}): object => of('OS::Trove::Instance', { flavor: 'm1.tiny', size: 2, ...more });

test.each<[object, string]>([
  [of('OS::Zaqar::Queue', { name: 'a b' }), 'a queue name has'],
  [of('OS::Zaqar::Subscription', { queue_name: 'q', subscriber: 'ftp://x' }), "subscriber's scheme"],
  [of('OS::Zaqar::MistralTrigger', { queue_name: 'q', workflow_id: 'absent' }), 'no workflow with the name'],
  [workflow({ type: 'reverse' }), 'needs task_name'],
  [workflow({ tasks: [{ name: 't' }] }), 'exactly one of action and workflow'],
  [workflow({ tasks: [{ name: 't', action: 'a', policies: { concurrency: 2 } }] }), 'concurrency needs with_items'],
  [of('OS::Mistral::CronTrigger', { workflow: { name: 'w' } }), 'needs pattern or first_time'],
  [database({ flavor: 'absent' }), 'no flavor with the name'],
  [database({ datastore_type: 'mysql', datastore_version: '1' }), 'has no version 1; it has 5.7.29'],
  [database({ users: [{ name: 'ana', password: 'word', databases: ['absent'] }] }), 'databases does not list absent'],
  [database({ networks: [{ port: 'p' }] }), 'Trove makes its own port'],
])('what cannot work is refused before anything is created: %#', async (subject, cause) => {
  await using world = await onSandbox();
  await expect(world.start('s', hot({ subject }))).rejects.toThrow(cause);
});

test.each([
  ['zaqar', of('OS::Zaqar::Queue')],
  ['mistral', workflow()],
  ['trove', database()],
])("a proxy's pages in place of %s, which sends no request id, never end a delete", async (service, subject) => {
  await using world = await onSandbox();
  await world.up('s', hot({ subject }), { timeoutMinutes: 2 });
  for (const [status, format] of [
    [404, 'json'],
    [200, 'json'],
    [204, 'empty'],
  ] as const) {
    const fault = world.sandbox.faults.add({ kind: 'proxy-reply', call: `${service}.*`, status, format });
    expect((await world.tryDown('s')).stack_status).toBe('DELETE_FAILED');
    world.sandbox.faults.remove(fault);
  }
  await world.down('s');
});

test("somebody else's queue is neither taken nor deleted", async () => {
  await using world = await onSandbox();
  const zaqar = world.cloud.service(ZAQAR);
  await zaqar.put('/queues/jobs', { theirs: true });

  const stack = await world.tryUp('s', hot({ queue: of('OS::Zaqar::Queue', { name: 'jobs' }) }));
  expect(stack.stack_status_reason).toContain('the queue jobs already exists');
  await world.down('s');
  expect(await zaqar.get('/queues/jobs')).toMatchObject({ theirs: true });
});

describe('Mistral', () => {
  test('a signal starts one execution even across a crash, and the execution goes with the workflow', async () => {
    await using world = await onSandbox();
    await world.up('s', hot({ flow: workflow() }));
    await expect(world.stacks.signal('s', 'flow', { input: { other: 1 } })).rejects.toThrow('Unknown input other');

    const crash = world.crashAt(/^POST .*executions/);
    await world.stacks.signal('s', 'flow', { input: { word: 'given' } }).catch(() => undefined);
    await world.clock.sleep(60_000);
    await world.stacks.signal('s', 'flow', null);

    expect(crash.fired).toBe(true);
    expect((await executions(world)).map(({ input }) => input)).toEqual(['{"word":"given"}', '{"word":"usual"}']);
    await world.down('s');
    expect(await executions(world)).toEqual([]);
  });

  test('an external resource runs a workflow for each action, and a failed one fails the stack', async () => {
    await using world = await onSandbox();
    const stack = (UPDATE: string) => {
      const actions = {
        CREATE: { workflow: ref('good') },
        UPDATE: { workflow: ref(UPDATE) },
        DELETE: { workflow: ref('good') },
      };
      const thing = of('OS::Mistral::ExternalResource', { actions, input: { word: 'a' }, always_update: true });
      const bad = workflow({ tasks: [{ name: 't', action: 'std.fail' }] });
      return hot(
        { good: workflow({ output: { resource_id: 'far-away' } }), bad, thing },
        { outputs: { id: { value: ref('thing') } } },
      );
    };
    for (let run = 0; run < 3; run++) await world.up('s', stack('good'));
    expect(await world.outputs('s')).toEqual({ id: 'far-away' });
    await world.down('s');
    expect(await executions(world)).toHaveLength(4);

    await world.up('t', stack('bad'));
    expect((await world.tryUp('t', stack('bad'))).stack_status_reason).toMatch(/is ERROR: Fail action/);
  });

  test('a trigger that Mistral deleted after its last run is not drift', async () => {
    await using world = await onSandbox();
    const timer = of('OS::Mistral::CronTrigger', {
      name: 'once',
      first_time: '2030-01-01 00:10',
      workflow: { name: ref('flow'), input: { word: 1 } },
    });
    await world.up('s', hot({ flow: workflow(), timer }));
    await world.cloud.service(MISTRAL).delete('/cron_triggers/once');

    expect(await world.drift('s')).toHaveLength(1);
    await world.clock.sleep(11 * 60_000);
    expect(await world.drift('s')).toEqual([]);
  });
});

describe('Trove', () => {
  test("dropping a database is a warned loss, a stranger's stays, and a volume cannot shrink", async () => {
    await using world = await onSandbox();
    await world.up('s', hot({ db: database({ databases: [{ name: 'own' }] }) }));
    const path = `/instances/${(await world.ids('s')).db}/databases`;
    await world.cloud.service(TROVE).post(path, { databases: [{ name: 'theirs' }] });

    expect(JSON.stringify(await world.plan('s', hot({ db: database() })))).toContain('the database own');
    await world.up('s', hot({ db: database() }));
    expect(await world.cloud.service(TROVE).list(path, 'databases')).toEqual([{ name: 'theirs' }]);
    await expect(world.start('s', hot({ db: database({ size: 1 }) }))).rejects.toThrow('cannot shrink');
  });

  test('a restore point reaches Trove', async () => {
    await using world = await onSandbox();
    const stack = await world.tryUp('s', hot({ db: database({ restore_point: 'old-backup' }) }));
    expect(stack.stack_status_reason).toContain('Resource old-backup cannot be found');
  });
});

test("a group's instances follow its size and its load balancer, and an alarm finds them by name", async () => {
  await using world = await onSandbox();
  const alarm = {
    MetricName: 'cpu',
    Statistic: 'Sum',
    ComparisonOperator: 'LessThanThreshold',
    Threshold: 1,
    Period: 60,
    EvaluationPeriods: 1,
  };
  const stack = (size: number, InstancePort: number) =>
    hot({
      balancer: of('AWS::ElasticLoadBalancing::LoadBalancer', {
        AvailabilityZones: [],
        Listeners: [{ Protocol: 'TCP', LoadBalancerPort: 80, InstancePort }],
      }),
      launch: of('AWS::AutoScaling::LaunchConfiguration', { ImageId: 'cirros', InstanceType: 'm1.tiny' }),
      group: of('AWS::AutoScaling::AutoScalingGroup', {
        AvailabilityZones: [],
        LaunchConfigurationName: ref('launch'),
        LoadBalancerNames: [ref('balancer')],
        MinSize: size,
        MaxSize: size,
      }),
      alarm: of('AWS::CloudWatch::Alarm', {
        ...alarm,
        Dimensions: [{ Name: 'AutoScalingGroupName', Value: ref('group') }],
      }),
    });
  const octavia = world.cloud.service('octavia');
  const ports = async () => {
    const pools = await octavia.list<JsonObject>('/lbaas/pools', 'pools');
    return (await octavia.list<JsonObject>(`/lbaas/pools/${pools[0]?.id}/members`, 'members')).map(
      ({ protocol_port }) => protocol_port,
    );
  };
  const names = async () =>
    (await world.cloud.service('nova').list<JsonObject>('/servers', 'servers')).map(({ name }) => String(name));
  const atFirst = world.sandbox.inventory();

  await world.up('s', stack(3, 8080));
  expect(await ports()).toEqual([8080, 8080, 8080]);
  await world.up('s', stack(2, 8080));
  expect(await ports()).toEqual([8080, 8080]);
  const before = await names();
  await world.up('s', stack(2, 9090));
  expect([await ports(), await names()]).toEqual([[9090, 9090], before]);

  const [, part] =
    /display_name\W+%(-\w+-)%/.exec(JSON.stringify(await world.cloud.service('aodh').get('/alarms'))) ?? [];
  expect(before.map((name) => name.includes(String(part)))).toEqual([true, true]);
  await world.down('s');
  expect(world.sandbox.inventory()).toEqual(atFirst);
});
