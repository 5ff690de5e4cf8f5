import { neutronApi, type SecurityGroupRule, type Traffic } from '../../../openstack/neutron.ts';
import type { Context } from '../../../provider/context.ts';
import type { Draft } from '../../../provider/resource-type.ts';
import type { Marker } from '../../../provider/rest/rest-resource.ts';
import { inDescription } from '../../../provider/rest/rest-resource.ts';
import { type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { optionalId } from '../fields.ts';
import { keyFor } from '../keys.ts';
import { neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import { groupLockKey } from './group-rules.ts';
import { declaredRules, securityGroup } from './security-group.ts';
import { hasReversedPorts, identityOf, protocolOptions, trafficProperties } from './traffic.ts';

const properties = {
  ...trafficProperties,
  security_group: common.idOf('neutron.security_group', { required: true, doc: 'Group that gets the rule.' }),
  protocol: prop.string({ ...protocolOptions, default: 'tcp' }),
  remote_group: common.idOf('neutron.security_group', { doc: 'Group of the other end, instead of remote_ip_prefix.' }),
};

type Properties = PropsOf<typeof properties>;

const identity = (rule: Draft<Properties>): string => identityOf({ ...rule, remote_group_id: rule.remote_group });

/** A rule cannot be updated, so a rule with a user's description is created without a marker. */
const marker: Marker = {
  ...inDescription,
  borrows: undefined,
  mark: (body, text) => (body.description ? {} : { description: text }),
};

const WAS_FREE = 'was-free';

async function duplicatesOf({ cloud }: Context, rule: Properties): Promise<SecurityGroupRule[]> {
  const siblings = await neutronApi(cloud).list('security_group_rule', { security_group_id: rule.security_group });
  return siblings.filter((each) => identityOf(each) === identity(rule));
}

/** True if the template has moved this rule into its group's `rules`. The group then owns the live rule. */
function belongsToGroupNow(ctx: Context, rule: Properties): boolean {
  const group = ctx.peer(rule.security_group);
  if (group?.type !== securityGroup.type || !Array.isArray(group.properties.rules)) return false;
  const declared: Traffic[] = declaredRules({ rules: group.properties.rules }, rule.security_group);
  return declared.some((each) => identityOf(each) === identity(rule));
}

export const securityGroupRule = neutronResource({
  type: 'OS::Neutron::SecurityGroupRule',
  doc: 'One rule of a security group. It lets two groups refer to each other.',
  extensions: ['security-group'],
  properties,
  validate: (rule) => [
    ...common.notBoth(rule, 'remote_group', 'remote_ip_prefix'),
    ...common.problemIf(hasReversedPorts(rule), 'port_range_min', 'port_range_min must not be above port_range_max'),
  ],
  ordering: {
    cascadesFrom: ({ security_group }) => [security_group],
    holds: (rule) =>
      Object.values(rule).some((value) => value === undefined)
        ? []
        : keyFor('rule', rule.security_group, identity(rule)),
  },
  usage: () => ({ 'neutron.security_group_rule': 1 }),
  locate: async (ctx, rule) => (await duplicatesOf(ctx, rule)).map(({ id }) => id),
  // A rule cannot change, so only one that is being imported can differ. Other spellings of the same rule do not.
  observe(live, rule) {
    const { security_group_id: security_group, remote_group_id: remote_group, ...traffic } = live as SecurityGroupRule;
    const isSame = security_group === rule.security_group && identityOf(live as SecurityGroupRule) === identity(rule);
    return isSame ? rule : { ...traffic, security_group, remote_group };
  },
  api: {
    path: '/security-group-rules',
    key: 'security_group_rule',
    marker,
    fields: {
      security_group: 'security_group_id',
      remote_group: optionalId('remote_group_id'),
      remote_ip_prefix: optionalId('remote_ip_prefix'),
    },
    lockKey: ({ security_group }) => groupLockKey(security_group),
  },
  override: (rest) => ({
    async create(ctx, rule) {
      if (rule.description && !ctx.memo.get(WAS_FREE) && (await duplicatesOf(ctx, rule)).length === 0)
        await ctx.memo.set(WAS_FREE, true);
      return rest.create(ctx, rule);
    },
    async recover(ctx, rule) {
      if (!rule.description) return rest.recover(ctx, rule);
      const duplicates = ctx.memo.get(WAS_FREE) ? await duplicatesOf(ctx, rule) : [];
      return duplicates
        .filter(({ id, description }) => description === rule.description && !ctx.peer(id))
        .map(({ id }) => id);
    },
    delete: async (ctx, rule) => (belongsToGroupNow(ctx, rule) ? undefined : rest.delete(ctx, rule)),
  }),
});
