import type { ObjectContext } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { type Adjustment, scale, unusedStepProblem } from '../heat/groups/scaling.ts';
import { listenerProblems } from '../heat/guest-access/transports.ts';

const PERCENT = 'PercentChangeInCapacity';
const KINDS: Record<string, Adjustment['kind']> = {
  ChangeInCapacity: 'change',
  ExactCapacity: 'exact',
  [PERCENT]: 'percent',
};

const alarmUrl = (ctx: ObjectContext): Promise<string> => ctx.host.guests.signalUrl(ctx, 'cfn');

export const awsScalingPolicy = defineResource({
  type: 'AWS::AutoScaling::ScalingPolicy',
  doc: 'Changes the size of an auto-scaling group each time it is signalled. `Ref` gives its `AlarmUrl`.',
  local: true,
  properties: {
    AutoScalingGroupName: prop.string({ required: true, doc: '`Ref` of the group.' }),
    AdjustmentType: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf(...Object.keys(KINDS))],
      doc: 'What `ScalingAdjustment` means.',
    }),
    ScalingAdjustment: prop.integer({ required: true, updatable: true, doc: 'A difference, a size or a percentage.' }),
    MinAdjustmentStep: prop.integer({
      updatable: true,
      constraints: [must.range(0)],
      doc: 'The fewest instances that a percentage adds or removes.',
    }),
    Cooldown: prop.integer({
      updatable: true,
      doc: "Seconds after this change during which the group ignores signals. By default the group's.",
    }),
  },
  attributes: {
    AlarmUrl: { type: 'string', doc: 'A signed URL: a POST to it needs no token.', get: ({ ctx }) => alarmUrl(ctx) },
  },

  validate: ({ AdjustmentType: type = PERCENT }, { has }) =>
    has('MinAdjustmentStep') && type !== PERCENT
      ? [unusedStepProblem('MinAdjustmentStep', 'AdjustmentType', PERCENT)]
      : [],

  preflight: listenerProblems,

  create: ({ random }) => random.hex(32),
  // There is nothing to do: each signal reads the stored properties.
  update: async () => {},
  reference: alarmUrl,

  signals: {
    receive: (ctx, policy) =>
      scale(ctx, {
        group: policy.AutoScalingGroupName,
        kind: KINDS[policy.AdjustmentType] as Adjustment['kind'],
        amount: policy.ScalingAdjustment,
        minStep: policy.MinAdjustmentStep,
        cooldown: policy.Cooldown,
      }),
  },
});
