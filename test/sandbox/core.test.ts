import { expect, test } from 'vitest';
import { createImage, imageStatus, importImage, namesOf, newSandbox, rawClient, signIn } from './raw-client.ts';

test('the same seed gives the same cloud, and another seed does not', async () => {
  async function history(seed: number): Promise<unknown> {
    const { sandbox } = newSandbox(seed);
    return [await createImage(await signIn(sandbox), 'one'), sandbox.inventory()];
  }
  expect(await history(5)).toEqual(await history(5));
  expect(await history(5)).not.toEqual(await history(6));
});

test('its transport reaches nothing but the sandbox', async () => {
  const { sandbox } = newSandbox();
  const elsewhere = sandbox.transport({ method: 'GET', url: 'http://elsewhere.invalid/keystone/v3', headers: {} });
  await expect(elsewhere).rejects.toMatchObject({ code: 'ECONNREFUSED' });
});

test('a token is needed, and runs out', async () => {
  const { sandbox, clock } = newSandbox();
  sandbox.faults.configure({ tokenLifetime: '5m' });
  const send = await signIn(sandbox);
  expect((await rawClient(sandbox)('GET /glance/v2/images')).status).toBe(401);
  await clock.sleep(299_000);
  expect((await send('GET /glance/v2/images')).status).toBe(200);
  await clock.sleep(1000);
  expect((await send('GET /glance/v2/images')).status).toBe(401);
});

test("one project cannot see another's objects, but an administrator can", async () => {
  const { sandbox } = newSandbox();
  const { id } = JSON.parse((await createImage(await signIn(sandbox), 'mine')).body);
  expect((await (await signIn(sandbox, 'other'))(`GET /glance/v2/images/${id}`)).status).toBe(404);
  expect((await (await signIn(sandbox, 'admin'))(`GET /glance/v2/images/${id}`)).status).toBe(200);
});

test('accepted work is done when its time comes, with no timer running', async () => {
  const { sandbox, clock } = newSandbox();
  const send = await signIn(sandbox);
  const id = await importImage(send, 'slow');
  expect(await imageStatus(send, id)).toBe('importing');
  await clock.sleep(1000);
  expect(await imageStatus(send, id)).toBe('active');
});

test('a write is undone when its request is refused', () => {
  const { sandbox } = newSandbox();
  const before = sandbox.inventory();
  sandbox.withState(({ database }) => {
    const images = database.table('glance.image');
    const [first] = images.where('project_id', before.find(({ kind }) => kind === 'glance.image')?.project);
    const refused = (): never => {
      images.put({ id: 'new', project_id: first?.project_id });
      images.delete(first?.id ?? '');
      throw new Error('refused');
    };
    expect(() => database.atomically(refused)).toThrow('refused');
    expect(images.count('project_id', first?.project_id)).toBe(2);
  });
  expect(sandbox.inventory()).toEqual(before);
});

test('pages link to the next until every object has been listed', async () => {
  const { sandbox } = newSandbox();
  const send = await signIn(sandbox);
  for (const name of ['a', 'b', 'c']) await createImage(send, name);
  sandbox.faults.configure({ pageSize: 2 });
  const pages: string[][] = [];
  for (let next: string | undefined = '/v2/images'; next; ) {
    const page: { images: { name: string }[]; next?: string } = JSON.parse((await send(`GET /glance${next}`)).body);
    pages.push(page.images.map(({ name }) => name));
    next = page.next;
  }
  expect(pages).toEqual([['c', 'b'], ['a', 'fedora'], ['cirros']]);
});

test.each([
  ['compute 2.60', 200],
  ['compute 2.61', 406],
  ['compute 2.100', 406],
  ['compute two', 400],
])('with Nova held at 2.60, "%s" is answered %i', async (version, status) => {
  const { sandbox } = newSandbox();
  sandbox.faults.configure({ microversions: { nova: '2.60' } });
  const send = await signIn(sandbox);
  expect(JSON.parse((await send('GET /nova/v2.1/')).body).version).toMatchObject({
    min_version: '2.1',
    version: '2.60',
  });
  expect((await send('GET /nova/v2.1/flavors', undefined, { 'openstack-api-version': version })).status).toBe(status);
});

test('the catalog leaves out a missing service and shows a registered one', async () => {
  const { sandbox } = newSandbox();
  sandbox.faults.configure({ missingServices: ['glance'] });
  sandbox.register({ type: 'orchestration', name: 'heat', url: 'http://old.invalid/v1' });
  sandbox.register({ type: 'orchestration', name: 'heat', url: 'http://new.invalid/v1/%(project_id)s' });
  const send = await signIn(sandbox);
  const catalog: { type: string; endpoints: { url: string }[] }[] = JSON.parse(
    (await send('GET /keystone/v3/auth/catalog')).body,
  ).catalog;
  expect(catalog.map(({ type }) => type)).not.toContain('image');
  const urls = catalog
    .filter(({ type }) => type === 'orchestration')
    .flatMap(({ endpoints }) => endpoints.map(({ url }) => url));
  expect(urls).toEqual(Array(3).fill(expect.stringMatching(/^http:\/\/new\.invalid\/v1\/[0-9a-f]{32}$/)));
  expect((await send('GET /glance/v2/images')).status).toBe(404);
});

test('a quota refuses the object that would pass it', async () => {
  const { sandbox } = newSandbox();
  sandbox.faults.configure({ quotas: { 'glance.images': 1 } });
  const send = await signIn(sandbox);
  expect([(await createImage(send, 'a')).status, (await createImage(send, 'b')).status]).toEqual([201, 413]);
  expect(namesOf(sandbox, 'glance.image')).toEqual(['a', 'cirros', 'fedora']);
});

test('calls are logged by name', async () => {
  const { sandbox, clock } = newSandbox();
  await createImage(await signIn(sandbox), 'a');
  expect(sandbox.callsTo('glance.*')).toEqual([
    {
      name: 'glance.createImage',
      method: 'POST',
      path: '/glance/v2/images',
      status: 201,
      time: clock.now(),
      body: expect.objectContaining({ name: 'a' }),
    },
  ]);
});
