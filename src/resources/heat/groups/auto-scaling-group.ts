import { defineComposite } from '../../../provider/composite-type.ts';
import { ResourceFailure } from '../../../provider/context.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import { integer, UNKNOWN } from '../../../template/value/value.ts';
import { groupOutputs, memberAttributes, nameOf, ofEach, referenceAttribute } from './attributes.ts';
import { isKnownPolicy, rollingFields } from './rolling.ts';
import { expandAutoScaled, healthyMembers, limitProblems } from './scaled-group.ts';

const size = (doc: string) => prop.integer({ required: true, updatable: true, constraints: [must.range(0)], doc });

export const autoScalingGroup = defineComposite({
  type: 'OS::Heat::AutoScalingGroup',
  doc: 'A group of like resources that scaling policies grow and shrink. Failed members go first, then the oldest.',
  properties: {
    resource: prop.exact(
      prop.map({ required: true, updatable: true, doc: 'The definition of each member, as in `resources`.' }),
    ),
    min_size: size('The fewest members.'),
    max_size: size('The most members.'),
    desired_capacity: prop.integer({
      updatable: true,
      doc: 'The size to start with, and to go to whenever this value changes. By default `min_size`.',
    }),
    cooldown: prop.integer({ updatable: true, doc: 'Seconds after a change during which signals are ignored.' }),
    rolling_updates: prop.mapOf(rollingFields, {
      updatable: true,
      default: { min_in_service: 0, max_batch_size: 1, pause_time: 0 },
      doc: 'How a change of `resource` reaches the members.',
    }),
  },
  attributes: {
    ...memberAttributes,
    current_size: { type: 'integer', doc: 'The number of members that have not failed.' },
    outputs: { type: 'map', doc: "Followed by an attribute's name: its value for each member, by name." },
    outputs_list: { type: 'list', doc: "Followed by an attribute's name: its value for each member, oldest first." },
  },
  openAttributes: true,

  validate: ({ min_size: min, max_size: max, desired_capacity: desired }) =>
    limitProblems({ min, max, desired }, { min: 'min_size', max: 'max_size', desired: 'desired_capacity' }),

  expand(ctx, properties) {
    const { resource = UNKNOWN, min_size: min, max_size: max, desired_capacity: desired, cooldown } = properties;
    // A property that is set but not known yet is present with the value `undefined`.
    const known = desired !== undefined || !('desired_capacity' in properties);
    const { rolling_updates: given } = properties;
    const policy = isKnownPolicy(given) ? given : undefined;
    return expandAutoScaled(ctx, { min, max, desired, cooldown, known }, { definition: resource, policy });
  },

  childOutputs: groupOutputs,
  async attribute(child, path) {
    const [name, members] = [nameOf(path), healthyMembers(child)];
    if (name === 'current_size') return integer(members.length);
    if (name === 'outputs') return ofEach(child, members, path.slice(1), 'map');
    if (name === 'outputs_list') return ofEach(child, members, path.slice(1), 'list');
    const byPosition = (key: string): string | undefined => (/^-?\d+$/.test(key) ? members.at(Number(key)) : undefined);
    const value = await referenceAttribute(child, members, path, byPosition);
    if (value) return value;
    throw new ResourceFailure(`there is no attribute "${name}"; a member's is reached with [outputs_list, ${name}]`);
  },
});
