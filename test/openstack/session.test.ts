import { describe, expect, test } from 'vitest';
import type { Cloud } from '../../src/openstack/cloud.ts';
import { revokeTokensOf } from '../../src/sandbox/keystone/tokens.ts';
import { ACCOUNTS } from '../../src/sandbox/kit/index.ts';
import { clientOnSandbox, reply } from './clouds.ts';

const networks = (cloud: Cloud) => cloud.service('neutron').list('/networks', 'networks');
const signIns = ({ sent }: ReturnType<typeof clientOnSandbox>) =>
  sent.filter(({ method, url }) => method === 'POST' && url.endsWith('/auth/tokens')).length;
const DEMO = { projectName: 'demo', userName: 'demo', region: 'RegionOne' };

describe('signing in', () => {
  test('with a password, once for all who ask', async () => {
    const world = clientOnSandbox();
    const [identity] = await Promise.all([world.cloud.identity(), networks(world.cloud), networks(world.cloud)]);

    expect(identity).toMatchObject({ ...DEMO, roles: expect.arrayContaining(['member']) });
    expect(signIns(world)).toBe(1);
  });

  test('with an application credential, by id or by name', async () => {
    const { cloud, withAuth } = clientOnSandbox();
    const { application_credential: made } = await cloud
      .service('keystone')
      .post<{ application_credential: { id: string } }>(`/users/${ACCOUNTS.demo.userId}/application_credentials`, {
        application_credential: { name: 'ci', secret: 'shh' },
      });

    for (const named of [
      { application_credential_id: made.id },
      { application_credential_name: 'ci', username: 'demo' },
    ])
      expect(await withAuth({ ...named, application_credential_secret: 'shh' }).identity()).toMatchObject(DEMO);
  });

  test('with a token, which is used as it is', async () => {
    const { cloud, withAuth } = clientOnSandbox();
    const token = await cloud.token();
    const bare = withAuth({ token, project_name: 'demo' });

    expect(await bare.identity()).toMatchObject(DEMO);
    expect(await bare.token()).toBe(token);
  });

  test('a wrong password is tried once, and its message names the user but not the password', async () => {
    const world = clientOnSandbox();
    const refused = world.withAuth({ username: 'demo', password: 'guess', project_name: 'demo' }).identity();

    await expect(refused).rejects.toThrow(/refused the password of user demo for project demo: The request you/);
    expect(signIns(world)).toBe(1);
  });

  test('an address that is not Keystone is called so', async () => {
    const { cloud } = clientOnSandbox({}, () => reply(200, '<h1>Dashboard</h1>'));
    await expect(cloud.identity()).rejects.toThrow(/does not answer as Keystone does: check auth_url/);
  });
});

describe('K1: a token that ends mid-operation', () => {
  test('is renewed before any service refuses it', async () => {
    const world = clientOnSandbox();
    for (let minute = 0; minute < 150; minute += 2) {
      await networks(world.cloud);
      await world.clock.sleep(120_000);
    }
    expect(signIns(world)).toBe(3);
    expect(world.sandbox.calls.filter(({ status }) => status === 401)).toEqual([]);
  });

  test('is renewed once for all whom a 401 meets, and each change is made once', async () => {
    const world = clientOnSandbox();
    await world.cloud.identity();
    world.sandbox.withState((state) => revokeTokensOf(state, ACCOUNTS.demo.userId));
    await Promise.all([1, 2, 3].map(() => world.cloud.service('neutron').post('/networks', { network: {} })));

    expect(signIns(world)).toBe(2);
    expect(world.sandbox.callsTo('neutron.createNetwork').map(({ status }) => status)).toEqual([
      401, 401, 401, 201, 201, 201,
    ]);
  });

  test('stays in use while Keystone is down, if it is still valid', async () => {
    const { cloud, clock, sandbox } = clientOnSandbox();
    const token = await cloud.token();
    await clock.sleep(56 * 60_000);
    const outage = sandbox.faults.add({ kind: 'answer', call: 'keystone.*', status: 503 });

    expect(await cloud.token()).toBe(token);
    expect(outage.fired).toBeGreaterThan(0);
  });

  test('cannot be renewed if it is all there is, and a new one is asked for', async () => {
    const { cloud, clock, withAuth } = clientOnSandbox();
    const bare = withAuth({ token: await cloud.token() });
    await networks(bare);
    await clock.sleep(61 * 60_000);

    await expect(networks(bare)).rejects.toThrow(/cannot be renewed: supply a new one/);
  });
});

describe('the catalog', () => {
  async function withSecondRegion() {
    const world = clientOnSandbox();
    const keystone = world.admin.service('keystone');
    const [nova] = await keystone.list<{ id: string }>('/services', 'services', { query: { type: 'compute' } });
    await keystone.post('/regions', { region: { id: 'Far' } });
    for (const kind of ['public', 'internal']) {
      const endpoint = { service_id: nova?.id, region_id: 'Far', interface: kind, url: `http://${kind}.invalid/v2.1` };
      await keystone.post('/endpoints', { endpoint });
    }
    return world;
  }

  test('is read by region and interface', async () => {
    const { cloud, withEntry } = await withSecondRegion();

    expect(await cloud.service('nova').url()).toBe('http://sandbox.invalid/nova/v2.1');
    expect(await cloud.inRegion('Far').service('nova').url()).toBe('http://public.invalid/v2.1');
    const inside = withEntry({ region_name: 'Far', interface: 'internal' });
    expect(await inside.service('nova').url()).toBe('http://internal.invalid/v2.1');
  });

  test('says which service or region is lacking', async () => {
    const { cloud, withEntry } = await withSecondRegion();

    await expect(networks(cloud.inRegion('Far'))).rejects.toThrow('no public network endpoint (neutron) in region Far');
    await expect(withEntry({ region_name: 'Mars' }).identity()).rejects.toThrow('"Mars"; it has RegionOne, Far');
  });

  test.each([
    ['network', 'neutron', 'https://h.invalid:9696/', 'https://h.invalid:9696/v2.0'],
    ['image', 'glance', 'https://h.invalid/image/v2', 'https://h.invalid/image/v2'],
    ['block_storage', 'cinder', 'https://h.invalid/volume', 'https://h.invalid/volume/v3/PROJECT'],
    ['compute', 'nova', 'https://h.invalid/v2/%(tenant_id)s', 'https://h.invalid/v2.1/PROJECT'],
  ] as const)('gives way to %s_endpoint_override, in any spelling of the URL', async (type, service, given, root) => {
    const cloud = clientOnSandbox().withEntry({ [`${type}_endpoint_override`]: given });
    expect(await cloud.service(service).url()).toBe(root.replace('PROJECT', ACCOUNTS.demo.projectId));
  });
});

test('debugging shows each request, and no password, token or user text', async () => {
  const lines: string[] = [];
  const { cloud, sent } = clientOnSandbox({ debug: (line) => lines.push(line) });
  await cloud.service('barbican').post('/secrets', { payload: 'hunter2', payload_content_type: 'text/plain' });
  await cloud.service('neutron').list('/networks', 'networks', { query: { name: 'hunter2' } });

  expect(lines).toHaveLength(sent.length);
  expect(lines[1]).toMatch(/^POST http:\/\/sandbox.invalid\/barbican\/v1\/secrets .* -> 201/);
  for (const secret of ['hunter2', '"sandbox"', await cloud.token()]) expect(lines.join()).not.toContain(secret);
});
