import { describe, expect, test } from 'vitest';
import type { FaultSpec } from '../../src/sandbox/faults/schema.ts';
import { createImage, imageStatus, importImage, namesOf, newSandbox, signIn } from './raw-client.ts';

const call = 'glance.createImage';
const SEEDED = ['cirros', 'fedora'];

describe('when a fault fires', () => {
  /** Six calls, ten seconds apart. */
  async function pattern(timing: Partial<FaultSpec>): Promise<string> {
    const { sandbox, clock } = newSandbox();
    const send = await signIn(sandbox);
    const fault = sandbox.faults.add({ kind: 'answer', call, status: 503, ...timing });
    let seen = '';
    for (const name of ['web-1', 'db', 'web-2', 'cache', 'web-3', 'queue']) {
      seen += (await createImage(send, name)).status === 503 ? 'x' : '.';
      await clock.sleep(10_000);
    }
    expect(fault.fired).toBe(seen.replaceAll('.', '').length);
    return seen;
  }

  test.each<[Partial<FaultSpec>, string]>([
    [{}, 'xxxxxx'],
    [{ nth: 3 }, '..x...'],
    [{ times: 2 }, 'xx....'],
    [{ nth: 2, times: 3 }, '.xxx..'],
    [{ for: '25s' }, 'xxx...'],
    [{ nth: 3, for: '15s' }, '..xx..'],
    [{ target: 'web-*' }, 'x.x.x.'],
    [{ target: 'web-*', nth: 2 }, '..x...'],
    [{ call: ['glance.list*', 'nova.*'] }, '......'],
    [{ probability: 0 }, '......'],
  ])('%j', async (timing, expected) => {
    expect(await pattern(timing)).toBe(expected);
  });

  test('chance repeats under one seed', async () => {
    const seen = await pattern({ probability: 0.5 });
    expect(seen).toMatch(/x\.|\.x/);
    expect(await pattern({ probability: 0.5 })).toBe(seen);
  });
});

test.each([
  ['GET /nova/v2.1/flavors', { overLimit: { code: 429, message: 'Slow down.', retryAfter: '7' } }],
  ['GET /neutron/v2.0/networks', { NeutronError: { type: 'Busy', message: 'Slow down.', detail: '' } }],
  ['GET /keystone/v3/regions', { error: { code: 429, title: 'Too Many Requests', message: 'Slow down.' } }],
] as const)("%s is refused in its service's own words", async (line, body) => {
  const { sandbox } = newSandbox();
  const send = await signIn(sandbox);
  sandbox.faults.add({ kind: 'answer', call: '*', status: 429, message: 'Slow down.', type: 'Busy', retryAfter: 7 });
  const reply = await send(line);
  expect([reply.status, reply.headers['retry-after'], JSON.parse(reply.body)]).toEqual([429, '7', body]);
});

test.each<[FaultSpec, string | number, string[], string[]]>([
  [{ kind: 'answer', call, status: 500 }, 500, [], []],
  [{ kind: 'answer-after-effect', call, status: 504 }, 504, ['new'], ['new']],
  [{ kind: 'drop-request', call }, 'ECONNRESET', [], []],
  [{ kind: 'drop-reply', call }, 'ECONNRESET', ['new'], ['new']],
  [{ kind: 'land-late', call, by: '30s' }, 'ETIMEDOUT', [], ['new']],
])('%j: the client sees %s', async (fault, seen, atOnce, later) => {
  const { sandbox, clock } = newSandbox();
  const send = await signIn(sandbox);
  sandbox.faults.add(fault);
  const outcome = await createImage(send, 'new').then(
    ({ status }) => status,
    ({ code }) => code,
  );
  expect(outcome).toBe(seen);
  expect(namesOf(sandbox, 'glance.image')).toEqual([...SEEDED, ...atOnce]);
  await clock.sleep(30_000);
  expect(namesOf(sandbox, 'glance.image')).toEqual([...SEEDED, ...later]);
});

test('replies and transitions can be slowed', async () => {
  const { sandbox, clock } = newSandbox();
  const send = await signIn(sandbox);
  sandbox.faults.add({ kind: 'slow-reply', call, by: '5s' });
  sandbox.faults.add({ kind: 'slow-transition', target: 'glance.*', by: '1m' });
  const start = clock.now();
  const id = await importImage(send, 'slow');
  expect(clock.now() - start).toBe(5000);
  await clock.sleep(59_000);
  expect(await imageStatus(send, id)).toBe('importing');
  await clock.sleep(2000);
  expect(await imageStatus(send, id)).toBe('active');
});

test('a target names the object in the path, too', async () => {
  const { sandbox } = newSandbox();
  const send = await signIn(sandbox);
  const [kept, other] = [await importImage(send, 'kept'), await importImage(send, 'other')];
  sandbox.faults.add({ kind: 'answer', call: 'glance.deleteImage', target: 'kept', status: 409 });
  expect((await send(`DELETE /glance/v2/images/${kept}`)).status).toBe(409);
  expect((await send(`DELETE /glance/v2/images/${other}`)).status).toBe(204);
});
