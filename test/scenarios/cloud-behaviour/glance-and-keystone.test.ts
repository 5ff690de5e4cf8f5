import { describe, expect } from 'vitest';
import { hot } from '../../support/world.ts';
import { ATTACHED, accepted, expectEnd, ref, resource, sandboxScenario, startDown, untilWaiting } from '../kit.ts';

// K2 concerns the server's credentials: see test/api/access.test.ts.

const image = (properties: object = {}) =>
  hot({
    image: resource('OS::Glance::WebImage', {
      container_format: 'bare',
      disk_format: 'qcow2',
      location: 'http://images.invalid/disk.qcow2',
      ...properties,
    }),
  });
const ADMIN = { user: 'admin' } as const;

sandboxScenario('I1: an import that fails without a word fails the image', async (world) => {
  world.sandbox.faults.add({ kind: 'fail-image-import' });
  expect((await world.tryUp('s', image({ protected: true }))).stack_status_reason).toContain('could not import');
});

describe('I2: deleting an image', () => {
  sandboxScenario('does not unprotect it unasked', async (world) => {
    await world.up('s', image({ protected: true }));
    expect((await world.tryDown('s')).stack_status_reason).toMatch(/403.*protected/);
    const path = `/images/${(await world.ids('s')).image}`;
    await world.cloud.service('glance').patch(path, [{ op: 'replace', path: '/protected', value: false }], {
      headers: { 'content-type': 'application/openstack-images-v2.1-json-patch' },
    });
  });

  sandboxScenario('waits while the store is using it', async (world) => {
    await world.up('s', image());
    world.sandbox.faults.add({ kind: 'image-in-use', for: '1m' });
    const stack = await startDown(world, 's');
    await untilWaiting(world, stack, 'image', /409/);
    await expectEnd(world, stack, 'DELETE_COMPLETE');
  });
});

sandboxScenario('K1: an operation outlives many tokens', async (world) => {
  world.sandbox.faults.configure({ tokenLifetime: '1m' });
  world.sandbox.faults.add({ kind: 'hold-server', status: 'BUILD', by: '5m' });
  await world.up('s', hot(ATTACHED.OS));
  expect(accepted(world, 'keystone.*').length).toBeGreaterThan(5);
  expect(accepted(world, 'nova.createServer', 'nova.attachVolume')).toHaveLength(2);
});

sandboxScenario(
  'K3: a truncated list is no proof of absence',
  async (world) => {
    world.sandbox.faults.configure({ pageSize: 1 });
    const lost = world.sandbox.faults.add({
      kind: 'drop-reply',
      call: ['keystone.createUser', 'keystone.createProject'],
    });
    const user = resource('OS::Keystone::User', { default_project: 'other' });
    await world.up('s', hot({ user, project: resource('OS::Keystone::Project') }));
    expect(lost.fired).toBe(2);
  },
  ADMIN,
);

sandboxScenario(
  'K4: a domain is disabled before it is deleted, and projects go leaves first',
  async (world) => {
    const domain = resource('OS::Keystone::Domain');
    const parent = resource('OS::Keystone::Project', { domain: ref('domain') });
    const child = resource('OS::Keystone::Project', { domain: ref('domain'), parent: ref('parent') });
    await world.up('s', hot({ domain, parent, child }));
    await world.down('s');

    const changes = world.sandbox.callsTo('keystone.delete*', 'keystone.updateDomain');
    expect(changes.map(({ name, status }) => `${name} ${status}`).slice(-4)).toEqual([
      ...['keystone.deleteProject 204', 'keystone.deleteProject 204'],
      ...['keystone.updateDomain 200', 'keystone.deleteDomain 204'],
    ]);
  },
  ADMIN,
);
