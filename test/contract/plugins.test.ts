import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPlugins } from '../../src/app/plugins.ts';
import { defineResource } from '../../src/index.ts';
import { Terminal, template } from '../cli/terminal.ts';
import { createWorld, hot } from '../support/world.ts';

const EXAMPLE = join(import.meta.dirname, '../../examples/plugin');
const example = Object.fromEntries(
  ['snapshot.ts', 'stack.yaml'].map((name) => [name, readFileSync(join(EXAMPLE, name), 'utf8')]),
);
const stack = example['stack.yaml'] as string;

test('the example plug-in is documented, validated, planned and run', async () => {
  using user = new Terminal({ ...example, 'wrong.yaml': stack.replace('volume: {', 'volumes: {') });
  const plugin = '--plugin snapshot.ts';

  expect((await user.run('validate stack.yaml')).status).toBe(2);
  expect((await user.ok(`types Example::Cinder::Snapshot ${plugin}`)).stdout).toContain('Name or id of the volume.');
  const wrong = await user.run(`validate wrong.yaml ${plugin}`);
  expect(wrong.stdout + wrong.stderr).toContain('did you mean "volume"?');

  await user.ok(`up demo -t stack.yaml ${plugin}`);
  expect(await user.json(`outputs demo ${plugin}`)).toEqual({ size: 2 });
  expect((await user.ok(`plan demo -t stack.yaml --parameter label=second ${plugin}`)).stdout).toMatch(/first.*second/);
  const without = await user.run('down demo --yes');
  expect(without.stderr).toContain('--plugin');
  await user.ok(`down demo --yes ${plugin}`);
});

test('a type of a plug-in is recovered after a crash, and shows drift', async () => {
  await using world = await createWorld({ sandbox: true, modules: await loadPlugins(['snapshot.ts'], EXAMPLE) });
  const atFirst = world.sandbox.inventory();
  const crash = world.crashAt(/^POST .*\/snapshots$/);

  await world.up('demo', stack);

  expect(crash.fired).toBe(true);
  expect(world.sandbox.callsTo('cinder.createSnapshot')).toHaveLength(1);
  await world.cloud.service('cinder').put(`/snapshots/${(await world.ids('demo')).copy}`, { snapshot: { name: 'x' } });
  expect(await world.drift('demo')).toMatchObject([{ differences: [{ expected: 'first', actual: 'x' }] }]);
  await world.up('demo', stack, { repair: true });
  expect(await world.drift('demo')).toEqual([]);
  await world.down('demo');
  expect(world.sandbox.inventory()).toEqual(atFirst);
});

const SERVICE_PLUGIN = `
  import { inDescription, lookupOf, prop, restResource } from 'brazier';
  const service = { name: 'names', types: ['dns'], version: 'v2' };
  export const lookups = { 'names.zone': lookupOf({ service, noun: 'zone', path: '/zones' }) };
  export const types = [
    restResource({
      type: 'My::Zone',
      doc: 'A zone.',
      properties: { name: prop.string({ doc: 'Its name.' }), email: prop.string({ updatable: true, doc: 'Its keeper.' }) },
      attributes: { status: { doc: 'Its status.' } },
      api: { service, path: '/zones', noun: 'zone', marker: inDescription, updateMethod: 'PATCH', status: { ready: ['ACTIVE'], failed: ['ERROR'] } },
    }),
    restResource({
      type: 'My::Elsewhere',
      doc: 'Of a service that the cloud lacks.',
      properties: { zone: prop.string({ refersTo: 'names.zone', doc: 'A zone.' }) },
      api: { service: { name: 'absent', types: ['absent'] }, path: '/things', marker: inDescription },
    }),
  ];`;

test('a plug-in adds a service, and declares a REST type that is recovered, updated and deleted', async () => {
  using user = new Terminal({ 'zone.ts': SERVICE_PLUGIN });
  await using world = await createWorld({ sandbox: true, modules: await loadPlugins(['zone.ts'], user.folder) });
  const zone = (email: string) => hot({ zone: { type: 'My::Zone', properties: { name: 'a.test.', email } } });
  const crash = world.crashAt(/^POST .*\/zones$/);

  await world.up('s', zone('one@a.test'));
  await world.up('s', zone('two@a.test'));

  expect(crash.fired).toBe(true);
  expect(await world.cloud.service('designate').list('/zones', 'zones')).toMatchObject([{ email: 'two@a.test' }]);
  await expect(world.start('t', hot({ thing: { type: 'My::Elsewhere' } }))).rejects.toThrow(/absent is not available/);
  await world.down('s');
  expect(await world.cloud.service('designate').list('/zones', 'zones')).toEqual([]);
});

