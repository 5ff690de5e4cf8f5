import { describe, expect, test } from 'vitest';
import { eventually, ref, resource } from '../scenarios/kit.ts';
import { createWorld, hot, type World } from '../support/world.ts';

const member = (value: string, more: object = {}) =>
  resource('OS::Heat::TestResource', { value, wait_secs: 10, ...more });

const group = (properties: object, update_policy: object = {}) =>
  hot(
    {
      group: resource(
        'OS::Heat::ResourceGroup',
        { resource_def: member('v%index%'), ...properties },
        { update_policy },
      ),
    },
    { outputs: { values: { value: { get_attr: ['group', 'attributes', 'output'] } } } },
  );

const valuesIn = async (world: World) => (await world.outputs('s')).values as Record<string, string>;

/** The members on which an action began, in batches, and the seconds from the first batch's start to each. */
async function batchesOf(world: World, action: string): Promise<[number, string][]> {
  const events = await world.stacks.events('s', { nestedDepth: 1 });
  const begun = events.filter((one) => one.path.length === 2 && one.resource_status === `${action}_IN_PROGRESS`);
  const batches = new Map<number, string[]>();
  for (const { time_ms, resource_name } of begun) {
    const second = Math.round((time_ms - (begun[0]?.time_ms ?? 0)) / 1000);
    batches.set(second, [...(batches.get(second) ?? []), resource_name]);
  }
  return Array.from(batches, ([second, names]) => [second, names.sort().join()]);
}

describe('a resource group', () => {
  test('grows and shrinks at its end, leaving the others alone', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', group({ count: 2 }));
    const before = await world.ids('s');
    await world.up('s', group({ count: 4 }));
    expect(await valuesIn(world)).toEqual({ 0: 'v0', 1: 'v1', 2: 'v2', 3: 'v3' });
    await world.up('s', group({ count: 2 }));
    expect(await world.ids('s')).toEqual(before);
    expect(await batchesOf(world, 'UPDATE')).toEqual([]);
  });

  test('removes members by name or id, and uses their names again only when told to', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', group({ count: 3 }));
    const removing = (...resource_list: unknown[]) => ({ count: 3, removal_policies: [{ resource_list }] });
    await world.up('s', group(removing(0, (await world.ids('s'))['group.2'])));
    expect(await valuesIn(world)).toEqual({ 1: 'v1', 3: 'v3', 4: 'v4' });
    await world.up('s', group(removing('1')));
    expect(Object.keys(await valuesIn(world))).toEqual(['3', '4', '5']);
    await world.up('s', group({ ...removing('1'), removal_policies_mode: 'update' }));
    expect(Object.keys(await valuesIn(world))).toEqual(['0', '2', '3']);
  });

  test('is refused if an output asks for an attribute that its members lack', async () => {
    await using world = await createWorld({ sandbox: true });
    const valued = group({ resource_def: resource('OS::Heat::Value', { value: 1 }) });
    await expect(world.start('s', valued)).rejects.toThrow('(0 output) is incorrect');
  });

  test('is created in batches', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', group({ count: 5 }, { batch_create: { max_batch_size: 2, pause_time: 30 } }));
    expect(await batchesOf(world, 'CREATE')).toEqual([
      [0, '0,1'],
      [40, '2,3'],
      [80, '4'],
    ]);
  });

  const rolling = (value: string, more?: object, min_in_service = 0) =>
    group(
      { count: 4, resource_def: member(value, more) },
      { rolling_update: { max_batch_size: 2, pause_time: 30, min_in_service } },
    );

  test('adds a spare while too few would stay in service', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', rolling('old'));
    await world.up('s', rolling('new', {}, 3));
    expect(await valuesIn(world)).toEqual({ 0: 'new', 1: 'new', 2: 'new', 3: 'new' });
    expect((await batchesOf(world, 'UPDATE')).map(([, names]) => names)).toEqual(['3', '1,2', '0']);
    expect(await batchesOf(world, 'DELETE')).toEqual([[0, '4']]);
  });

  test('stops rolling at the first batch that fails, and rolls back', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', rolling('old'));
    const { stack_status } = await world.tryUp('s', rolling('new', { fail: true }), { rollback: true });
    expect(stack_status).toBe('ROLLBACK_COMPLETE');
    expect(await valuesIn(world)).toEqual({ 0: 'old', 1: 'old', 2: 'old', 3: 'old' });
    expect((await world.history('s')).filter((line) => /^group\.[01] UPDATE/.test(line))).toEqual([]);
  });

  test('keeps its batches and pauses wherever the worker dies', async () => {
    for (let point = 0, fired = true; fired; point += 2) {
      await using world = await createWorld({ sandbox: true });
      await world.up('s', rolling('old'));
      const crash = world.crashAt(point + 1);
      await world.up('s', rolling('new'));
      fired = crash.fired;
      expect(fired || point > 6).toBe(true);
      const batches = await batchesOf(world, 'UPDATE');
      expect(
        batches.map(([, names]) => names),
        `point ${point}`,
      ).toEqual(['2,3', '0,1']);
      expect(batches[1]?.[0], `point ${point}`).toBeGreaterThanOrEqual(40);
      expect(await valuesIn(world)).toEqual({ 0: 'new', 1: 'new', 2: 'new', 3: 'new' });
    }
  });
});

