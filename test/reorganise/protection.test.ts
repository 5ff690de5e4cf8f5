import { expect, test } from 'vitest';
import { network, thing } from '../engine/support.ts';
import { hot, sourceOf } from '../support/world.ts';
import { INNER, keepingObjects, sandboxWorld, subnet, volume, withInner } from './support.ts';

const server = (image: string, rest: object = {}) => ({
  type: 'OS::Nova::Server',
  properties: { image, flavor: 'm1.small', networks: [{ network: 'private' }], ...rest },
});
const inner = withInner({ data: volume() });
const resources = { db: INNER, vm: server('cirros'), net: network() };
const restricted = {
  resource_registry: {
    resources: { vm: { restricted_actions: 'delete' }, db: { data: { restricted_actions: ['delete'] } } },
  },
};

test.each(['paths', 'stack', 'environment'])(
  'whatever would delete, replace or wipe is refused whole (%s)',
  async (how) => {
    await using world = await sandboxWorld();
    const options = { ...inner, environment: how === 'environment' ? restricted : undefined };
    await world.up('s', hot(resources), options);
    if (how !== 'environment')
      await world.stacks.protect('s', { isProtected: true, paths: how === 'paths' ? ['db/data', 'vm'] : [] });
    const { revision } = await world.stacks.get('s');
    const { db: _, ...withoutDb } = resources;
    const harmful = [
      withoutDb,
      { ...resources, vm: server('fedora') },
      { ...resources, vm: server('cirros', { availability_zone: 'nova' }) },
    ];

    await keepingObjects(world, async () => {
      for (const each of harmful) {
        const template = hot({ ...each, added: network() });
        await expect(world.start('s', template, inner)).rejects.toMatchObject({ kind: 'not-allowed' });
        const heatLike = await world.stacks.propose('s', sourceOf(template, options), { failLate: true });
        await expect(heatLike.apply({ unbounded: true })).rejects.toThrow('is protected');
      }
      await expect(world.stacks.proposeDelete('s')).rejects.toThrow('is protected');
    });
    expect(await world.stacks.get('s')).toMatchObject({ revision });

    await world.up('s', hot({ ...resources, net: network({ name: 'renamed' }) }), inner);
    await world.stacks.protect('s', { isProtected: false });
    await world.down('s');
  },
);

test('protection moves with its resource, can have exceptions, and binds a delete that was planned before it', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({ a: volume(), net: network() }));
  const planned = await world.stacks.proposeDelete('s');
  await world.stacks.protect('s', { isProtected: true });
  await expect(planned.apply({ unbounded: true })).rejects.toThrow('is protected');

  await world.stacks.protect('s', { isProtected: false, paths: ['net'] });
  await expect(world.start('s', hot({ b: volume() }))).rejects.toThrow('If it was renamed, add --move a=b');
  await world.up('s', hot({ b: volume() }), { detectMoves: true });
  await world.up('t', hot({ c: volume() }), { moves: { 's:b': 'c' } });

  await expect(world.stacks.proposeDelete('t')).rejects.toThrow('c is protected');
  await expect(world.stacks.protect('t', { isProtected: true, paths: ['d'] })).rejects.toThrow('has no resource d');
});

test('an automatic rollback still removes what the failed update made', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({ a: volume() }));
  await world.stacks.protect('s', { isProtected: true });
  const template = hot({ a: volume(), b: volume(), bad: thing({ fail: true }, { depends_on: 'b' }) });

  await keepingObjects(world, () => world.tryUp('s', template, { rollback: true }));

  expect(await world.stacks.get('s')).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE' });
});

test('a signal cannot scale a protected member away', async () => {
  await using world = await sandboxWorld();
  const policy = {
    auto_scaling_group_id: { get_resource: 'all' },
    adjustment_type: 'change_in_capacity',
    scaling_adjustment: -1,
  };
  await world.up(
    's',
    hot({
      all: {
        type: 'OS::Heat::AutoScalingGroup',
        properties: { min_size: 0, max_size: 2, desired_capacity: 1, resource: volume() },
      },
      shrink: { type: 'OS::Heat::ScalingPolicy', properties: policy },
    }),
  );
  await world.stacks.protect('s', { isProtected: true, paths: ['all'] });

  await keepingObjects(world, () => world.stacks.signal('s', 'shrink', null).then(() => world.stacks.wait('s')));

  expect((await world.stacks.history('s')).at(-1)).toMatchObject({
    operation: 'scale',
    result: 'failed',
    reason: expect.stringContaining('is protected'),
  });
});

test('a delete that the cloud would extend to an object that is to stay is refused', async () => {
  await using world = await sandboxWorld();
  const data = { type: 'OS::Cinder::Volume', properties: { size: 1, image: 'cirros' } };
  const disks = [{ volume_id: { get_resource: 'data' }, boot_index: 0, delete_on_termination: true }];
  const vm = {
    type: 'OS::Nova::Server',
    properties: { flavor: 'm1.small', networks: [{ network: 'private' }], block_device_mapping_v2: disks },
  };
  const lan = { net: network(), sub: { ...subnet('net'), deletion_policy: 'Retain' } };
  await world.up('s', hot({ data, vm, ...lan }));
  const { net } = await world.ids('s');

  await expect(world.stacks.proposeDelete('s', { retain: ['data'] })).rejects.toThrow(
    'vm: the cloud would delete data with it',
  );
  expect((await world.stacks.proposeDelete('s')).plan.changes).toContainEqual(
    expect.objectContaining({ path: ['net'], dataLoss: 'the cloud deletes sub with it' }),
  );
  expect((await world.stacks.proposeForget('s', ['sub'])).plan.warnings).toMatchObject([
    { help: 'forget net as well' },
  ]);
  await world.stacks.protect('s', { isProtected: true, paths: ['data'] });
  await expect(world.start('s', hot({ data, ...lan }))).rejects.toThrow('but data is protected');
  await world.up(
    't',
    hot({ sub: { type: 'OS::Neutron::Subnet', properties: { network: net, cidr: '10.1.0.0/24' } } }),
    { moves: { 's:sub': 'sub' } },
  );
  await expect(world.start('s', hot({ data, vm }))).rejects.toThrow('it belongs to the stack t');
});

test("a move does not end an environment's restriction", async () => {
  await using world = await sandboxWorld();
  const environment = { resource_registry: { resources: { a: { restricted_actions: 'delete' } } } };
  await world.up('s', hot({ a: volume() }), { environment });

  await world.up('s', hot({ b: volume() }), { environment, moves: { a: 'b' } });

  await expect(world.stacks.proposeDelete('s')).rejects.toThrow('brazier unprotect s b');
});
