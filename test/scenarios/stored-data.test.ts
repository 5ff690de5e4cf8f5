import { createPrivateKey, createPublicKey } from 'node:crypto';
import { describe, expect } from 'vitest';
import { objectNames } from '../../src/openstack/swift.ts';
import { createWorld, hot, sandboxTest } from '../support/world.ts';

const box = (properties: object) => hot({ box: { type: 'OS::Swift::Container', properties } });

describe('a Swift container', () => {
  sandboxTest('that exists already is neither taken over nor deleted', async () => {
    await using world = await createWorld();
    const swift = world.cloud.service('swift');
    await swift.put('/photos');
    await swift.put('/photos/cat', 'meow');
    const stack = await world.tryUp('s', box({ name: 'photos', PurgeOnDelete: true }));
    await world.down('s');

    expect(stack.stack_status_reason).toContain('a container named "photos" exists already');
    expect(await objectNames(world.cloud, 'photos')).toEqual(['cat']);
  });

  sandboxTest('that somebody has deleted and made anew is theirs', async () => {
    await using world = await createWorld();
    const swift = world.cloud.service('swift');
    await world.up('s', box({ name: 'photos', PurgeOnDelete: true }));
    await swift.delete('/photos');
    await swift.put('/photos');
    await swift.put('/photos/cat', 'meow');
    await world.down('s');

    expect(await objectNames(world.cloud, 'photos')).toEqual(['cat']);
  });

  sandboxTest('keeps its objects through a replacement, and loses them only to PurgeOnDelete', async () => {
    await using world = await createWorld();
    world.sandbox.faults.configure({ pageSize: 2 });
    const names = ['a', 'b/c', 'd e', 'f?g', 'é'];
    await world.up('s', box({ name: 'photos', 'X-Container-Read': '.r:*' }));
    for (const name of names) await world.cloud.service('swift').put(`/photos/${encodeURIComponent(name)}`, 'x');

    expect((await world.tryDown('s')).stack_status_reason).toContain('still holds 5 object(s)');
    await world.up('t', box({ name: 'films', 'X-Container-Read': '.r:*' }));
    for (const name of names) await world.cloud.service('swift').put(`/films/${encodeURIComponent(name)}`, 'x');
    await world.up('t', box({ name: 'films', PurgeOnDelete: true }));
    expect(await objectNames(world.cloud, 'films')).toEqual(names);
    expect((await world.cloud.service('swift').request('HEAD', '/films')).headers).not.toHaveProperty(
      'x-container-read',
    );
    await world.down('t');
    expect(await world.cloud.service('swift').list('/', '')).toMatchObject([{ name: 'photos', count: 5 }]);
  });
});

sandboxTest('X-Account-Meta is set on the account, and outlives the container', async () => {
  await using world = await createWorld();
  await world.up('s', box({ 'X-Account-Meta': { Cost_Centre: 7 } }));
  await world.down('s');

  const { headers } = await world.cloud.service('swift').request('HEAD', '');
  expect(headers).toMatchObject({ 'x-account-meta-cost-centre': '7', 'x-account-container-count': '0' });
});

describe('Barbican', () => {
  const secret = { type: 'OS::Barbican::Secret', properties: { name: 'password', payload: 'ours' } };

  sandboxTest.each([1, 2, 3])(
    'finds each named secret whose reply was lost (%i), and leaves a namesake',
    async (nth) => {
      await using world = await createWorld();
      const barbican = world.cloud.service('barbican');
      const theirs = await barbican.post<object>('/secrets', { name: 'password' });
      world.sandbox.faults.add({ kind: 'drop-reply', call: 'barbican.createSecret', nth, times: 2 });
      const names = ['a', 'b', 'c'];
      const resources = names.map((name) => [name, { ...secret, properties: { ...secret.properties, payload: name } }]);
      const outputs = names.map((name) => [name, { value: { get_attr: [name, 'decrypted_payload'] } }]);
      await world.up('s', hot(Object.fromEntries(resources), { outputs: Object.fromEntries(outputs) }));

      expect(await world.outputs('s')).toEqual({ a: 'a', b: 'b', c: 'c' });
      await world.down('s');
      expect(await barbican.list('/secrets', 'secrets')).toMatchObject([theirs]);
    },
  );

  sandboxTest('gives each container of one name its own secrets back after a crash', async () => {
    await using world = await createWorld();
    const before = world.sandbox.inventory();
    const holding = (name: string) => ({
      type: 'OS::Barbican::GenericContainer',
      properties: { name: 'box', secrets: [{ name, ref: { get_resource: 'secret' } }] },
    });
    const outputs = { held: { value: ['a', 'b'].map((name) => ({ get_attr: [name, 'secret_refs'] })) } };
    const crash = world.crashAt(/POST.*containers/);
    await world.up('s', hot({ secret, a: holding('a'), b: holding('b') }, { outputs }));

    expect(crash.fired).toBe(true);
    expect((await world.outputs('s')).held).toEqual([{ a: expect.any(String) }, { b: expect.any(String) }]);
    await world.down('s');
    expect(world.sandbox.inventory()).toEqual(before);
  });

  sandboxTest('is asked for a certificate in its own terms, and its refusal is reported', async () => {
    await using world = await createWorld();
    const meta = { request_type: 'stored-key', subject_dn: 'CN=a', ca_id: 'ca', profile: 'web', request_data: 'csr' };
    const properties = { type: 'certificate', source_container_ref: { get_resource: 'pair' }, ...meta };
    const pair = { type: 'OS::Barbican::GenericContainer' };
    const stack = await world.tryUp('s', hot({ pair, order: { type: 'OS::Barbican::Order', properties } }));

    expect(stack.stack_status_reason).toContain('is ERROR: No plug-in can generate what was ordered.');
    expect(world.sandbox.callsTo('barbican.createOrder')).toMatchObject([
      { body: { type: 'certificate', meta: { ...meta, container_ref: (await world.ids('s')).pair } } },
    ]);
    await world.down('s');
  });

  sandboxTest('generates a key pair that its pass phrase opens, and it goes with the order', async () => {
    await using world = await createWorld();
    const before = world.sandbox.inventory();
    const properties = { type: 'asymmetric', algorithm: 'rsa', bit_length: 1024, pass_phrase: 'sesame' };
    const outputs = { pair: { value: ['public_key', 'private_key'].map((name) => ({ get_attr: ['order', name] })) } };
    await world.up('s', hot({ order: { type: 'OS::Barbican::Order', properties } }, { outputs }));
    const [publicKey, key] = (await world.outputs('s')).pair as [string, string];
    await world.down('s');

    const opened = createPrivateKey({ key, passphrase: 'sesame' });
    expect(createPublicKey(opened).export({ type: 'spki', format: 'pem' })).toBe(publicKey);
    expect(world.sandbox.inventory()).toEqual(before);
  });
});
