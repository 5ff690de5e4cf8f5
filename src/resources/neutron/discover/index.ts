import {
  type Discover,
  type LiveObject,
  link,
  type ProjectReader,
  pick,
  type Row,
} from '../../../provider/discovery.ts';
import { withoutLabels } from '../../../provider/labels.ts';
import { discoverNetworks } from './networks.ts';
import { discoverPorts } from './ports.ts';
import { discoverSecurityGroups } from './security-groups.ts';

const QOS_RULES: Readonly<Record<string, readonly [type: string, ...properties: string[]]>> = {
  bandwidth_limit: ['OS::Neutron::QoSBandwidthLimitRule', 'max_kbps', 'max_burst_kbps', 'direction'],
  dscp_marking: ['OS::Neutron::QoSDscpMarkingRule', 'dscp_mark'],
  minimum_bandwidth: ['OS::Neutron::QoSMinimumBandwidthRule', 'min_kbps', 'direction'],
  minimum_packet_rate: ['OS::Neutron::QoSMinimumPacketRateRule', 'min_kpps', 'direction'],
};

function qosPolicy(row: Row & { rules: readonly Row[] }): LiveObject[] {
  const kind = 'neutron.qos_policy';
  const policy = link(kind, row.id);
  const rules = row.rules.map((rule: Row): LiveObject => {
    const [type, ...fields] = QOS_RULES[String(rule.type)] ?? [];
    const properties = { policy, ...pick(rule, ...fields) };
    return { type, noun: 'QoS rule', suffix: [rule.type, rule.direction], id: rule.id, partOf: policy, properties };
  });
  const properties = pick(withoutLabels(row), 'name', 'description', 'shared');
  return [{ type: 'OS::Neutron::QoSPolicy', noun: 'QoS policy', kind, id: row.id, row, properties }, ...rules];
}

function rbacPolicy(row: Row): LiveObject {
  const object = link(`neutron.${row.object_type}`, row.object_id);
  return {
    type: 'OS::Neutron::RBACPolicy',
    noun: 'RBAC policy',
    suffix: 'sharing',
    id: row.id,
    partOf: object,
    // A policy for all projects is how Neutron stores `shared` and `router:external`.
    inline: row.target_tenant === '*',
    properties: { ...pick(row, 'object_type', 'action', 'target_tenant'), object_id: object },
  };
}

async function discoverPolicies(project: ProjectReader): Promise<LiveObject[]> {
  const [qos, rbac] = await Promise.all([
    project.own<{ rules: readonly Row[] }>('neutron', '/qos/policies'),
    project.own('neutron', '/rbac-policies'),
  ]);
  return [...qos.flatMap(qosPolicy), ...rbac.map(rbacPolicy)];
}

export const discoverNeutron: Discover = async (project) => {
  const parts = [discoverNetworks, discoverSecurityGroups, discoverPolicies, discoverPorts];
  return (await Promise.all(parts.map((discover) => discover(project)))).flat();
};
