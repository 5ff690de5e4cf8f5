import { describe, expect, test } from 'vitest';
import type { Cloud } from '../../src/openstack/cloud.ts';
import { isConflict, isOutage } from '../../src/openstack/errors.ts';
import { find } from '../../src/openstack/find.ts';
import { clientOnSandbox, reply } from './clouds.ts';

const NETWORKS = { service: 'neutron', noun: 'network', path: '/networks' } as const;

const createNetwork = async (cloud: Cloud, name = '', shared?: boolean) =>
  (await cloud.service('neutron').post<{ network: { id: string } }>('/networks', { network: { name, shared } })).network
    .id;
const answering = (path: string, answer: ReturnType<typeof reply>) =>
  clientOnSandbox({}, ({ url }) => (url.includes(path) ? answer : undefined));
const gapsOf = (calls: readonly { time: number }[]) =>
  calls.slice(1).map(({ time }, at) => time - Number(calls[at]?.time));

describe('G4: a rate limit', () => {
  test('pauses every call to that endpoint for Retry-After, and no other', async () => {
    const { cloud, sandbox, clock } = clientOnSandbox();
    const start = clock.now();
    sandbox.faults.add({ kind: 'answer', call: 'neutron.createNetwork', status: 429, retryAfter: 7, times: 1 });
    const limited = createNetwork(cloud);
    await clock.sleep(1000);
    await Promise.all([limited, cloud.service('neutron').get('/ports'), cloud.service('glance').get('/images')]);

    const when = (call: string) => sandbox.callsTo(call).map(({ time }) => time - start);
    expect(when('neutron.createNetwork')).toEqual([0, 7000]);
    expect(when('neutron.listPorts')).toEqual([7000]);
    expect(when('glance.listImages')).toEqual([1000]);
  });

  test('without the header, is met with growing and jittered pauses', async () => {
    const { cloud, sandbox } = clientOnSandbox();
    sandbox.faults.add({ kind: 'answer', call: 'neutron.createNetwork', status: 429, times: 4 });
    await createNetwork(cloud);

    const ratios = gapsOf(sandbox.callsTo('neutron.createNetwork')).map((gap, at) => gap / (1000 * 2 ** at));
    expect(new Set(ratios).size).toBe(4);
    for (const ratio of ratios) expect(Math.abs(ratio - 1)).toBeLessThanOrEqual(0.26);
  });
});

describe('G5: a 413', () => {
  test("is Cinder's quota when its pause is zero, and is not sent again", async () => {
    const { cloud, sandbox } = clientOnSandbox();
    sandbox.faults.configure({ quotas: { 'cinder.gigabytes': 1 } });

    await expect(cloud.service('cinder').post('/volumes', { volume: { size: 2 } })).rejects.toMatchObject({
      status: 413,
      details: { quotaExceeded: true },
    });
    expect(sandbox.callsTo('cinder.createVolume')).toHaveLength(1);
  });

  test("is an old Nova's rate limit when it names a pause", async () => {
    const { cloud, sandbox } = clientOnSandbox();
    sandbox.faults.add({ kind: 'answer', call: 'nova.list*', status: 413, retryAfter: 3, times: 1 });

    expect(await cloud.service('nova').list('/servers', 'servers')).toEqual([]);
    expect(gapsOf(sandbox.callsTo('nova.list*'))).toEqual([3000]);
  });
});

describe('G6: a 5xx or a dropped connection', () => {
  const troubles = [{ kind: 'answer', status: 500 }, { kind: 'answer', status: 503 }, { kind: 'drop-reply' }] as const;

  test.each(troubles)('makes a read be sent again (%j)', async (trouble) => {
    const { cloud, sandbox } = clientOnSandbox();
    const fault = sandbox.faults.add({ ...trouble, call: 'neutron.listNetworks', times: 2 });

    expect(await find(cloud, NETWORKS, 'private')).toMatchObject({ name: 'private' });
    expect(fault.fired).toBe(2);
  });

  test.each(troubles)('never makes a change be sent again, since it may have been made (%j)', async (trouble) => {
    const { cloud, sandbox } = clientOnSandbox();
    sandbox.faults.add({ ...trouble, call: 'neutron.createNetwork', times: 1 });

    await expect(createNetwork(cloud)).rejects.toSatisfy(isOutage);
    expect(sandbox.callsTo('neutron.createNetwork')).toHaveLength(1);
  });

  test('that lasts is reported as an outage, never as a missing object', async () => {
    const { cloud, sandbox } = clientOnSandbox();
    sandbox.faults.add({ kind: 'answer', call: 'neutron.*', status: 502 });
    await expect(find(cloud, NETWORKS, 'private')).rejects.toSatisfy(isOutage);
  });

  test('includes a reply that takes longer than api_timeout', async () => {
    const { withEntry, sandbox } = clientOnSandbox();
    sandbox.faults.add({ kind: 'slow-reply', call: 'neutron.createNetwork', by: '1h' });
    await expect(createNetwork(withEntry({ api_timeout: 20 }))).rejects.toThrow('no reply within 20 s');
  });
});

