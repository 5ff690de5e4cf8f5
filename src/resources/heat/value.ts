import { ResourceFailure } from '../../engine/context.ts';
import { defineResource, Exact } from '../../engine/resource-type.ts';
import { must, prop } from '../../engine/schema-builders.ts';
import { isError } from '../../template/diagnostic.ts';
import { DEFAULT_LIMITS } from '../../template/limits.ts';
import { checkProperties } from '../../template/properties.ts';
import type { PropertySchema } from '../../template/schema.ts';
import { map, NULL, type Value } from '../../template/value.ts';

const TYPE = 'OS::Heat::Value';

const PROPERTY_TYPES: Record<string, PropertySchema['type']> = {
  string: 'string',
  number: 'number',
  comma_delimited_list: 'list',
  json: 'map',
  boolean: 'boolean',
};

/** Reads the value as a property of that type would be read. */
function convert(given: Value, type: string | undefined): { value: Value; problems: string[] } {
  const propertyType = PROPERTY_TYPES[type ?? ''];
  if (!propertyType) return { value: given, problems: [] };
  const { value, diagnostics } = checkProperties({ value: { type: propertyType, doc: '' } }, map([['value', given]]), {
    typeName: TYPE,
    limits: DEFAULT_LIMITS,
  });
  return {
    value: value.entries.get('value') ?? NULL,
    problems: diagnostics.filter(isError).map(({ message }) => message),
  };
}

function converted({ value: given = NULL, type }: { value: Value | undefined; type: string | undefined }): Value {
  const { value, problems } = convert(given, type);
  if (problems.length > 0) throw new ResourceFailure(problems.join('; '));
  return value;
}

export const value = defineResource({
  type: TYPE,
  doc: 'Gives a name to a computed value, so that a template can use it in several places.',
  local: true,
  properties: {
    value: prop.exact(prop.any({ required: true, updatable: true, doc: 'The value to hold.' })),
    type: prop.string({
      updatable: true,
      constraints: [must.oneOf(...Object.keys(PROPERTY_TYPES))],
      doc: 'The type that the value is checked against and converted to.',
    }),
  },
  attributes: {
    value: { doc: 'The value.', get: ({ properties }) => new Exact(converted(properties)) },
  },

  validate: ({ value, type }) => convert(value ?? NULL, type).problems.map((message) => ({ message, path: ['value'] })),

  create(ctx, properties) {
    converted(properties);
    return ctx.physicalName;
  },

  async update(_ctx, { after }) {
    converted(after);
  },
});
