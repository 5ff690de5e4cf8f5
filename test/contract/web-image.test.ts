import { expect, test } from 'vitest';
import { createWorld, hot } from '../support/world.ts';

const ID = '33333333-3333-4333-8333-333333333333';

const image = (properties: object): object => {
  const source = { location: 'http://images.invalid/a.qcow2', disk_format: 'qcow2', container_format: 'bare' };
  return hot({ image: { type: 'OS::Glance::WebImage', properties: { ...source, ...properties } } });
};

test('an image with an id of its own is recovered after a crash, and is not taken from another stack', async () => {
  await using world = await createWorld({ sandbox: true });
  const crash = world.crashAt(/^POST .*\/images$/);
  await world.up('first', image({ id: ID }));
  expect([crash.fired, await world.ids('first')]).toEqual([true, { image: ID }]);

  expect(await world.tryUp('second', image({ id: ID }))).toMatchObject({ stack_status: 'CREATE_FAILED' });
  await world.down('second');
  expect(await world.drift('first')).toEqual([]);
});

test('a protected image is deleted only once its owner lifts the protection', async () => {
  await using world = await createWorld({ sandbox: true });
  await world.up('s', image({ protected: true }));
  expect((await world.tryDown('s')).stack_status_reason).toMatch(/protected/);

  await world.cloud
    .service('glance')
    .patch(`/images/${(await world.ids('s')).image}`, [{ op: 'replace', path: '/protected', value: false }], {
      headers: { 'content-type': 'application/openstack-images-v2.1-json-patch' },
    });
  await world.down('s');
});
