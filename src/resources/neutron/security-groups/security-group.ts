import type { Cloud } from '../../../openstack/cloud.ts';
import type { SecurityGroup, Traffic } from '../../../openstack/neutron.ts';
import type { Draft, Problem } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import { applyRules, groupApi, observeRules } from './group-rules.ts';
import { hasReversedPorts, protocolOptions, trafficProperties } from './traffic.ts';

const ruleFields = {
  ...trafficProperties,
  protocol: prop.string(protocolOptions),
  remote_mode: prop.string({
    default: 'remote_ip_prefix',
    constraints: [must.oneOf('remote_ip_prefix', 'remote_group_id')],
    doc: 'Which of the two properties names the other end.',
  }),
  remote_group_id: common.idOf('neutron.security_group', { doc: 'Group of the other end; by default this group.' }),
};

const properties = {
  name: common.name,
  description: common.description,
  stateful: prop.boolean({
    updatable: true,
    doc: 'Whether replies to permitted traffic are let through by themselves.',
  }),
  rules: prop.listOf(prop.mapOf(ruleFields, { doc: 'A rule.' }), {
    default: [],
    updatable: true,
    doc: 'Traffic to let through. Any egress rule takes the place of the default ones, which permit everything.',
  }),
};

type Properties = PropsOf<typeof properties>;
type Rule = PropsOf<typeof ruleFields>;

const trafficFor = ({ remote_mode, remote_ip_prefix, remote_group_id, ...rule }: Rule, groupId: string): Traffic =>
  remote_mode === 'remote_group_id'
    ? { ...rule, remote_group_id: remote_group_id || groupId }
    : { ...rule, remote_ip_prefix };

/** A live rule as `rules` would list it. */
const asRule = (rule: Traffic): object => (rule.remote_group_id ? { ...rule, remote_mode: 'remote_group_id' } : rule);

export const declaredRules = ({ rules }: Pick<Properties, 'rules'>, groupId: string): Traffic[] =>
  rules.map((rule) => trafficFor(rule, groupId));

function ignoredRemote(rule: Draft<Rule> | undefined, index: number): Problem[] {
  const ignored = rule?.remote_mode === 'remote_group_id' ? 'remote_ip_prefix' : 'remote_group_id';
  if (!rule?.remote_mode || !(ignored in rule) || rule[ignored] === '') return [];
  const message = `${ignored} has no effect while remote_mode is ${rule.remote_mode}`;
  return [{ severity: 'warning', path: ['rules', index, ignored], message }];
}

const reversedPorts = (rule: Draft<Rule> | undefined, index: number): Problem[] =>
  rule && hasReversedPorts(rule)
    ? [{ path: ['rules', index, 'port_range_min'], message: 'port_range_min must not be above port_range_max' }]
    : [];

const canBeStateless = async (cloud: Cloud): Promise<boolean> =>
  (await cloud.networkExtensions()).has('stateful-security-group');

export const securityGroup = neutronResource<typeof properties, SecurityGroup>({
  type: 'OS::Neutron::SecurityGroup',
  doc: 'Rules that say which traffic may reach and leave the ports in the group.',
  extensions: ['security-group'],
  properties,
  validate: ({ name, rules = [] }) => [
    ...common.problemIf(name === 'default', 'name', 'a security group cannot be named "default"'),
    ...rules.flatMap(ignoredRemote),
    ...rules.flatMap(reversedPorts),
  ],
  preflight: async ({ cloud }, { stateful }) =>
    common.problemIf(
      stateful === false && !(await canBeStateless(cloud)),
      'stateful',
      "this cloud's Neutron has no stateless security groups (the extension stateful-security-group)",
    ),
  usage: (_cloud, { rules = [] }) => ({ 'neutron.security_group': 1, 'neutron.security_group_rule': rules.length + 2 }),
  api: {
    ...groupApi,
    fields: { rules: false, stateful: { reset: true } },
    // Without the extension every group is stateful, and Neutron rejects the field.
    body: async (body, { ctx }) =>
      body.stateful === true && !(await canBeStateless(ctx.cloud)) ? { ...body, stateful: undefined } : body,
    finish: async (live, call) =>
      call.change?.changed.has('rules') === false ? live : applyRules(live, call, declaredRules),
  },
  override: (rest) => ({
    async observe(live, wanted, ctx) {
      const { has, undeclared } = await observeRules(ctx, live, declaredRules(wanted, ctx.id));
      const rules = [...wanted.rules.filter((rule) => has(trafficFor(rule, ctx.id))), ...undeclared.map(asRule)];
      return { ...(await rest.observe(live, wanted, ctx)), rules };
    },
  }),
});
