import type { SecurityGroupRule } from '../../../openstack/neutron.ts';
import {
  type LiveObject,
  type LiveProperties,
  type LiveValue,
  link,
  type ProjectReader,
  pick,
  type Row,
} from '../../../provider/discovery.ts';
import { isOwnText, withoutLabels } from '../../../provider/labels.ts';
import { AUTOMATIC } from './networks.ts';

type Rule = Row & SecurityGroupRule;
type Group = Row & { readonly name: string; readonly security_group_rules: readonly Rule[] };

const KIND = 'neutron.security_group';

const groupsOf = (project: ProjectReader): Promise<readonly Group[]> =>
  project.own<Group>('neutron', '/security-groups');

/** How a property names a security group. Every project has its own `default`, so that one goes by its name. */
export async function groupLinks(project: ProjectReader): Promise<(id: string) => LiveValue> {
  const defaultId = (await groupsOf(project)).find(({ name }) => name === 'default')?.id;
  return (id) => (id === defaultId ? 'default' : link(KIND, id));
}

const allowsAll = (rule: Rule): boolean =>
  !rule.protocol && !rule.remote_ip_prefix && !rule.remote_address_group_id && !rule.description;

const isDefaultEgress = (rule: Rule): boolean =>
  rule.direction === 'egress' && allowsAll(rule) && !rule.remote_group_id;

const isBuiltIn = (rule: Rule, group: Group): boolean =>
  isDefaultEgress(rule) || (group.name === 'default' && allowsAll(rule) && rule.remote_group_id === group.id);

function traffic(rule: Rule): LiveProperties {
  const fields = [
    'description',
    'direction',
    'ethertype',
    'protocol',
    'port_range_min',
    'port_range_max',
    'remote_ip_prefix',
  ];
  return pick(withoutLabels(rule), ...fields);
}

const byTraffic = (a: Rule, b: Rule): number =>
  b.direction.localeCompare(a.direction) ||
  a.ethertype.localeCompare(b.ethertype) ||
  String(a.protocol).localeCompare(String(b.protocol)) ||
  (a.port_range_min ?? 0) - (b.port_range_min ?? 0) ||
  String(a.remote_ip_prefix).localeCompare(String(b.remote_ip_prefix));

/** The rules that cannot be listed in their group's `rules`, because the groups would then depend on each other. */
function rulesClosingCycles(groups: readonly Group[]): Set<Rule> {
  const needs = new Map<string, string[]>(groups.map(({ id }) => [id, []]));
  const reaches = (from: string, to: string, seen = new Set<string>()): boolean =>
    from === to || (!seen.has(from) && (needs.get(from) ?? []).some((next) => reaches(next, to, seen.add(from))));
  const closing = new Set<Rule>();
  // A rule for any protocol cannot be a resource of its own, so those are placed first.
  const rules = groups
    .flatMap((group) => group.security_group_rules)
    .sort((a, b) => Number(!!a.protocol) - Number(!!b.protocol));
  for (const rule of rules) {
    const { security_group_id: group, remote_group_id: remote } = rule;
    if (!remote || remote === group) continue;
    if (reaches(remote, group)) closing.add(rule);
    else needs.get(group)?.push(remote);
  }
  return closing;
}

function whyNoResource(rule: Rule): string | undefined {
  if (rule.remote_address_group_id) return 'no resource type has a property for its address group';
  return rule.protocol ? undefined : 'it is for any protocol, which OS::Neutron::SecurityGroupRule cannot say';
}

export async function discoverSecurityGroups(project: ProjectReader): Promise<LiveObject[]> {
  const [groups, groupLink] = await Promise.all([groupsOf(project), groupLinks(project)]);
  const closing = rulesClosingCycles(groups.filter(({ name }) => name !== 'default'));
  return groups.flatMap((group) => {
    const isDefault = group.name === 'default';
    const all = group.security_group_rules.toSorted(byTraffic);
    const standsAlone = (rule: Rule): boolean =>
      isDefault
        ? !isBuiltIn(rule, group)
        : closing.has(rule) || isOwnText(rule.description) || !!rule.remote_address_group_id;
    const inline = all.filter((rule) => !standsAlone(rule));
    const egress = inline.filter(({ direction }) => direction === 'egress');
    const hasDefaultEgress = egress.length === 2 && egress.every(isDefaultEgress);
    const rules = inline
      .filter((rule) => !hasDefaultEgress || rule.direction !== 'egress')
      .map((rule) => ({
        ...traffic(rule),
        remote_mode: rule.remote_group_id ? 'remote_group_id' : undefined,
        remote_group_id:
          rule.remote_group_id && rule.remote_group_id !== group.id ? groupLink(rule.remote_group_id) : undefined,
      }));
    const { name, description, tags } = withoutLabels(group);
    const described: LiveObject = {
      type: 'OS::Neutron::SecurityGroup',
      noun: 'security group',
      kind: KIND,
      id: group.id,
      row: group,
      skip: isDefault ? AUTOMATIC : undefined,
      // The `openstack` command fills the description in with the name.
      properties: {
        name,
        description: description === name ? undefined : description,
        stateful: group.stateful === false ? false : undefined,
        rules,
      },
      notes: [
        ...all.flatMap((rule) =>
          standsAlone(rule) && whyNoResource(rule)
            ? `importing it removes its rule ${rule.id}, because ${whyNoResource(rule)}`
            : [],
        ),
        ...(egress.length === 0
          ? ['it allows no outgoing traffic, which `rules` cannot say: a copy would allow all']
          : []),
        ...(Array.isArray(tags) && tags.length > 0
          ? [`it has the tags ${tags.join(', ')}, which this type has no property for`]
          : []),
      ],
    };
    const ruleObject = (rule: Rule): LiveObject => ({
      type: 'OS::Neutron::SecurityGroupRule',
      noun: 'security group rule',
      suffix: [isDefault ? 'default' : undefined, rule.direction, rule.protocol, rule.port_range_min],
      id: rule.id,
      row: rule,
      inline: !standsAlone(rule),
      partOf: isDefault ? undefined : link(KIND, group.id),
      skip: whyNoResource(rule),
      properties: {
        security_group: groupLink(group.id),
        ...traffic(rule),
        remote_group: rule.remote_group_id && groupLink(rule.remote_group_id),
      },
    });
    return [described, ...all.map(ruleObject)];
  });
}
