import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { type Clock, systemClock as clock } from '../../src/runtime/clock.ts';
import { openStore } from '../../src/store/open.ts';
import { eventually } from '../api/server.ts';
import { Terminal, template } from '../cli/terminal.ts';
import { type Middleman, s3Error, s3Variables, serveBucket, TEST_BUCKET } from '../support/bucket.ts';
import { TEST_KEY } from '../support/store.ts';
import { event, ids, leasedRoot, stack } from './records.ts';

const STATE = `s3://${TEST_BUCKET}/team`;
const SECRET = template(
  { value: { type: 'OS::Heat::Value', properties: { value: { get_param: 'password' } } } },
  { parameters: { password: { type: 'string', hidden: true, default: 'hunter2' } } },
);

const ENDLESS = template({ slow: { type: 'OS::Heat::TestResource', properties: { wait_secs: -1 } } });

function runner(endpoint: string, time?: Clock): Terminal {
  const terminal = new Terminal({ 'stack.yaml': SECRET, 'endless.yaml': ENDLESS }, time);
  Object.assign(terminal.env, s3Variables(endpoint), { BRAZIER_STATE: STATE, BRAZIER_KEY: TEST_KEY });
  return terminal;
}

const open = (endpoint: string, patienceMilliseconds?: number) =>
  openStore({ location: STATE, key: TEST_KEY, env: s3Variables(endpoint), clock, patienceMilliseconds });

const refusal = (words: RegExp) => ({ status: 2, stderr: expect.stringMatching(words) });

const dropping =
  (header: string): Middleman =>
  (request, forward) => {
    delete request.headers[header];
    return forward();
  };

test.each<[string, Middleman, RegExp]>([
  ['ignores If-None-Match', dropping('if-none-match'), /ignores If-None-Match on PUT/],
  ['ignores If-Match', dropping('if-match'), /ignores If-Match on PUT/],
  [
    'does not implement If-Match',
    async (request, forward) => (request.headers['if-match'] ? s3Error(501, 'NotImplemented') : forward()),
    /does not implement.*conditional writes/,
  ],
])('a store that %s is refused, for a new state and for one that is in use', async (_, middleman, words) => {
  using served = await serveBucket();
  using user = runner(served.endpoint);
  await user.ok('up web -t stack.yaml');
  const head = () => [...served.bucket.objects].filter(([key]) => !key.includes('/probes/'));
  const before = head();

  served.middleman = middleman;

  expect(await user.run(`up web -t stack.yaml --state ${STATE}-new`)).toMatchObject(refusal(words));
  expect(await user.run('up other -t stack.yaml')).toMatchObject(refusal(words));
  expect((await user.run('down web --yes')).stderr).toMatch(words);
  expect(head()).toEqual(before);
});

