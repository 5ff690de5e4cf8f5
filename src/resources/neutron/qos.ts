import type { LeafType } from '../../provider/resource-type.ts';
import { naturalKey } from '../../provider/rest/rest-resource.ts';
import { must, type Prop, type Props, prop } from '../../provider/schema-builders.ts';
import { sharedByFlag } from './fields.ts';
import { keyFor } from './keys.ts';
import { neutronResource } from './neutron-resource.ts';
import * as common from './schema.ts';

export const qosPolicy = neutronResource({
  type: 'OS::Neutron::QoSPolicy',
  doc: 'A set of quality of service rules for networks and ports. For administrators.',
  extensions: ['qos'],
  properties: {
    name: common.name,
    description: common.description,
    tenant_id: common.tenantId,
    shared: prop.boolean({ default: false, updatable: true, doc: 'Whether every project may use it.' }),
  },
  attributes: { rules: { type: 'list', live: true, doc: 'Its rules.' } },
  api: {
    path: '/qos/policies',
    key: 'policy',
    noun: 'QoS policy',
    deletesAtOnce: true,
    fields: { shared: sharedByFlag },
  },
});

const policy = common.idOf('neutron.qos_policy', { required: true, doc: 'Policy that gets the rule.' });

/** Declares a QoS rule type. A policy has at most one rule of each kind and direction, which identifies the rule. */
function qosRule(
  kind: string,
  { properties, ...about }: { type: string; doc: string; extensions: string[]; properties: Props },
): LeafType {
  return neutronResource<{ policy: typeof policy; direction?: Prop<string> } & Props>({
    ...about,
    properties: { ...properties, policy, tenant_id: common.tenantId },
    ordering: { holds: (rule) => keyFor(kind, rule.policy, String(rule.direction ?? 'any')) },
    api: {
      path: (rule) => `/qos/policies/${rule.policy}/${kind}s`,
      key: kind,
      marker: naturalKey('direction'),
      deletesAtOnce: true,
      fields: { policy: false },
      lockKey: (rule) => `qos-policy:${rule.policy}`,
    },
  });
}

const rate = (doc: string): Prop<number> =>
  prop.integer({ required: true, updatable: true, constraints: [must.range(0)], doc });

const direction = (...allowed: string[]): Prop<string> =>
  prop.string({
    default: 'egress',
    updatable: true,
    constraints: [must.oneOf(...allowed)],
    doc: 'Direction, as the server sees it.',
  });

const DSCP_MARKS = [0, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 46, 48, 56];

export const qosRules = [
  qosRule('bandwidth_limit_rule', {
    type: 'OS::Neutron::QoSBandwidthLimitRule',
    doc: "Caps a port's bandwidth.",
    extensions: ['qos'],
    properties: {
      max_kbps: rate('The cap, in kilobits a second.'),
      max_burst_kbps: prop.integer({
        default: 0,
        updatable: true,
        constraints: [must.range(0)],
        doc: 'Largest burst, in kilobits.',
      }),
      direction: direction('egress', 'ingress'),
    },
  }),
  qosRule('dscp_marking_rule', {
    type: 'OS::Neutron::QoSDscpMarkingRule',
    doc: "Marks a port's outgoing packets.",
    extensions: ['qos'],
    properties: {
      dscp_mark: prop.integer({
        required: true,
        updatable: true,
        constraints: [must.oneOf(...DSCP_MARKS)],
        doc: 'The DSCP value.',
      }),
    },
  }),
  qosRule('minimum_bandwidth_rule', {
    type: 'OS::Neutron::QoSMinimumBandwidthRule',
    doc: 'Guarantees a port some bandwidth.',
    extensions: ['qos-bw-minimum-ingress'],
    properties: { min_kbps: rate('The guarantee, in kilobits a second.'), direction: direction('egress', 'ingress') },
  }),
  qosRule('minimum_packet_rate_rule', {
    type: 'OS::Neutron::QoSMinimumPacketRateRule',
    doc: 'Guarantees a port a rate of packets.',
    extensions: ['qos-pps-minimum'],
    properties: {
      min_kpps: rate('The guarantee, in thousands of packets a second.'),
      direction: direction('any', 'egress', 'ingress'),
    },
  }),
];
