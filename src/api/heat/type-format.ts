import type { ResourceType } from '../../provider/resource-type.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Constraint, PropertySchema, PropertySchemas } from '../../template/schema/schema.ts';

export const mapValues = <T, R>(record: Readonly<Record<string, T>>, change: (value: T, key: string) => R) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)])) as Record<string, R>;

const pick = <T>(record: Readonly<Record<string, T>>, keep: (value: T) => boolean): Record<string, T> =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => keep(value)));

/** The properties that a new template should use: neither hidden nor refused. */
export const offeredProperties = (properties: PropertySchemas): PropertySchemas =>
  pick(properties, ({ support, refused }) => support !== 'HIDDEN' && !refused);

export function offeredAttributes({ attributes }: ResourceType): Record<string, { doc: string; type?: string }> {
  const show = { doc: 'The whole object, as its service reports it.', type: 'map' };
  return { ...pick(attributes, ({ support }) => support !== 'HIDDEN'), show };
}

function constraintBody(constraint: Constraint): JsonObject {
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

/** Constraints as a HOT template writes them. */
export const hotConstraints = (constraints: readonly Constraint[] = []): Json[] | undefined =>
  constraints.length > 0
    ? constraints.map((each) => ({ ...constraintBody(each), description: each.description }))
    : undefined;

/** A constraint as members of a CloudFormation parameter. `POST /validate` reports constraints in this form too. */
export function cfnConstraint(constraint: Constraint): JsonObject {
  switch (constraint.kind) {
    case 'length':
      return { MinLength: constraint.min, MaxLength: constraint.max };
    case 'range':
      return { MinValue: constraint.min, MaxValue: constraint.max };
    case 'modulo':
      return { Step: constraint.step, Offset: constraint.offset };
    case 'allowed_values':
      return { AllowedValues: constraint.values };
    case 'allowed_pattern':
      return { AllowedPattern: constraint.pattern };
    case 'custom':
      return { CustomConstraint: constraint.name };
  }
}

export const CFN_TYPES = {
  string: 'String',
  number: 'Number',
  boolean: 'Boolean',
  json: 'Json',
  comma_delimited_list: 'CommaDelimitedList',
};

function formatProperty(property: PropertySchema): JsonObject {
  const { fields, items } = property;
  return {
    type: property.type,
    description: property.doc || undefined,
    default: property.default,
    schema: fields ? mapValues(fields, formatProperty) : items && { '*': formatProperty(items) },
    required: property.required ?? false,
    constraints: hotConstraints(property.constraints),
    update_allowed: property.updatable ?? false,
    immutable: property.immutable ?? false,
  };
}

export function formatType(type: ResourceType, withDescription: boolean): JsonObject {
  return {
    resource_type: type.type,
    properties: mapValues(offeredProperties(type.properties), formatProperty),
    attributes: mapValues(offeredAttributes(type), ({ doc, type }) => ({ description: doc, type })),
    support_status: {
      status: type.support ?? 'SUPPORTED',
      message: type.successor ? `Use ${type.successor} instead.` : (type.caveat ?? null),
      version: null,
      previous_status: null,
    },
    description: withDescription ? type.doc : undefined,
  };
}
