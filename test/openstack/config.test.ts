import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadCloudConfig } from '../../src/openstack/config.ts';

const CLOUDS = `clouds:
  prod:
    region_name: North
    auth:
      auth_url: https://cloud.invalid:5000
      username: ana
      password: 0123
      project_name: web
      user_domain_name: Staff
`;

const OPENRC = { OS_AUTH_URL: 'http://env.invalid/v3/', OS_USERNAME: 'bo', OS_PASSWORD: 'pw', OS_TENANT_NAME: 'db' };

/** Paths are relative to a new home, whose `work` is the current folder. */
function load(files: Record<string, string | Buffer>, env: Record<string, string> = { OS_CLOUD: 'prod' }) {
  const home = mkdtempSync(join(tmpdir(), 'brazier-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), content);
  }
  return loadCloudConfig({ env: { HOME: home, ...env }, cwd: join(home, 'work') });
}

const loadText = (text: string | Buffer, env = {}) => load({ 'work/clouds.yaml': text }, { OS_CLOUD: 'prod', ...env });

describe('where settings come from', () => {
  test('clouds.yaml gives the credentials, and a password that looks like a number stays as written', () => {
    expect(loadText(CLOUDS)).toMatchObject({
      name: 'prod',
      authUrl: 'https://cloud.invalid:5000/v3',
      region: 'North',
      interface: 'public',
      auth: {
        kind: 'password',
        password: '0123',
        user: { name: 'ana', domain: { name: 'Staff' } },
        scope: { project: { name: 'web', domain: { id: 'default' } } },
      },
    });
  });

  test('the named file comes first, then the current folder, then the home', () => {
    const inRegion = (region: string) => CLOUDS.replace('North', region);
    const atHome = { '.config/openstack/clouds.yml': inRegion('home') };
    const all = { ...atHome, 'work/clouds.yaml': inRegion('here'), 'named.yaml': inRegion('named') };

    expect(load(atHome)?.region).toBe('home');
    expect(load(all)?.region).toBe('here');
    expect(load(all, { OS_CLOUD: 'prod', OS_CLIENT_CONFIG_FILE: '../named.yaml' })?.region).toBe('named');
  });

  test('secure.yaml overrides clouds.yaml, which overrides its profile', () => {
    const config = load({
      'work/clouds-public.yaml': 'public-clouds: {vendor: {interface: internal, region_name: South}}',
      'work/clouds.yaml': `${CLOUDS}    profile: vendor\n`,
      '.config/openstack/secure.yaml': 'clouds: {prod: {auth: {password: hidden}}}',
    });
    expect(config).toMatchObject({
      interface: 'internal',
      region: 'North',
      auth: { password: 'hidden', user: { name: 'ana' } },
    });
  });

  test('variables alone are enough, even from an openrc with Windows line ends', () => {
    const env = Object.fromEntries(Object.entries(OPENRC).map(([name, value]) => [name, `${value}\r`]));
    expect(load({}, { ...env, OS_ENDPOINT_TYPE: 'internalURL\r' })).toMatchObject({
      authUrl: 'http://env.invalid/v3',
      interface: 'internal',
      auth: { password: 'pw', user: { name: 'bo' }, scope: { project: { name: 'db' } } },
    });
  });

  test('beside a named cloud, variables choose the region and fill gaps, but change no credentials', () => {
    const config = loadText(CLOUDS.replace(/ +password.*\n/, ''), {
      ...OPENRC,
      OS_PROJECT_ID: 'abc',
      OS_REGION_NAME: 'South',
    });
    expect(config).toMatchObject({
      authUrl: 'https://cloud.invalid:5000/v3',
      region: 'South',
      auth: { password: 'pw', user: { name: 'ana' }, scope: { project: { name: 'web' } } },
    });
  });

  test('a list of regions gives the default region and the values of each', () => {
    const regions = 'regions: [East, {name: West, values: {interface: admin}}]';
    const text = CLOUDS.replace('region_name: North', regions).replace('//cloud', '//{region_name}');

    expect(loadText(text)).toMatchObject({ region: 'East', authUrl: 'https://East.invalid:5000/v3' });
    expect(loadText(text, { OS_REGION_NAME: 'West' })).toMatchObject({ region: 'West', interface: 'admin' });
  });

  test('authorities come from cacert, else verify, else REQUESTS_CA_BUNDLE', () => {
    const caOf = (settings: string) =>
      load(
        { 'work/clouds.yaml': CLOUDS + settings, 'work/a': '', 'work/b': '', 'work/c': '' },
        { OS_CLOUD: 'prod', REQUESTS_CA_BUNDLE: 'c' },
      )?.tls?.caFile?.at(-1);
    const settings = ['    cacert: a\n    verify: b\n', '    verify: b\n', '    verify: true\n', '    verify: false\n'];
    expect(settings.map(caOf)).toEqual(['a', 'b', 'c', undefined]);
  });

  test('multifactor takes its methods as a list or as text', () => {
    const auth = { kind: 'totp', passcode: '012345', others: [{ kind: 'password', password: '0123' }] };
    for (const methods of ['[v3password, v3totp]', 'v3totp,v3password']) {
      const text = `${CLOUDS}      auth_methods: ${methods}\n    auth_type: v3multifactor\n`;
      expect(loadText(text, { OS_PASSCODE: '012345' })?.auth).toMatchObject(auth);
    }
  });

  test('no cloud is guessed when none is named', () => {
    expect(load({ 'work/clouds.yaml': CLOUDS }, {})).toBeUndefined();
  });
});

test.each<[string, string | Buffer]>([
  ['Windows line ends', CLOUDS.replaceAll('\n', '\r\n')],
  ['old Mac line ends', CLOUDS.replaceAll('\n', '\r')],
  ['a byte order mark', `\ufeff${CLOUDS}`],
  ['UTF-16, as PowerShell writes', Buffer.from(`\ufeff${CLOUDS}`, 'utf16le')],
  ['comments and document markers', `# Downloaded\n---\n${CLOUDS.replaceAll('\n', '  # note\n')}...\n`],
  ['no last newline', CLOUDS.trimEnd()],
  ['hyphens in keys', CLOUDS.replaceAll('_', '-')],
  ['a merged anchor', `base: &base {region_name: North}\n${CLOUDS.replace('region_name: North', '<<: *base')}`],
  ['a v3 URL with a slash', CLOUDS.replace(':5000', ':5000/v3/')],
])('a file with %s reads the same', (_variant, text) => {
  expect(loadText(text)).toEqual(loadText(CLOUDS));
});

test.each<[string | Buffer, RegExp, object?]>([
  [CLOUDS, /clouds.yaml has no cloud "prd"; it has prod$/, { OS_CLOUD: 'prd' }],
  [CLOUDS, /OS_CLIENT_CONFIG_FILE names gone.yaml, which does not exist/, { OS_CLIENT_CONFIG_FILE: 'gone.yaml' }],
  [CLOUDS, /^OS_CACERT names .*ca.pem, which does not exist/, { OS_CACERT: 'ca.pem' }],
  [CLOUDS.replace(/ +password.*\n/, ''), /^cloud "prod" in .*clouds.yaml:2 has no password$/],
  [CLOUDS.replace('https://', ''), /^auth_url of cloud "prod" .* must be an http or https URL$/],
  [
    CLOUDS.replace('0123', '*s3cret'),
    /clouds.yaml:7:\d+: not valid YAML: a value that starts with \* or ! needs quotes$/,
  ],
  [CLOUDS.replace('0123', '{s3cret}'), /^password of cloud "prod" .* must be text; put it in quotes$/],
  [CLOUDS.replace('    auth', '\tauth'), /clouds.yaml:4:\d+: not valid YAML: tab/],
  [Buffer.from(CLOUDS.replace('ana', 'aña'), 'latin1'), /not valid UTF-8 text \(line 6\)/],
  [`${CLOUDS}    auth_type: v3samlpassword\n`, /"v3samlpassword", which is not supported.*application credential/],
  [`${CLOUDS}    auth_type: v3kerberos\n`, /cannot use Kerberos.*openstack token issue/],
  [`${CLOUDS}    auth_type: v3oidcpassword\n`, /has no identity_provider$/],
  [`${CLOUDS}    auth_type: v3totp\n`, /has no passcode$/],
  ['clouds: {prod: {profile: vendor}}', /no clouds-public.yaml defines; define it there, or set auth_url/],
  [CLOUDS, /^REQUESTS_CA_BUNDLE names .*ca.pem, which does not exist/, { REQUESTS_CA_BUNDLE: 'ca.pem' }],
  [`${CLOUDS}    interface: private\n`, /must be public, internal or admin/],
  [`${CLOUDS}    verify: perhaps\n`, /^verify of .* must be true or false/],
  [CLOUDS.replace(': North', ':\u00a0North'), /not valid YAML: line 3 has a no-break space/],
  ['```yaml\nclouds: {}\n```', /remove the ``` lines/],
  ['- prod', /must hold a "clouds" map/],
])('mistake %# is named with its place', (text, message, env = {}) => {
  expect(() => loadText(text, env)).toThrow(
    expect.objectContaining({ name: 'CredentialError', message: expect.stringMatching(message) }),
  );
});
