import { defineResource, Exact } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import type { PropertySchema } from '../../template/schema/schema.ts';
import { NULL } from '../../template/value/value.ts';
import { readAs } from './typed-value.ts';

const TYPE = 'OS::Heat::Value';

const PROPERTY_TYPES: Record<string, PropertySchema['type']> = {
  string: 'string',
  number: 'number',
  comma_delimited_list: 'list',
  json: 'map',
  boolean: 'boolean',
};

export const value = defineResource({
  type: TYPE,
  doc: 'Gives a name to a computed value, so that a template can use it in several places.',
  local: true,
  properties: {
    value: prop.exact(prop.any({ required: true, updatable: true, doc: 'The value to hold.' })),
    type: prop.string({
      updatable: true,
      constraints: [must.oneOf(...Object.keys(PROPERTY_TYPES))],
      doc: 'The type that the value must be readable as. It is not converted.',
    }),
  },
  attributes: {
    value: { doc: 'The value.', get: ({ properties }) => new Exact(properties.value ?? NULL) },
  },

  validate({ value = NULL, type: given = '' }) {
    const type = PROPERTY_TYPES[given];
    return type
      ? readAs('value', { type }, value, TYPE).diagnostics.map(({ message }) => ({ message, path: ['value'] }))
      : [];
  },

  create: (ctx) => ctx.physicalName,
  // There is nothing to do: the attribute is computed from the stored property.
  update: async () => {},
});
