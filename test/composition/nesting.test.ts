import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resource } from '../scenarios/kit.ts';
import { createWorld, hot } from '../support/world.ts';

const beside = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8');
const value = (held: unknown, rest?: object) => resource('OS::Heat::Value', { value: held }, rest);
const attribute = (...path: unknown[]) => ({ value: { get_attr: path } });

const echo = (prefix: string) =>
  hot(
    { held: value({ list_join: ['', [prefix, { get_param: 'text' }]] }) },
    { parameters: { text: { type: 'string', default: 'usual' } }, outputs: { text: attribute('held', 'value') } },
  );

test('groups, chains and configs give the outputs that Heat gave', async () => {
  await using world = await createWorld({ sandbox: true });
  await world.up('s', beside('composition.yaml'));
  const withoutBoundary = (json: string): unknown => JSON.parse(json.replace(/={15}\w+==/g, 'BOUNDARY'));
  expect(withoutBoundary(JSON.stringify(await world.outputs('s')))).toEqual(
    withoutBoundary(beside('composition.heat-outputs.json')),
  );
  await world.down('s');
});

test('a change in the innermost file reaches the root output, and touches nothing beside it', async () => {
  await using world = await createWorld({ sandbox: true });
  const middle = hot(
    { inner: resource('inner.yaml', { text: 'given' }), bystander: value(1) },
    { outputs: { text: attribute('inner', 'text') } },
  );
  const root = hot(
    { middle: resource('middle.yaml'), user: value({ get_attr: ['middle', 'text'] }) },
    { outputs: { text: attribute('user', 'value'), deep: attribute('middle', 'resource.inner.text') } },
  );
  await world.up('s', root, { files: { 'middle.yaml': middle, 'inner.yaml': echo('old ') } });
  const [ids, earlier] = [await world.ids('s'), (await world.history('s')).length];

  await world.up('s', root, { files: { 'middle.yaml': middle, 'inner.yaml': echo('new ') } });
  expect(await world.outputs('s')).toEqual({ text: 'new given', deep: 'new given' });
  expect(await world.ids('s')).toEqual(ids);
  expect((await world.history('s')).slice(earlier).join()).not.toContain('bystander');
});

test('the registry maps by name, by wildcard and for one resource, in members of groups too', async () => {
  await using world = await createWorld({ sandbox: true });
  const template = hot(
    {
      named: resource('My::Echo'),
      particular: resource('My::Echo'),
      wild: resource('Mine::Value', { value: 'wild' }),
      group: resource('OS::Heat::ResourceGroup', { count: 2, resource_def: resource('My::Echo', { text: '%index%' }) }),
    },
    {
      outputs: {
        ...Object.fromEntries(['named', 'particular', 'group'].map((name) => [name, attribute(name, 'text')])),
        wild: attribute('wild', 'value'),
      },
    },
  );
  const mappedTo = (file: string) => ({
    files: { 'a.yaml': echo('a:'), 'b.yaml': echo('b:') },
    environment: {
      parameter_defaults: { text: 'inherited' },
      resource_registry: {
        'My::Echo': file,
        'Mine::*': 'OS::Heat::*',
        resources: { particular: { 'My::Echo': 'b.yaml' } },
      },
    },
  });
  await world.up('s', template, mappedTo('a.yaml'));
  const outputs = { named: 'a:inherited', particular: 'b:inherited', group: ['a:0', 'a:1'], wild: 'wild' };
  expect(await world.outputs('s')).toEqual(outputs);

  await world.up('s', template, mappedTo('b.yaml'));
  expect(await world.outputs('s')).toEqual({ ...outputs, named: 'b:inherited', group: ['b:0', 'b:1'] });

  await world.up('s', template, mappedTo('OS::Heat::None'));
  expect(await world.outputs('s')).toEqual({ ...outputs, named: null, group: [null, null] });
  expect(Object.keys(await world.ids('s'))).not.toContain('named.held');
});

test.each([
  [false, 30],
  [true, 10],
])('a chain with concurrent: %s makes three delays of 10 s in %i s', async (concurrent, seconds) => {
  await using world = await createWorld({ sandbox: true });
  const resources = Array(3).fill('OS::Heat::Delay');
  const chain = resource('OS::Heat::ResourceChain', { resources, concurrent, resource_properties: { min_wait: 10 } });
  const start = world.clock.now();
  await world.up('s', hot({ chain }));
  expect(Math.floor((world.clock.now() - start) / 5000) * 5).toBe(seconds);
});

test('a failure deep inside names its whole path', async () => {
  await using world = await createWorld({ sandbox: true });
  const files = { 'inner.yaml': hot({ broken: resource('OS::Heat::TestResource', { fail: true }) }) };
  const group = resource('OS::Heat::ResourceGroup', { resource_def: { type: 'inner.yaml' } });
  const { stack_status, stack_status_reason } = await world.tryUp('s', hot({ group }), { files });
  expect(stack_status).toBe('CREATE_FAILED');
  expect(stack_status_reason).toMatch(/group.*0.*broken/);
  await world.down('s');
});

test.each(['__proto__', 'constructor', 'toString'])('%s is an ordinary name and key everywhere', async (key) => {
  await using world = await createWorld({ sandbox: true });
  const inner = hot({}, { parameters: { [key]: { type: 'json' } }, outputs: { [key]: { value: { get_param: key } } } });
  const holding = (text: string) =>
    hot(
      {
        [key]: resource('inner.yaml', { [key]: { [key]: text } }, { metadata: { [key]: text } }),
        group: resource('OS::Heat::ResourceGroup', { resource_def: value({ get_attr: [key, key] }) }),
        config: resource('OS::Heat::StructuredConfig', { config: { get_attr: [key, key] } }),
        disk: resource('OS::Cinder::Volume', { size: 1, metadata: { get_attr: [key, key] } }),
      },
      {
        outputs: {
          [key]: attribute('group', 'resource.0.value'),
          config: attribute('config', 'config'),
          disk: attribute('disk', 'metadata_values'),
        },
      },
    );
  for (const text of ['first', 'second']) {
    await world.up('s', holding(text), { files: { 'inner.yaml': inner } });
    const held = `{"${key}":"${text}"}`;
    expect(JSON.stringify(await world.outputs('s'))).toBe(`{"${key}":${held},"config":${held},"disk":${held}}`);
    expect(JSON.stringify(await world.stacks.metadata('s', key))).toBe(held);
    expect(await world.drift('s')).toEqual([]);
  }
  await world.down('s');
});
