import type { SecurityGroup, Traffic } from '../../openstack/neutron.ts';
import type { Draft, Problem } from '../../provider/resource-type.ts';
import { type PropsOf, prop } from '../../provider/schema-builders.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import { applyRules, groupApi, observeRules } from '../neutron/security-groups/group-rules.ts';
import { hasReversedPorts } from '../neutron/security-groups/traffic.ts';

const ruleFields = {
  IpProtocol: prop.string({ doc: 'Name or number of the protocol; -1 is any.' }),
  FromPort: prop.string({ doc: 'Lowest port, or the ICMP type; -1 is any.' }),
  ToPort: prop.string({ doc: 'Highest port, or the ICMP code; -1 is any.' }),
  CidrIp: prop.string({ doc: 'CIDR of the other end.' }),
  SourceSecurityGroupId: prop.string({ refersTo: 'neutron.security_group', doc: 'Group of the other end.' }),
  SourceSecurityGroupName: prop.string({ refersTo: 'neutron.security_group', doc: 'The same, by name.' }),
  SourceSecurityGroupOwnerId: prop.string({
    refused: 'a group is named by its id alone',
    doc: 'Account that owns that group.',
  }),
};

const rule = prop.mapOf(ruleFields, { doc: 'A rule.' });

const properties = {
  GroupDescription: prop.string({ required: true, doc: 'Free text about it.' }),
  VpcId: prop.string({
    doc: "Its VPC. Neutron's groups serve every network of the project, so this only orders creation.",
  }),
  SecurityGroupIngress: prop.listOf(rule, { updatable: true, doc: 'Traffic to let in.' }),
  SecurityGroupEgress: prop.listOf(rule, { updatable: true, doc: 'Traffic to let out; by default all.' }),
};

type Properties = PropsOf<typeof properties>;
type Rule = PropsOf<typeof ruleFields>;

const LISTS = [
  ['SecurityGroupIngress', 'ingress'],
  ['SecurityGroupEgress', 'egress'],
] as const;

const portOf = (text: string | undefined): number | undefined => (text && Number(text) >= 0 ? Number(text) : undefined);

const trafficFor = (given: Partial<Rule>, direction: string): Traffic => ({
  direction,
  ethertype: given.CidrIp?.includes(':') ? 'IPv6' : 'IPv4',
  protocol: given.IpProtocol === '-1' ? undefined : given.IpProtocol,
  port_range_min: portOf(given.FromPort),
  port_range_max: portOf(given.ToPort),
  remote_ip_prefix: given.CidrIp,
  remote_group_id: given.SourceSecurityGroupId || given.SourceSecurityGroupName,
});

const ruleFor = (traffic: Traffic): Partial<Rule> => ({
  IpProtocol: traffic.protocol ?? '-1',
  FromPort: String(traffic.port_range_min ?? -1),
  ToPort: String(traffic.port_range_max ?? -1),
  CidrIp: traffic.remote_ip_prefix ?? undefined,
  SourceSecurityGroupId: traffic.remote_group_id ?? undefined,
});

const declaredRules = (given: Properties): Traffic[] =>
  LISTS.flatMap(([list, direction]) => given[list]?.map((each) => trafficFor(each, direction)) ?? []);

/** Refuses a port that is not a number, which would otherwise be sent as "any port". */
const validate = (given: Draft<Properties>): Problem[] =>
  LISTS.flatMap(([list, direction]) =>
    (given[list] ?? []).flatMap((each, index) => [
      ...(['FromPort', 'ToPort'] as const)
        .filter((key) => !/^\s*(-?\d+)?\s*$/.test(each?.[key] ?? ''))
        .map((key) => ({ path: [list, index, key], message: `${key} "${each?.[key]}" is not a whole number` })),
      ...(each && hasReversedPorts(trafficFor(each, direction))
        ? [{ path: [list, index, 'FromPort'], message: 'FromPort must not be above ToPort' }]
        : []),
    ]),
  );

export const ec2SecurityGroup = neutronResource<typeof properties, SecurityGroup>({
  type: 'AWS::EC2::SecurityGroup',
  doc: 'A Neutron security group.',
  properties,
  validate,
  usage: (_cloud, { SecurityGroupIngress = [], SecurityGroupEgress = [] }) => ({
    'neutron.security_group': 1,
    'neutron.security_group_rule': SecurityGroupIngress.length + SecurityGroupEgress.length + 2,
  }),
  api: {
    ...groupApi,
    fields: { GroupDescription: 'description', VpcId: false, SecurityGroupIngress: false, SecurityGroupEgress: false },
    body: (body, { ctx, change }) => (change ? body : { ...body, name: ctx.physicalName }),
    finish: (live, call) => applyRules(live, call, declaredRules),
  },
  override: (rest) => ({
    async observe(live, wanted, ctx) {
      const { has, undeclared } = await observeRules(ctx, live, declaredRules(wanted));
      const lists = LISTS.map(([list, direction]) => [
        list,
        [
          ...(wanted[list] ?? []).filter((each) => has(trafficFor(each, direction))),
          ...undeclared.filter((each) => each.direction === direction).map(ruleFor),
        ],
      ]);
      return { ...(await rest.observe(live, wanted, ctx)), ...Object.fromEntries(lists) };
    },
  }),
});
