import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connectStacks } from '../../src/api/remote/connect.ts';
import { decode, encode } from '../../src/api/remote/encoding.ts';
import { Exact } from '../../src/provider/resource-type.ts';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { float, integer, map, markSecret } from '../../src/template/value/value.ts';
import { type Deployment, deploy, eventually, serveOnLoopback, startServer } from '../api/server.ts';
import { type Result, Terminal, template } from './terminal.ts';

const SECRET = 'a-secret-that-is-long-enough';
const LOOPBACK = { host: '127.0.0.1', port: 0 };

const STACK = `heat_template_version: 2021-04-16
parameters:
  text: { type: string, default: one }
  password: { type: string, hidden: true, default: none }
  fail: { type: boolean, default: false }
resources:
  first:
    type: OS::Heat::TestResource
    properties: { update_replace_value: { get_param: text }, fail: { get_param: fail } }
  nested: { type: inner.yaml, depends_on: first }
outputs:
  exact: { value: { b: 1.0, "2": 12345678901234567890, $: [map] } }
  password: { value: { get_param: password } }
`;

const FILES = {
  'stack.yaml': STACK,
  'renamed.yaml': STACK.replaceAll('first', 'second'),
  'network.yaml': template({ net: { type: 'OS::Neutron::Net', properties: { name: 'mine' } } }),
  'inner.yaml': template({ note: { type: 'OS::Heat::Value', properties: { value: { get_file: 'note.txt' } } } }),
  'note.txt': 'grüße\n',
  'secrets.yaml': { parameters: { password: 'hunter2' } },
  'wrong.yaml': template({ value: { type: 'OS::Heat::Value', properties: { valeu: 1 } } }),
  'slow.yaml': template({ slow: { type: 'OS::Heat::TestResource', properties: { action_wait_secs: { create: -1 } } } }),
};

const SESSION = [
  'list',
  'plan web -t stack.yaml -e secrets.yaml --properties --detailed-exitcode',
  'up web -t wrong.yaml -f json',
  'up web -t stack.yaml -e secrets.yaml --tags a,b -m first',
  'show web -f json',
  'show web nested/note',
  'outputs web -f json',
  'outputs web --mask-secrets -f json',
  'resources web --nested-depth 1',
  'graph web',
  'why web',
  'up web --existing --parameter text=two',
  'plan web --existing --parameter text=two -o two.plan',
  'plan web --existing --parameter text=three -o three.plan -f markdown',
  'up web --plan two.plan',
  'up web --plan two.plan',
  'up web --plan three.plan -f json',
  'outputs web password',
  'up web --existing --parameter fail=true',
  'rollback web --yes',
  'history web',
  'history web --diff 1 2',
  'template web --revision 1 --environment',
  'rollback web --to 1 --yes',
  'up web --existing --parameter text=four --target first --yes',
  'up web --existing -t renamed.yaml --move first=second --yes',
  'protect web second',
  'down web --yes',
  'unprotect web second',
  'up web --existing -t stack.yaml --detect-moves --yes',
  'mark-unhealthy web nested/note',
  'drift web',
  'suspend web --if-busy wait',
  'resume web',
  'up web --existing --refresh --yes',
  'snapshot create web before',
  'snapshot restore web before --yes',
  'snapshot delete web before --yes',
  'signal web first --data {}',
  'cancel web',
  'events web --last 2',
  'abandon web --yes -o web.json',
  'adopt again --adopt-file web.json',
  'forget again nested --yes',
  'down again --retain first --yes',
  'down again --yes',
  'show missing -f json',
  'recover lost -t network.yaml --dry-run --create net',
];

/** Takes out what differs between any two runs: ids, times, and the flag in suggested commands. */
function comparable({ status, stdout, stderr }: Result): Result {
  const plain = (text: string): string =>
    text
      .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, 'ID')
      .replace(/(?<=-)[a-z0-9]{12}\b/g, 'SUFFIX')
      .replace(/\d{4}-\d\d-\d\dT[\d:]+Z|\b\d{13}\b|\b[\d.]+ ?m?s\b/g, 'TIME')
      .replace(/ +/g, ' ');
  return { status, stdout: plain(stdout), stderr: plain(stderr) };
}

function clientOf(url: string, env: Record<string, string>): Terminal {
  const terminal = new Terminal(FILES, clock);
  Object.assign(terminal.env, { OS_CLOUD: '', BRAZIER_SERVER: url }, env);
  return terminal;
}

async function personalServer(state = ':memory:', port = 0) {
  const server = await startServer({ os_cloud: 'sandbox', secret: SECRET, state }, {});
  const url = await server.listen({ ...LOOPBACK, port });
  await server.work();
  return { ...server, url };
}

