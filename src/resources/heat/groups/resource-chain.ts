import { defineComposite } from '../../../provider/composite-type.ts';
import { prop } from '../../../provider/schema-builders.ts';
import { hasUnknown, list, NULL, string, UNKNOWN } from '../../../template/value/value.ts';
import { groupAttribute, groupOutputs, memberAttributes } from './attributes.ts';
import { checkSize, childOf, definitionOf, sampleOf } from './members.ts';

export const resourceChain = defineComposite({
  type: 'OS::Heat::ResourceChain',
  doc: 'Makes one resource of each listed type, all with the same properties, one after the other.',
  properties: {
    resources: prop.exact(
      prop.list({ required: true, updatable: true, doc: 'Type names or template files, in order.' }),
    ),
    resource_properties: prop.exact(prop.map({ doc: 'The properties that each of them gets.' })),
    concurrent: prop.boolean({ default: false, doc: 'Make them all at once.' }),
  },
  attributes: {
    refs: memberAttributes.refs,
    attributes: { type: 'map', doc: "Followed by an attribute's name: its value for each member, by position." },
  },
  openAttributes: true,

  expand(ctx, { resources = UNKNOWN, resource_properties: properties = NULL, concurrent }) {
    if (resources.kind !== 'list' || hasUnknown(resources)) return sampleOf();
    checkSize(ctx, resources.items.length, properties);
    const members = resources.items.map((type, index) => {
      const depends_on = index > 0 && !concurrent ? list([string(String(index - 1))]) : undefined;
      return [String(index), definitionOf({ type, properties, depends_on })] as const;
    });
    return { child: childOf(new Map(members)) };
  },

  attribute: groupAttribute,
  childOutputs: groupOutputs,
});
