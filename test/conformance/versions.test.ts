import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEFAULT_ALIASES } from '../../src/template/environment/registry.ts';
import { FUNCTIONS } from '../../src/template/functions/table.ts';
import { CUSTOM_CONSTRAINT_NAMES } from '../../src/template/schema/custom-constraints.ts';
import { TEMPLATE_VERSIONS } from '../../src/template/versions.ts';

const recorded = (name: string): Record<string, unknown> =>
  JSON.parse(readFileSync(new URL(`data/${name}`, import.meta.url), 'utf8'));

/** With keys in snake case and lists sorted. */
function comparable(version: object): object {
  const snake = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const entries = Object.entries(version).filter(([key]) => key !== 'changed_functions');
  return {
    parameter_constraints: [],
    ...Object.fromEntries(entries.map(([key, value]) => [snake(key), Array.isArray(value) ? value.toSorted() : value])),
  };
}

test("every template version has what Heat's has", () => {
  expect(TEMPLATE_VERSIONS.map(comparable)).toEqual(
    (recorded('template-versions.json').versions as object[]).map(comparable),
  );
});

test('every function of every version is implemented', () => {
  const names = TEMPLATE_VERSIONS.flatMap(({ functions, conditionFunctions }) => [...functions, ...conditionFunctions]);
  expect(new Set(Object.keys(FUNCTIONS))).toEqual(new Set(names));
});

test("the named constraints and default aliases are Heat's", () => {
  const { aliases, custom_constraints } = recorded('resource-types.json');
  expect(CUSTOM_CONSTRAINT_NAMES.toSorted()).toEqual(custom_constraints);
  expect(Object.fromEntries(DEFAULT_ALIASES)).toEqual(aliases);
});