test('every command prints the same and ends the same through a server, and keeps no state', async () => {
  await using server = await personalServer();
  using remote = clientOf(server.url, { BRAZIER_SECRET: SECRET });
  using local = new Terminal(FILES);
  const statuses = new Set<number>();

  for (const command of SESSION) {
    const expected = comparable(await local.run(command));
    expect(comparable(await remote.run(command)), command).toEqual(expected);
    expect(expected.stderr, command).not.toMatch(/unknown (option|command)/);
    statuses.add(expected.status);
  }

  const generated = async (terminal: Terminal) => comparable(await terminal.ok('generate -o out --name private'));
  expect(await generated(remote)).toEqual(await generated(local));
  expect([...statuses].sort()).toEqual([0, 1, 2, 3]);
  expect(readdirSync(remote.folder)).not.toContain('.local');
});

test('an operation outlives its client and a restart of the server, and others can wait for it or cancel it', async () => {
  using home = new Terminal();
  const state = `${home.folder}/state.db`;
  await using first = await personalServer(state);
  using user = clientOf(first.url, { BRAZIER_SECRET: SECRET });
  const interrupt = new AbortController();
  const creating = user.run('up web -t slow.yaml', { signal: interrupt.signal });
  await eventually(() => first.lines.some(({ path }) => String(path).endsWith('/nextEvents')));
  interrupt.abort();
  expect(await creating).toMatchObject({ status: 130, stderr: expect.stringContaining('The server goes on') });

  expect(await user.run('down web --yes --if-busy fail')).toMatchObject({ status: 2 });
  const asked = first.lines.length;
  const waiting = user.run('down web --yes --if-busy wait');
  await eventually(() => first.lines.slice(asked).filter(({ path }) => String(path).endsWith('/get')).length === 2);
  await first.close();
  await using _second = await personalServer(state, Number(new URL(first.url).port));
  await user.ok('cancel web');

  expect(await waiting).toMatchObject({ status: 0, stderr: expect.stringContaining('DELETE_COMPLETE') });
});

test('a wrong address, secret or flag is refused with what to do', async () => {
  await using server = await personalServer();
  await using other = await serveOnLoopback((_, response) => response.end('<html>Welcome</html>'));
  using user = clientOf(server.url, { BRAZIER_SECRET: SECRET });
  const cases: [string, Record<string, string>, RegExp][] = [
    ['list', { BRAZIER_SECRET: 'wrong' }, /personal mode: set BRAZIER_SECRET/],
    ['list', { BRAZIER_SECRET: '' }, /No cloud is configured/],
    ['list --os-cloud sandbox', { BRAZIER_SECRET: '' }, /Set BRAZIER_SECRET/],
    ['list --os-region-name Elsewhere', {}, /not those of Elsewhere/],
    ['list --server example.org', {}, /plain URL/],
    [`list --server http://127.0.0.1:${other.port}`, {}, /is not a Brazier server/],
    [`list --server ${server.url} --state state.db`, {}, /--state has no effect/],
    ['state verify', {}, /do not work through a server/],
  ];
  for (const [command, env, words] of cases)
    expect(await user.run(command, { env })).toMatchObject({ status: 2, stderr: expect.stringMatching(words) });

  await user.ok(`list --server ${server.url}/v1/project/`);
  await server.close();
  expect(await user.run('list')).toMatchObject({ status: 1, stderr: expect.stringContaining('did not answer') });
  await user.ok('list --state state.db --os-cloud sandbox');
});

