// Boots real guests with the user data that Brazier made, and checks that their signals and deployments arrive.
import assert from 'node:assert/strict';
import { type ChildProcess, execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '../../src/runtime/clock.ts';
import { systemRandom } from '../../src/runtime/random.ts';
import { ACCOUNTS } from '../../src/sandbox/kit/index.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { servers } from '../../src/sandbox/nova/tables.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { Fleet } from '../drill/fleet.ts';
import { boot, FORWARDED } from './qemu.ts';

interface Stack {
  readonly stack_status: string;
  readonly stack_status_reason: string;
  readonly outputs: readonly { readonly output_key: string; readonly output_value: string }[];
}

const image = resolve(process.env.BRAZIER_GUEST_DIR ?? '/var/tmp/brazier-guest');
execFileSync(join(import.meta.dirname, 'build-image.sh'), [image], { stdio: 'inherit' });

const scratch = mkdtempSync(join(tmpdir(), 'brazier-guest-'));
const sandbox = new Sandbox({ clock: systemClock, random: systemRandom });
const cloud = await listenSandbox(sandbox);
const secret = systemRandom.hex(32);
const cloudsFile = join(scratch, 'clouds.yaml');
writeFileSync(cloudsFile, JSON.stringify({ clouds: { guests: sandbox.credentials('demo', cloud.url) } }));
const fleet = new Fleet(join(import.meta.dirname, '../../dist/brazier.js'), {
  HOME: scratch,
  OS_CLIENT_CONFIG_FILE: cloudsFile,
  OS_CLOUD: 'guests',
  BRAZIER_LISTEN: '127.0.0.1:0',
  BRAZIER_SIGNAL_URL: `http://${FORWARDED}`,
  BRAZIER_SECRET: secret,
});
const guests = new Map<string, ChildProcess>();

async function run(url: URL): Promise<void> {
  async function call(method: string, path: string, body?: object): Promise<string> {
    const headers = { 'x-auth-token': secret, 'content-type': 'application/json' };
    const target = new URL(`/v1/${ACCOUNTS.demo.projectId}/stacks${path}`, url);
    const reply = await fetch(target, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    assert(reply.ok, text);
    return text;
  }

  /** Boots each server as it appears in Nova, until the stack's operation ends. Returns the outputs. */
  async function outputsAfter(action: string): Promise<Record<string, string>> {
    const start = Date.now();
    for (; ; await sleep(1000)) {
      for (const { id, name, user_data } of sandbox.withState((state) => servers(state).all())) {
        const guest = { id, name, userData: Buffer.from(user_data ?? '', 'base64') };
        if (!guests.has(id)) guests.set(id, boot(image, join(scratch, name), guest, Number(url.port)));
        assert.equal(guests.get(id)?.exitCode, null, `guest ${name} has stopped`);
      }
      const { stack } = JSON.parse(await call('GET', '/guests')) as { stack: Stack };
      if (stack.stack_status.endsWith('IN_PROGRESS')) continue;
      assert.equal(stack.stack_status, `${action}_COMPLETE`, stack.stack_status_reason);
      console.log(`ok: ${stack.stack_status} after ${Math.round((Date.now() - start) / 1000)} s`);
      return Object.fromEntries(stack.outputs.map((each) => [each.output_key, each.output_value]));
    }
  }

  const template = readFileSync(join(import.meta.dirname, 'stack.yaml'), 'utf8');
  await call('POST', '', { stack_name: 'guests', template, parameters: { greeting: 'grüß' }, timeout_mins: 25 });
  const created = await outputsAfter('CREATE');
  assert.deepEqual(JSON.parse(created.motto ?? ''), { motto: `640 ${Buffer.from('café: "<&>"').toString('base64')}` });
  assert.deepEqual(JSON.parse(created.cfntools ?? ''), { guest: 'deployer {"role": "web"}' });
  assert.deepEqual([created.hostname, created.history], ['agent\n', 'CREATE grüß\n']);

  await call('PATCH', '/guests', { parameters: { greeting: 'again' } });
  assert.equal((await outputsAfter('UPDATE')).history, 'CREATE grüß\nUPDATE again\n');
}

try {
  await run(new URL((await fleet.start('serve')).url ?? ''));
  console.log('The guests sent both wait conditions their data, and ran the deployment once for each change.');
  rmSync(scratch, { recursive: true });
} catch (error) {
  console.error(`The guests' user data and console logs are in ${scratch}.`);
  throw error;
} finally {
  for (const guest of guests.values()) guest.kill();
  await fleet.stop();
  await cloud.close();
}
