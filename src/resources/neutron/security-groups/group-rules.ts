import { isDeepStrictEqual } from 'node:util';
import { ignoreNotFound, isConflict } from '../../../openstack/errors.ts';
import {
  isRefusal,
  neutronApi,
  type SecurityGroup,
  type SecurityGroupRule,
  type Traffic,
} from '../../../openstack/neutron.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import { isOwnText } from '../../../provider/labels.ts';
import type { Change } from '../../../provider/resource-type.ts';
import { inDescription, inLabelledDescription, type Marker } from '../../../provider/rest/rest-resource.ts';
import { describePort, isRace } from '../errors.ts';
import { unmarked } from '../fields.ts';
import { identityOf, trafficOf } from './traffic.ts';

const PATH = '/security-group-rules';
const DEFAULTS = 'default-rules';
/** Memo key: the ids of the rules whose delete may have been sent, and may still take effect. */
const DELETING = 'deleting-rules';
const USUAL_DEFAULTS: Traffic[] = ['IPv4', 'IPv6'].map((ethertype) => ({ direction: 'egress', ethertype }));

export const groupLockKey = (id: string): string => `security-group:${id}`;

const byIdentity = <T extends Traffic>(rules: readonly T[]): Map<string, T> =>
  new Map(rules.map((rule) => [identityOf(rule), rule]));

/** The rules that Neutron added when it created the group. The operator configures them. */
const defaultsOf = (ctx: ObjectContext): Traffic[] => ctx.memo.get<Traffic[]>(DEFAULTS) ?? USUAL_DEFAULTS;

/** The declared rules and the default rules. Declaring any egress rule removes the default egress rules. */
function withDefaults(ctx: ObjectContext, declared: readonly Traffic[]): Traffic[] {
  const restrictsEgress = declared.some(({ direction }) => direction === 'egress');
  return [...defaultsOf(ctx).filter(({ direction }) => !restrictsEgress || direction !== 'egress'), ...declared];
}

const isResource = (ctx: ObjectContext, { id }: SecurityGroupRule): boolean =>
  ctx.peer(id) !== undefined || ctx.willImport(id);

/** The live rules that neither this group nor a resource of their own, in any stack, accounts for. */
async function undeclaredRules(
  ctx: ObjectContext,
  live: SecurityGroup,
  declared: readonly Traffic[],
): Promise<SecurityGroupRule[]> {
  const wanted = byIdentity(withDefaults(ctx, declared));
  const unexplained = (group: SecurityGroup): SecurityGroupRule[] =>
    group.security_group_rules.filter(
      (rule) => !wanted.has(identityOf(rule)) && !isResource(ctx, rule) && !isOwnText(rule.description),
    );
  // Markers have been removed from `live`, so read the group again to recognise the rules of other stacks.
  return unexplained(live).length > 0 ? unexplained(await neutronApi(ctx.cloud).get('security_group', ctx.id)) : [];
}

/** Adds the rules in one request. If one of them exists already, adds them one at a time. */
async function addRules(ctx: ObjectContext, rules: readonly Traffic[]): Promise<readonly SecurityGroupRule[]> {
  const post = async (batch: readonly Traffic[]): Promise<readonly SecurityGroupRule[]> => {
    const security_group_rules = batch.map((rule) => ({ ...trafficOf(rule), security_group_id: ctx.id }));
    const send = (): Promise<SecurityGroup> => ctx.cloud.service('neutron').post(PATH, { security_group_rules });
    return (await ctx.retry('Neutron to add the rules', isRace, send)).security_group_rules;
  };
  try {
    return rules.length > 0 ? await post(rules) : [];
  } catch (error) {
    if (!isRefusal(error, 'SecurityGroupRuleExists', 'DuplicateSecurityGroupRuleInPost')) throw error;
    const added: SecurityGroupRule[] = [];
    for (const rule of rules.length > 1 ? rules : []) added.push(...(await addRules(ctx, [rule])));
    return added;
  }
}

