import { formatBlock, IP_PROTOCOLS } from '../../runtime/ip.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { badRequest, type CloudState, conflict, type HttpError } from '../kit/index.ts';
import { blockOf } from './addresses.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, isGranted, type Kind, onBehalfOf, ownedOrShared, revise } from './kind.ts';
import { ports, type SecurityGroup, type SecurityGroupRule, securityGroupRules, securityGroups } from './tables.ts';

const ICMP = [1, 58];
const WITH_PORTS = [6, 17, 33, 132, 136];

const numberOf = (protocol: string | null): number | null =>
  protocol === null ? null : (IP_PROTOCOLS.get(protocol) ?? Number(protocol));

const identityOf = (rule: SecurityGroupRule): string =>
  [
    ...[rule.direction, rule.ethertype, numberOf(rule.protocol), rule.port_range_min, rule.port_range_max],
    ...[rule.remote_ip_prefix?.endsWith('/0') ? null : rule.remote_ip_prefix, rule.remote_group_id],
  ].join();

function checkPorts({ protocol, port_range_min: min, port_range_max: max }: SecurityGroupRule): void {
  if (min === null && max === null) return;
  const number = numberOf(protocol);
  if (number === null)
    throw badRequest('Must also specify protocol if port range is given.', 'SecurityGroupProtocolRequiredWithPorts');
  if (ICMP.includes(number)) {
    if (min === null)
      throw badRequest(`ICMP code ${max} is provided but ICMP type is missing.`, 'SecurityGroupMissingIcmpType');
    if (min < 0 || Math.max(min, max ?? 0) > 255)
      throw badRequest('An ICMP type or code must be 0 to 255.', 'SecurityGroupInvalidIcmpValue');
  } else if (!WITH_PORTS.includes(number)) {
    throw badRequest(`Invalid protocol ${number} for port range.`, 'SecurityGroupInvalidProtocolForPort');
  } else if (min === null || max === null || min > max) {
    throw badRequest(
      'For TCP/UDP protocols, port_range_min must be <= port_range_max',
      'SecurityGroupInvalidPortRange',
    );
  } else if (min < 1 || max > 65535) {
    throw badRequest(`Invalid value for port ${min < 1 ? min : max}`, 'SecurityGroupInvalidPortValue');
  }
}

function checkRemote(call: Call, { remote_group_id, remote_ip_prefix, ethertype }: SecurityGroupRule): void {
  if (remote_group_id && remote_ip_prefix)
    throw badRequest(
      'Only one of remote_ip_prefix or remote_group_id may be provided.',
      'SecurityGroupMultipleRemoteEntites',
    );
  if (remote_group_id) securityGroupKind.find(call, remote_group_id);
  if (remote_ip_prefix && `IPv${blockOf(remote_ip_prefix).version}` !== ethertype)
    throw badRequest(
      `Conflicting value ethertype ${ethertype} for CIDR ${remote_ip_prefix}`,
      'SecurityGroupRuleParameterConflict',
    );
}

/** A rule as Neutron stores it, which is not always as it was sent. */
function respelled(rule: SecurityGroupRule): SecurityGroupRule {
  const { protocol, remote_ip_prefix: prefix } = rule;
  const isIcmpV6 = rule.ethertype === 'IPv6' && ICMP.includes(numberOf(protocol) ?? 0);
  const everyPort = rule.port_range_min === 1 && rule.port_range_max === 65535;
  return {
    ...rule,
    ...(everyPort && { port_range_min: null, port_range_max: null }),
    protocol: isIcmpV6 ? (/^\d/.test(protocol ?? '') ? '58' : 'ipv6-icmp') : protocol,
    remote_ip_prefix: prefix && !prefix.includes('/') ? formatBlock(blockOf(prefix)) : prefix,
  };
}

const protocol: is.Convert = (value) => {
  const name = String(value).toLowerCase();
  return IP_PROTOCOLS.has(name) || (/^\d+$/.test(name) && Number(name) < 256) ? name : undefined;
};