describe('G7: a long list', () => {
  test.each([
    ['neutron', '/networks', 'networks', (name: string) => ({ network: { name } })],
    ['cinder', '/volumes', 'volumes', (name: string) => ({ volume: { name, size: 1 } })],
    ['glance', '/images', 'images', (name: string) => ({ name })],
    ['designate', '/zones', 'zones', (name: string) => ({ name, email: 'a@b.test' })],
    ['barbican', '/secrets', 'secrets', (name: string) => ({ name })],
    ['swift', '/', '', undefined],
  ] as const)("is followed to its end in %s's style", async (name, path, key, bodyOf) => {
    const { cloud, sandbox } = clientOnSandbox();
    const service = cloud.service(name);
    const names = ['a', 'b', 'c', 'd', 'e'].map((letter) => `${letter}.test.`);
    for (const each of names) await (bodyOf ? service.post(path, bodyOf(each)) : service.put(`/${each}`));
    sandbox.faults.configure({ pageSize: 2 });

    const listed = (await service.list<{ name: string }>(path, key)).map((each) => each.name);
    expect(listed.filter((each) => each.endsWith('.test.')).sort()).toEqual(names);
    expect(sandbox.callsTo(`${name}.list*`).length).toBeGreaterThan(2);
  });

  test('goes on past an empty page, at the known address, and ends at a link that repeats', async () => {
    const { cloud, sent } = clientOnSandbox({}, ({ url }) => {
      const ports = url.includes('marker=2') ? [{ id: 'last' }] : [];
      const ports_links = [{ rel: 'next', href: 'http://inner.invalid/v2.0/ports?marker=2' }];
      return url.includes('/ports') ? reply(200, { ports, ports_links }) : undefined;
    });

    expect(await cloud.service('neutron').list('/ports', 'ports', { query: { name: 'x' } })).toEqual([{ id: 'last' }]);
    expect(sent.at(-1)?.url).toBe('http://sandbox.invalid/neutron/v2.0/ports?name=x&marker=2');
  });
});

describe('G8: a filter', () => {
  test('that is dropped is applied again by the client', async () => {
    const networks = [
      { id: '1', name: 'web-old' },
      { id: '2', name: 'web' },
    ];
    expect(await find(answering('/networks', reply(200, { networks })).cloud, NETWORKS, 'web')).toEqual(networks[1]);
  });

  test('that is refused leads to a wider list', async () => {
    const { cloud } = answering('?name=', reply(400, { NeutronError: { message: 'name is invalid for filtering' } }));
    expect(await find(cloud, NETWORKS, 'private')).toMatchObject({ name: 'private' });
  });
});

describe('G9: a name', () => {
  test('gives way to an id', async () => {
    const { cloud } = clientOnSandbox();
    const id = await createNetwork(cloud, 'first');
    await createNetwork(cloud, id);
    expect(await find(cloud, NETWORKS, id)).toMatchObject({ name: 'first' });
  });

  test("that other projects use too means this project's object", async () => {
    const { cloud, admin } = clientOnSandbox();
    const [shared, own] = [await createNetwork(admin, 'web', true), await createNetwork(cloud, 'web')];

    expect((await find(cloud, NETWORKS, 'web')).id).toBe(own);
    expect((await find(admin, NETWORKS, 'web')).id).toBe(shared);
  });

  test('that is ambiguous is an error that lists the candidates', async () => {
    const { cloud } = clientOnSandbox();
    const ids = [await createNetwork(cloud, 'web'), await createNetwork(cloud, 'web')];
    await expect(find(cloud, NETWORKS, 'web')).rejects.toThrow(`named "web"; use one of these ids: ${ids.join(', ')}`);
  });

  test.each(['', '..', 'priv', 'a/b?c'])('such as "%s" finds nothing', async (name) => {
    await expect(find(clientOnSandbox().cloud, NETWORKS, name)).rejects.toMatchObject({ problem: 'missing' });
  });
});

