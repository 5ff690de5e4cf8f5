import { type ChildView, defineComposite, type ExpandContext } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { problemIf } from '../../provider/problems.ts';
import type { Draft } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { Json } from '../../runtime/json.ts';
import { fromPlain, toPlain } from '../../template/value/plain.ts';
import { hasUnknown, list, type MapValue, map, NULL, string, UNKNOWN, type Value } from '../../template/value/value.ts';
import { ofEach } from '../heat/groups/attributes.ts';
import { definitionOf } from '../heat/groups/members.ts';
import { isKnownPolicy, type RollingPolicy } from '../heat/groups/rolling.ts';
import { expandAutoScaled, expandScaledGroup, healthyMembers, limitProblems } from '../heat/groups/scaled-group.ts';
import { withPoolsOf } from './balancer-members.ts';
import { keyValue } from './key-values.ts';
import { COPIED, copySettings, LAUNCH_CONFIGURATION } from './launch-configuration.ts';

// Groups of `AWS::EC2::Instance`, made from a launch configuration.

const INSTANCE = string('AWS::EC2::Instance');
const LONGEST_PAUSE = 3600;

const shared = {
  AvailabilityZones: prop.list({ required: true, doc: 'Required by the format. As in Heat, Nova chooses the zone.' }),
  LoadBalancerNames: prop.list({ updatable: true, doc: '`Ref`s of the load balancers that its instances join.' }),
  Tags: prop.exact(prop.listOf(keyValue, { doc: 'Tags for each instance.' })),
};

const rollingFields = {
  MinInstancesInService: prop.integer({ default: 0, doc: 'How many instances stay untouched at any time.' }),
  MaxBatchSize: prop.integer({ default: 1, doc: 'The most instances changed at once.' }),
  PauseTime: prop.string({ default: 'PT0S', doc: 'The wait between batches, such as `PT1M30S`; an hour at most.' }),
};
const rollingUpdate = prop.mapOf(rollingFields, {
  doc: 'Brings existing instances up to a new launch configuration. Without it only new ones get that.',
});

function rollingPolicy(given: Json | undefined): RollingPolicy | undefined {
  const { MinInstancesInService, MaxBatchSize, PauseTime } = (given ?? {}) as Draft<PropsOf<typeof rollingFields>>;
  if (PauseTime === undefined) return undefined;
  const duration = /^PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?$/.exec(PauseTime);
  if (!duration)
    throw new ResourceFailure('PauseTime: Only ISO 8601 duration format of the form PT#H#M#S is supported');
  const pause_time = duration.slice(1).reduce((sum, part) => sum * 60 + Number(part ?? 0), 0);
  if (pause_time > LONGEST_PAUSE) throw new ResourceFailure('Maximum PauseTime is 1 hour');
  if (MaxBatchSize !== undefined && MaxBatchSize < 1) throw new ResourceFailure('MaxBatchSize must be at least 1');
  const policy = { min_in_service: MinInstancesInService, max_batch_size: MaxBatchSize, pause_time };
  return isKnownPolicy(policy) ? policy : undefined;
}

/** Telemetry finds a group's instances by these tags. */
function tagsOf(ctx: ExpandContext, given: Value = list([]), extra: readonly string[]): Value {
  if (given.kind !== 'list' || hasUnknown(given)) return UNKNOWN;
  const metered = (toPlain(given) as { Key: string }[]).some(({ Key }) => Key.startsWith('metering.'));
  const added = [...(metered ? [] : ['groupname']), ...extra];
  return {
    ...given,
    items: [...given.items, ...added.map((key) => fromPlain({ Key: `metering.${key}`, Value: ctx.name }))],
  };
}

function instanceDefinition(ctx: ExpandContext, reference: string | undefined, own: MapValue): Value {
  if (reference === undefined) return definitionOf({ type: INSTANCE, properties: UNKNOWN });
  const source = ctx.peer(reference);
  if (source?.type !== LAUNCH_CONFIGURATION) {
    throw new ResourceFailure(
      `LaunchConfigurationName (${reference}) reference can not be found: it requires a reference to the configuration not just the name of the resource`,
    );
  }
  const copied = fromPlain(source.memo[COPIED] ?? {}) as MapValue;
  const entries = [...copied.entries, ...source.properties.entries, ...own.entries];
  const properties = map(entries.filter(([key]) => key !== 'InstanceId'));
  return definitionOf({ type: INSTANCE, properties, metadata: source.metadata });
}

const copyOfServer = (settings: Json, own: MapValue): Value =>
  definitionOf({ type: INSTANCE, properties: map([...(fromPlain(settings) as MapValue).entries, ...own.entries]) });

const attributes = { InstanceList: { type: 'string', doc: "The instances' addresses, joined by commas." } } as const;