export const securityGroupRuleKind = defineKind<SecurityGroupRule>({
  noun: 'SecurityGroupRule',
  path: '/security-group-rules',
  key: 'security_group_rule',
  table: securityGroupRules,
  counted: true,
  indexed: ['security_group_id', 'description'],
  attributes: {
    security_group_id: { as: is.text, required: true },
    direction: { as: is.oneOf('ingress', 'egress'), required: true },
    ethertype: { as: is.oneOf('IPv4', 'IPv6'), default: 'IPv4' },
    protocol: { as: protocol, default: null },
    port_range_min: { as: is.integer, default: null },
    port_range_max: { as: is.integer, default: null },
    remote_ip_prefix: { as: is.prefix, default: null },
    remote_group_id: { as: is.text, default: null },
    description: { as: is.text, default: '' },
  },
  view: (_call, { remote_ip_prefix }) => ({
    remote_address_group_id: null,
    normalized_cidr: remote_ip_prefix && formatBlock(blockOf(remote_ip_prefix)),
  }),
  create(call, draft) {
    const group = securityGroupKind.find(call, draft.security_group_id);
    checkPorts(draft);
    checkRemote(call, draft);
    const rule = respelled(draft);
    const twin = rulesOf(call.cloud, group).find((other) => identityOf(other) === identityOf(rule));
    if (twin) throw conflict(`Security group rule already exists. Rule id is ${twin.id}.`, 'SecurityGroupRuleExists');
    revise(call.cloud, securityGroups, group.id);
    return rule;
  },
});

const rulesOf = (cloud: CloudState, group: SecurityGroup): SecurityGroupRule[] =>
  securityGroupRules(cloud).where('security_group_id', group.id);

function addDefaultRules(cloud: CloudState, group: SecurityGroup): void {
  const rules: JsonObject[] = [{ direction: 'egress' }];
  if (group.name === 'default') rules.push({ direction: 'ingress', remote_group_id: group.id });
  for (const ethertype of ['IPv4', 'IPv6']) {
    for (const rule of rules) {
      const body = { ...rule, ethertype, security_group_id: group.id };
      const { id } = securityGroupRuleKind.create(onBehalfOf(cloud, group.project_id), body);
      securityGroupRules(cloud).update(id, { description: null });
    }
  }
}

const inUse = (cloud: CloudState, { id }: SecurityGroup): HttpError | undefined =>
  ports(cloud).count('security_groups', id) > 0
    ? conflict(`Security Group ${id} in use.`, 'SecurityGroupInUse')
    : undefined;

const findDefault = (cloud: CloudState, projectId: string): SecurityGroup | undefined =>
  securityGroups(cloud)
    .where('name', 'default')
    .find((group) => group.project_id === projectId);

export const securityGroupKind: Kind<SecurityGroup> = defineKind<SecurityGroup>({
  noun: 'SecurityGroup',
  path: '/security-groups',
  key: 'security_group',
  table: securityGroups,
  counted: true,
  indexed: ['description', 'name'],
  attributes: { ...is.named, stateful: { as: is.boolean, default: true, put: true } },
  visible: ownedOrShared,
  view: (call, group) => ({
    shared: isGranted(call, group.id),
    security_group_rules: rulesOf(call.cloud, group).map((rule) => securityGroupRuleKind.view(call, rule)),
  }),
  create({ cloud }, draft) {
    if (draft.name === 'default' && findDefault(cloud, draft.project_id))
      throw conflict('Default security group already exists.', 'SecurityGroupDefaultAlreadyExists');
    return draft;
  },
  saved(cloud, group) {
    if (group.revision_number === 1) addDefaultRules(cloud, group);
  },
  update({ cloud }, before, changes) {
    const refusal = (changes.stateful ?? before.stateful) !== before.stateful && inUse(cloud, before);
    if (refusal) throw refusal;
    return changes;
  },
  inUse: (cloud, group) =>
    group.name === 'default'
      ? conflict('Insufficient rights for removing default security group.', 'SecurityGroupCannotRemoveDefault')
      : inUse(cloud, group),
  cleanUp(cloud, group) {
    const rules = securityGroupRules(cloud);
    for (const { id } of [...rulesOf(cloud, group), ...rules.where('remote_group_id', group.id)]) rules.delete(id);
  },
});

/** A project gets its default group when it is first needed. */
export const defaultGroupOf = (cloud: CloudState, projectId: string): SecurityGroup =>
  findDefault(cloud, projectId) ??
  securityGroupKind.create(onBehalfOf(cloud, projectId), { name: 'default', description: 'Default security group' });
