import type { Settings } from '../settings.ts';
import { allOf, anyOf, type Check, matching } from './rule-parser.ts';

export type RoleSettings = Pick<Settings, 'admin_roles' | 'member_roles' | 'reader_roles' | 'stack_user_role'>;

export const TYPE_RULE_PREFIX = 'resource_types:';

/** Their services would refuse anyone but an administrator too, but only once the stack was half made. */
const ADMIN_TYPES = [
  'OS::Blazar::Host',
  'OS::Cinder::EncryptedVolumeType',
  'OS::Cinder::QoSAssociation',
  'OS::Cinder::QoSSpecs',
  'OS::Cinder::Quota',
  'OS::Cinder::VolumeType',
  'OS::Keystone::*',
  'OS::Manila::ShareType',
  'OS::Neutron::ProviderNet',
  'OS::Neutron::QoSBandwidthLimitRule',
  'OS::Neutron::QoSDscpMarkingRule',
  'OS::Neutron::QoSMinimumBandwidthRule',
  'OS::Neutron::QoSMinimumPacketRateRule',
  'OS::Neutron::QoSPolicy',
  'OS::Neutron::Quota',
  'OS::Neutron::Segment',
  'OS::Nova::Flavor',
  'OS::Nova::HostAggregate',
  'OS::Nova::Quota',
  'OS::Octavia::AvailabilityZone',
  'OS::Octavia::AvailabilityZoneProfile',
  'OS::Octavia::Flavor',
  'OS::Octavia::FlavorProfile',
  'OS::Octavia::Quota',
];

const rule = (name: string): Check => matching('rule', name);
const anyRole = (...roles: string[]): Check => anyOf(...roles.map((role) => matching('role', role)));

/** Heat's default policy under its rule names, except that a reader can change nothing. */
function namedRules({ admin_roles, member_roles, reader_roles, stack_user_role }: RoleSettings) {
  const stackUser = anyRole(stack_user_role);
  const hasAdminRole = allOf(anyRole(...admin_roles), matching('is_admin_project', 'True'));
  const admin = rule('context_is_admin');
  const member = allOf(rule('deny_stack_user'), anyRole(...admin_roles, ...member_roles));
  const reader = allOf(rule('deny_stack_user'), anyRole(...admin_roles, ...member_roles, ...reader_roles));
  return {
    context_is_admin: hasAdminRole,
    project_admin: hasAdminRole,
    deny_stack_user: { op: 'not', operand: stackUser },
    deny_everybody: anyOf(),
    allow_everybody: allOf(),
    'actions:action': member,
    'actions:cancel_update': rule('actions:action'),
    'actions:cancel_without_rollback': rule('actions:action'),
    'actions:check': rule('actions:action'),
    'actions:resume': rule('actions:action'),
    'actions:snapshot': rule('actions:action'),
    'actions:suspend': rule('actions:action'),
    'build_info:build_info': reader,
    'cloudformation:CancelUpdateStack': member,
    'cloudformation:CreateStack': member,
    'cloudformation:DeleteStack': member,
    'cloudformation:DescribeStackEvents': reader,
    'cloudformation:DescribeStackResource': reader,
    'cloudformation:DescribeStackResources': reader,
    'cloudformation:DescribeStacks': reader,
    'cloudformation:EstimateTemplateCost': reader,
    'cloudformation:GetTemplate': reader,
    'cloudformation:ListStackResources': reader,
    'cloudformation:ListStacks': reader,
    'cloudformation:UpdateStack': member,
    'cloudformation:ValidateTemplate': reader,
    'events:index': reader,
    'events:show': reader,
    'resource:index': reader,
    'resource:mark_unhealthy': member,
    'resource:metadata': anyOf(reader, stackUser),
    'resource:show': reader,
    'resource:signal': anyOf(member, stackUser),
    'service:index': admin,
    'software_configs:create': member,
    'software_configs:delete': member,
    'software_configs:global_index': admin,
    'software_configs:index': reader,
    'software_configs:show': reader,
    'software_deployments:create': member,
    'software_deployments:delete': member,
    'software_deployments:index': reader,
    'software_deployments:metadata': anyOf(reader, stackUser),
    'software_deployments:show': reader,
    'software_deployments:update': member,
    'stacks:abandon': member,
    'stacks:create': member,
    'stacks:delete': member,
    'stacks:delete_snapshot': member,
    'stacks:detail': reader,
    'stacks:environment': reader,
    'stacks:export': member,
    'stacks:files': reader,
    'stacks:generate_template': member,
    'stacks:global_index': admin,
    'stacks:index': reader,
    'stacks:list_outputs': reader,
    'stacks:list_resource_types': reader,
    'stacks:list_snapshots': reader,
    'stacks:list_template_functions': reader,
    'stacks:list_template_versions': reader,
    'stacks:lookup': anyOf(reader, stackUser),
    'stacks:preview': reader,
    'stacks:preview_update': member,
    'stacks:preview_update_patch': member,
    'stacks:resource_schema': reader,
    'stacks:restore_snapshot': member,
    'stacks:show': reader,
    'stacks:show_output': reader,
    'stacks:show_snapshot': reader,
    'stacks:snapshot': member,
    'stacks:template': reader,
    'stacks:update': member,
    'stacks:update_no_change': rule('stacks:update_patch'),
    'stacks:update_patch': member,
    'stacks:validate_template': member,
  } satisfies Record<string, Check>;
}

export type Rule = keyof ReturnType<typeof namedRules>;

export const defaultRules = (settings: RoleSettings): Map<string, Check> =>
  new Map<string, Check>([
    ...Object.entries(namedRules(settings)),
    ...ADMIN_TYPES.map((type) => [TYPE_RULE_PREFIX + type, rule('project_admin')] as const),
  ]);
