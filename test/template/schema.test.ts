import { readFileSync } from 'node:fs';
import { Compile } from 'typebox/schema';
import { expect, test } from 'vitest';
import { templateJsonSchema } from '../../src/app/json-schema.ts';
import { loadTypes } from '../../src/app/load-types.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { parseYaml } from '../../src/template/parse/yaml.ts';
import { toPlain } from '../../src/template/value/plain.ts';

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), 'utf8');
const published = read('../../schema/template.schema.json');

const types = await loadTypes();

test('the published schema is current', () => {
  const isCurrent = published.trim() === JSON.stringify(templateJsonSchema(types.all()));
  expect(isCurrent, 'run `npm run schema`').toBe(true);
});

test('it accepts templates that work, and marks a wrong property', () => {
  const schema = Compile(JSON.parse(published));
  const fits = (text: string): boolean => schema.Check(toPlain(parseYaml({ name: 't', text }, DEFAULT_LIMITS).value));
  const example = read('../../examples/server-with-volume.yaml');
  expect(fits(read('../composition/composition.yaml'))).toBe(true);
  expect(fits(example)).toBe(true);
  expect(fits(example.replace('volume_id:', 'volume:'))).toBe(false);
});
