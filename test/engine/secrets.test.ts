import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markEchoes, redact, SecretSet } from '../../src/engine/source/secrets.ts';
import type { Instance } from '../../src/engine/state/instance.ts';
import { ResourceFailure } from '../../src/provider/context.ts';
import { defineResource } from '../../src/provider/resource-type.ts';
import { prop } from '../../src/provider/schema-builders.ts';
import { toPlain } from '../../src/template/value/plain.ts';
import { list, map, markSecret, string } from '../../src/template/value/value.ts';
import { createWorld, hot } from '../support/world.ts';
import { outputs, thing } from './support.ts';

const SECRET = 'hunter2 "quoted"';
const parameters = { password: { type: 'string', hidden: true } };

const tattler = defineResource({
  type: 'Test::Tattler',
  doc: 'Fails as a cloud does that quotes the request.',
  properties: { text: prop.string({ doc: 'What it quotes.' }) },
  create(_ctx, { text }) {
    throw new ResourceFailure(`bad request: ${text} in ${JSON.stringify({ text })}`);
  },
});

test('a hidden value shows nowhere, though it flows into a nested stack and comes back in an error', async () => {
  await using world = await createWorld({ modules: [{ types: [tattler] }] });
  const plain = { get_param: 'plain' };
  const child = hot(
    {
      quiet: thing({ value: plain }),
      loud: { type: 'Test::Tattler', properties: { text: { list_join: ['-', ['x', plain]] } }, depends_on: 'quiet' },
    },
    { parameters: { plain: { type: 'string' } } },
  );
  const member = { type: 'child.yaml', properties: { plain: { get_param: 'password' } } };
  const template = hot(
    { group: { type: 'OS::Heat::ResourceGroup', properties: { resource_def: member } } },
    { parameters },
  );
  const options = { files: { 'child.yaml': child }, parameters: { password: SECRET } };
  const shown: unknown[] = [await world.plan('s', template, options), await world.tryUp('s', template, options)];
  expect(shown[1]).toMatchObject({ stack_status_reason: expect.stringContaining('bad request: ******') });

  const { stacks } = world;
  for (const { id } of await stacks.list({ includeNested: true })) {
    shown.push(
      await stacks.show(id),
      await stacks.events(id),
      toPlain(await stacks.template(id)),
      toPlain(await stacks.environment(id)),
    );
    for (const { resource_name } of await stacks.resources(id)) shown.push(await stacks.resource(id, resource_name));
  }
  shown.push(await world.plan('s', template, { ...options, parameters: { password: 'hunter2 again' } }));
  expect(shown.length).toBeGreaterThan(15);
  expect(JSON.stringify(shown)).not.toContain('hunter2');
});

test('a declared output, and an attribute that is asked for by name, give the real value', async () => {
  await using world = await createWorld();
  const template = hot(
    { random: { type: 'OS::Heat::RandomString' } },
    { parameters, ...outputs({ given: { get_param: 'password' }, made: { get_attr: ['random', 'value'] } }) },
  );
  await world.up('s', template, { parameters: { password: SECRET } });
  const { given, made } = await world.outputs('s');
  expect([given, made]).toEqual([SECRET, expect.stringMatching(/^\w{32}$/)]);
  expect((await world.stacks.resource('s', 'random')).attributes.value?.toJSON()).toBe('******');
  expect((await world.stacks.resource('s', 'random', { attributes: ['value'] })).attributes.value?.toJSON()).toBe(made);
});

test('a set of secrets masks and marks exactly what a plain search for each would', () => {
  const piece = fc.constantFrom('ab', 'abab', 'YWJhYg==', '"', '\\"', '%22', ' ', '0::1', '::1', 'é');
  const text = fc.string({ unit: piece, maxLength: 4 });
  const instance = { applied: { given: map() }, pendingUpdates: [] } as unknown as Instance;
  fc.assert(
    fc.property(fc.uniqueArray(text.filter(Boolean)), text, (secrets, message) => {
      const set = new SecretSet();
      set.add(markSecret(list(secrets.map(string))));
      expect(set.markEchoes(string(message), instance)).toEqual(markEchoes(string(message), secrets));
      expect(set.redact(message) === message).toBe(redact(message, secrets) === message);
      for (const secret of secrets) if (secret.length >= 4) expect(set.redact(message)).not.toContain(secret);
    }),
    { seed: 1, numRuns: 500 },
  );
});
