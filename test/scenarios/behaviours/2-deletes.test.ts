import { describe, expect } from 'vitest';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { hot } from '../../support/world.ts';
import {
  expectEnd,
  idsOf,
  livePort,
  ownNetwork,
  port,
  ref,
  resource,
  routing,
  sandboxScenario,
  scenario,
  startDown,
  untilWaiting,
} from '../kit.ts';

const NETWORKS = {
  OS: { ...ownNetwork(), port: port({ network: ref('network') }), router: resource('OS::Neutron::Router') },
  AWS: {
    network: resource('AWS::EC2::VPC', { CidrBlock: '10.20.0.0/16' }),
    subnet: resource('AWS::EC2::Subnet', { VpcId: ref('network'), CidrBlock: '10.20.0.0/24' }),
    port: resource('AWS::EC2::NetworkInterface', { SubnetId: ref('subnet') }),
  },
};

describe('a delete ends when the object is gone', () => {
  for (const [family, resources] of Object.entries(NETWORKS)) {
    sandboxScenario(
      `Q1, ${family}: each object is read until 404 before what it depended on is deleted`,
      async (world) => {
        await world.up('s', hot(resources));
        world.sandbox.faults.add({ kind: 'linger-delete', by: '40s' });
        await world.down('s');

        const sent = (kind: string) => world.sandbox.callsTo(`neutron.delete${kind}`)[0]?.time ?? Number.NaN;
        expect(sent('Subnet') - sent('Port')).toBeGreaterThanOrEqual(40_000);
        expect(sent('Network') - sent('Subnet')).toBeGreaterThanOrEqual(40_000);
        expect(world.clock.now() - sent('Network')).toBeGreaterThanOrEqual(40_000);
        expect(world.clock.now() - sent('Router')).toBeGreaterThanOrEqual(40_000);
      },
    );

    scenario(`Q2, ${family}: "in use" is waited out, naming a stranger's port, which stays`, async (world) => {
      await world.up('s', hot(resources));
      const { network } = await idsOf(world);
      await world.up('stranger', hot({ port: port({ network, name: 'not-ours' }) }));
      const theirs = (await idsOf(world, 'stranger')).port;
      const stack = await startDown(world, 's');

      expect(await untilWaiting(world, stack, 'subnet', /409/)).toContain(`port ${theirs} ("not-ours")`);
      expect((await livePort(world, theirs)).fixed_ips).toHaveLength(1);
      await world.down('stranger');
      await expectEnd(world, stack, 'DELETE_COMPLETE');
      expect(await neutronApi(world.cloud).find('network', network)).toBeUndefined();
    });
  }

  scenario('404 on the delete itself is success', async (world) => {
    await world.up('s', hot(NETWORKS.OS));
    const ids = await idsOf(world);
    for (const kind of ['port', 'subnet', 'network', 'router'] as const) {
      await world.cloud.service('neutron').delete(`/${kind}s/${ids[kind]}`);
    }
    await world.down('s');
  });

  for (const kind of ['Port', 'Subnet', 'Network', 'Router']) {
    sandboxScenario(`deleting a ${kind.toLowerCase()} twice is harmless`, async (world) => {
      await world.up('s', hot(NETWORKS.OS));
      world.sandbox.faults.add({ kind: 'drop-reply', call: `neutron.delete${kind}`, times: 1 });
      await world.down('s');
      expect(world.sandbox.callsTo(`neutron.delete${kind}`).map(({ status }) => status)).toEqual([0, 404]);
    });
  }

  sandboxScenario(
    "a router that holds a stranger's interface is waited for, and the time-out names it",
    async (world) => {
      await world.up('s', hot({ router: routing.router }), { timeoutMinutes: 2 });
      const { router } = await idsOf(world);
      const plugged = resource('OS::Neutron::RouterInterface', { router, subnet: ref('subnet') });
      await world.up('stranger', hot({ ...ownNetwork(), plugged }));
      const { network } = await idsOf(world, 'stranger');
      const [theirs] = await neutronApi(world.cloud).list('port', { network_id: network, device_id: router });
      const stack = await world.tryDown('s');

      expect(stack.stack_status).toBe('DELETE_FAILED');
      expect(stack.stack_status_reason).toContain(`port ${theirs?.id}`);
      expect(await world.drift('stranger')).toEqual([]);
    },
  );
});
