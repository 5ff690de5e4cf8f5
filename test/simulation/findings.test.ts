import { describe, expect, test } from 'vitest';
import { servers } from '../../src/sandbox/nova/tables.ts';
import {
  attachment,
  failingAfter,
  floatingIp,
  ownNetwork,
  port,
  ref,
  resource,
  routing,
  sandboxScenario,
  server,
  volume,
} from '../scenarios/kit.ts';
import { createWorld, hot } from '../support/world.ts';

// What the simulation has found, each cut down to its cause.

sandboxScenario('a suspended stack with an attached volume can be deleted', async (world) => {
  await world.up('app', hot({ server: server(), volume: volume(), attachment: attachment() }), { timeoutMinutes: 1 });
  await world.stacks.perform('app', 'suspend');
  expect(await world.stacks.wait('app')).toMatchObject({ stack_status: 'SUSPEND_COMPLETE' });
  await world.down('app');
});

sandboxScenario('a race inside Neutron does not fail an association', async (world) => {
  const race = world.sandbox.faults.add({
    kind: 'answer',
    call: 'neutron.updateFloatingIp',
    status: 409,
    type: 'HTTPConflict',
    times: 2,
  });
  const link = resource('OS::Neutron::FloatingIPAssociation', { floatingip_id: ref('ip'), port_id: ref('port') });
  await world.up('app', hot({ port: port(), ip: floatingIp(), link }));
  expect(race.fired).toBe(2);
});

sandboxScenario(
  "a subnet that a stranger's port keeps from making way says so before anything is deleted",
  async (world) => {
    const withRange = (cidr: string) =>
      hot({
        ...ownNetwork(cidr),
        ...routing,
        port: port({ network: ref('network'), fixed_ips: [{ subnet: ref('subnet') }] }),
      });
    await world.up('app', withRange('10.20.0.0/24'), { timeoutMinutes: 1 });
    const ids = await world.ids('app');

    const { port: stranger } = await world.cloud
      .service('neutron')
      .post<{ port: { id: string } }>('/ports', { port: { network_id: ids.network } });

    await expect(world.start('app', withRange('10.20.0.0/23'))).rejects.toThrow(
      `subnet must be deleted first, but is used by port ${stranger.id}`,
    );
    expect(world.sandbox.callsTo('neutron.delete*', 'neutron.remove*')).toEqual([]);

    await world.cloud.service('neutron').delete(`/ports/${stranger.id}`);
  },
);

sandboxScenario('a server gets its port from a predecessor whose deletion was interrupted', async (world) => {
  const withServer = hot({ port: port(), server: server({ networks: [{ port: ref('port') }] }) });
  await world.up('app', withServer);
  const { port: portId } = await world.ids('app');
  world.sandbox.faults.add({ kind: 'slow-transition', target: 'nova.*', by: '5s', times: 1 });
  await world.start('app', hot({ port: port() }));
  await world.clock.sleep(1_000);
  expect(world.sandbox.callsTo('nova.deleteServer')).toHaveLength(1);

  await world.up('app', withServer);
  expect(await world.ids('app')).toMatchObject({ port: portId });
});

sandboxScenario("a rolling update can change the parameters of its members' template", async (world) => {
  const upWith = (parameter: string) => {
    const member = hot(
      { value: resource('OS::Heat::Value', { value: { get_param: parameter } }) },
      { parameters: { [parameter]: { type: 'string' } } },
    );
    const resource_def = resource('member.yaml', { [parameter]: 'x' });
    const group = resource(
      'OS::Heat::ResourceGroup',
      { count: 3, resource_def },
      { update_policy: { rolling_update: { max_batch_size: 1 } } },
    );
    return world.up('app', hot({ group }), { files: { 'member.yaml': member } });
  };
  await upWith('old');
  const ids = await world.ids('app');
  await upWith('new');
  expect(await world.ids('app')).toEqual(ids);
});

sandboxScenario('the plan shows that a server is to get its volume back', async (world) => {
  const booting = (image: string) => {
    const block_device_mapping_v2 = [{ volume_id: ref('volume'), boot_index: -1 }];
    return hot({
      volume: volume(),
      server: server({ image, image_update_policy: 'REPLACE', block_device_mapping_v2 }),
    });
  };
  await world.up('app', booting('cirros'));
  world.sandbox.faults.add({ kind: 'fail-boot' });
  world.sandbox.faults.add({ kind: 'fail-attach' });
  expect(await world.tryUp('app', booting('fedora'), { rollback: true })).toMatchObject({
    stack_status: 'ROLLBACK_FAILED',
  });

  const { changes } = await world.plan('app', booting('cirros'));
  expect(changes).toContainEqual(expect.objectContaining({ path: ['server'], action: 'update' }));
});

