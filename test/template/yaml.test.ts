import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import type { Json } from '../../src/runtime/json.ts';
import { isError } from '../../src/template/diagnostics/diagnostic.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { parseYaml } from '../../src/template/parse/yaml.ts';
import {
  decodeValue,
  encodeValue,
  fromPlain,
  parseJsonText,
  toJsonText,
  toPlain,
} from '../../src/template/value/plain.ts';
import { selectPath } from '../../src/template/value/select-path.ts';
import { list, type MapValue, markSecret, sameValue, UNKNOWN } from '../../src/template/value/value.ts';
import { places } from './evaluate.ts';

const parse = (text: string): ReturnType<typeof parseYaml> => parseYaml({ name: 'a.yaml', text }, DEFAULT_LIMITS);

describe('values', () => {
  // The expected values are PyYAML's.
  test.each([
    ['a: |\n  x', '{"a":"x"}'],
    ['a: |\n  x\n', '{"a":"x\\n"}'],
    ['a:\n|\n  x\nb: 1', '{"a":"x\\n","b":1}'],
    ['a: {b: c\nd}', '{"a":{"b":"c d"}}'],
    ['a: [b:c, d: e, {f}]', '{"a":["b:c",{"d":"e"},{"f":null}]}'],
    ['a: [-, [b, -], {c: -}]', '{"a":["-",["b","-"],{"c":"-"}]}'],
    ['a:\n- b\n-\n- c', '{"a":["b",null,"c"]}'],
    ['&k a: &v\n  1\nb: [*k, *v]', '{"a":1,"b":["a",1]}'],
    ['a: !!str\n  12', '{"a":"12"}'],
    ['a: {<<: {b: 1}, "<<": 2}', '{"a":{"b":1,"<<":2}}'],
    ['[09, 1_, +.5, 1., 1:2.5, 1e3, 1.0e+3, 2001-01-01]', '["09",1,"+.5",1.0,62.5,"1e3",1000.0,"2001-01-01"]'],
    ['{"2": 1e3,\t"1": 1.0}', '{"2":1000.0,"1":1.0}'],
  ])('%j', (text, expected) => {
    const { value, diagnostics } = parse(text);
    expect(diagnostics.filter(isError)).toEqual([]);
    expect(toJsonText(value)).toBe(expected);
  });
});

test.each([
  ['YAML', '# note\r\nfirst:\r\n  - {inner: "é text"}  # why\r\n', [2, 1, 5], [3, 13, 8]],
  ['JSON', '\ufeff{\n\t"first": [\n\t\t{"inner": 12.5}]}', [2, 2, 7], [3, 13, 4]],
])('keys and values of %s keep their positions', (_, text, key, item) => {
  const document = parse(text).value as MapValue;
  const inner = selectPath(document, ['first', 0, 'inner'].map(fromPlain));
  const spans = [document.keySpans?.get('first'), inner.span];
  expect(spans.map((span) => [span?.line, span?.column, span?.length])).toEqual([key, item]);
});

test('traps are warnings', () => {
  const { diagnostics } = parse('mac: 52:54:00:12:34:56\nports: [22:22, "80:80"]\nmac: 1\n');
  expect(places(diagnostics)).toEqual(['1:6 read-as-number', '2:9 read-as-number', '3:1 duplicate-key']);
  expect(diagnostics.some(isError)).toBe(false);
});

test.each([
  ['a:\n\tb: 1\n', 2, /tab/],
  ['a: {{ name }}\n', 1, /quote/],
  ['a: 1\nb: &x [*x]\n', 2, /own anchor/],
  ['a\0:\0 \0b\0', 1, /UTF-16/],
  ['a: 1\nb:\u00a02\nc: 3\n', 3, /key|space/],
])('%j is refused with its cause', (text, line, cause) => {
  const [error] = parse(text).diagnostics;
  expect(error?.span?.line).toBe(line);
  expect(`${error?.message} ${error?.help}`).toMatch(cause);
});

describe('properties', () => {
  const TOKENS = [
    'a',
    '1',
    ': ',
    ':',
    '\n',
    '\n  ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    ', ',
    '"',
    "'",
    '&x ',
    '*x',
    ' #',
    '|',
    '>',
    '? ',
  ];
  const soup = fc.array(fc.constantFrom(...TOKENS, '<<: ', '\t', '!!int ', '!', '---\n', '%', '\\', '0x', '\0'), {
    maxLength: 24,
    size: 'max',
  });

  test('any text gives a value, or diagnostics that point into it', () => {
    const anyText = fc.oneof(
      soup.map((tokens) => tokens.join('')),
      fc.string({ unit: 'binary' }),
    );
    const check = (text: string): void => {
      const lines = text.split(/\r\n?|\n/).length;
      for (const { span } of parse(text).diagnostics) expect(span?.line).toBeLessThanOrEqual(lines);
    };
    fc.assert(fc.property(anyText, check), { seed: 1, numRuns: 4000 });
  });

  test('data survives being written as YAML or JSON, and being stored', () => {
    const check = (data: unknown): void => {
      const value = parseJsonText(JSON.stringify(data));
      expect(JSON.stringify(toPlain(parse(dump(data, { forceQuotes: true })).value))).toBe(JSON.stringify(data));
      expect(sameValue(parse(toJsonText(value, { python: true })).value, value)).toBe(true);
      const marked = list([markSecret(value), UNKNOWN]);
      expect(decodeValue(JSON.parse(JSON.stringify(encodeValue(marked))) as Json)).toEqual(marked);
    };
    fc.assert(fc.property(fc.jsonValue(), check), { seed: 2, numRuns: 400 });
  });
});

test.each([
  ['a: 1\nb: "open\nc: 3\nd: 4\n', '2:4'],
  ["a:\n  - 'open\n  - 3\n", '2:5'],
  ['a: "closed"\nb: "open\nc: 3\nd: "closed"\n', '2:4'],
])('a quote that is not closed is reported where it opens: %j', (text, place) => {
  const [{ span, message } = {}] = parseYaml({ name: 'f', text }, DEFAULT_LIMITS).diagnostics;
  expect([`${span?.line}:${span?.column}`, message]).toEqual([place, expect.stringContaining('not closed')]);
});