test("the reference's REST type runs as it is printed", async () => {
  const page = readFileSync(join(import.meta.dirname, '../../docs/plugin-reference.md'), 'utf8');
  using user = new Terminal({ 'manual.ts': /```ts\n(.*?)```/s.exec(page)?.[1] ?? '' });
  await using world = await createWorld({ sandbox: true, modules: await loadPlugins(['manual.ts'], user.folder) });
  const share = { type: 'OS::Manila::Share', properties: { name: 'home', share_protocol: 'NFS', size: 1 } };
  const outputs = { status: { value: { get_attr: ['copy', 'status'] } } };

  await world.up('files', hot({ share }));
  await world.up(
    'copy',
    hot({ copy: { type: 'Example::Manila::Snapshot', properties: { share: 'home' } } }, { outputs }),
  );

  expect(await world.outputs('copy')).toEqual({ status: 'available' });
  await world.down('copy');
  await world.down('files');
});

test('the ungrouped hooks of the first release are still called', async () => {
  const calls: string[] = [];
  const note = (name: string) => async () => void calls.push(name);
  const type = defineResource({
    type: 'My::Old',
    doc: 'Old.',
    local: true,
    properties: {},
    create: (ctx) => ctx.turn('key', async () => 'id'),
    async preflight(world) {
      calls.push(`preflight ${Object.keys(world.bequest()).sort()}`);
      return [];
    },
    suspend: note('suspend'),
    resume: note('resume'),
    snapshot: async () => ({ copy: calls.push('snapshot') }),
    deleteSnapshot: note('deleteSnapshot'),
    alwaysListens: true,
    refuseSignal: (payload) => (payload === 'bad' ? 'not that' : undefined),
    signal: note('signal'),
  });
  await using world = await createWorld({ sandbox: true, modules: await loadPlugins([{ types: [type] }]) });
  const { stacks } = world;

  await world.up('s', hot({ old: { type: 'My::Old' } }));
  await stacks.perform('s', 'suspend');
  await stacks.wait('s');
  await expect(stacks.signal('s', 'old', 'bad')).rejects.toThrow('not that');
  await stacks.signal('s', 'old', 'good');
  await stacks.perform('s', 'resume');
  await stacks.wait('s');
  const { id } = await stacks.snapshot('s', 'one');
  await stacks.wait('s');
  await stacks.deleteSnapshot('s', id);

  expect(calls).toEqual(['preflight environment,files', 'suspend', 'signal', 'resume', 'snapshot', 'deleteSnapshot']);
});

const TYPE = "defineResource({ type: 'My::Thing', doc: 'Mine.', local: true, properties: {}, create: () => 'id' })";
const ES_MODULE = `import { defineResource } from 'brazier'; export const types = [${TYPE}];`;

test.each([
  ['mine.mjs', { 'mine.mjs': "export * from './inner.mjs';", 'inner.mjs': ES_MODULE }],
  ['mine.cjs', { 'mine.cjs': `const { defineResource } = require('brazier'); exports.types = [${TYPE}];` }],
  [
    'mine',
    {
      'node_modules/mine/package.json': { name: 'mine', type: 'module', exports: { import: './main.js' } },
      'node_modules/mine/main.js': ES_MODULE,
    },
  ],
])('the plug-in %s gets the running Brazier, not a copy beside it', async (name, files) => {
  using user = new Terminal({
    ...files,
    'node_modules/brazier/index.js': "throw new Error('the copy was loaded');",
    'stack.yaml': template({ thing: { type: 'My::Thing' } }),
  });
  await user.ok(`up demo -t stack.yaml --plugin ${name}`);
  expect(await user.ids('demo')).toEqual({ thing: 'id' });
});

test.each([
  ['missing.ts', undefined, /neither a file nor a package/],
  ['broken.ts', 'export const = 1;', /cannot be loaded.*broken\.ts:1:13/s],
  ['empty.ts', 'export const type = [];', /must export "types"/],
  ['half.ts', ES_MODULE.replace('local:', 'suspension: { suspend() {} }, local:'), /needs a "suspension.resume"/],
  [
    'list.ts',
    `import { prop } from 'brazier'; prop.list(prop.string());`,
    /prop\.list was given a schema in place of its options.*prop\.listOf/,
  ],
  ['map.ts', `import { prop } from 'brazier'; prop.map({ key: prop.string() });`, /prop\.map was given a schema/],
  ['forgetful.ts', ES_MODULE.replace('local: true, ', ''), /forgetful\.ts.*My::Thing.*needs a "recover" handler/],
])('the plug-in %s is refused', async (name, text, message) => {
  using user = new Terminal(text === undefined ? {} : { [name]: text });
  expect(await user.run(`types --plugin ${name}`)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});
