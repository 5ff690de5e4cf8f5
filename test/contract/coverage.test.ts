import { expect, test } from 'vitest';
import type { PropertySchema, PropertySchemas } from '../../src/template/schema/schema.ts';
import { loadFixtures, registeredTypes, registry } from './registered.ts';

const fixtures = await loadFixtures();

const accepted = (schemas: PropertySchemas): string[] => Object.keys(schemas).filter((name) => !schemas[name]?.refused);

const canChange = ({ immutable, constraints = [] }: PropertySchema): boolean =>
  !immutable && !constraints.some((each) => each.kind === 'allowed_values' && each.values.length === 1);

test('every fixture is of a registered type', () => {
  expect(fixtures.map(({ type }) => type).filter((type) => !registry.find(type))).toEqual([]);
});

test.each(registeredTypes.map((type) => [type.type, type] as const))('the fixtures cover %s', (_, type) => {
  // An old name shares its successor's schema, and is not made to repeat its fixtures.
  const kin = fixtures.filter((fixture) => registry.find(fixture.type)?.properties === type.properties);
  const stages = kin.flatMap(({ create, update, replace }) => [create, update ?? {}, replace ?? {}]);
  const used = stages.flatMap((stage) => Object.keys(stage).filter((name) => stage[name] !== null));
  used.push(...kin.flatMap(({ testedApart = [] }) => testedApart));
  const names = accepted(type.properties);
  const changeable = names.flatMap((name) => type.properties[name] ?? []).filter(canChange);
  const inPlace = changeable
    .filter(({ support }) => support !== 'HIDDEN')
    .map(({ updatable }) => updatable === true && (type.kind === 'composite' || type.update !== undefined));

  const gaps = [
    ...names.filter((name) => !used.includes(name)),
    ...(inPlace.includes(true) && !kin.some(({ update }) => update) ? ['an update'] : []),
    ...(inPlace.includes(false) && !kin.some(({ replace }) => replace) ? ['a replacement'] : []),
  ];
  expect(gaps.join(', '), 'not in any fixture').toBe('');
});
