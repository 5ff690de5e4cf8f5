import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { DoctorReport } from '../../src/app/doctor/report.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { Terminal } from './terminal.ts';

/** A terminal whose cloud is a sandbox on a socket, with these changes to its `auth`. */
async function served(changes: object, clock = systemClock) {
  const sandbox = new Sandbox({ clock, random: seededRandom(1) });
  const { url, close } = await listenSandbox(sandbox, { host: '127.0.0.1', port: 0 });
  const entry = sandbox.credentials('demo', url);
  const terminal = new Terminal(
    { 'clouds.yaml': { clouds: { c: { auth: { ...entry.auth, ...changes } } } } },
    systemClock,
  );
  onTestFinished(() => close().then(() => terminal[Symbol.dispose]()));
  return { terminal, password: entry.auth.password };
}

test('a missing password is asked for on a terminal, and is an error elsewhere', async () => {
  const { terminal, password } = await served({ password: null });

  const { stderr, stdout } = await terminal.ok('list --os-cloud c', { typed: `${password}\n` });
  expect(stderr).toContain('Password for demo: \n');
  expect(stderr + stdout).not.toContain(password);
  const refusal = (text: string) => ({ status: 2, stderr: expect.stringContaining(text) });
  expect(await terminal.run('list --os-cloud c', { typed: 'wrong\n' })).toMatchObject(refusal('refused the password'));
  expect(await terminal.run('list --os-cloud c', { typed: '' })).toMatchObject(refusal('none was entered'));
  expect(await terminal.run('list --os-cloud c')).toMatchObject(refusal('has no password'));
});

test.each([{ domain_name: 'Default' }, { system_scope: 'all' }])('the scope %j is refused', async (scope) => {
  const { terminal } = await served({ project_name: null, project_id: null, ...scope });
  expect(await terminal.run('list --os-cloud c')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/stacks belong to a project.*project_name/),
  });
});

test('doctor says what an older, smaller cloud lacks, and only reads', async () => {
  const settings = { microversions: { nova: '2.60' }, missingServices: ['octavia'] };
  using terminal = new Terminal({ 'faults.yaml': { settings } });

  const { stdout, stderr } = await terminal.ok('doctor --faults faults.yaml --debug');
  expect(stdout).toMatch(/server group rules +needs Nova 2.64, and this cloud has 2.60/);
  expect(stdout).toMatch(/the catalog has no octavia:\n +AWS::ElasticLoadBalancing::LoadBalancer\n +OS::Octavia::/);
  expect(stderr.match(/^(POST|PUT|PATCH|DELETE) \S+/gm)).toEqual([expect.stringMatching(/auth\/tokens$/)]);
  expect(existsSync(join(terminal.folder, '.local/state/brazier/state.db'))).toBe(false);
  const report = await terminal.json<DoctorReport>('doctor --faults faults.yaml');
  expect(report).toMatchObject({ healthy: true, clock: { verdict: 'ok' } });
  expect(report.types.supported).toContain('OS::Nova::Server');
});

test.each([
  ['cinder.*', /✗ +cinder .*an HTML page/],
  ['nova.getServer', /✗ +A delete is confirmed by the service +deletes would wait/],
])('doctor fails if a proxy answers in place of %s', async (call, finding) => {
  using terminal = new Terminal({
    'faults.yaml': { faults: [{ kind: 'proxy-reply', call, status: 404, times: 1000 }] },
  });
  expect(await terminal.run('doctor --faults faults.yaml')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(finding),
  });
});

test('doctor promises no quota warnings for a service that does not answer', async () => {
  using terminal = new Terminal({
    'faults.yaml': { faults: [{ kind: 'proxy-reply', call: 'cinder.*', status: 404, times: 1000 }] },
  });
  const { guarantees }: DoctorReport = JSON.parse((await terminal.run('doctor --faults faults.yaml -f json')).stdout);
  expect(guarantees).toContainEqual({
    name: 'A plan warns before a quota runs out',
    verdict: 'note',
    detail: 'not for cinder',
  });
});

test('doctor reports refused credentials and a wrong clock', async () => {
  const refused = await (await served({ password: 'wrong' })).terminal.run('doctor --os-cloud c');
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringMatching(/✗ +sign-in +Keystone .* refused/) });

  const { terminal } = await served({});
  Object.assign(terminal, { clock: { ...systemClock, now: () => Date.now() - 600_000 } });
  expect(await terminal.run('doctor --os-cloud c')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/✗ +clock +is \d+ s behind Keystone's/),
  });
});
