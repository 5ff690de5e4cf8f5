import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { systemRandom } from '../../src/runtime/random.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { type OpenSandboxOptions, openSandbox } from '../../src/sandbox/open.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { createImage, imageStatus, importImage, namesOf, newSandbox, signIn } from './raw-client.ts';

function folder(): string {
  const path = mkdtempSync(join(tmpdir(), 'sandbox-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

function fileWith(text: string): string {
  const path = join(folder(), 'file');
  writeFileSync(path, text);
  return path;
}

async function open(options: Partial<OpenSandboxOptions>): Promise<Sandbox> {
  const sandbox = await openSandbox({ clock: new VirtualClock(), random: systemRandom, ...options });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

describe('kept in a file', () => {
  test('objects and unfinished work are there for the next command, and for nobody else', async () => {
    const [home, clock] = [folder(), new VirtualClock()];
    const file = join(home, 'cloud');
    const first = await open({ file, clock });
    const id = await importImage(await signIn(first), 'kept');
    expect(readdirSync(home).map((name) => statSync(join(home, name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
    const inventory = first.inventory();
    first.close();

    const second = await open({ file, clock });
    expect(second.inventory()).toEqual(inventory);
    const send = await signIn(second);
    expect(await imageStatus(send, id)).toBe('importing');
    await clock.sleep(1000);
    expect(await imageStatus(send, id)).toBe('active');
  });

  test.each([1, 6000])('a sandbox sees what another has done, %i changes later', async (changes) => {
    const file = join(folder(), 'cloud');
    const [one, other] = [await open({ file }), await open({ file })];
    const send = await signIn(one);
    const id = await importImage(send, 'gone');
    expect(namesOf(other, 'glance.image')).toContain('gone');
    await send(`DELETE /glance/v2/images/${id}`);
    one.withState(({ database }) => {
      for (let count = 0; count < changes; count++) database.table('keystone.region').put({ id: `region-${count}` });
    });
    expect(namesOf(other, 'glance.image')).not.toContain('gone');
    expect(other.inventory()).toEqual(one.inventory());
  });

  test('two processes that are killed while writing lose nothing that was answered', async () => {
    const file = join(folder(), 'cloud');
    async function writeUntilKilled(prefix: string): Promise<string[]> {
      const script = fileURLToPath(new URL('writer.ts', import.meta.url));
      const child = spawn(process.execPath, ['--import', 'tsx', script, file, prefix], {
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      const exited = once(child, 'exit');
      const answered: string[] = [];
      for await (const name of createInterface({ input: child.stdout }))
        if (answered.push(name) === 50) child.kill('SIGKILL');
      expect((await exited)[1]).toBe('SIGKILL');
      return answered;
    }
    const answered = (await Promise.all([writeUntilKilled('a'), writeUntilKilled('b')])).flat();
    const names = namesOf(await open({ file }), 'glance.image');
    expect(names).toEqual(expect.arrayContaining(answered));
    expect(names.filter((name) => name === 'cirros')).toHaveLength(1);
  });

  test('some other file is refused and left as it is', async () => {
    const text = 'These are my notes, and they are longer than the header of a database would be. '.repeat(3);
    const file = fileWith(text);
    await expect(open({ file })).rejects.toThrow(`cannot use the sandbox file ${file}: file is not a database`);
    expect(readFileSync(file, 'utf8')).toBe(text);
  });
});

describe('a faults file', () => {
  test('counts occasions across commands', async () => {
    const faultsFile = fileWith('faults:\n  - { kind: answer, call: glance.createImage, status: 503, nth: 2 }\n');
    const file = join(folder(), 'cloud');
    const statuses: number[] = [];
    for (const name of ['a', 'b', 'c'])
      statuses.push((await createImage(await signIn(await open({ file, faultsFile })), name)).status);
    expect(statuses).toEqual([201, 503, 201]);
  });

  test('may be the example in the manual', async () => {
    const manual = readFileSync(new URL('../../docs/sandbox.md', import.meta.url), 'utf8');
    const { faults } = await open({
      faultsFile: fileWith(/\n## Faults\n.*?```yaml\n(settings:.*?)```/s.exec(manual)?.[1] ?? ''),
    });
    expect(faults.all.map(({ spec }) => spec.kind)).toContain('lock-server');
    expect(faults.settings.quotas).toEqual({ 'nova.instances': 4 });
  });

  test.each([
    ['faults: [{kind: lock-sever}]', 'fault 1: "kind" has "lock-sever", which is not one of answer,'],
    ['faults: [{kind: __proto__}]', 'fault 1: "kind" has "__proto__"'],
    ['faults: [{kind: fail-boot}, {kind: answer, call: "*"}]', 'fault 2: answer needs "status"'],
    ['faults: [{kind: answer, call: "*", status: 200}]', '"status" must be an HTTP status from 400 to 599, not 200'],
    ['faults: [{kind: drop-reply, call: glance.makeImage}]', 'which is not one of glance.discover, glance.listImages'],
    ['faults: [{kind: lock-server, for: 2 minutes}]', '"for" must be a duration such as 500ms, 30s, 2m or 1h'],
    ['faults: [{kind: lock-server, by: 2m}]', '"by" is not allowed here; use target, nth, times, for, probability'],
    ['faults: [{kind: fail-boot, nth: 0}]', '"nth" must be a whole number of at least 1, not 0'],
    ['faults: [7]', 'fault 1: a fault must be a map'],
    ['faults: {kind: fail-boot}', '"faults" must be a list'],
    ['fault: []', '"fault" is not a section'],
    [
      'settings: {quotas: {glance.image: 1}}',
      'settings: "quotas" has "glance.image", which is not one of glance.images',
    ],
    ['settings: {microversions: {nova: 2.50}}', "at nova must be a quoted version such as '2.50', not 2.5"],
    ['settings: {missingServices: [keystone]}', '"missingServices" has "keystone"'],
    ['faults:\n  - kind: [', ':3:1: cannot read the faults file'],
  ])('%s is refused', async (text, message) => {
    const faultsFile = fileWith(text);
    const error = await open({ faultsFile }).catch((thrown: Error) => thrown);
    expect(error).toMatchObject({ name: 'FaultScriptError', message: expect.stringContaining(message) });
    expect((error as Error).message).toContain(faultsFile);
  });
});

test('on a socket, the catalog follows the address, and a dropped reply closes the connection', async () => {
  const { sandbox } = newSandbox();
  const { url, close } = await listenSandbox(sandbox);
  onTestFinished(close);
  const { auth_url, password } = sandbox.credentials('demo', url).auth;
  const demo = { name: 'demo', domain: { name: 'Default' } };
  const auth = {
    identity: { methods: ['password'], password: { user: { ...demo, password } } },
    scope: { project: demo },
  };
  const signedIn = await fetch(`${auth_url}/auth/tokens`, { method: 'POST', body: JSON.stringify({ auth }) });
  expect(await signedIn.text()).toContain(`"url":"${url}/glance"`);

  const headers = { 'x-auth-token': signedIn.headers.get('x-subject-token') ?? '' };
  const post = (body: string): Promise<Response> => fetch(`${url}/glance/v2/images`, { method: 'POST', headers, body });
  expect((await post('{"name":')).status).toBe(400);
  sandbox.faults.add({ kind: 'drop-reply', call: 'glance.createImage' });
  await expect(post('{"name":"unanswered"}')).rejects.toThrow('fetch failed');
  expect(namesOf(sandbox, 'glance.image')).toContain('unanswered');
});
