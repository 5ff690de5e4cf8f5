import { describe, expect } from 'vitest';
import { neutronApi } from '../../../src/openstack/neutron.ts';
import { novaApi } from '../../../src/openstack/nova.ts';
import { hot } from '../../support/world.ts';
import {
  ATTACHED,
  accepted,
  eventually,
  floatingIp,
  idsOf,
  ownNetwork,
  port,
  ref,
  resource,
  routing,
  sandboxScenario,
  scenario,
  server,
  volume,
} from '../kit.ts';

// G4 to G10 concern the client alone: see test/openstack/every-service.test.ts.

const EVERYTHING = {
  ...ownNetwork(),
  ...routing,
  ...ATTACHED.OS,
  port: port({ network: ref('network') }),
  ip: floatingIp({ port_id: ref('port') }),
  group: resource('OS::Neutron::SecurityGroup'),
};

describe('G1: a create whose outcome is unknown', () => {
  for (const fault of [{ kind: 'drop-reply' }, { kind: 'answer-after-effect', status: 504 }] as const) {
    sandboxScenario(`is looked up, not sent again: ${fault.kind}`, async (world) => {
      const call = [
        'nova.create*',
        'cinder.create*',
        'neutron.create*',
        'nova.attachVolume',
        'neutron.addRouterInterface',
      ];
      const lost = world.sandbox.faults.add({ ...fault, call });
      await world.up('s', hot(EVERYTHING));

      expect(new Set(world.sandbox.callsTo(...call).map(({ name }) => name)).size).toBe(lost.fired);
      expect(lost.fired).toBe(Object.keys(EVERYTHING).length);
    });
  }

  sandboxScenario('is removed if it lands after the second try', async (world) => {
    world.sandbox.faults.add({ kind: 'land-late', call: 'cinder.createVolume', by: '30s', times: 1 });
    const pause = resource('OS::Heat::Delay', { min_wait: 60 });
    await world.up('s', hot({ volume: volume(), pause }));

    const volumes = world.sandbox.inventory().filter(({ kind }) => kind === 'cinder.volume');
    expect(volumes.map(({ id }) => id)).toEqual([(await idsOf(world)).volume]);
  });
});

describe('G2: an object that never becomes ready', () => {
  sandboxScenario('is on record, and goes with the stack', async (world) => {
    world.sandbox.faults.add({ kind: 'hold-server', status: 'BUILD', by: '1h' });
    const stack = await world.tryUp('s', hot({ server: server() }), { timeoutMinutes: 1 });

    expect(stack.stack_status).toBe('CREATE_FAILED');
    expect(await novaApi(world.cloud).servers({})).toMatchObject([{ id: (await idsOf(world)).server }]);
  });
});

describe('G3: a compound create whose second step fails', () => {
  const template = hot({ server: server({ networks: [{ subnet: 'private-subnet' }] }) });

  sandboxScenario('reuses the first step when it tries again', async (world) => {
    world.sandbox.faults.add({ kind: 'answer', call: 'nova.createServer', status: 503, times: 2 });
    await world.up('s', template);
    expect(accepted(world, 'neutron.createPort', 'nova.createServer')).toHaveLength(2);
  });

  sandboxScenario('removes it on delete', async (world) => {
    world.sandbox.faults.configure({ quotas: { 'nova.instances': 0 } });
    expect((await world.tryUp('s', template)).stack_status_reason).toMatch(/403.*Quota exceeded/);
    await world.down('s');
    expect(accepted(world, 'neutron.*Port').filter((name) => /create|delete/.test(name))).toEqual([
      'neutron.createPort',
      'neutron.deletePort',
    ]);
  });
});

describe('G11: a 409 on create', () => {
  const template = hot({ network: resource('OS::Neutron::Net') });

  sandboxScenario('is tried again if it is a race', async (world) => {
    const race = { status: 409, type: 'HTTPConflict', times: 4 };
    world.sandbox.faults.add({ kind: 'answer', call: 'neutron.createNetwork', ...race });
    await world.up('s', template);
    expect(world.sandbox.callsTo('neutron.createNetwork')).toHaveLength(5);
  });

  sandboxScenario('fails at once if it will last', async (world) => {
    world.sandbox.faults.configure({ quotas: { 'neutron.network': 1 } });
    expect((await world.tryUp('s', template)).stack_status_reason).toMatch(/409.*Quota exceeded/);
    expect(world.sandbox.callsTo('neutron.createNetwork')).toHaveLength(1);
  });
});

describe('G12: a parent that was removed by hand', () => {
  scenario('has taken its children along', async (world) => {
    const rule = resource('OS::Neutron::SecurityGroupRule', { security_group: ref('other') });
    await world.up('s', hot({ ...ATTACHED.OS, ...ownNetwork(), other: EVERYTHING.group, rule }));
    const ids = await idsOf(world);
    await novaApi(world.cloud).deleteServer(ids.server);
    await world.cloud.service('neutron').delete(`/networks/${ids.network}`);
    await world.cloud.service('neutron').delete(`/security-groups/${ids.other}`);
    await eventually(world, 'the server to go', async () => !(await novaApi(world.cloud).server(ids.server)));
    await world.down('s');
  });

  sandboxScenario('is not looked up by name', async (world) => {
    await world.up('base', hot({ ...ownNetwork(), network: resource('OS::Neutron::Net', { name: 'shared' }) }));
    await world.up('s', hot({ port: port({ network: 'shared' }) }));
    const { port: id } = await idsOf(world);
    await neutronApi(world.cloud).update('network', (await idsOf(world, 'base')).network, { name: 'renamed' });
    await world.down('s');
    expect(await neutronApi(world.cloud).find('port', id)).toBeUndefined();
  });
});
