import { chmodSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { loadSettings } from '../../src/api/settings.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import { PASSWORD } from '../../src/sandbox/kit/index.ts';
import { Client, deploy, eventually, hot, startServer, testResource } from './server.ts';

const folder = mkdtempSync(join(tmpdir(), 'brazier-api-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('a server that stops hands its operations to the next, which carries them on unasked', async () => {
  const flags = { state: join(folder, 'handed.db') };
  await using first = await deploy(flags);
  const { sandbox } = first;
  sandbox.faults.add({ kind: 'slow-reply', call: 'neutron.createNetwork', by: 100, times: 1 });
  const subnet = { type: 'OS::Neutron::Subnet', properties: { network: { get_resource: 'net' }, cidr: '10.9.0.0/24' } };
  const path = await first.demo.start('handed', hot({ resources: { net: { type: 'OS::Neutron::Net' }, subnet } }));
  await eventually(() => sandbox.callsTo('neutron.createNetwork').length > 0);
  await first.close();

  await using second = await deploy(flags, { sandbox });
  expect(sandbox.callsTo('neutron.createSubnet')).toEqual([]);
  await second.work();
  await eventually(() => sandbox.callsTo('neutron.createSubnet').length > 0);
  expect((await second.demo.settled(path)).stack_status).toBe('CREATE_COMPLETE');
  expect(sandbox.callsTo('neutron.createNetwork')).toHaveLength(1);
});

test('requests are logged under their ids, counted, and probed for', async () => {
  await using server = await deploy();
  await server.work();
  const { demo, lines } = server;
  await demo.create('counted', hot({ resources: { r: testResource() } }));
  const { headers } = await demo.send('GET', 'stacks?limit=1');
  const line = await eventually(() => lines.find(({ request_id }) => request_id === headers['x-openstack-request-id']));
  expect(line).toMatchObject({ status: 200, user: 'demo', path: `/v1/${demo.projectId}/stacks` });
  expect(JSON.stringify(lines)).not.toContain(demo.headers['x-auth-token']);

  const anybody = new Client(server, '', {});
  expect(await anybody.get('/ready')).toEqual({ status: 'ready' });
  expect((await anybody.send('GET', '/')).body.versions).toMatchObject([{ id: 'v1.0', status: 'CURRENT' }]);
  const { text } = await anybody.send('GET', '/metrics');
  expect(text).toContain('brazier_stack_operations_total{action="CREATE",status="COMPLETE"} 1');
  expect(text).toContain('brazier_stacks{status="COMPLETE"} 1');
  expect((await (await server.client('admin')).get('services')).services).toMatchObject([{ status: 'up' }]);
});

test("a project's limit holds against requests that come together", async () => {
  await using server = await deploy({ max_stacks_per_project: '2' });
  const create = (stack_name: string) => server.demo.send('POST', 'stacks', { stack_name, template: hot() });
  const answers = await Promise.all(['a', 'b', 'c', 'd'].map(create));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 400, 400]);
  await (await server.client('other')).create('a', hot());
});

test('deleted stacks are purged in time, and live ones stay', async () => {
  const flags = { state: join(folder, 'purged.db'), purge_deleted_after_days: '1' };
  await using first = await deploy(flags);
  await first.demo.create('live', hot());
  await first.demo.change('DELETE', await first.demo.create('dead', hot()));
  await first.close();

  const clock = { ...systemClock, now: () => Date.now() + 2 * 86_400_000 };
  await using later = await deploy(flags, { sandbox: first.sandbox, clock });
  const names = async () => (await later.services.store.listStacks({ includeDeleted: true })).map(({ name }) => name);
  expect(await names()).toEqual(['dead', 'live']);
  await later.work();
  await eventually(() => later.lines.some(({ msg }) => msg === 'purged'));
  expect(await names()).toEqual(['live']);
});

describe('settings', () => {
  const load = (text: string, env = {}) => {
    const file = join(folder, 'brazier.yaml');
    writeFileSync(file, text);
    return loadSettings({ file, env, flags: { listen: '127.0.0.1:3' } });
  };

  test('a flag wins over a variable, which wins over the file', async () => {
    const env = { BRAZIER_LISTEN: '127.0.0.1:2', BRAZIER_LOG_LEVEL: 'warn' };
    const settings = await load('{listen: "127.0.0.1:1", log_level: debug, admin_roles: [boss]}', env);
    expect(settings).toMatchObject({ listen: '127.0.0.1:3', log_level: 'warn', admin_roles: ['boss'] });
  });

  test.each([
    ['\nlog_levle: info', 'brazier.yaml:2: there is no setting "log_levle"; did you mean "log_level"?'],
    ['max_request_bytes: 0', 'at least 1'],
    ['tls_cert: a.pem', 'go together'],
    ['outbound_allow: [10.0.0.0/99]', 'outbound_allow'],
  ])('%j is refused', (text, complaint) => expect(load(text)).rejects.toThrow(complaint));
});

test("personal mode's secret outlasts a restart in a private file, until a new one is asked for", async () => {
  const secretOf = async (state: string, newSecret?: boolean) => {
    const flags = { os_cloud: 'sandbox', state: join(folder, state) };
    await using server = await startServer(flags, { env: { HOME: folder }, newSecret });
    return (await server.mode.clientConfig?.('http://localhost'))?.secret;
  };
  const first = await secretOf('mine.db');
  expect(await secretOf('mine.db')).toBe(first);
  const secrets = join(folder, '.local/state/brazier/secrets');
  const file = join(secrets, readdirSync(secrets)[0]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await secretOf('other.db')).not.toBe(first);

  chmodSync(file, 0o644);
  await expect(secretOf('mine.db')).rejects.toThrow('other users can read');
  const second = await secretOf('mine.db', true);
  expect(second).not.toBe(first);
  expect(await secretOf('mine.db')).toBe(second);
});

test('personal mode answers to its secret only, and not to web pages', async () => {
  await using server = await startServer({ os_cloud: 'sandbox' }, {});
  const { secret, entry } = (await server.mode.clientConfig?.('http://localhost')) ?? expect.unreachable();
  const { projectId } = await server.mode.cloud.identity();
  const owner = new Client(server, projectId, { 'x-auth-token': secret });
  const statusWith = async (headers: Record<string, string>) =>
    (await owner.with(headers).send('GET', 'stacks')).status;
  await owner.create('own', hot());
  expect(await statusWith({ 'x-auth-token': 'guess' })).toBe(401);
  expect(await statusWith({ host: 'rebound.test' })).toBe(403);
  expect(await statusWith({ origin: 'http://page.test' })).toBe(403);

  const signIn = (password: string) => {
    const [user, scope] = [{ name: 'demo', domain: { name: 'Default' }, password }, { project: { id: projectId } }];
    const auth = { identity: { methods: ['password'], password: { user } }, scope };
    return owner.send('POST', '/keystone/v3/auth/tokens', { auth });
  };
  expect(entry).toMatchObject({ auth: { password: secret } });
  expect(await statusWith({ 'x-auth-token': String((await signIn(secret)).headers['x-subject-token']) })).toBe(200);
  expect((await signIn(PASSWORD)).status).toBe(401);
});
