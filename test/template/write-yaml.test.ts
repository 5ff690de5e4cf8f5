import fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { orThrow } from '../../src/template/diagnostics/diagnostic.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { writeYaml } from '../../src/template/parse/write-yaml.ts';
import { parseYaml } from '../../src/template/parse/yaml.ts';
import { encodeValue, toPlain } from '../../src/template/value/plain.ts';
import {
  boolean,
  float,
  integer,
  list,
  map,
  NULL,
  sameValue,
  string,
  type Value,
} from '../../src/template/value/value.ts';

const TRAPS =
  'yes No on ~ null 0644 0x1f 1_000 22:22 1.0 .5 .inf 2020-01-01 << = - ? : # --- ... & * ! | > % @ \' " \\ , [ {';
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...TRAPS.split(' '), ' ', '\n', '\t', 'a'), maxLength: 3 }),
  fc.string({ unit: 'grapheme' }),
  fc.string({ unit: 'binary-ascii' }),
  fc.constant('k'.repeat(1100)),
  fc.string({ unit: fc.constantFrom('a', ' ', '\n', '#', '---'), maxLength: 8 }),
);
const { value } = fc.letrec<{ value: Value }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.constant(NULL), fc.boolean().map(boolean), fc.bigInt().map(integer), fc.double().map(float)),
    text.map(string),
    fc.array(tie('value'), { maxLength: 3 }).map(list),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 3 }).map(map),
  ),
}));

test('what is written reads back the same under YAML 1.1', () => {
  fc.assert(
    fc.property(text, value, fc.boolean(), fc.boolean(), (key, item, readable, inline) => {
      const written = writeYaml(map([[key, item]]), { readable, isInline: (each) => inline && each === item });
      const read = orThrow(parseYaml({ name: 'config', text: written }, DEFAULT_LIMITS));
      expect(sameValue(read, map([[key, item]])), `${written} gave ${JSON.stringify(encodeValue(read))}`).toBe(true);
    }),
    { seed: 20261225, numRuns: 2000 },
  );
});

test('text that a reader with dates would take for one is quoted', () => {
  const dates = list(['2020-01-01', '2001-12-14 21:59:43.10 -5', '2001-12-14t21:59:43Z'].map(string));
  expect(load(writeYaml(dates))).toEqual(toPlain(dates));
});
