import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { systemRandom as random } from '../../src/runtime/random.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { deploy, hot } from './server.ts';

const root = mkdtempSync(join(tmpdir(), 'brazier-global-'));
afterAll(() => rmSync(root, { recursive: true }));

function folderWith(name: string, files: Record<string, object | string>): string {
  mkdirSync(join(root, name));
  for (const [file, content] of Object.entries(files))
    writeFileSync(join(root, name, file), typeof content === 'string' ? content : JSON.stringify(content));
  return join(root, name);
}

const greeter = (value: unknown) =>
  hot({ description: 'Greets.', parameters: { who: { type: 'string' } }, outputs: { said: { value } } });
const templates = folderWith('templates', {
  'greeter.yaml': greeter({ list_join: [' ', [{ get_file: 'word.txt' }, { get_param: 'who' }]] }),
  'word.txt': 'hello',
});
const environment_dir = folderWith('environment.d', {
  '10-first.yaml': { resource_registry: { 'Site::Value': 'OS::Heat::None' }, parameters: { ignored: 1 } },
  '20-site.yaml': {
    resource_registry: {
      'Site::Greeter': pathToFileURL(join(templates, 'greeter.yaml')).href,
      'Site::Near': '../templates/greeter.yaml',
      'Site::Value': 'OS::Heat::Value',
    },
    parameter_defaults: { who: 'site', unrelated: 1 },
  },
});

const template = hot({
  resources: {
    far: { type: 'Site::Greeter' },
    near: { type: 'Site::Near', properties: { who: 'you' } },
    value: { type: 'Site::Value', properties: { value: 'kept' } },
  },
  outputs: {
    all: { value: [{ get_attr: ['far', 'said'] }, { get_attr: ['near', 'said'] }, { get_attr: ['value', 'value'] }] },
  },
});

test("the global environment comes before a stack's own, at every door, and is not shown as the stack's", async () => {
  await using server = await deploy({ environment_dir });
  const { demo } = server;
  expect(server.lines).toContainEqual(
    expect.objectContaining({ msg: expect.stringContaining('"parameters" has no effect') }),
  );
  expect((await demo.ask('POST', 'validate', { template })).Environment.resource_registry).toEqual({ resources: {} });
  const path = await demo.create('web', template);
  expect((await demo.settled(path)).outputs[0].output_value).toEqual(['hello site', 'hello you', 'kept']);
  expect(await demo.get(`${path}/files`)).toEqual({});
  expect((await demo.get(`${path}/environment`)).resource_registry).toEqual({ resources: {} });

  const { files } = await demo.get(`/dashboard/api/stacks/${path.split('/')[2]}/draft`);
  expect(files).toMatchObject([{ role: 'template' }]);
  expect((await demo.ask('POST', '/dashboard/api/check', { files })).diagnostics).toEqual([]);

  const patched = await demo.change('PATCH', path, {
    environment: { resource_registry: { 'Site::Near': 'mine.yaml' }, parameter_defaults: { who: 'me' } },
    files: { 'mine.yaml': JSON.stringify(greeter('mine')) },
  });
  expect(patched.outputs[0].output_value).toEqual(['hello me', 'mine', 'kept']);

  expect((await demo.get('resource_types?name=Site')).resource_types).toEqual(['Site::Greeter', 'Site::Near']);
  expect((await demo.get('resource_types/Site::Greeter')).properties.who.type).toBe('string');
});

test("another stack gets its own server's global environment, and none is sent to an orchestration service", async () => {
  const sandbox = new Sandbox({ clock, random });
  const sent: string[] = [];
  const transport: Transport = async (request) => {
    if (!request.url.startsWith('http://heat.invalid')) return sandbox.transport(request);
    sent.push(request.body ?? '');
    return { status: 400, headers: {}, body: '{}' };
  };
  await using server = await deploy({ environment_dir }, { sandbox, transport });
  const parent = hot({
    resources: { remote: { type: 'OS::Heat::Stack', properties: { template: JSON.stringify(template) } } },
    outputs: { all: { value: { get_attr: ['remote', 'outputs', 'all'] } } },
  });
  const path = await server.demo.create('parent', parent);
  expect((await server.demo.settled(path)).outputs[0].output_value).toEqual(['hello site', 'hello you', 'kept']);

  sandbox.register({ type: 'orchestration', name: 'heat', url: 'http://heat.invalid/v1/%(project_id)s' });
  await (await server.client('demo')).send('POST', 'stacks', { stack_name: 'sent', template: parent });
  expect(sent.map((body) => JSON.parse(body))).toMatchObject([{ template: JSON.stringify(template) }]);
  expect(sent.join()).not.toMatch(/hello|greeter|"site"/);
});

test.each([
  [{ 'a.yaml': 'resource_registry:\n  A::B: gone.yaml\n' }, /a\.yaml:2: Could not fetch .*gone\.yaml/],
  [{ 'a.yaml': '\nregistry: {}\n' }, /a\.yaml:2: environment has wrong section "registry"/],
])('a faulty folder stops the server, naming the place: %j', async (files, message) => {
  const folder = folderWith(`bad-${String(message).length}`, files);
  await expect(deploy({ environment_dir: folder })).rejects.toThrow(message);
});
