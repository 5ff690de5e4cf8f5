import type { TypeSchema } from '../provider/resource-type.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import { FUNCTIONS } from '../template/functions/table.ts';
import { CUSTOM_CONSTRAINT_NAMES } from '../template/schema/custom-constraints.ts';
import type { PropertySchema, PropertySchemas, Translation } from '../template/schema/schema.ts';
import { HOT_VERSIONS, type TemplateVersion } from '../template/versions.ts';

type Described = Pick<
  TypeSchema,
  'type' | 'doc' | 'support' | 'properties' | 'updatePolicy' | 'translations' | 'acceptsAnything'
>;

const LATEST = HOT_VERSIONS.at(-1) as TemplateVersion;
const CALL = { $ref: '#/definitions/call' };
/** Any property may be computed, or be left without a value. */
const COMPUTED = { $ref: '#/definitions/computed' };
const TEXT = { type: 'string' };
const NUMERIC = { type: ['number', 'string'] };

/** With the forms that are converted, such as `"80"` for an integer. */
const JSON_TYPES: Readonly<Record<PropertySchema['type'], Json | undefined>> = {
  string: ['string', 'integer', 'boolean'],
  integer: NUMERIC.type,
  number: NUMERIC.type,
  boolean: ['boolean', 'string'],
  list: 'array',
  map: 'object',
  any: undefined,
};

const closed = (properties: JsonObject, required: readonly string[] = []): JsonObject => ({
  type: 'object',
  properties,
  ...(required.length > 0 && { required }),
  additionalProperties: false,
});

const namedEntries = (entry: JsonObject): JsonObject => ({ type: ['object', 'null'], additionalProperties: entry });

/** `translated` are the paths of properties that a deprecated one can stand in for. */
function fieldsSchema(fields: PropertySchemas, translated: readonly (readonly string[])[]): JsonObject {
  const inside = (name: string): (readonly string[])[] =>
    translated.filter(([first]) => first === name).map((path) => path.slice(1));
  const entries = Object.entries(fields);
  const required = entries.filter(
    ([name, field]) =>
      field.required && field.default === undefined && !inside(name).some(({ length }) => length === 0),
  );
  return closed(
    Object.fromEntries(entries.map(([name, field]) => [name, propertySchema(field, inside(name))])),
    required.map(([name]) => name),
  );
}

function propertySchema(property: PropertySchema, translated: readonly (readonly string[])[]): JsonObject {
  const { type, doc, support, fields, items, convertible, constraints = [] } = property;
  const literal: Record<string, Json | undefined> = fields
    ? { ...fieldsSchema(fields, translated) }
    : { type: JSON_TYPES[type] };
  if (items) literal.items = propertySchema(items, translated);
  for (const constraint of constraints) {
    if (constraint.kind === 'range') Object.assign(literal, { minimum: constraint.min, maximum: constraint.max });
    if (constraint.kind === 'allowed_values' && type === 'string') literal.enum = constraint.values;
  }
  return {
    description: doc || undefined,
    default: property.default,
    deprecated: support === 'DEPRECATED' || support === 'HIDDEN' || undefined,
    anyOf: [literal, COMPUTED, ...(convertible ? [{ type: ['string', 'array'] }] : [])],
  };
}

function typeRule({ type, properties, updatePolicy, translations = [] }: Described): JsonObject {
  const section = (fields: PropertySchemas, rules: readonly Translation[]): JsonObject => ({
    anyOf: [
      fieldsSchema(
        fields,
        rules.map(({ path }) => path),
      ),
      CALL,
    ],
  });
  return {
    if: { properties: { type: { const: type } }, required: ['type'] },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
    then: {
      properties: {
        properties: section(properties, translations),
        update_policy: updatePolicy && section(updatePolicy, []),
      },
    },
  };
}

function callSchema(): JsonObject {
  const names = new Set(
    HOT_VERSIONS.flatMap(({ functions, conditionFunctions }) => [...functions, ...conditionFunctions]),
  );
  const described = [...names].sort().map((name) => [name, { description: `${name}: ${FUNCTIONS[name]?.usage}` }]);
  return { ...closed(Object.fromEntries(described)), minProperties: 1, maxProperties: 1 };
}

function parameterSchema(): JsonObject {
  const bounds = closed({ min: NUMERIC, max: NUMERIC });
  const constraint = closed({
    description: TEXT,
    length: bounds,
    range: bounds,
    modulo: closed({ step: NUMERIC, offset: NUMERIC }, ['step', 'offset']),
    allowed_values: { type: 'array' },
    allowed_pattern: TEXT,
    custom_constraint: { enum: CUSTOM_CONSTRAINT_NAMES },
  });
  const known: JsonObject = {
    type: { enum: LATEST.parameterTypes },
    hidden: { type: ['boolean', 'string'] },
    immutable: { type: ['boolean', 'string'] },
    tags: { type: 'array' },
    constraints: { type: ['array', 'null'], items: constraint },
  };
  return closed(Object.fromEntries(LATEST.parameterKeys.map((key) => [key, known[key] ?? {}])), ['type']);
}

function resourceSchema(types: readonly Described[]): JsonObject {
  const offered = types
    .filter(({ support }) => support !== 'HIDDEN')
    .map(({ type, doc }) => ({ const: type, description: doc }));
  const keys = {
    // Any other name may be a template, or be mapped by an environment.
    type: { anyOf: [...offered, TEXT] },
    properties: { type: 'object' },
    metadata: { type: 'object' },
    depends_on: { type: ['string', 'array'], items: TEXT },
    deletion_policy: { anyOf: [{ enum: LATEST.deletionPolicies }, CALL] },
    update_policy: { type: 'object' },
    description: TEXT,
    external_id: { anyOf: [TEXT, CALL] },
    condition: { $ref: '#/definitions/condition' },
  };
  return { ...closed(keys, ['type']), allOf: types.filter(({ acceptsAnything }) => !acceptsAnything).map(typeRule) };
}

/** A JSON Schema of HOT templates with these resource types, for editors. `validate` checks much more. */
export function templateJsonSchema(types: readonly Described[]): JsonObject {
  const condition = { $ref: '#/definitions/condition' };
  const group = {
    type: 'object',
    properties: { label: {}, description: {}, parameters: { type: 'array', items: TEXT } },
    required: ['parameters'],
  };
  const sections = {
    heat_template_version: { enum: HOT_VERSIONS.flatMap(({ version, aliases }) => [version, ...aliases]) },
    description: {},
    parameter_groups: { type: ['array', 'null'], items: group },
    parameters: namedEntries(parameterSchema()),
    conditions: namedEntries(condition),
    resources: namedEntries(resourceSchema(types)),
    outputs: namedEntries({
      type: 'object',
      properties: { description: {}, value: { anyOf: [CALL, {}] }, condition },
      required: ['value'],
    }),
  };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Heat Orchestration Template',
    ...closed(sections, ['heat_template_version']),
    definitions: {
      call: callSchema(),
      computed: { anyOf: [CALL, { type: 'null' }] },
      condition: { anyOf: [{ type: ['boolean', 'string'] }, CALL] },
    },
  };
}
