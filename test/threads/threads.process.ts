import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { KeystoneServer } from '../../scripts/keystone-server.ts';
import { eventually, hot, testResource } from '../api/server.ts';

// A real server process, because only that has worker threads.

const ROOT = join(import.meta.dirname, '../..');
// Inside the checkout, so that the bundle finds its dependencies.
mkdirSync(join(ROOT, 'node_modules/.cache'), { recursive: true });
const folder = mkdtempSync(join(ROOT, 'node_modules/.cache/brazier-'));
execFileSync(process.execPath, [join(ROOT, 'scripts/build.mjs'), '--code-only', '--out', folder]);

const server = new KeystoneServer(join(folder, 'brazier.js'), folder);
afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

const completes = (tenant: Awaited<ReturnType<typeof server.tenant>>, id: string) =>
  eventually(async () => (await tenant.request('GET', `/stacks?id=${id}`)).stacks[0].stack_status.endsWith('COMPLETE'));

test('a request is stopped at its budget as a whole, while another project is answered', async () => {
  await server.start({ max_request_seconds: 1 });
  const [busy, other] = [await server.tenant('demo'), await server.tenant('other')];
  // Each match is within its own limit, and together they would take minutes. The values differ, as equal ones match once.
  const constraints = [{ allowed_pattern: '(?!(a+)+b).*' }];
  const parameter = (index: number) => ({ type: 'string', default: `${'a'.repeat(21)}${index}`, constraints });
  const parameters = Object.fromEntries(Array.from({ length: 9000 }, (_, index) => [`p${index}`, parameter(index)]));
  const preview = busy.send('POST', '/stacks/preview', { stack_name: 'slow', template: hot({ parameters }) });
  expect(await Promise.race([preview, other.request('GET', '/stacks')])).toEqual({ stacks: [] });
  expect(await (await preview).json()).toMatchObject({
    code: 400,
    error: { type: 'RequestLimitExceeded', message: expect.stringContaining('max_request_seconds') },
  });
  await server.fleet.stop();
});

test('threads run changes, large reads and feeds, share their metrics, and hand their work on when the server stops', async () => {
  const first = await server.start();
  let tenant = await server.tenant('demo');
  const group = {
    type: 'OS::Heat::ResourceGroup',
    properties: { count: 510, resource_def: { type: 'OS::Heat::None' } },
  };
  const { stack } = await tenant.request('POST', '/stacks', {
    stack_name: 'large',
    template: hot({ resources: { group, gate: { ...testResource(), depends_on: 'group' } } }),
    environment: { resource_registry: { resources: { gate: { hooks: 'pre-create' } } } },
  });
  const path = `/stacks/large/${stack.id}`;
  expect(stack.links[0].href).toMatch(new RegExp(`^${server.url}/v1/\\w+${path}$`));
  await eventually(async () =>
    (await tenant.request('GET', `${path}/events?limit=1`)).events[0].resource_status_reason.includes('paused'),
  );
  expect((await tenant.request('GET', `${path}/resources?nested_depth=1`)).resources).toHaveLength(512);

  const headers = { 'x-auth-token': await server.cloud('demo').token() };
  let frame = '';
  for await (const chunk of (await fetch(`${server.url}/dashboard/api/stacks/${stack.id}`, { headers })).body ?? []) {
    frame += Buffer.from(chunk);
    if (frame.includes('\n\n')) break;
  }
  expect(JSON.parse(frame.slice('data:'.length)).resources.changed).toHaveLength(512);
  await eventually(async () =>
    /resource_actions_total\{action="CREATE",status="COMPLETE"\} 511/.test(
      await (await fetch(`${server.url}/metrics`)).text(),
    ),
  );

  first.process.kill('SIGTERM');
  expect(await once(first.process, 'exit')).toEqual([0, null]);
  await server.start();
  tenant = await server.tenant('demo');
  await tenant.request('POST', `${path}/resources/gate/signal`, { unset_hook: 'pre-create' });
  await completes(tenant, stack.id);
  expect(server.fleet.errors).toEqual([]);
  await server.fleet.stop();
});

test("a guest's large signal and large metadata are answered, and the signal counts once", async () => {
  await server.start();
  const tenant = await server.tenant('demo');
  const large = 'x'.repeat(500_000);
  const resources = {
    handle: { type: 'OS::Heat::WaitConditionHandle', properties: { signal_transport: 'CFN_SIGNAL' } },
    wait: {
      type: 'OS::Heat::WaitCondition',
      properties: { handle: { get_resource: 'handle' }, count: 2, timeout: 600 },
    },
    guest: { type: 'OS::Heat::DeployedServer', metadata: { large } },
  };
  const outputs = {
    signal: { value: { get_attr: ['handle', 'signal'] } },
    keys: { value: { get_attr: ['guest', 'os_collect_config', 'cfn'] } },
    data: { value: { get_attr: ['wait', 'data'] } },
  };
  const { stack } = await tenant.request('POST', '/stacks', {
    stack_name: 'guests',
    template: hot({ resources, outputs }),
  });
  const output = async (key: string) =>
    (await tenant.request('GET', `/stacks/guests/${stack.id}/outputs/${key}`)).output.output_value;
  const { alarm_url } = JSON.parse(await eventually(() => output('signal')));
  for (const data of [large, 'small']) {
    const reply = await fetch(alarm_url, { method: 'PUT', body: JSON.stringify({ status: 'SUCCESS', data }) });
    expect(reply.status).toBe(200);
  }
  await completes(tenant, stack.id);
  expect(Object.values(JSON.parse(await output('data')))).toEqual([large, 'small']);

  const keys = await output('keys');
  const query = new URLSearchParams({
    AWSAccessKeyId: keys.access_key_id,
    Action: 'DescribeStackResource',
    LogicalResourceId: 'guest',
    SignatureMethod: 'HmacSHA256',
    SignatureVersion: '2',
    StackName: keys.stack_name,
  });
  const signed = `GET\n${new URL(server.url).host}\n/v1/\n${query}`;
  query.set('Signature', createHmac('sha256', keys.secret_access_key).update(signed).digest('base64'));
  expect(await (await fetch(`${server.url}/v1/?${query}`)).text()).toContain(large);
  expect(server.fleet.errors).toEqual([]);
  await server.fleet.stop();
});

test('the next server deletes the trust of one that was killed before it stored the stack', async () => {
  await server.start({ worker_threads: 0 });
  const count = async () => (await server.cloud('admin').service('keystone').list('/OS-TRUST/trusts', 'trusts')).length;
  const before = await count();
  server.sandbox.faults.add({ kind: 'slow-reply', call: 'keystone.createTrust', by: '5s', times: 1 });
  const lost = (await server.tenant('demo')).send('POST', '/stacks', { stack_name: 'lost', template: hot() });
  await eventually(async () => (await count()) > before);
  await Promise.all([server.fleet.stop(), expect(lost).rejects.toThrow()]);
  await server.start({ worker_threads: 0 });
  await eventually(async () => (await count()) === before);
});