describe('in Keystone mode', () => {
  let server: Deployment;
  let url: string;
  let keystone: Awaited<ReturnType<typeof listenSandbox>>;
  beforeAll(async () => {
    server = await deploy({ enable_abandon: 'false' });
    keystone = await listenSandbox(server.sandbox);
    url = await server.listen(LOOPBACK);
    await server.work();
  });
  afterAll(() => Promise.all([server.close(), keystone.close()]));

  function signedIn(user: 'demo' | 'other'): Terminal {
    const auth = Object.entries(server.sandbox.credentials(user, keystone.url).auth);
    return clientOf(url, Object.fromEntries(auth.map(([name, value]) => [`OS_${name.toUpperCase()}`, value])));
  }

  const call = (name: string, ...args: unknown[]) =>
    [`/brazier/v1/${name}`, { args: JSON.stringify(encode(args)) }] as const;

  test("the user's own credentials sign in, within the policy and the project", async () => {
    using owner = signedIn('demo');
    using stranger = signedIn('other');
    const { id } = await owner.json('up web -t stack.yaml -e secrets.yaml');
    await owner.ok('plan web --destroy -o down.plan');
    const token = (await server.withRole('reader')).headers['x-auth-token'] as string;
    const asReader = (command: string) => owner.run(command, { env: { BRAZIER_SECRET: token } });
    const forbidden = (rule: string) => ({
      status: 2,
      stderr: expect.stringContaining(`not authorized to use ${rule}`),
    });

    for (const command of ['show web', 'events web', 'plan new -t stack.yaml'])
      expect(await asReader(command)).toMatchObject({ status: 0 });
    expect(await asReader('plan web -t stack.yaml')).toMatchObject(forbidden('stacks:update'));
    expect(await asReader('up new -t stack.yaml')).toMatchObject(forbidden('stacks:'));
    expect(await asReader('down web --plan down.plan')).toMatchObject(forbidden('stacks:'));
    expect(await asReader('suspend web')).toMatchObject(forbidden('actions:suspend'));
    expect(await stranger.run(`show ${id}`)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/not be found/),
    });
    expect((await owner.run('abandon web --yes')).stderr).toMatch(/Abandon is not supported/);
    owner.write('flavor.yaml', template({ flavor: { type: 'OS::Nova::Flavor', properties: { ram: 1, vcpus: 1 } } }));
    expect(await owner.run('up web --existing -t flavor.yaml --yes')).toMatchObject(forbidden('resource_types:'));

    const { stacks, close } = await connectStacks({ server: url, env: owner.env });
    const definition = await Promise.all([stacks.files('web'), stacks.environment('web'), stacks.template('web')]);
    expect(JSON.stringify(encode(definition))).not.toContain('hunter2');
    await expect(stacks.source('web')).rejects.toThrow('not supported');
    await expect(stacks.list({ allProjects: true })).rejects.toThrow('stacks:global_index');
    const details = await stacks.details('web', { nestedDepth: 1, select: ({ path }) => path.length === 2 });
    expect(details).toMatchObject([{ path: ['nested', 'note'] }]);
    await close();
  });

  test('objects are generated, imported, repaired and recovered through the server', async () => {
    using user = signedIn('other');
    const neutron = server.cloud(server.sandbox.credentials('other')).service('neutron');
    const { network } = await neutron.post<{ network: { id: string } }>('/networks', { network: { name: 'mine' } });

    expect(await user.json('generate -o found')).toMatchObject({ resources: [{ physical_resource_id: network.id }] });
    await user.ok(`up net -t network.yaml --import net=${network.id} --yes`);
    await neutron.put(`/networks/${network.id}`, { network: { name: 'changed' } });
    expect((await user.run('drift net')).status).toBe(3);
    await user.ok('drift net --repair');

    expect(await neutron.get(`/networks/${network.id}`)).toMatchObject({ network: { name: 'mine' } });
    await user.ok('forget net net --yes');
    await user.ok('recover again -t network.yaml --yes');
    expect(await user.ids('again')).toEqual({ net: network.id });
  });

  test("arguments that no client would send are refused, and a tenant cannot choose a stack's id", async () => {
    const source = {
      template: { name: 't', text: JSON.stringify(template({})) },
      environments: [],
      files: new Map(),
      parameters: new Map(),
    };
    const deep = Array.from({ length: 1000 }).reduce((inner) => [inner], []);
    const requests = [
      call('propose', 'a', source, { admit: true }),
      call('propose', 'a', source, { ifBusy: 'wait' }),
      call('propose', 'a', { ...source, parameters: new Map([['p', { kind: 'unknown' }]]) }),
      call('proposeDelete', 'a\0'),
      call('signal', 'a', 'b', new Map()),
      call('signal', 'a', 'b', deep),
      ['/brazier/v1/continue', { args: '[{"$":["map",7]}]' }] as const,
    ];
    for (const request of requests) expect((await server.demo.send('POST', ...request)).status).toBe(400);

    const adopt = { id: '11111111-1111-4111-8111-111111111111', resources: {} };
    const answer = await server.demo.ask('POST', ...call('propose', 'a', source, { adopt, keepIds: true }));
    expect(answer.failure.message).toContain('cannot confirm');
  });
});

test('what JSON cannot hold arrives unchanged', () => {
  const exact = new Exact(
    markSecret(
      map([
        ['2', float(1)],
        ['1', integer(2n ** 70n)],
      ]),
    ),
  );
  const data = [
    undefined,
    -0,
    Number.NaN,
    -Infinity,
    2n ** 70n,
    new Map([['a', { $: ['map', []] }]]),
    exact,
    JSON.parse('{"__proto__":1}'),
  ];
  expect(decode(JSON.parse(JSON.stringify(encode(data))))).toStrictEqual(data);
});
