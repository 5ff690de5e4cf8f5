import { describe, expect } from 'vitest';
import { hot, type World } from '../../support/world.ts';
import { ATTACHED, awsInstance, floatingIp, port, ref, resource, sandboxScenario, server, volume } from '../kit.ts';

/** Each change of the plan, with its flags. */
async function planned(world: World, resources: object): Promise<string[]> {
  const skip = world.sandbox.calls.length;
  const { changes } = await world.plan('s', hot(resources));
  const written = world.sandbox.calls
    .slice(skip)
    .filter(({ method, name }) => method !== 'GET' && !/^keystone/.test(name));
  expect(written).toEqual([]);
  return changes
    .filter(({ action }) => action !== 'keep')
    .map((change) => {
      const flags = (['dataLoss', 'downtime', 'irreversible', 'deleteFirst', 'refusal'] as const).filter(
        (flag) => change[flag],
      );
      return [change.path.join('.'), change.certainty, change.action, ...flags].join(' ');
    })
    .sort();
}

describe('a plan flags', () => {
  sandboxScenario('data loss and downtime', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    const withChange = (changes: object) => planned(world, { ...ATTACHED.OS, ...changes });

    expect(await withChange({ server: server({ name: 'web', tags: ['a'] }) })).toEqual(['server will update']);
    expect(await withChange({ server: server({ flavor: 'm1.small' }) })).toEqual([
      'server will update downtime irreversible',
    ]);
    expect(await withChange({ server: server({ image: 'fedora' }) })).toEqual([
      'server will update dataLoss downtime irreversible',
    ]);
    expect(await withChange({ server: server({ user_data: 'new' }) })).toEqual([
      'attachment will update downtime',
      expect.stringMatching(/^server will replace dataLoss/),
    ]);
    expect(await withChange({ volume: volume({ size: 2 }) })).toEqual(['volume will update irreversible']);
    expect(await withChange({ volume: undefined, attachment: undefined })).toEqual([
      expect.stringMatching(/^attachment will delete/),
      expect.stringMatching(/^volume will delete dataLoss/),
    ]);
  });

  sandboxScenario('the same for AWS types', async (world) => {
    await world.up('s', hot(ATTACHED.AWS));
    const withChange = (changes: object) => planned(world, { ...ATTACHED.AWS, ...changes });

    expect(await withChange({ server: awsInstance({ InstanceType: 'm1.small' }) })).toEqual([
      'server will update downtime irreversible',
    ]);
    expect(await withChange({ volume: undefined, attachment: undefined })).toContainEqual(
      expect.stringMatching(/^volume will delete dataLoss/),
    );
  });

  sandboxScenario('that a server must go first to free its boot volume, with no loss of data', async (world) => {
    const booted = (user_data: string) => ({
      volume: volume({ image: 'cirros' }),
      server: server({ user_data, image: undefined, block_device_mapping_v2: [{ volume_id: ref('volume') }] }),
    });
    await world.up('s', hot(booted('one')));
    expect(await planned(world, booted('two'))).toEqual([
      expect.stringMatching(/^server will replace (?!dataLoss).*deleteFirst/),
    ]);
  });

  sandboxScenario('a volume that would have to shrink', async (world) => {
    await world.up('s', hot({ volume: volume({ size: 2 }) }));
    expect(await planned(world, { volume: volume() })).toEqual(['volume will update refusal']);
    await expect(world.start('s', hot({ volume: volume() }))).rejects.toThrow('cannot shrink');
  });
});

describe('a plan warns of quota', () => {
  const warnings = async (world: World, resources: object) =>
    (await world.plan('s', hot(resources))).warnings.map(({ message }) => message);

  sandboxScenario('in each service, counting the members of groups', async (world) => {
    const quotas = { 'nova.instances': 2, 'cinder.gigabytes': 5, 'neutron.floatingip': 0, 'neutron.port': 50 };
    world.sandbox.faults.configure({ quotas });
    const group = resource('OS::Heat::ResourceGroup', { count: 3, resource_def: server() });
    const found = await warnings(world, { group, volume: volume({ size: 6 }), ip: floatingIp(), port: port() });

    expect(found).toHaveLength(3);
    for (const quota of ['instances', 'gigabytes', 'floatingip']) expect(found.join()).toContain(quota);
  });

  sandboxScenario('for a replacement, which needs room beside the old server, but not for a rebuild', async (world) => {
    world.sandbox.faults.configure({ quotas: { 'nova.instances': 1, 'nova.ram': 1024 } });
    await world.up('s', hot({ server: server() }));

    expect(await warnings(world, { server: server({ image: 'fedora' }) })).toEqual([]);
    expect(await warnings(world, { server: server({ user_data: 'new' }) })).toEqual([
      expect.stringContaining('instances'),
    ]);
    expect(await warnings(world, { server: server({ flavor: 'm1.medium' }) })).toEqual([
      expect.stringContaining('ram'),
    ]);
  });

  sandboxScenario('for the ports that Nova makes', async (world) => {
    world.sandbox.faults.configure({ quotas: { 'neutron.port': 1 } });
    const networks = [{ network: 'private' }, { subnet: 'private-subnet' }];
    expect(await warnings(world, { server: server({ networks }) })).toEqual([expect.stringContaining('port')]);
  });
});
