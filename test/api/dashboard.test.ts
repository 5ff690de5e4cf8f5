import { afterAll, expect, test } from 'vitest';
import { type Client, deploy, hot, testResource } from './server.ts';

const server = await deploy();
const { demo } = server;
afterAll(() => server.close());

const API = '/dashboard/api';
const idOf = (path: string) => path.split('/')[2] as string;
const template = (sections: object, name = 'main.yaml') => ({
  name,
  role: 'template',
  text: JSON.stringify(hot(sections)),
});
const plan = (client: Client, intent: object) => client.send('POST', `${API}/plan`, { kind: 'change', ...intent });

async function approve(intent: object) {
  const { stack } = await demo.ask('POST', `${API}/apply`, (await plan(demo, intent)).body.plan.approval);
  const path = `stacks/${stack.stack_name}/${stack.id}`;
  return { path, stack: await demo.settled(path) };
}

test('every route needs a token, hides other projects, and lets a reader change nothing', async () => {
  const stack = idOf(await demo.create('guarded', hot({ resources: { one: testResource() } })));
  const [other, reader, nobody] = [
    await server.client('other'),
    await server.withRole('reader'),
    demo.with({ 'x-auth-token': '' }),
  ];
  const below = `${API}/stacks/${stack}`;
  const reads = [
    '/events',
    '/steps',
    '/history',
    '/differences?from=1&to=1',
    '/values',
    '/drift',
    '/resource?name=one',
    '/attributes?name=one',
  ].map((path) => ['GET', below + path] as const);
  const changes = [
    ['GET', `${below}/draft`],
    ['POST', `${below}/action`, { action: 'suspend', revision: 1 }],
    ['POST', `${below}/protect`, { isProtected: true }],
    ['POST', `${below}/clear-hooks`, { name: 'one' }],
    ['POST', `${API}/check`, { stack, files: [template({})] }],
    ['POST', `${API}/add-files`, { stack, picked: [] }],
    ['POST', `${API}/plan`, { kind: 'delete', stack }],
  ] as const;
  for (const [method, path, body] of [...reads, ...changes, ['GET', below] as const]) {
    expect((await nobody.send(method, path, body)).status, path).toBe(401);
    expect((await other.send(method, path, body)).status, path).toBe(404);
  }
  for (const [method, path] of reads) expect((await reader.send(method, path)).status, path).toBe(200);
  for (const [method, path, body] of changes) expect((await reader.send(method, path, body)).status, path).toBe(403);
});

test("the API's rules for names and types hold, and a bad draft is refused with its cause", async () => {
  const refusal = async (intent: object) => (await plan(demo, intent)).body.error.message;
  expect(await refusal({ name: '1st', files: [template({})] })).toContain('Invalid stack name');
  const flavor = { type: 'OS::Nova::Flavor', properties: { ram: 1, vcpus: 1 } };
  expect(await refusal({ name: 'mine', files: [template({ resources: { flavor } })] })).toContain('not authorized');
  expect(await refusal({ name: 'mine', files: [] })).toContain('Exactly one');
  expect(await refusal({ name: 'mine', files: [1] })).toContain('list of objects');
  expect(await refusal({ name: 'mine', files: [template({}), { name: 'lost', role: 'environment' }] })).toContain(
    '(text)',
  );
});

test.each(['change', 'delete', 'rollback', 'repair'])(
  'a %s starts only from the state that was planned',
  async (kind) => {
    const resources = { one: testResource() };
    const path = await demo.create(`bound-${kind}`, hot({ resources }));
    const fail = { template: hot({ resources: { ...resources, bad: testResource({ fail: true }) } }) };
    if (kind === 'rollback') await demo.change('PUT', path, fail);
    const { approval } = (await plan(demo, { kind, stack: idOf(path), files: [template({})] })).body.plan;
    expect((await (await server.client('other')).send('POST', `${API}/apply`, approval)).status).toBe(400);
    expect((await (await server.withRole('reader')).send('POST', `${API}/apply`, approval)).status).toBe(403);

    await demo.change('PUT', path, { template: hot({ resources: { ...resources, theirs: testResource() } }) });
    expect(await demo.ask('POST', `${API}/apply`, approval)).toMatchObject({ kind: 'stale' });
    expect((await demo.settled(path)).stack_status).toBe('UPDATE_COMPLETE');
    expect((await demo.get(`${path}/resources`)).resources).toHaveLength(2);
  },
);

test('a cancel stops only the operation that was shown', async () => {
  const hanging = (name: string) => hot({ resources: { [name]: testResource({ action_wait_secs: { create: -1 } }) } });
  const path = await demo.start('cancelled', hanging('first'));
  const below = `${API}/stacks/${idOf(path)}`;
  const running = async () => (await demo.get(`${below}/draft`)).stack.running.id;
  const cancel = (operation?: string) =>
    demo.send('POST', `${below}/action`, { action: 'cancel', operation, revision: 1 });
  const first = await running();
  await demo.ask('PUT', path, { template: hanging('second') });
  for (const operation of [first, undefined]) expect((await cancel(operation)).status).toBe(409);
  expect((await cancel(await running())).status).toBe(200);
  expect((await demo.settled(path)).stack_status).toBe('UPDATE_FAILED');
});