async function removeRules(ctx: ObjectContext, rules: readonly SecurityGroupRule[]): Promise<void> {
  if (rules.length === 0) return;
  const [earlier, ids] = [ctx.memo.get<string[]>(DELETING) ?? [], rules.map(({ id }) => id)];
  await ctx.memo.set(DELETING, [...new Set([...earlier, ...ids])]);
  for (const id of ids)
    await ctx.retry(`Neutron to delete rule ${id}`, isConflict, () =>
      ignoreNotFound(ctx.cloud.service('neutron').delete(`${PATH}/${id}`)),
    );
  await ctx.until('the deleted rules to go', async () => {
    const { security_group_rules: left } = await neutronApi(ctx.cloud).get('security_group', ctx.id);
    return !left.some(({ id }) => ids.includes(id));
  });
  const remaining = earlier.filter((id) => !ids.includes(id));
  await ctx.memo.set(DELETING, remaining.length > 0 ? remaining : undefined);
}

/** Rules that stay are not touched, and new ones come before old ones go, so no permitted traffic is ever cut. */
async function converge(
  ctx: ObjectContext,
  live: SecurityGroup,
  declared: Traffic[],
  former: Traffic[],
): Promise<SecurityGroup> {
  const wanted = byIdentity(withDefaults(ctx, declared));
  const ours = byIdentity([...defaultsOf(ctx), ...former, ...declared]);
  const own = live.security_group_rules.filter((rule) => ours.has(identityOf(rule)) && !isResource(ctx, rule));
  const unwanted = own.filter((rule) => !wanted.has(identityOf(rule)));
  // A rule cannot be updated or exist twice, so a new description means deleting the rule and adding it again. So does
  // wanting a rule back that an interrupted update began to delete.
  const deleting = ctx.memo.get<string[]>(DELETING) ?? [];
  const isReworded = (rule: SecurityGroupRule): boolean =>
    (rule.description ?? '') !== (wanted.get(identityOf(rule))?.description ?? '');
  const renewed = own.filter((rule) => !unwanted.includes(rule) && (isReworded(rule) || deleting.includes(rule.id)));
  const present = byIdentity(live.security_group_rules.filter((rule) => !renewed.includes(rule)));
  const missing = [...wanted].flatMap(([identity, rule]) => (present.has(identity) ? [] : [rule]));
  return ctx.withLock(groupLockKey(ctx.id), async () => {
    await removeRules(ctx, renewed);
    const added = await addRules(ctx, missing);
    await removeRules(ctx, unwanted);
    const kept = live.security_group_rules.filter((rule) => !renewed.includes(rule) && !unwanted.includes(rule));
    return { ...live, security_group_rules: [...kept, ...added] };
  });
}

const marker: Marker = {
  ...inLabelledDescription(),
  hide: (live) => ({
    ...inDescription.hide?.(live),
    security_group_rules: (live as SecurityGroup).security_group_rules.map(unmarked),
  }),
};

export const groupApi = {
  path: '/security-groups',
  key: 'security_group',
  marker,
  deletesAtOnce: true,
  async blockers({ cloud, id }: ObjectContext): Promise<string[]> {
    return (await neutronApi(cloud).list('port', { security_groups: id })).map(describePort);
  },
};

/**
 * Gives a group the rules that its properties declare, and returns the group. An update removes only rules that the
 * group declared earlier. A repair, which changes no property, also removes undeclared rules.
 */
export async function applyRules<P>(
  live: SecurityGroup,
  { ctx, properties, change }: { ctx: ObjectContext; properties: P; change?: Change<P> },
  rulesOf: (properties: P, groupId: string) => Traffic[],
): Promise<SecurityGroup> {
  const declared = rulesOf(properties, ctx.id);
  if (!change) await ctx.memo.once(DEFAULTS, () => live.security_group_rules.map(trafficOf));
  const former = change ? [change.before, ...change.attempted].flatMap((each) => rulesOf(each, ctx.id)) : [];
  const isRepair = change && [change.before, ...change.attempted].every((each) => isDeepStrictEqual(each, properties));
  return converge(ctx, live, declared, isRepair ? await undeclaredRules(ctx, live, declared) : former);
}

/** For drift: whether each declared rule is there, and the rules that should not be. */
export async function observeRules(
  ctx: ObjectContext,
  live: SecurityGroup,
  declared: readonly Traffic[],
): Promise<{ has(rule: Traffic): boolean; undeclared: Traffic[] }> {
  const present = byIdentity(live.security_group_rules);
  return {
    has: (rule) => present.has(identityOf(rule)),
    undeclared: (await undeclaredRules(ctx, live, declared)).map(trafficOf),
  };
}
