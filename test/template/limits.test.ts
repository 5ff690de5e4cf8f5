import { expect, test } from 'vitest';
import { collectSource } from '../../src/app/source-loader/collect-source.ts';
import { validate } from '../../src/app/validate.ts';
import { isError } from '../../src/template/diagnostics/diagnostic.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { resource } from '../scenarios/kit.ts';
import { createWorld, hot, sourceOf } from '../support/world.ts';
import { BOMBS } from './bombs.ts';

/** Smaller than the defaults, so that each is reached sooner. */
const limits = { ...DEFAULT_LIMITS, resources: 2000, valueNodes: 150_000, yaqlSteps: 200_000, patternMilliseconds: 20 };

test.each(Object.entries(BOMBS))('%s is refused', async (_, { files, says }) => {
  const texts = files();
  const { value: source, diagnostics } = await collectSource({
    template: 'main.yaml',
    cwd: '/bomb',
    limits,
    read: async (url, most) => Buffer.from((texts[url.pathname.slice('/bomb/'.length)] as string).slice(0, most + 1)),
  });
  const errors = (
    source && diagnostics.length === 0 ? (await validate(source, { limits })).diagnostics : diagnostics
  ).filter(isError);
  expect(errors.map(({ message }) => message)).toEqual([expect.stringMatching(says)]);
});

test('many members that each do ordinary work are within the limits', async () => {
  const script = { str_replace: { template: 'echo NAME\n'.repeat(100), params: { NAME: 'me' } } };
  const files = { 'member.yaml': hot({ script: resource('OS::Heat::Value', { value: script }) }) };
  const group = resource('OS::Heat::ResourceGroup', { count: 900, resource_def: { type: 'member.yaml' } });
  const tight = { ...limits, valueNodes: 25_000 };
  expect((await validate(sourceOf(hot({ group }), { files }), { limits: tight })).diagnostics).toEqual([]);
});

test('a count that is known only once resources exist fails its group, and the stack can be deleted', async () => {
  await using world = await createWorld({ sandbox: true });
  const { stack_status_reason } = await world.tryUp(
    's',
    hot({
      size: resource('OS::Heat::TestResource', { value: '1000000000' }),
      group: resource('OS::Heat::ResourceGroup', {
        count: { get_attr: ['size', 'output'] },
        resource_def: { type: 'OS::Heat::None' },
      }),
    }),
  );
  expect(stack_status_reason).toContain('Maximum resources per stack exceeded');
  await world.down('s');
});

test.each([1000, 100_000])(
  'a template with too many resources is refused when valueNodes is %i',
  async (valueNodes) => {
    const many = hot(Object.fromEntries(Array.from({ length: 41 }, (_, index) => [index, { type: 'OS::Heat::None' }])));
    const { diagnostics } = await validate(sourceOf(many), { limits: { resources: 40, valueNodes } });
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining('per stack exceeded (40)') }]);
  },
);

test('checking stops after 500 errors', async () => {
  const misspelled = Array.from({ length: 1500 }, (_, index) => [`r${index}`, { type: `OS::Heat::Nome${index}` }]);
  expect((await validate(sourceOf(hot(Object.fromEntries(misspelled))))).diagnostics).toHaveLength(500);
});
