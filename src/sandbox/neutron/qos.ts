import { type CloudState, conflict, type Row } from '../kit/index.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, type Kind, ownedOrShared } from './kind.ts';
import { floatingIps, networks, ports, type QosRule, qosPolicies, qosRules } from './tables.ts';

const rulesOf = (cloud: CloudState, policyId: string): QosRule[] => qosRules(cloud).where('qos_policy_id', policyId);

export const qosPolicyKind = defineKind({
  noun: 'QosPolicy',
  path: '/qos/policies',
  key: 'policy',
  listKey: 'policies',
  table: qosPolicies,
  admin: 'writes',
  attributes: { ...is.named, shared: is.sharedFlag, is_default: is.sharedFlag },
  visible: ownedOrShared,
  view: ({ cloud }, { id }) => ({ rules: rulesOf(cloud, id).map(({ project_id, ...rule }) => rule) }),
  inUse(cloud, { id }) {
    const [user] = [networks, ports, floatingIps].flatMap((table): Row[] => table(cloud).where('qos_policy_id', id));
    return user && conflict(`QoS Policy ${id} is used by ${user.id}.`, 'QosPolicyInUse');
  },
  cleanUp(cloud, policy) {
    for (const { id } of rulesOf(cloud, policy.id)) qosRules(cloud).delete(id);
  },
});

function checked(call: Call, rule: QosRule): QosRule {
  const policy = qosPolicyKind.find(call, rule.qos_policy_id);
  const others = rulesOf(call.cloud, policy.id).filter(
    (other) => other.id !== rule.id && other.direction === rule.direction,
  );
  const twin = others.find((other) => other.type === rule.type);
  if (twin)
    throw conflict(
      `Rule ${rule.type} conflicts with rule ${twin.id} which already exists in QoS Policy ${policy.id}.`,
      'QoSRulesConflict',
    );
  const { min_kbps = 0, max_kbps = Number.POSITIVE_INFINITY }: Partial<QosRule> = Object.assign({}, ...others, rule);
  if (min_kbps > max_kbps)
    throw conflict(
      `The minimum ${min_kbps} in policy ${policy.id} is above its limit ${max_kbps}.`,
      'QoSRuleParameterConflict',
    );
  return rule;
}

const ruleKind = (noun: string, type: string, attributes: is.Attributes): Kind<QosRule> =>
  defineKind<QosRule>({
    noun: `${noun}Rule`,
    path: `/qos/policies/:policy/${type}_rules`,
    key: `${type}_rule`,
    table: qosRules,
    admin: 'writes',
    bare: true,
    hidden: ['project_id', 'tenant_id', 'qos_policy_id', 'type'],
    attributes,
    visible: (call, rule) =>
      rule.type === type &&
      rule.qos_policy_id === call.params?.policy &&
      !!qosPolicyKind.find(call, rule.qos_policy_id),
    create: (call, draft) => checked(call, { ...draft, type, qos_policy_id: call.params?.policy ?? '' }),
    update: (call, before, changes) => checked(call, { ...before, ...changes }),
  });

const amount: is.Attribute = { as: is.integer, required: true, put: true };
const direction = (...more: string[]): is.Attribute => ({
  as: is.oneOf('egress', 'ingress', ...more),
  default: 'egress',
  put: true,
});

export const qosRuleKinds = [
  ruleKind('BandwidthLimit', 'bandwidth_limit', {
    max_kbps: amount,
    max_burst_kbps: { as: is.integer, default: 0, put: true },
    direction: direction(),
  }),
  ruleKind('DscpMarking', 'dscp_marking', { dscp_mark: amount }),
  ruleKind('MinimumBandwidth', 'minimum_bandwidth', { min_kbps: amount, direction: direction() }),
  ruleKind('MinimumPacketRate', 'minimum_packet_rate', { min_kpps: amount, direction: direction('any') }),
];
