import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider, { errors, type KoaContextWithOIDC } from 'oidc-provider';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Prompter } from '../../src/openstack/auth.ts';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { connect } from '../../src/openstack/connect.ts';
import { nodeTransport } from '../../src/openstack/http/node-transport.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { newSandbox } from '../sandbox/raw-client.ts';
import { clientOnSandbox, reply } from './clouds.ts';

const DEVICE = 'urn:ietf:params:oauth:grant-type:device_code';
const SECRET = 'client-s3cret_with.marks';
const server = http.createServer();
let provider: Provider;

async function grantFor(clientId: string): Promise<string> {
  const grant = new provider.Grant({ accountId: 'demo', clientId });
  grant.addOIDCScope('openid profile');
  return grant.save();
}

async function accessToken(): Promise<string> {
  const client = (await provider.Client.find('cli')) as InstanceType<Provider['Client']>;
  const grantId = await grantFor('cli');
  return new provider.AccessToken({ accountId: 'demo', client, grantId, scope: 'openid', gty: 'password' }).save();
}

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const common = { redirect_uris: [], response_types: [], id_token_signed_response_alg: 'ES256' as const };
  provider = new Provider(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, {
    jwks: { keys: [generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' })] },
    clients: [
      { ...common, client_id: 'cli', client_secret: SECRET, grant_types: ['client_credentials', 'password', DEVICE] },
      { ...common, client_id: 'public', token_endpoint_auth_method: 'none', grant_types: [DEVICE, 'refresh_token'] },
    ],
    claims: { openid: ['sub'], profile: ['name'] },
    features: {
      clientCredentials: { enabled: true },
      deviceFlow: { enabled: true },
      devInteractions: { enabled: false },
    },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    issueRefreshToken: (_context, client) => client.grantTypeAllowed('refresh_token'),
    expiresWithSession: () => false,
    ttl: { AccessToken: 600, ClientCredentials: 600, DeviceCode: 600, Grant: 600, IdToken: 600, RefreshToken: 600 },
  });
  provider.registerGrantType(
    'password',
    async (context: KoaContextWithOIDC) => {
      if (context.oidc.params?.password !== 'right') throw new errors.InvalidGrant('wrong password');
      context.body = { access_token: await accessToken(), token_type: 'Bearer' };
    },
    ['username', 'password', 'scope'],
  );
  provider.use(async (context, next) => {
    await next();
    // Without an interval, clients poll every five seconds.
    if (context.path === '/device/auth') Object.assign(context.body as object, { interval: 0.01 });
  });
  server.on('request', provider.callback());
});

afterAll(() => {
  server.close().closeAllConnections();
});

/** Does what the user would do in a browser. */
async function confirm(message: string, approve = true): Promise<void> {
  const userCode = (/code (\S+)\.$/.exec(message)?.[1] ?? '').replace('-', '');
  const code = await provider.DeviceCode.findByUserCode(userCode);
  const approval = { accountId: 'demo', grantId: await grantFor(String(code?.clientId)), scope: 'openid profile' };
  await Object.assign(code ?? {}, approve ? approval : { error: 'access_denied' }, { authTime: 1 });
  await code?.save();
}

/** The sandbox, behind a stand-in for the Apache module that checks a bearer token with the provider. */
function federated(type: string, auth: object, prompter?: Prompter) {
  const { sandbox, clock } = newSandbox();
  const entry = sandbox.credentials();
  const [bearers, debugLines] = [[] as string[], [] as string[]];
  const direct = connect(cloudConfigFromEntry(entry), { clock, random: seededRandom(1), transport: sandbox.transport });
  const network = nodeTransport({}, {});
  const transport: Transport = async (request) => {
    if (request.url.startsWith(provider.issuer)) return network(request);
    if (!request.url.endsWith('/OS-FEDERATION/identity_providers/sso/protocols/openid/auth'))
      return sandbox.transport(request);
    const bearer = String(request.headers.authorization).replace('Bearer ', '');
    bearers.push(bearer);
    const isKnown = await clock.during(
      Promise.all([provider.AccessToken.find(bearer), provider.ClientCredentials.find(bearer)]),
    );
    if (!isKnown.some(Boolean) && !bearer.startsWith('eyJ')) return reply(401, '<h1>Unauthorized</h1>');
    return reply(201, { token: { user: { id: 'demo' } } }, { 'x-subject-token': await direct.token() });
  };
  const config = cloudConfigFromEntry({
    auth_type: type,
    auth: {
      auth_url: entry.auth.auth_url,
      project_name: 'demo',
      identity_provider: 'sso',
      protocol: 'openid',
      discovery_endpoint: `${provider.issuer}/.well-known/openid-configuration`,
      client_id: 'cli',
      client_secret: SECRET,
      ...auth,
    },
  });
  const debug = (line: string) => debugLines.push(line);
  const cloud = connect(config, { clock, random: seededRandom(1), transport, prompter, debug });
  return { images: () => cloud.service('glance').list('/images', 'images'), clock, bearers, debugLines };
}