async function instanceList(child: ChildView): Promise<Value> {
  const addresses = await ofEach(child, healthyMembers(child), [string('PublicIp')], 'list');
  if (hasUnknown(addresses)) return UNKNOWN;
  const joined = (toPlain(addresses) as Json[]).map((address) => address || '0.0.0.0').join(',');
  return joined ? string(joined) : NULL;
}

export const instanceGroup = defineComposite({
  type: 'OS::Heat::InstanceGroup',
  doc: 'A fixed number of instances made from one launch configuration.',
  properties: {
    ...shared,
    LaunchConfigurationName: prop.string({
      required: true,
      updatable: true,
      doc: '`Ref` of the launch configuration.',
    }),
    Size: prop.integer({ required: true, updatable: true, doc: 'How many instances it has.' }),
  },
  updatePolicy: { RollingUpdate: rollingUpdate },
  attributes,

  validate: ({ Size = 0 }) => problemIf(Size < 0, 'Size', 'Size can not be less than zero'),

  expand: (ctx, { LaunchConfigurationName, LoadBalancerNames, Size, Tags }) =>
    expandScaledGroup(ctx, {
      size: Size,
      definition: instanceDefinition(ctx, LaunchConfigurationName, definitionOf({ Tags: tagsOf(ctx, Tags, []) })),
      policy: rollingPolicy(ctx.updatePolicy.RollingUpdate),
      adjust: withPoolsOf(ctx, LoadBalancerNames),
    }),

  attribute: instanceList,
});

const noHealthChecks = { doc: "For EC2's health checks.", refused: 'instances are not checked for health' };

export const awsAutoScalingGroup = defineComposite({
  type: 'AWS::AutoScaling::AutoScalingGroup',
  doc: 'Instances made from one launch configuration, whose number scaling policies change.',
  properties: {
    ...shared,
    LaunchConfigurationName: prop.string({ updatable: true, doc: '`Ref` of the launch configuration.' }),
    InstanceId: prop.string({
      constraints: [must.be('nova.server')],
      doc: 'In place of a launch configuration: a server whose image, flavor, key pair and security groups are used.',
    }),
    MinSize: prop.integer({ required: true, updatable: true, doc: 'The fewest instances.' }),
    MaxSize: prop.integer({ required: true, updatable: true, doc: 'The most instances.' }),
    DesiredCapacity: prop.integer({
      updatable: true,
      doc: 'The size to start with, and to go to whenever this value changes. By default `MinSize`.',
    }),
    Cooldown: prop.integer({ updatable: true, doc: 'Seconds after a change during which signals are ignored.' }),
    VPCZoneIdentifier: prop.exact(
      prop.listOf(prop.string({ doc: "A subnet's id." }), { doc: 'The one subnet that the instances join.' }),
    ),
    HealthCheckGracePeriod: prop.integer(noHealthChecks),
    HealthCheckType: prop.string({ ...noHealthChecks, constraints: [must.oneOf('EC2', 'ELB')] }),
  },
  updatePolicy: { AutoScalingRollingUpdate: rollingUpdate },
  attributes,

  validate({ MinSize: min, MaxSize: max, DesiredCapacity: desired, VPCZoneIdentifier }, { has, known }) {
    const problems = limitProblems(
      { min, max, desired },
      { min: 'MinSize', max: 'MaxSize', desired: 'DesiredCapacity' },
    );
    if (VPCZoneIdentifier?.kind === 'list' && VPCZoneIdentifier.items.length > 1) {
      problems.push({
        path: ['VPCZoneIdentifier'],
        message: 'Anything other than one VPCZoneIdentifier is not supported',
      });
    }
    if (
      has('LaunchConfigurationName') === has('InstanceId') &&
      known('LaunchConfigurationName') &&
      known('InstanceId')
    ) {
      problems.push({ message: "Either 'InstanceId' or 'LaunchConfigurationName' must be provided, and not both" });
    }
    return problems;
  },

  prepare: copySettings,
  expand(ctx, properties) {
    const { MinSize: min, MaxSize: max, DesiredCapacity: desired, Cooldown: cooldown } = properties;
    const { VPCZoneIdentifier: subnets, Tags, LaunchConfigurationName } = properties;
    const own = definitionOf({
      Tags: tagsOf(ctx, Tags, ['AutoScalingGroupName']),
      SubnetId: subnets?.kind === 'list' ? subnets.items[0] : subnets,
    });
    const known = desired !== undefined || !('DesiredCapacity' in properties);
    const copied = ctx.memo[COPIED];
    const expansion = expandAutoScaled(
      ctx,
      { min, max, desired, cooldown, known },
      {
        definition: copied ? copyOfServer(copied, own) : instanceDefinition(ctx, LaunchConfigurationName, own),
        policy: rollingPolicy(ctx.updatePolicy.AutoScalingRollingUpdate),
        adjust: withPoolsOf(ctx, properties.LoadBalancerNames),
      },
    );
    return copied && expansion.memo ? { ...expansion, memo: { ...expansion.memo, [COPIED]: copied } } : expansion;
  },

  attribute: instanceList,
});
