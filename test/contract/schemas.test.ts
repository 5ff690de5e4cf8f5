import { expect, test } from 'vitest';
import type { ResourceType } from '../../src/provider/resource-type.ts';
import type { Constraint, PropertySchema, PropertySchemas } from '../../src/template/schema/schema.ts';
import { type HeatProperty, type HeatType, heatTypes } from './heat-schemas.ts';
import { lookupKinds, registeredTypes } from './registered.ts';

const mapValues = <T, U>(record: Readonly<Record<string, T>>, change: (value: T) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));

function inHotNotation(constraint: Constraint): object {
  switch (constraint.kind) {
    case 'length':
    case 'range':
      return { [constraint.kind]: { min: constraint.min, max: constraint.max } };
    case 'modulo':
      return { modulo: { step: constraint.step, offset: constraint.offset } };
    case 'allowed_values':
      return { allowed_values: constraint.values };
    case 'allowed_pattern':
      return { allowed_pattern: constraint.pattern };
    case 'custom':
      return { custom_constraint: constraint.name };
  }
}

/** Heat builds some lists of allowed values from sets, so their order means nothing; and it converts them before use. */
const comparable = (constraints: readonly object[] = []): object[] =>
  constraints.map((constraint) =>
    'allowed_values' in constraint
      ? { allowed_values: new Set((constraint.allowed_values as unknown[]).map(String)) }
      : constraint,
  );

function ourProperty(schema: PropertySchema): object {
  return {
    type: schema.type,
    required: schema.required ?? false,
    default: schema.default,
    updatable: schema.updatable ?? false,
    immutable: schema.immutable ?? false,
    support: schema.support ?? 'SUPPORTED',
    convertible: schema.convertible ?? false,
    constraints: comparable(schema.constraints?.map(inHotNotation)),
    fields: schema.fields && mapValues(schema.fields, ourProperty),
    items: schema.items && ourProperty(schema.items),
  };
}

function heatProperty(schema: HeatProperty): object {
  return {
    type: schema.type,
    required: schema.required,
    default:
      schema.type === 'boolean' && typeof schema.default === 'string'
        ? /true/i.test(schema.default)
        : (schema.default ?? undefined),
    updatable: schema.update_allowed,
    immutable: schema.immutable,
    support: schema.support_status,
    convertible: schema.allow_conversion ?? false,
    constraints: comparable(schema.constraints),
    fields: schema.schema && mapValues(schema.schema, heatProperty),
    items: schema.items && heatProperty(schema.items),
  };
}

/** Every schema in the tree, by a dotted path that skips list indexes. */
function walk(schemas: PropertySchemas = {}, prefix = ''): [string, PropertySchema][] {
  return Object.entries(schemas).flatMap(([name, schema]): [string, PropertySchema][] => [
    [prefix + name, schema],
    ...(schema.items ? walk({ [name]: schema.items }, prefix) : []),
    ...walk(schema.fields, `${prefix}${name}.`),
  ]);
}

/** Properties that Heat forbids changing, and that are changed in place here. */
const ALSO_UPDATABLE: Readonly<Record<string, string>> = {
  'AWS::EC2::VolumeAttachment': 'InstanceId',
  // A load balancer's `Ref` changes when it is replaced, which must not replace the group.
  'AWS::AutoScaling::AutoScalingGroup': 'LoadBalancerNames',
  'OS::Heat::InstanceGroup': 'LoadBalancerNames',
};

/** Properties that Heat declares and refuses, and that take effect here. */
const ALSO_IMPLEMENTED: Readonly<Record<string, string>> = {
  'AWS::EC2::Instance': 'PrivateIpAddress',
  'AWS::ElasticLoadBalancing::LoadBalancer': 'Subnets',
};

function expectedProperties(type: string, heat: HeatType): object {
  const lenient = ALSO_UPDATABLE[type];
  const properties = mapValues(heat.properties, heatProperty);
  if (lenient) properties[lenient] = { ...properties[lenient], immutable: false, updatable: true };
  return properties;
}

function expectSameDeclarations(ours: ResourceType, heat: HeatType): void {
  const { show: _, ...heatAttributes } = heat.attributes;
  expect.soft(ours.support ?? 'SUPPORTED', 'support').toBe(heat.support_status);
  expect.soft(ours.acceptsAnything ?? false, 'acceptsAnything').toBe(heat.accepts_anything ?? false);
  // Cinder's extensions are a fixed part of its API since version 3.
  const extensions = ours.service === 'cinder' ? [] : (heat.required_extensions ?? []);
  expect.soft(ours.extensions ?? [], 'extensions').toEqual(expect.arrayContaining([...extensions]));
  expect.soft(mapValues(ours.properties, ourProperty)).toEqual(expectedProperties(ours.type, heat));
  expect
    .soft(mapValues(ours.updatePolicy ?? {}, ourProperty))
    .toEqual(mapValues(heat.update_policy ?? {}, heatProperty));
  expect
    .soft(mapValues(ours.attributes, ({ type, support }) => [type ?? null, support ?? 'SUPPORTED']))
    .toEqual(mapValues(heatAttributes, ({ type, support_status }) => [type, support_status]));
}

function expectSameTranslations(ours: ResourceType, { translations = [] }: HeatType): void {
  // Rules that add a literal or take their kind from another property are carried out by the type's own code.
  const declarative = translations.filter(({ when_set, entity_from }) => !when_set && !entity_from);
  // Heat moves a zone's `primaries` to their old name. Moving them the other way joins the same two.
  const moves = declarative
    .filter(({ rule }) => rule !== 'resolve')
    .map((move) => (ours.type === 'OS::Designate::Zone' ? { ...move, path: move.from, from: move.path } : move));
  expect
    .soft(ours.translations ?? [], 'translations')
    .toEqual(
      expect.arrayContaining(
        moves.map(({ rule, path, from, from_subpath }) => ({ rule, path, from, fromSubpath: from_subpath })),
      ),
    );

  const resolved = walk(ours.properties).flatMap(([path, { refersTo, refused }]) =>
    refersTo || refused ? [path] : [],
  );
  const unresolved = declarative
    .flatMap(({ rule, path }) => (rule === 'resolve' ? [path.join('.')] : []))
    .filter((path) => !resolved.includes(path) && Object.hasOwn(ours.properties, path.split('.')[0] as string));
  expect.soft(unresolved, 'properties that need refersTo').toEqual([]);
}

test.each(registeredTypes.map((type) => [type.type, type] as const))("%s has Heat's schema", (name, ours) => {
  const heat = heatTypes[name];
  if (!heat) throw new Error(`Heat has no type ${name}`);
  expectSameDeclarations(ours, heat);
  expectSameTranslations(ours, heat);

  const properties = walk(ours.properties);
  const undocumented = [...properties, ...Object.entries(ours.attributes)].filter(([, { doc }]) => !doc.trim());
  expect
    .soft(
      undocumented.map(([path]) => path),
      'without a description',
    )
    .toEqual([]);
  const kinds = properties.flatMap(([, { refersTo }]) => refersTo ?? []);
  expect
    .soft(
      kinds.filter((kind) => !lookupKinds.has(kind)),
      'kinds without a look-up',
    )
    .toEqual([]);
  const unimplemented = Object.keys(heat.properties).filter((key) => heat.properties[key]?.implemented === false);
  expect
    .soft(
      unimplemented.filter((key) => !ours.properties[key]?.refused && ALSO_IMPLEMENTED[name] !== key),
      'not implemented, yet accepted',
    )
    .toEqual([]);
});