describe('OpenID Connect', () => {
  test('an access token is exchanged, and an unknown one is refused', async () => {
    expect(await federated('v3oidcaccesstoken', { access_token: await accessToken() }).images()).toHaveLength(2);
    await expect(federated('v3oidcaccesstoken', { access_token: 'stale' }).images()).rejects.toThrow(
      /refused the sign-in through sso for project demo: Unauthorized/,
    );
  });

  test('client credentials get a new token when the first expires, and no debug line has a secret', async () => {
    const { images, clock, bearers, debugLines } = federated('v3oidcclientcredentials', {});
    await images();
    await clock.sleep(2 * 3600_000);

    expect(await images()).toHaveLength(2);
    expect(new Set(bearers).size).toBe(2);
    for (const secret of [SECRET, ...bearers]) expect(debugLines.join()).not.toContain(secret);
  });

  test('a password works with only a token endpoint, and a refusal quotes the provider', async () => {
    const auth = { username: 'demo', discovery_endpoint: null, access_token_endpoint: `${provider.issuer}/token` };

    expect(await federated('v3oidcpassword', { ...auth, password: 'right' }).images()).toHaveLength(2);
    await expect(federated('v3oidcpassword', { ...auth, password: 'wrong' }).images()).rejects.toThrow(
      /the identity provider at .* refused the sign-in of client cli: invalid_grant/,
    );
    await expect(federated('v3oidcclientcredentials', { client_secret: 'no' }).images()).rejects.toThrow(
      /invalid_client/,
    );
  });

  test('the device flow asks once, and then uses its refresh token', async () => {
    const told: string[] = [];
    const tell = (message: string) => void confirm(told[told.push(message) - 1] as string);
    const auth = { client_id: 'public', client_secret: null, code_challenge_method: 'S256' };
    const { images, clock, bearers } = federated('v3oidcdeviceauthz', auth, { tell });
    await images();
    await clock.sleep(2 * 3600_000);

    expect(await images()).toHaveLength(2);
    expect(told).toEqual([expect.stringContaining(`open ${provider.issuer}/device?user_code=`)]);
    expect(new Set(bearers).size).toBe(2);
  });

  test('the ID token is sent if access_token_type says so, and a declined sign-in is an error', async () => {
    const accepted = federated(
      'v3oidcdeviceauthz',
      { access_token_type: 'id_token' },
      { tell: (text) => void confirm(text) },
    );
    await accepted.images();
    expect(accepted.bearers[0]).toMatch(/^eyJ/);

    const declined = federated('v3oidcdeviceauthz', {}, { tell: (text) => void confirm(text, false) });
    await expect(declined.images()).rejects.toThrow(/access_denied/);
  });

  test('a wrong discovery URL is named', async () => {
    const { images } = federated('v3oidcclientcredentials', {
      discovery_endpoint: `${provider.issuer}/.well-known/no`,
    });
    await expect(images()).rejects.toThrow(/does not answer as expected .*404.*check discovery_endpoint/);
  });
});

describe('the catalog', () => {
  async function withSecondCompute(endpoint: object) {
    const warnings: string[] = [];
    const client = clientOnSandbox({ warn: (message) => warnings.push(message) });
    const keystone = client.admin.service('keystone');
    const services = await keystone.list<{ id: string; type: string }>('/services', 'services');
    const service_id = services.find(({ type }) => type === 'compute')?.id;
    await keystone.post('/regions', { region: { id: 'Far' } });
    await keystone.post('/endpoints', { endpoint: { service_id, url: 'http://other.invalid/v2.1', ...endpoint } });
    const nova = (settings: object) => client.withEntry(settings).service('nova').url();
    return { ...client, warnings, nova };
  }

  test('with several regions and none chosen, the one that is used is named once', async () => {
    const { withEntry, warnings } = await withSecondCompute({ interface: 'public', region_id: 'Far' });
    await withEntry({ region_name: 'Far' }).identity();
    expect(warnings).toEqual([]);

    const cloud = withEntry({ region_name: null });
    const { region } = await cloud.identity();
    await cloud.inRegion('Far').identity();
    expect(warnings).toEqual([
      expect.stringContaining(`no region is chosen, so ${region} is used. The cloud also has Far`),
    ]);
  });

  test('one service can have its own interface, region or URL', async () => {
    const { nova, withEntry } = await withSecondCompute({ interface: 'admin', region_id: 'Far' });
    const far = { compute_region_name: 'Far' };

    expect(await nova({ ...far, compute_interface: 'admin' })).toBe('http://other.invalid/v2.1');
    expect(await nova({ ...far, compute_interface: ['internal', 'admin'] })).toBe('http://other.invalid/v2.1');
    await expect(nova(far)).rejects.toThrow('no public compute endpoint (nova) in region Far');
    expect(await nova({ compute_endpoint: 'http://given.invalid' })).toBe('http://given.invalid/v2.1');
    expect(
      await withEntry({ ...far, compute_interface: 'admin' })
        .service('glance')
        .list('/images', 'images'),
    ).toHaveLength(2);
  });
});
