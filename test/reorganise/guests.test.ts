import { expect, test } from 'vitest';
import { deploy, hot } from '../api/server.ts';
import { sourceOf } from '../support/world.ts';

test('the URLs and tokens that guests hold keep working after moves, also to another stack', async () => {
  await using server = await deploy({ signal_url: 'http://127.0.0.1:8004' });
  const { demo } = server;
  const handles = (suffix: string) => ({
    [`token${suffix}`]: { type: 'OS::Heat::WaitConditionHandle' },
    [`signed${suffix}`]: { type: 'OS::Heat::WaitConditionHandle', properties: { signal_transport: 'CFN_SIGNAL' } },
  });
  const files = { 'inner.yaml': hot({ resources: handles('') }) };
  const path = await demo.create('old', hot({ resources: { inner: { type: 'inner.yaml' } } }), { files });
  const cloud = server.cloud(server.sandbox.credentials('demo'));
  const stacks = server.services.brazier.as({
    cloud,
    credential: async (stored) =>
      stored ?? (await server.services.store.listStacks({ names: ['old'] }))[0]?.body.credential,
  });
  const inner = (await stacks.resource('old', 'inner')).physical_resource_id;
  const read = async (stack: string, name: string, attribute: string) =>
    (await stacks.resource(stack, name, { attributes: [attribute] })).attributes[attribute]?.toJSON() as string;
  const [endpoint, token] = [await read(inner, 'token', 'endpoint'), await read(inner, 'token', 'token')];
  const signed = JSON.parse(await read(inner, 'signed', 'signal')).alarm_url;
  const guest = demo.with({ 'x-auth-token': token });
  const local = (url: string) => url.slice('http://127.0.0.1:8004'.length);

  const steps = [
    ['old', '1', { 'inner/token': 'token1', 'inner/signed': 'signed1' }],
    ['new', '2', { 'old:token1': 'token2', 'old:signed1': 'signed2' }],
  ] as const;
  for (const [stack, suffix, moves] of steps) {
    await stacks.wait(
      (await (await stacks.propose(stack, sourceOf(hot({ resources: handles(suffix) })), { moves })).apply()).id,
    );

    await guest.ask('POST', local(endpoint), { id: `guest${suffix}` });
    await demo.ask('POST', local(endpoint), { id: `user${suffix}` });
    await demo.with({ 'x-auth-token': '' }).ask('PUT', local(signed), { id: `signed${suffix}` });

    expect((await stacks.metadata(stack, `token${suffix}`)).toJSON()).toMatchObject({
      [`guest${suffix}`]: {},
      [`user${suffix}`]: {},
    });
    expect((await stacks.metadata(stack, `signed${suffix}`)).toJSON()).toHaveProperty(`signed${suffix}`);
    expect(await read(stack, `token${suffix}`, 'endpoint')).toBe(endpoint);
  }

  await stacks.protect('new', { isProtected: true });
  const { id } = await stacks.get('new');
  expect(await demo.send('DELETE', `stacks/new/${id}`)).toMatchObject({
    status: 409,
    text: expect.stringContaining('is protected'),
  });
  const environment = { moved: { a: 'b' } };
  expect(await demo.send('PUT', path, { template: hot(), environment })).toMatchObject({
    status: 400,
    text: expect.stringContaining('wrong section'),
  });
});