const handovers = {
  volume: { block_device_mapping_v2: [{ volume_id: ref('volume'), boot_index: -1 }] },
  port: { networks: [{ port: ref('port') }] },
};
for (const [what, properties] of Object.entries(handovers)) {
  sandboxScenario(`a rollback gives back a ${what} that is still being detached`, async (world) => {
    const booting = (image: string) =>
      hot({ volume: volume(), port: port(), server: server({ image, image_update_policy: 'REPLACE', ...properties }) });
    await world.up('app', booting('cirros'));
    world.sandbox.faults.add({ kind: 'slow-transition', by: '5s', times: 1 });
    await world.start('app', booting('fedora'));
    await world.clock.sleep(1_000);
    await world.stacks.cancel('app', { rollback: true });
    expect(await world.stacks.wait('app')).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE' });

    await world.clock.sleep(60_000);
    const ids = await world.ids('app');
    const [live] = world.sandbox.withState((cloud) => servers(cloud).all());
    expect([
      ...(live?.disks ?? []).map(({ volume_id }) => volume_id),
      ...(live?.nics ?? []).map((nic) => nic.port.id),
    ]).toEqual([ids[what]]);
  });
}

sandboxScenario('a resize whose reply was lost is confirmed, although a reboot hides it', async (world) => {
  await world.up('app', hot({ server: server() }));
  world.sandbox.faults.add({ kind: 'drop-reply', call: 'nova.resizeServer', times: 1 });
  world.sandbox.faults.add({ kind: 'slow-reply', call: 'nova.resizeServer', by: '2s', times: 1 });
  const reboot = world.sandbox.faults.add({ kind: 'hold-server', status: 'REBOOT', by: '10s', times: 1 });
  await world.up('app', hot({ server: server({ flavor: 'm1.small' }) }));
  expect(reboot.fired).toBe(1);
  expect(world.sandbox.withState((cloud) => servers(cloud).all())).toMatchObject([{ vm_state: 'active' }]);
});

sandboxScenario('waiting for a deleted stack removes a twin that has landed since', async (world) => {
  const before = world.sandbox.inventory();
  world.sandbox.faults.add({ kind: 'land-late', call: 'cinder.createVolume', by: '1m', times: 1 });
  await world.up('app', hot({ volume: volume() }));
  const { id } = await world.down('app');
  await world.clock.sleep(120_000);
  expect(world.sandbox.inventory()).not.toEqual(before);
  await world.stacks.wait(id);
  expect(world.sandbox.inventory()).toEqual(before);
});

sandboxScenario('a rule is replaced by the same rule although Neutron keeps the old one for a while', async (world) => {
  const described = (description: string) =>
    hot({
      group: resource('OS::Neutron::SecurityGroup'),
      rule: resource('OS::Neutron::SecurityGroupRule', { security_group: ref('group'), description }),
    });
  await world.up('app', described('old'));
  const linger = world.sandbox.faults.add({ kind: 'linger-delete', by: '2s', times: 1 });
  await world.up('app', described('new'));
  expect(linger.fired).toBe(1);
});

const keyPair = (material: string) =>
  resource('OS::Nova::KeyPair', { name: 'deploy', public_key: `ssh-ed25519 ${material}` });

sandboxScenario('a new key under an old name does not cost a rollback the server that used it', async (world) => {
  await world.up('app', hot({ key: keyPair('AAAA'), server: server({ key_name: ref('key') }) }));
  const ids = await world.ids('app');
  const stack = await world.tryUp('app', hot({ key: keyPair('BBBB'), failing: failingAfter('key') }), {
    rollback: true,
  });
  expect(stack.stack_status).toBe('ROLLBACK_COMPLETE');
  expect(await world.ids('app')).toEqual(ids);
});

