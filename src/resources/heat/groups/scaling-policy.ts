import { defineResource } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import { type Adjustment, scale, unusedStepProblem } from './scaling.ts';

const PERCENT = 'percent_change_in_capacity';
const KINDS: Record<string, Adjustment['kind']> = {
  change_in_capacity: 'change',
  exact_capacity: 'exact',
  [PERCENT]: 'percent',
};

export const scalingPolicy = defineResource({
  type: 'OS::Heat::ScalingPolicy',
  doc: 'Changes the size of an auto-scaling group each time it is signalled.',
  local: true,
  properties: {
    auto_scaling_group_id: prop.string({ required: true, doc: 'The group, which must be under the same root stack.' }),
    adjustment_type: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf(...Object.keys(KINDS))],
      doc: 'What `scaling_adjustment` means.',
    }),
    scaling_adjustment: prop.number({ required: true, updatable: true, doc: 'A difference, a size or a percentage.' }),
    min_adjustment_step: prop.integer({
      updatable: true,
      constraints: [must.range(0)],
      doc: 'The fewest members that a percentage adds or removes.',
    }),
    cooldown: prop.number({
      updatable: true,
      doc: "Seconds after this change during which the group ignores signals. By default the group's.",
    }),
  },
  attributes: {
    alarm_url: {
      type: 'string',
      callback: true,
      doc: 'A signed URL: a POST to it needs no token.',
      get: ({ ctx }) => ctx.host.guests.signalUrl(ctx, 'cfn'),
    },
    signal_url: {
      type: 'string',
      callback: true,
      doc: "The policy's signal URL in the orchestration API.",
      get: ({ ctx }) => ctx.host.guests.signalUrl(ctx, 'heat'),
    },
  },

  validate: ({ adjustment_type: type = PERCENT }, { has }) =>
    has('min_adjustment_step') && type !== PERCENT
      ? [unusedStepProblem('min_adjustment_step', 'adjustment_type', PERCENT)]
      : [],

  create: ({ random }) => random.hex(32),
  // There is nothing to do: each signal reads the stored properties.
  update: async () => {},

  signals: {
    receive: (ctx, policy) =>
      scale(ctx, {
        group: policy.auto_scaling_group_id,
        kind: KINDS[policy.adjustment_type] as Adjustment['kind'],
        amount: policy.scaling_adjustment,
        minStep: policy.min_adjustment_step,
        cooldown: policy.cooldown,
      }),
  },
});
