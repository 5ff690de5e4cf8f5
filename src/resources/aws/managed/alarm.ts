import { type Context, ResourceFailure } from '../../../provider/context.ts';
import { problemIf, warningIf } from '../../../provider/problems.ts';
import { defineResource, type LeafType } from '../../../provider/resource-type.ts';
import type { RestObject } from '../../../provider/rest/rest-resource.ts';
import { must, type Prop, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../runtime/json.ts';
import { gnocchiAggregationByResourcesAlarm } from '../../aodh/gnocchi-alarms.ts';

const OPERATORS: Readonly<Record<string, string>> = {
  GreaterThanOrEqualToThreshold: 'ge',
  GreaterThanThreshold: 'gt',
  LessThanThreshold: 'lt',
  LessThanOrEqualToThreshold: 'le',
};
const STATISTICS: Readonly<Record<string, string>> = {
  SampleCount: 'count',
  Average: 'mean',
  Sum: 'sum',
  Minimum: 'min',
  Maximum: 'max',
};
const AMOUNTS = ['bytes', 'bits'].flatMap((unit) => [
  unit.replace('b', 'B'),
  ...['Kilo', 'Mega', 'Giga', 'Tera'].map((prefix) => prefix + unit),
]);
const UNITS = [
  'Seconds',
  'Microseconds',
  'Milliseconds',
  'Percent',
  'None',
  ...[...AMOUNTS, 'Count'].flatMap((unit) => [unit, `${unit}/Second`]),
];
const DEFAULT_NAMESPACE = 'system/linux';
/** The length of the random end of a generated name. */
const SUFFIX_LENGTH = 12;

const required = { required: true, updatable: true } as const;
const actions = (state: string): Prop<readonly Json[] | undefined> =>
  prop.list({
    updatable: true,
    convertible: true,
    doc: `URLs to call while the state is "${state}", such as \`Ref\` of a scaling policy.`,
  });

const properties = {
  AlarmDescription: prop.string({ updatable: true, doc: 'Free text about it.' }),
  MetricName: prop.string({
    ...required,
    doc: "The name of a Gnocchi metric of the project's servers, such as `memory.usage`.",
  }),
  Dimensions: prop.list({
    updatable: true,
    convertible: true,
    doc: 'Which servers count, as maps of `Name` and `Value`. A name is `AutoScalingGroupName`, `InstanceId` or an attribute in Gnocchi.',
  }),
  Statistic: prop.string({
    ...required,
    constraints: [must.oneOf(...Object.keys(STATISTICS))],
    doc: 'How measurements are combined.',
  }),
  ComparisonOperator: prop.string({
    ...required,
    constraints: [must.oneOf(...Object.keys(OPERATORS))],
    doc: 'How the result is compared.',
  }),
  Threshold: prop.string({ ...required, doc: 'The value to compare with.' }),
  Period: prop.string({
    ...required,
    doc: "Seconds in a period. The metric's archive policy must have this granularity.",
  }),
  EvaluationPeriods: prop.string({ ...required, doc: 'How many periods in a row must agree.' }),
  AlarmActions: actions('alarm'),
  OKActions: actions('ok'),
  InsufficientDataActions: actions('insufficient data'),
  Namespace: prop.string({
    updatable: true,
    doc: `Gnocchi has none, so any but \`${DEFAULT_NAMESPACE}\` gets a warning.`,
  }),
  Units: prop.string({
    updatable: true,
    constraints: [must.oneOf(...UNITS)],
    doc: 'Nothing is converted, so any but `None` gets a warning.',
  }),
};

type Properties = PropsOf<typeof properties>;

const aodh = gnocchiAggregationByResourcesAlarm as Required<LeafType<JsonObject, RestObject>>;

const isDimension = (item: unknown): boolean => isJsonObject(item) && 'Name' in item && 'Value' in item;

function filterFor(ctx: Context, { Name, Value }: JsonObject): JsonObject {
  if (Name !== 'AutoScalingGroupName') return { '=': { [Name === 'InstanceId' ? 'id' : String(Name)]: Value } };
  const stackName = ctx.peer(String(Value))?.childStackName;
  if (!stackName)
    throw new ResourceFailure('the dimension AutoScalingGroupName must be a Ref of a group in this stack');
  // Gnocchi does not keep a server's tags. But each member's name, however it is shortened, has the end of its group's.
  return { like: { display_name: `%-${stackName.slice(-SUFFIX_LENGTH)}-%` } };
}

function asAodh(ctx: Context, given: Properties): JsonObject {
  const filters = (given.Dimensions ?? []).filter(isDimension).map((each) => filterFor(ctx, each as JsonObject));
  return {
    description: given.AlarmDescription ?? 'An alarm',
    enabled: true,
    repeat_actions: true,
    resource_type: 'instance',
    query: JSON.stringify({ and: [{ '=': { ended_at: null } }, ...filters] }),
    metric: given.MetricName,
    aggregation_method: STATISTICS[given.Statistic],
    comparison_operator: OPERATORS[given.ComparisonOperator],
    threshold: Number(given.Threshold),
    granularity: Number(given.Period),
    evaluation_periods: Number(given.EvaluationPeriods),
    alarm_actions: given.AlarmActions ?? [],
    ok_actions: given.OKActions ?? [],
    insufficient_data_actions: given.InsufficientDataActions ?? [],
  };
}

const AODH_NAMES = {
  AlarmDescription: 'description',
  MetricName: 'metric',
  Dimensions: 'query',
  Statistic: 'aggregation_method',
  ComparisonOperator: 'comparison_operator',
  Threshold: 'threshold',
  Period: 'granularity',
  EvaluationPeriods: 'evaluation_periods',
  AlarmActions: 'alarm_actions',
  OKActions: 'ok_actions',
  InsufficientDataActions: 'insufficient_data_actions',
} as const;

/** The group may be gone by the time that the alarm is searched for, and only its name matters then. */
const withoutFilters = (ctx: Context, given: Properties): JsonObject => asAodh(ctx, { ...given, Dimensions: [] });

export const cloudWatchAlarm = defineResource<typeof properties, RestObject>({
  type: 'AWS::CloudWatch::Alarm',
  doc: 'Fires when a metric, taken over some servers, crosses a threshold. It is an Aodh alarm over Gnocchi.',
  caveat:
    'Checked with a stand-in for Gnocchi, so never against real measurements. Heat makes a Ceilometer alarm, which Aodh no longer has.',
  service: 'aodh',
  properties,
  validate: (
    { Threshold = '0', Dimensions = [], Namespace = DEFAULT_NAMESPACE, Units = 'None', ...given },
    { known },
  ) => [
    ...problemIf(!Threshold.trim() || !Number.isFinite(Number(Threshold)), 'Threshold', 'Threshold must be a number'),
    ...(['Period', 'EvaluationPeriods'] as const).flatMap((name) =>
      problemIf(!/^[1-9]\d*$/.test(given[name] ?? '1'), name, `${name} must be a whole number above zero`),
    ),
    ...Dimensions.flatMap((item, index) =>
      problemIf(
        item && known('Dimensions', index, 'Value') && !isDimension(item),
        ['Dimensions', index],
        'a dimension is a map of Name and Value',
      ),
    ),
    ...warningIf(
      Namespace !== DEFAULT_NAMESPACE,
      'Namespace',
      "Namespace has no effect: MetricName must be a metric's name in Gnocchi",
    ),
    ...warningIf(Units !== 'None', 'Units', "Units has no effect: Threshold is in the metric's own unit"),
  ],

  recover: (ctx, given) => aodh.recover(ctx, withoutFilters(ctx, given)),
  create: (ctx, given) => aodh.create(ctx, asAodh(ctx, given)),
  ready: (ctx, given) => aodh.ready(ctx, asAodh(ctx, given)),
  update(ctx, { after }) {
    const wanted = asAodh(ctx, after);
    return aodh.update(ctx, { before: wanted, after: wanted, changed: new Set(), attempted: [] });
  },
  delete: (ctx) => aodh.delete(ctx, {}),
  read: (ctx) => aodh.read(ctx, {}),
  async observe(live, given, ctx) {
    const wanted = asAodh(ctx, given);
    const seen = await aodh.observe(live, wanted, ctx);
    const observed = Object.entries(AODH_NAMES).map(([name, field]) => [
      name,
      seen[field] === wanted[field] ? given[name as keyof Properties] : seen[field],
    ]);
    return Object.fromEntries(observed);
  },
  suspension: {
    suspend: (ctx, given) => aodh.suspension.suspend(ctx, asAodh(ctx, given)),
    resume: (ctx, given) => aodh.suspension.resume(ctx, asAodh(ctx, given)),
  },
});