sandboxScenario('a resource that a failed update dropped can come back changed', async (world) => {
  await world.up('app', hot({ key: keyPair('AAAA') }));
  expect(await world.tryUp('app', hot({ failing: failingAfter() }))).toMatchObject({ stack_status: 'UPDATE_FAILED' });
  const { changes } = await world.plan('app', hot({ key: keyPair('BBBB') }));
  expect(changes).toContainEqual(expect.objectContaining({ path: ['key'], action: 'delete' }));
  await world.up('app', hot({ key: keyPair('BBBB') }));
});

sandboxScenario('a server that was left half resized still gives up its port and its volume', async (world) => {
  const withServer = (name: string, flavor: string) =>
    hot({
      port: port(),
      volume: volume(),
      [name]: server({ flavor, networks: [{ port: ref('port') }] }),
      attachment: attachment(name),
    });
  await world.up('app', withServer('old', 'm1.tiny'), { timeoutMinutes: 5 });
  world.sandbox.faults.add({ kind: 'slow-transition', target: 'nova.*', by: '20s', times: 1 });
  await world.start('app', withServer('old', 'm1.small'));
  await world.clock.sleep(5_000);
  await world.up('app', withServer('new', 'm1.small'));
  expect(world.sandbox.callsTo('nova.confirmResize*')).toHaveLength(1);
});

sandboxScenario("a group's update ends only when its old rules are gone", async (world) => {
  const withRules = (rules: object[]) => hot({ group: resource('OS::Neutron::SecurityGroup', { rules }) });
  await world.up('app', withRules([{ protocol: 'icmp' }]));
  const lingering = world.sandbox.faults.add({ kind: 'linger-delete', by: '1m' });
  await world.up('app', withRules([]));
  expect(lingering.fired).toBe(1);
  expect(await world.drift('app')).toEqual([]);
});

sandboxScenario("a key pair's hidden name stays hidden in the resources that refer to it", async (world) => {
  const resources = {
    key: resource('OS::Nova::KeyPair', { name: { get_param: 'name' } }),
    server: server({ key_name: ref('key') }),
  };
  await world.up('app', hot(resources, { parameters: { name: { type: 'string', hidden: true } } }), {
    parameters: { name: 'hunter2' },
  });
  expect(JSON.stringify(await world.stacks.events('app'))).not.toContain('hunter2');
});

sandboxScenario('a move ends only when Octavia has finished with a label whose reply was lost', async (world) => {
  const balancer = resource('OS::Octavia::LoadBalancer', { vip_subnet: 'private-subnet' });
  await world.up('app', hot({ old: balancer }));
  world.sandbox.faults.add({ kind: 'slow-transition', target: 'octavia.*', by: '20s' });
  world.sandbox.faults.add({ kind: 'answer-after-effect', call: 'octavia.updateLoadBalancer', status: 504, times: 1 });

  await world.up('app', hot({ renamed: balancer }), { moves: { old: 'renamed' } });

  const path = `/lbaas/loadbalancers/${(await world.ids('app')).renamed}`;
  expect(await world.cloud.service('octavia').get(path)).toMatchObject({
    loadbalancer: { provisioning_status: 'ACTIVE' },
  });
});

sandboxScenario("a rollback takes a server's unattached port off the subnet that it deletes", async (world) => {
  const connected = (cidr: string) =>
    hot({ ...ownNetwork(cidr), server: server({ networks: [{ network: ref('network') }] }) });
  await world.up('app', connected('10.20.0.0/24'));
  const refusal = world.sandbox.faults.add({ kind: 'answer', call: 'nova.attachPort', status: 403, times: 1 });

  const stack = await world.tryUp('app', connected('10.20.0.0/23'), { rollback: true, timeoutMinutes: 5 });

  expect([refusal.fired, stack.stack_status]).toEqual([1, 'ROLLBACK_COMPLETE']);
});

sandboxScenario("a crash after a router interface's removal does not hide that its port went too", async (world) => {
  const routed = (cidr: string) =>
    hot({
      ...ownNetwork(cidr),
      router: routing.router,
      port: port({ network: ref('network'), fixed_ips: [{ subnet: ref('subnet'), ip_address: '10.20.0.1' }] }),
      interface: resource('OS::Neutron::RouterInterface', { router: ref('router'), port: ref('port') }),
    });
  await world.up('app', routed('10.20.0.0/24'));
  const crash = world.crashAt(/remove_router_interface/);

  await world.start('app', routed('10.20.0.0/23'), { timeoutMinutes: 5 });

  expect(await world.command((stacks) => stacks.wait('app'))).toMatchObject({ stack_status: 'UPDATE_COMPLETE' });
  expect(crash.fired).toBe(true);
});