test('a wrong setting is refused with what to do, and no key is ever made', async () => {
  using served = await serveBucket();
  using user = runner(served.endpoint);
  const withoutKey = { BRAZIER_KEY: '' };
  const cases: [string, Record<string, string>, RegExp][] = [
    ['list', withoutKey, /needs a key, and never makes one/],
    ['list --key-file new.key', withoutKey, /new\.key is missing/],
    ['list --state s3://', {}, /s3:\/\/BUCKET\/PREFIX/],
    ['list --state s3://other-bucket/team', {}, /NoSuchBucket.*create the bucket/],
    ['list --state swift://container/team', {}, /Swift's own API/],
    ['list --state s3:/brazier-test/team', {}, /not s3: without two slashes/],
    ['list', { AWS_ENDPOINT_URL: `${served.endpoint}/v1/AUTH_demo` }, /Swift's own API/],
    ['list', { AWS_SECRET_ACCESS_KEY: '' }, /Set both/],
    ['state verify', {}, /There is no state/],
  ];
  for (const [command, env, words] of cases) expect(await user.run(command, { env })).toMatchObject(refusal(words));
  expect(served.bucket.objects.size).toBe(0);
  expect([...readdirSync('.'), ...readdirSync(user.folder)].filter((name) => name.includes(':'))).toEqual([]);

  await user.ok('list');
  expect(await user.run('list', { env: { BRAZIER_KEY: 'cd'.repeat(32) } })).toMatchObject(refusal(/another key/));
  user.write('team.key', TEST_KEY);
  await user.ok('state rotate-key --key-file team.key');
  expect(readFileSync(`${user.folder}/team.key`, 'utf8')).toBe(TEST_KEY);
  served.middleman = async () => s3Error(403, 'SignatureDoesNotMatch');
  expect(await user.run('list')).toMatchObject(refusal(/SignatureDoesNotMatch.*AWS_\*/));
});

test('a state moves into a bucket and back, and the bucket holds no secret in the clear', async () => {
  using served = await serveBucket();
  using user = runner(served.endpoint);
  const shown = (state: string) =>
    Promise.all(['show web', 'resources web', 'events web'].map((command) => user.json(`${command} --state ${state}`)));
  await user.ok('up web -t stack.yaml --state first.db');

  await user.ok(`state copy ${STATE} --state first.db`);
  expect(await shown(STATE)).toEqual(await shown('first.db'));
  await user.ok('up web -t stack.yaml --parameter password=hunter3 --yes');
  await user.ok('state copy second.db');

  expect(await shown('second.db')).toEqual(await shown(STATE));
  expect(await user.run(`state copy ${STATE} --state first.db`)).toMatchObject(refusal(/already holds stacks/));
  const records = [...served.bucket.objects].filter(([key]) => !/\/(probes|index)\//.test(key));
  const text = records.map(([, { body }]) => gunzipSync(body)).join();
  expect(text).toContain('CREATE');
  expect(text).not.toContain('hunter');
});

test('planning and reading need no right to write to the bucket', async () => {
  using served = await serveBucket();
  using user = runner(served.endpoint);
  await user.ok('up web -t stack.yaml');

  served.middleman = async ({ method }, forward) => (method === 'GET' ? forward() : s3Error(403, 'AccessDenied'));

  for (const command of ['plan web -t endless.yaml -o web.plan', 'plan new -t stack.yaml', 'show web', 'drift web'])
    await user.ok(command);
  expect(await user.run('up web --plan web.plan')).toMatchObject(refusal(/AccessDenied/));
});

test('another machine sees what a runner waits for, and cancels it', async () => {
  using served = await serveBucket();
  using first = runner(served.endpoint, clock);
  using second = runner(served.endpoint, clock);
  const creating = first.run('up web -t endless.yaml');

  await eventually(async () => (await second.run('why web')).stdout.includes('a create that never ends'));
  await second.ok('cancel web');

  expect(await creating).toMatchObject({ status: 1, stderr: expect.stringContaining('cancelled') });
});

test('every write happens once when the answer to its first attempt is lost', async () => {
  using served = await serveBucket();
  const store = await open(served.endpoint);
  let puts = 0;
  served.middleman = async ({ method, url }, forward) => {
    const answer = await forward();
    return method === 'PUT' && /heads|inboxes|locks/.test(url ?? '') && puts++ % 2 === 0 ? undefined : answer;
  };

  const lease = await leasedRoot(store);
  await store.commit(lease, { events: [event('once')] });
  const id = await store.post('root', {});

  expect(puts).toBe(10);
  expect(lease.epoch).toBe(1);
  expect(await ids(store.listEvents({ rootId: 'root' }))).toEqual(['once']);
  expect(await store.inbox('root')).toEqual([{ id, body: {} }]);
  await store.close();
});

test.each([200, 404, 503])("a proxy's page with status %i is never taken for the bucket's answer", async (status) => {
  using served = await serveBucket();
  const store = await open(served.endpoint, 0);
  await store.createRoot(stack('root'));

  served.middleman = async () => ({ status, body: '<html><body>Nothing here</body></html>' });

  for (const request of [
    () => store.getStack('root'),
    () => store.listStacks({}),
    () => store.createRoot(stack('b')),
  ]) {
    await expect(request()).rejects.toThrow('cannot be reached');
  }
  await store.close();
});
