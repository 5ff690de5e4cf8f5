import { expect, test } from 'vitest';
import { validate } from '../../src/app/validate.ts';
import { renderDiagnostic } from '../../src/template/diagnostics/render.ts';
import { createWorld, hot, sourceOf, type UpOptions } from '../support/world.ts';
import { HEAD } from './evaluate.ts';

const notesOf = async (text: string, options?: UpOptions): Promise<string[]> =>
  (await validate(sourceOf(HEAD + text, options))).notes.map(({ message }) => message);

const parameter = (type: string, value: string): string => `parameters: {p: {type: ${type}, default: ${value}}}`;
const property = (type: string, properties: string): string =>
  `resources: {r: {type: ${type}, properties: {${properties}}}}`;

test.each([
  [parameter('string', '1.10'), '1.1'],
  [parameter('string', '0755'), '493'],
  [parameter('string', '0x1F'), '31'],
  [parameter('string', 'NO'), 'False'],
  [parameter('number', '010'), '8'],
  [parameter('comma_delimited_list', '[3.9, 3.10]'), '3.1'],
  [parameter('json', '{mode: 0644, debug: yes}'), '420'],
  [parameter('json', '{3.10: python}'), '3.1'],
  [property('OS::Neutron::Net', 'name: off'), 'False'],
  [property('OS::Cinder::Volume', 'size: 1, metadata: {version: 2.20}'), '2.2'],
  ['outputs: {o: {value: {str_replace: {template: X, params: {X: on}}}}}', 'True'],
])('an unquoted value that changes is noted: %s', async (text, becomes) => {
  expect(await notesOf(text)).toEqual([expect.stringContaining(`becomes "${becomes}"`)]);
});

test.each([
  parameter('string', '"1.10"'),
  parameter('string', '1.5'),
  parameter('string', '755'),
  parameter('number', '1.10'),
  parameter('boolean', 'yes'),
  property('OS::Neutron::Net', 'shared: no'),
])('a value that keeps its meaning is not: %s', async (text) => {
  expect(await notesOf(text)).toEqual([]);
});

test('values in an environment are noted by the type of their parameter, and hidden ones are not shown', async () => {
  const text = `${HEAD}parameters: {v: {type: string}, n: {type: number}, pin: {type: string, hidden: true}}`;
  const environment = 'parameters: {v: 1.10, n: 2.50, pin: 01234}';
  const { notes } = await validate(sourceOf(text, { environment }));
  const shown = notes.map((note) => renderDiagnostic(note, () => environment));
  expect(shown).toEqual([expect.stringContaining('becomes "1.1"'), expect.stringContaining('this hidden value')]);
  expect(shown.join()).not.toMatch(/1234|668/);
});

test('a key of parameter_defaults that no template has is noted', async () => {
  const { notes } = await validate(
    sourceOf(hot({ part: { type: 'part.yaml' } }), {
      files: { 'part.yaml': `${HEAD}parameters: {flavor: {type: string}}` },
      environment: 'parameter_defaults:\n  flavor: a\n  flavour: b',
    }),
  );
  expect(notes).toMatchObject([{ code: 'unused-default', span: { line: 3 }, help: 'did you mean "flavor"?' }]);
});

test('an entry of removal_policies that matches no member is noted', async () => {
  const group = (...resource_list: string[]): object =>
    hot({
      group: {
        type: 'OS::Heat::ResourceGroup',
        properties: {
          count: 3,
          resource_def: { type: 'OS::Heat::TestResource' },
          removal_policies: [{ resource_list }],
        },
      },
    });
  const entries = (notes: readonly { message: string }[] = []) =>
    notes.map(({ message }) => /"(.*)"/.exec(message)?.[1]);
  expect(entries((await validate(sourceOf(group('1', 'web-2', '17')))).notes)).toEqual(['web-2', '17']);

  await using world = await createWorld({ sandbox: true });
  await world.up('s', group());
  const removing = group('1', (await world.ids('s'))['group.0'] as string, '3', 'web-2');
  expect(entries((await world.plan('s', removing)).notes)).toEqual(['3', 'web-2']);
  await world.up('s', removing);
  expect(entries((await world.plan('s', removing)).notes)).toEqual(['web-2']);
});
