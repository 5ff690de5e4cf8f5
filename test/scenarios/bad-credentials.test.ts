import { expect } from 'vitest';
import { systemClock } from '../../src/runtime/clock.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { Terminal } from '../cli/terminal.ts';
import { hot, sandboxTest } from '../support/world.ts';
import { server } from './kit.ts';

sandboxTest.each([
  [{ password: 'mistyped' }, /demo/],
  [{ project_name: 'other' }, /other/],
  [{ password: undefined }, /password/],
])('credentials with %o give status 2 and one message, before anything is made', async (mistake, message) => {
  const sandbox = new Sandbox({ clock: systemClock, random: seededRandom(1) });
  const { url, close } = await listenSandbox(sandbox);
  const entry = sandbox.credentials('demo', url);
  const clouds = { mine: { ...entry, auth: { ...entry.auth, ...mistake } } };
  using user = Object.assign(new Terminal({ 'clouds.yaml': { clouds }, 's.json': hot({ server: server() }) }), {
    clock: systemClock,
  });
  const { status, stderr } = await user.run('up s -t s.json --os-cloud mine').finally(close);

  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('mistyped');
  expect(status).toBe(2);
  expect(sandbox.callsTo('nova.*', 'neutron.*')).toEqual([]);
});
