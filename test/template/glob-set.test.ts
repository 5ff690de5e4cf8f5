import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GlobSet } from '../../src/template/environment/glob-set.ts';

const AS_REGEXP: Record<string, string> = { '*': '.*', '?': '.', '[!a]': '[^a]' };

test('a set of wildcards finds exactly those that match, in their order', () => {
  const token = fc.constantFrom('a', 'b', 'abababab', '😀', '*', '?', '[ab]', '[!a]', '[a-c]');
  const name = fc.string({ unit: fc.constantFrom('a', 'b', 'c', 'abab', '😀'), maxLength: 6 });
  fc.assert(
    fc.property(fc.array(fc.array(token, { maxLength: 4 }), { maxLength: 12 }), name, (patterns, text) => {
      const matching = patterns.filter((tokens) =>
        new RegExp(`^${tokens.map((each) => AS_REGEXP[each] ?? each).join('')}$`, 'u').test(text),
      );
      const set = new GlobSet(patterns.map((tokens) => tokens.join('')));
      expect(set.matching(text)).toEqual(matching.map((tokens) => tokens.join('')));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a name is tried only against the wildcards that share text with it', () => {
  const set = new GlobSet(Array.from({ length: 4000 }, (_, index) => `*long_common_prefix_${index}_*`));
  let tried = 0;
  expect(set.matching('a_long_common_prefix_3210_b', () => tried++)).toEqual(['*long_common_prefix_3210_*']);
  expect(tried).toBeLessThan(30);
});