sandboxScenario('a rule that is wanted again outlives the late delete of an interrupted update', async (world) => {
  const allowing = (...ports: number[]) =>
    hot({
      group: resource('OS::Neutron::SecurityGroup', {
        rules: ports.map((each) => ({ protocol: 'tcp', port_range_min: each, port_range_max: each })),
      }),
    });
  await world.up('app', allowing(22, 80));
  const late = world.sandbox.faults.add({
    kind: 'land-late',
    call: 'neutron.deleteSecurityGroupRule',
    by: '30s',
    times: 1,
  });
  await world.start('app', allowing(80));
  while (late.fired === 0) await world.clock.sleep(1);

  await world.up('app', allowing(22, 80));
  await world.clock.sleep(60_000);

  expect(await world.drift('app')).toEqual([]);
});

sandboxScenario('two sets of routes on one router, which share its id, are deleted', async (world) => {
  const routes = (destination: string) =>
    resource('OS::Neutron::ExtraRouteSet', { router: ref('router'), routes: [{ destination, nexthop: '10.20.0.9' }] });
  const resources = { ...ownNetwork(), ...routing, first: routes('172.16.0.0/24'), second: routes('172.16.1.0/24') };
  await world.up('app', hot(resources), { timeoutMinutes: 1 });

  const { id } = await world.down('app');

  // If each set counts as a user of the other, one of them deletes itself to make way, which can deadlock.
  const deleted = (await world.stacks.events(id)).filter(
    ({ resource_status }) => resource_status === 'DELETE_COMPLETE',
  );
  expect(deleted.map(({ resource_name }) => resource_name).sort()).toEqual(['app', ...Object.keys(resources)].sort());
});

sandboxScenario('an attachment that has moved to a nested stack is still deleted before its ends', async (world) => {
  await world.up('app', hot({ server: server(), volume: volume(), attachment: attachment() }));
  const { server: instance_uuid, volume: volume_id } = await world.ids('app');
  const held = hot({ attachment: resource('OS::Cinder::VolumeAttachment', { instance_uuid, volume_id }) });
  const moves = { attachment: 'part/attachment' };
  const template = hot({ server: server(), volume: volume(), part: resource('part.yaml') });
  await world.up('app', template, { files: { 'part.yaml': held }, moves });

  await world.down('app');

  const calls = world.sandbox.callsTo('nova.detachVolume', 'cinder.deleteVolume');
  expect(calls.map(({ name }) => name)).toEqual(['nova.detachVolume', 'cinder.deleteVolume']);
});

sandboxScenario('a second interface on one network is added once, although the reply is lost', async (world) => {
  const connected = (count: number) => hot({ server: server({ networks: Array(count).fill({ network: 'private' }) }) });
  await world.up('app', connected(1));
  world.sandbox.faults.add({ kind: 'drop-reply', call: 'nova.attachPort', times: 1 });

  await world.up('app', connected(2));

  const query = { device_id: (await world.ids('app')).server };
  expect(await world.cloud.service('neutron').list('/ports', 'ports', { query })).toHaveLength(2);
});

// The guarantees name both as limits.
describe('a request that lands long after it was given up', () => {
  test.fails('leaves no key pair behind', async () => {
    await using world = await createWorld({ sandbox: true });
    const before = world.sandbox.inventory();
    const late = world.sandbox.faults.add({ kind: 'land-late', call: 'nova.createKeyPair', by: '1m', times: 1 });
    await world.start('app', hot({ key: keyPair('AAAA') }));
    while (late.fired === 0) await world.clock.sleep(1);
    const { id } = await world.down('app');
    await world.clock.sleep(120_000);
    await world.stacks.wait(id);
    expect(world.sandbox.inventory()).toEqual(before);
  });

  test.fails('shows as drift in a property that the template no longer sets', async () => {
    await using world = await createWorld({ sandbox: true });
    world.sandbox.faults.add({ kind: 'land-late', call: 'neutron.tagNetwork', by: '1m', times: 1 });
    await world.up('app', hot({ network: resource('OS::Neutron::Net', { tags: ['a'] }) }));
    await world.up('app', hot({ network: resource('OS::Neutron::Net') }));
    await world.clock.sleep(120_000);
    expect(await world.drift('app')).toHaveLength(1);
  });
});