test('a suspend applies only to the revision that was shown', async () => {
  const path = await demo.create('shown', hot({ resources: { one: testResource() } }));
  const below = `${API}/stacks/${idOf(path)}`;
  const { revision } = (await demo.get(`${below}/draft`)).stack;
  await demo.change('PUT', path, { template: hot({ resources: { two: testResource() } }) });
  const suspend = (shown: number) => demo.send('POST', `${below}/action`, { action: 'suspend', revision: shown });
  expect((await suspend(revision)).status).toBe(409);
  expect((await suspend(revision + 1)).status).toBe(200);
  expect((await demo.settled(path)).stack_status).toBe('SUSPEND_COMPLETE');
});

test("the project's limit on stacks holds, and a revoked token that is still cached gets a 401", async () => {
  await using own = await deploy({ max_stacks_per_project: '1' });
  const files = [template({ resources: { net: { type: 'OS::Neutron::Net' } } })];
  const approvals = [];
  for (const name of ['a', 'b']) approvals.push((await plan(own.demo, { name, files })).body.plan.approval);
  const answers = await Promise.all(approvals.map((approval) => own.demo.send('POST', `${API}/apply`, approval)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 400]);

  const keystone = own.cloud(own.sandbox.credentials('admin')).service('keystone');
  await keystone.delete('/auth/tokens', { headers: { 'x-subject-token': own.demo.headers['x-auth-token'] } });
  expect((await plan(own.demo, { name: 'c', files })).status).toBe(401);
});

test("a draft's names mean its own files, relative to the one that names them, and never the server's", async () => {
  const reads = (get_file: string) => ({
    resources: { one: testResource({ value: { get_file } }) },
    outputs: { text: { value: { get_attr: ['one', 'output'] } } },
  });
  const files = [
    template({
      resources: { part: { type: 'parts/part.yaml' } },
      outputs: { text: { value: { get_attr: ['part', 'text'] } } },
    }),
    { ...template(reads('boot.sh'), 'parts/part.yaml'), role: 'file' },
    { name: 'boot.sh', role: 'file', text: 'outer' },
    { name: 'parts/boot.sh', role: 'file', text: 'inner' },
  ];
  expect((await approve({ name: 'linked', files })).stack.outputs).toMatchObject([{ output_value: 'inner' }]);
  const { body } = await plan(demo, { name: 'nosy', files: [template(reads(import.meta.filename))] });
  expect(body).toMatchObject({ kind: 'invalid', diagnostics: [{ code: 'missing-file' }] });
});

test("an update lays the form over the stack's values, whose secrets stay on the server", async () => {
  const text = { type: 'string', default: 'default' };
  const parameters = {
    kept: text,
    typed: text,
    reset: text,
    overridden: text,
    secret: { type: 'string', hidden: true },
  };
  const given = { kept: 'old', typed: 'old', reset: 'old', overridden: 'old' };
  const environment = { parameters: { secret: 'hunter2' } };
  const stack = idOf(await demo.create('layered', hot({ parameters }), { parameters: given, environment }));
  const stored = await demo.get(`${API}/stacks/${stack}/draft`);
  const unhidden = template({ parameters: { ...parameters, secret: { type: 'string' } } });
  const checked = await demo.ask('POST', `${API}/check`, { stack, files: [unhidden, ...stored.files.slice(1)] });
  expect(checked.form.fields.at(-1)).toMatchObject({ name: 'secret', origin: 'environment' });
  expect(JSON.stringify([stored, checked])).not.toContain('hunter2');

  const files = [...stored.files, { name: 'more.yaml', role: 'environment', text: 'parameters: {overridden: new}' }];
  const updated = await approve({ stack, files, parameters: { typed: 'new', reset: null } });
  expect(updated.stack.parameters).toMatchObject({ kept: 'old', typed: 'new', reset: 'default', overridden: 'new' });
});

test('a feed sends everything once, then only what changes, and ends when the server stops', async () => {
  await using own = await deploy();
  const url = await own.listen({ host: '127.0.0.1', port: 0 });
  const path = await own.demo.create('fed', hot({ resources: { same: testResource(), gone: testResource() } }));
  const response = await fetch(`${url}${API}/stacks/${idOf(path)}`, { headers: own.demo.headers });
  await own.demo.change('PUT', path, { template: hot({ resources: { same: testResource() } }) });

  let text = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (text.includes('"stack_status":"UPDATE_COMPLETE"')) void own.close();
  }
  const [first, ...later] = text.match(/^data: .*$/gm).map((line) => JSON.parse(line.slice('data: '.length)).resources);
  expect(first.changed.map(([key]) => key).sort()).toEqual(['["gone"]', '["same"]']);
  expect(later.flatMap(({ removed }) => removed)).toEqual(['["gone"]']);
  expect(later.flatMap(({ changed }) => changed.map(([key]) => key))).not.toContain('["same"]');
});