describe('an auto-scaling group', () => {
  const policy = (scaling_adjustment: number, more: object = {}) =>
    resource('OS::Heat::ScalingPolicy', {
      auto_scaling_group_id: ref('group'),
      adjustment_type: 'change_in_capacity',
      scaling_adjustment,
      ...more,
    });

  const scaled = (properties: object = {}) =>
    hot(
      {
        group: resource('OS::Heat::AutoScalingGroup', {
          min_size: 1,
          max_size: 4,
          resource: member('old'),
          ...properties,
        }),
        grow: policy(2, { cooldown: 600 }),
        shrink: policy(-50, { adjustment_type: 'percent_change_in_capacity' }),
      },
      {
        outputs: {
          values: { value: { get_attr: ['group', 'outputs_list', 'output'] } },
          ids: { value: { get_attr: ['group', 'refs'] } },
        },
      },
    );

  async function idsAfter(world: World, signalled: string): Promise<string[]> {
    await world.stacks.signal('s', signalled, null);
    await world.clock.sleep(60_000);
    return (await world.outputs('s')).ids as string[];
  }

  test('follows signals within its limits and cooldown, and loses its oldest members first', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', scaled());
    expect(await idsAfter(world, 'grow')).toHaveLength(3);
    expect(await idsAfter(world, 'grow')).toHaveLength(3);
    await world.clock.sleep(600_000);
    const four = await idsAfter(world, 'grow');
    expect(four).toHaveLength(4);
    await world.clock.sleep(600_000);
    expect(await idsAfter(world, 'shrink')).toEqual(four.slice(2));
  });

  test('keeps a signalled size through a rolling update, until the template asks for another', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', scaled());
    await idsAfter(world, 'grow');
    await world.up('s', scaled({ resource: member('new'), rolling_updates: { pause_time: 20 } }));
    expect(await valuesIn(world)).toEqual(['new', 'new', 'new']);
    expect((await batchesOf(world, 'UPDATE')).map(([second]) => second)).toEqual([0, 30, 60]);
    await world.up('s', scaled({ resource: member('new'), desired_capacity: 2 }));
    expect(await valuesIn(world)).toEqual(['new', 'new']);
  });

  test('of AWS instances replaces them one at a time for a new launch configuration', async () => {
    await using world = await createWorld({ sandbox: true });
    const before = world.sandbox.inventory();
    const fleet = (UserData: string) =>
      hot({
        config: resource('AWS::AutoScaling::LaunchConfiguration', {
          ImageId: 'cirros',
          InstanceType: 'm1.tiny',
          UserData,
        }),
        group: resource(
          'AWS::AutoScaling::AutoScalingGroup',
          { AvailabilityZones: ['nova'], LaunchConfigurationName: ref('config'), MinSize: 1, MaxSize: 3 },
          { update_policy: { AutoScalingRollingUpdate: { MinInstancesInService: 1, PauseTime: 'PT1M' } } },
        ),
        grow: resource('AWS::AutoScaling::ScalingPolicy', {
          AutoScalingGroupName: ref('group'),
          AdjustmentType: 'ExactCapacity',
          ScalingAdjustment: 2,
        }),
      });
    const servers = () => world.sandbox.inventory().flatMap(({ kind, id }) => (kind.endsWith('server') ? [id] : []));
    await world.up('s', fleet('old'));
    await world.stacks.signal('s', 'grow', null);
    await eventually(
      world,
      () => 'a second server',
      async () => servers().length === 2,
    );
    await world.stacks.wait('s');
    const [old, start] = [servers(), world.clock.now()];

    await world.up('s', fleet('new'));
    expect(servers().filter((id) => !old.includes(id))).toHaveLength(2);
    expect(servers()).toHaveLength(2);
    expect(world.clock.now() - start).toBeGreaterThan(60_000);
    await world.down('s');
    expect(world.sandbox.inventory()).toEqual(before);
  });
});
