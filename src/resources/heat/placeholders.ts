import { defineResource, type LeafType, type TypeSchema } from '../../provider/resource-type.ts';

/** A type that creates nothing. */
export function placeholder(schema: Pick<TypeSchema, 'type' | 'doc' | 'support' | 'successor'>): LeafType {
  return defineResource({
    ...schema,
    local: true,
    acceptsAnything: true,
    properties: {},
    create: ({ random }) => random.uuid(),
    otherAttribute: () => null,
  });
}

export const none = placeholder({
  type: 'OS::Heat::None',
  doc: 'Creates nothing, takes any properties and answers null for any attribute. Map a type to it to switch that off.',
});