describe('G10: microversions', () => {
  test('are discovered once for each endpoint, and pinned for each call', async () => {
    const { cloud, sandbox } = clientOnSandbox();
    sandbox.faults.configure({ microversions: { nova: '2.50', cinder: '3.9' } });
    const [nova, cinder] = [cloud.service('nova'), cloud.service('cinder')];

    expect(await Promise.all(['2.9', '2.50', '2.51'].map((each) => nova.supports(each)))).toEqual([true, true, false]);
    expect(await Promise.all(['3.9', '3.10'].map((each) => cinder.supports(each)))).toEqual([true, false]);
    expect(sandbox.callsTo('nova.discover')).toHaveLength(1);
    const { headers } = await nova.request('GET', '/servers', { microversion: '2.26' });
    expect(headers['openstack-api-version']).toBe('compute 2.26');
  });

  test('are compared as two integers', async () => {
    const { cloud } = answering('/nova/', reply(200, { version: { min_version: '2.1', version: '2.100' } }));
    const nova = cloud.service('nova');
    expect([await nova.supports('2.99'), await nova.supports('2.101')]).toEqual([true, false]);
  });

  test('are taken to be none where discovery is closed', async () => {
    const nova = answering('/nova/', reply(403, 'Forbidden')).cloud.service('nova');
    expect([await nova.supports('2.1'), await nova.supports('2.2')]).toEqual([true, false]);
  });
});

test.each([
  [403, { forbidden: { code: 403, message: 'Quota exceeded for cores' } }, 'Quota exceeded for cores', true],
  [409, { NeutronError: { type: 'OverQuota', message: 'Too many ports', detail: '' } }, 'Too many ports', true],
  [409, { NeutronError: { type: 'PortInUse', message: 'In use', detail: '' } }, 'In use', false],
  [403, { faultcode: 'Client', faultstring: 'Quota has been met', debuginfo: null }, 'Quota has been met', true],
  [400, { error_message: { faultstring: 'No such rule' } }, 'No such rule', false],
  [400, { type: 'invalid', errors: { errors: [{ message: 'Not an A record' }] } }, 'invalid: Not an A record', false],
  [413, { code: 413, type: 'over_quota' }, 'over_quota', true],
  [400, { code: '400 Bad Request', message: 'Bad format<br /><br />\n', title: 'Bad Request' }, 'Bad format', false],
  [403, '<html><head><title>x</title></head><h1>Denied &amp; logged</h1></html>', 'Denied & logged', false],
  [400, { error_message: '{"faultstring": "No such node"}' }, 'No such node', false],
  [400, { errors: [{ title: 'Bad', detail: 'Bad label' }] }, 'Bad label', false],
  [400, '', 'no reason was given', false],
])("a %i of %j gives the service's own words", async (status, body, reason, quotaExceeded) => {
  const error = await createNetwork(answering('/networks', reply(status, body)).cloud).catch((thrown) => thrown);

  expect(error).toMatchObject({ status, reason, details: { quotaExceeded } });
  expect(isConflict(error)).toBe(status === 409 && !quotaExceeded);
});

test('a redirect never takes the token to another host', async () => {
  const { cloud, sent } = answering('/networks', reply(302, '', { location: 'http://other.invalid/networks' }));

  await expect(cloud.service('neutron').get('/networks')).rejects.toThrow('it redirects to http://other.invalid/');
  expect(sent.filter(({ url }) => url.includes('other.invalid'))).toEqual([]);
});

test('many who wait for one kind of object share one list, and what it lacks is read by id', async () => {
  const { cloud, sandbox } = clientOnSandbox();
  const ids = [await createNetwork(cloud), await createNetwork(cloud), await createNetwork(cloud)];
  const source = {
    key: 'networks',
    one: (on: Cloud, id: string) => find(on, NETWORKS, id),
    async many(on: Cloud) {
      const listed = await on.service('neutron').list<{ id: string }>('/networks', 'networks');
      return new Map(listed.filter(({ id }) => id !== ids[0]).map((each) => [each.id, each]));
    },
  };

  expect(await Promise.all(ids.map((id) => cloud.poll(source, id)))).toMatchObject(ids.map((id) => ({ id })));
  expect(sandbox.callsTo('neutron.listNetworks')).toHaveLength(1);
  expect(sandbox.callsTo('neutron.getNetwork')).toHaveLength(1);
});
