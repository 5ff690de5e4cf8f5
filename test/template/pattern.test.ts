import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { checkPattern, matchesPattern, PatternError } from '../../src/template/regex/pattern.ts';

const [texts, ...recorded]: [string[], ...{ pattern: string; accepts?: string[] }[]] = JSON.parse(
  `[${readFileSync(new URL('pattern/recorded.jsonl', import.meta.url), 'utf8')
    .trim()
    .replaceAll('\n', ',')}]`,
);

function isValid(pattern: string): boolean {
  try {
    checkPattern(pattern);
    return true;
  } catch (error) {
    if (error instanceof PatternError) return false;
    throw error;
  }
}

const acceptedBy = (pattern: string): string[] | undefined =>
  isValid(pattern) ? texts.filter((text) => matchesPattern(pattern, text, { patternMilliseconds: 5000 })) : undefined;

test("patterns accept what they accept in Python's re", () => {
  const differing = recorded
    .map(({ pattern, accepts }) => ({ pattern, python: accepts, ours: acceptedBy(pattern) }))
    .filter(({ python, ours }) => JSON.stringify(python) !== JSON.stringify(ours));
  expect(recorded.length).toBeGreaterThan(100);
  expect(differing).toEqual([]);
});

test('a pattern that would backtrack for ever is answered', () => {
  expect(matchesPattern('(a+)+$', `${'a'.repeat(50_000)}b`, DEFAULT_LIMITS)).toBe(false);
});

test('one that also needs a lookahead is stopped at the limit', () => {
  expect(() => matchesPattern('(?=a)(a+)+$', `${'a'.repeat(60)}b`, { patternMilliseconds: 10 })).toThrow(
    /longer than the limit of 10 ms/,
  );
});

test('what cannot be translated is refused by name', () => {
  expect(() => checkPattern('(a)?(?(1)b|c)')).toThrow(/conditional groups are not supported/);
});

test('any pattern that passes the check can be matched', () => {
  const unit = fc.constantFrom(
    ...String.raw`a é 😀 . ^ $ | ( ) (?: (?= (?<! (?> (?i: (?P<n> (?P=n) [ [^ ] - * + ? {2} {,3} { \ \1 \b \W \S \ud800`.split(
      ' ',
    ),
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 7 }), (pattern) => {
      if (isValid(pattern))
        expect(matchesPattern(pattern, 'aé 😀', { patternMilliseconds: 5000 })).toBeTypeOf('boolean');
    }),
    { seed: 20261225, numRuns: 3000 },
  );
});
