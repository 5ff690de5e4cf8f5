import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DEFAULT_LIMITS, type Limits } from '../../src/template/limits.ts';
import { parseJsonText, toJsonText } from '../../src/template/value/plain.ts';
import { type MapValue, NULL, type Value } from '../../src/template/value/value.ts';
import { checkYaql, evaluateYaql, YaqlError } from '../../src/template/yaql/index.ts';
import { library } from '../../src/template/yaql/library/index.ts';

const [head = '', ...lines] = readFileSync(new URL('yaql/recorded.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n');
const data = (parseJsonText(head) as MapValue).entries.get('data') as Value;
const recorded: { expression: string; result?: string }[] = lines.map((line) => JSON.parse(line));

/** The result as Python's `json.dumps` writes it, or `undefined` for a `YaqlError`. */
function answer(expression: string, limits: Limits = DEFAULT_LIMITS): string | undefined {
  try {
    return toJsonText(evaluateYaql(expression, data, limits), { python: true });
  } catch (error) {
    if (error instanceof YaqlError) return undefined;
    throw error;
  }
}

test('expressions give what the Python library gives', () => {
  const differing = recorded
    .map(({ expression, result }) => ({ expression, python: result, ours: answer(expression) }))
    .filter(({ python, ours }) => python !== ours);
  expect(recorded.length).toBeGreaterThan(400);
  expect(differing).toEqual([]);
});

test.each([
  ['$.data == 1', /single "="/],
  ["'abc", /unterminated string at position 0/],
  ['$.data.where($ >', /unexpected end/],
  [`${'('.repeat(500)}1${')'.repeat(500)}`, /nested more than/],
])('a syntax error is found without data: %#', (expression, message) => {
  expect(() => checkYaql(expression)).toThrow(message);
});

test.each([
  ['[1].selct($)', /did you mean "select"/],
  ['where([1], $)', /"where" is a method/],
  ["'a' + 1", /"\+" does not take \(string, integer\)/],
  ["null.split(',')", /"split" does not take \(null/],
  ['range(3)[0]', /toList/],
  ['now()', /"now" is not supported/],
])('%s names its mistake', (expression, message) => {
  expect(() => evaluateYaql(expression, NULL, DEFAULT_LIMITS)).toThrow(message);
});

describe('budgets', () => {
  const limits = { ...DEFAULT_LIMITS, yaqlSteps: 50_000, stringLength: 100_000, patternMilliseconds: 20 };
  test.each([
    ['sequence()', /steps/],
    ['sequence().where(false).first()', /steps/],
    ['1.repeat().len()', /steps/],
    ['[1] * 1000000000', /steps/],
    ["'a' * 1000000000", /characters/],
    ["'{:999999999}'.format(1)", /characters/],
    ["range(60).aggregate($1 + $1, 'a')", /characters/],
    ['range(60).aggregate([$1, $1], 1)', /steps/],
    ['range(60).aggregate([$1, $1], 1) = 1', /steps/],
    ['range(60).aggregate($1 * $1, 3)', /bits/],
    ['pow(9, pow(9, 9))', /bits/],
    ['shiftBitsLeft(1, 99999999999)', /bits/],
    ['range(200).aggregate([$1], 1)', /nested deeper/],
    ['def(f, f($)) -> f(1)', /recurses too deeply|steps/],
    ["('a' * 50 + 'b') =~ '(?=a)(a+)+$'", /longer than the limit of 20 ms/],
  ])('%s is stopped', (expression, message) => {
    expect(() => evaluateYaql(expression, NULL, limits)).toThrow(message);
  });

  test('the default budget has room for queries over ten thousand items', () => {
    expect(answer("range(10000).select({n => $, s => 'x' + str($)}).where($.n mod 2 = 0).orderBy($.s).len()")).toBe(
      '5000',
    );
  });
});

describe('any text gives a value or a YaqlError', () => {
  const limits = { ...DEFAULT_LIMITS, yaqlSteps: 3000 };
  const holds = (texts: fc.Arbitrary<string>, numRuns: number): void =>
    fc.assert(
      fc.property(texts, (text) => {
        expect(() => answer(text, limits)).not.toThrow();
      }),
      { seed: 20261225, numRuns },
    );

  test('of any characters', () => holds(fc.string({ unit: 'binary' }), 500));

  test('made by splicing real expressions', () => {
    const sample = fc.constantFrom(...recorded.map(({ expression }) => expression));
    holds(
      fc.tuple(sample, sample, fc.nat(40), fc.nat(40)).map(([a, b, i, j]) => a.slice(0, i) + b.slice(j)),
      3000,
    );
  });

  test('that calls any function with any arguments', () => {
    const huge = `1${'0'.repeat(400)}`;
    const atoms = `$ $2 null true 0 -1 2 ${huge} -${huge} 1.5 float(nan) float(inf) '' 'a😀' '{:.400g}' '(a)|' [] [1,[a]] [[a,1]] {a=>[1]} set(1) sequence() regex(a) let(1) $.data.s`;
    const names = (form: 'function' | 'method') =>
      fc.constantFrom(...[...library[form].keys()].filter((name) => /^\w+$/.test(name)));
    const { expression } = fc.letrec<{ expression: string; list: string }>((tie) => ({
      list: fc.array(tie('expression'), { maxLength: 3 }).map(String),
      expression: fc.oneof(
        { maxDepth: 2, withCrossShrink: true },
        fc.constantFrom(...atoms.split(' ')),
        fc.tuple(names('function'), tie('list')).map(([name, list]) => `${name}(${list})`),
        fc.tuple(tie('expression'), names('method'), tie('list')).map(([on, name, list]) => `(${on}).${name}(${list})`),
        fc
          .tuple(tie('expression'), fc.constantFrom(...'+ - * / mod < = in =~ ->'.split(' ')), tie('expression'))
          .map((parts) => parts.join(' ')),
      ),
    }));
    holds(expression, 5000);
  });
});
