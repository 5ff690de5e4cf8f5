import type { Caller, Stacks } from '../../app/stacks.ts';
import { forbidden } from '../http/api-error.ts';

/** What a token's roles amount to. A `guest` is a stack user: a server's own account, confined to its resource. */
export type AccessLevel = 'admin' | 'member' | 'reader' | 'guest' | 'none';

export interface Principal {
  readonly userId: string;
  readonly userName: string;
  readonly projectId: string;
  readonly accessLevel: AccessLevel;
  /** For `brazier.as(caller)`. */
  readonly caller: Caller;
}

/** A request's sender after authentication, and a `Stacks` that acts as the sender. */
export interface Admission {
  readonly principal: Principal;
  readonly stacks: Stacks;
}

const ADMIN: readonly AccessLevel[] = ['admin'];
const MEMBER: readonly AccessLevel[] = [...ADMIN, 'member'];
const READER: readonly AccessLevel[] = [...MEMBER, 'reader'];

/** Heat's default policy, under its rule names, except that a reader can change nothing. */
const RULES = {
  'actions:action': MEMBER,
  'build_info:build_info': READER,
  'events:index': READER,
  'events:show': READER,
  'resource:index': READER,
  'resource:mark_unhealthy': MEMBER,
  'resource:metadata': [...READER, 'guest'],
  'resource:show': READER,
  'resource:signal': [...MEMBER, 'guest'],
  'service:index': ADMIN,
  'software_configs:create': MEMBER,
  'software_configs:delete': MEMBER,
  'software_configs:global_index': ADMIN,
  'software_configs:index': READER,
  'software_configs:show': READER,
  'software_deployments:create': MEMBER,
  'software_deployments:delete': MEMBER,
  'software_deployments:index': READER,
  'software_deployments:metadata': [...READER, 'guest'],
  'software_deployments:show': READER,
  'software_deployments:update': MEMBER,
  'stacks:abandon': MEMBER,
  'stacks:create': MEMBER,
  'stacks:delete': MEMBER,
  'stacks:delete_snapshot': MEMBER,
  'stacks:detail': READER,
  'stacks:environment': READER,
  'stacks:export': MEMBER,
  'stacks:files': READER,
  'stacks:generate_template': MEMBER,
  'stacks:global_index': ADMIN,
  'stacks:index': READER,
  'stacks:list_outputs': READER,
  'stacks:list_resource_types': READER,
  'stacks:list_snapshots': READER,
  'stacks:list_template_functions': READER,
  'stacks:list_template_versions': READER,
  'stacks:lookup': [...READER, 'guest'],
  'stacks:preview': READER,
  'stacks:preview_update': MEMBER,
  'stacks:preview_update_patch': MEMBER,
  'stacks:resource_schema': READER,
  'stacks:restore_snapshot': MEMBER,
  'stacks:show': READER,
  'stacks:show_output': READER,
  'stacks:show_snapshot': READER,
  'stacks:snapshot': MEMBER,
  'stacks:template': READER,
  'stacks:update': MEMBER,
  'stacks:update_patch': MEMBER,
  'stacks:validate_template': MEMBER,
} satisfies Record<string, readonly AccessLevel[]>;

export type Rule = keyof typeof RULES;

export const allows = ({ accessLevel }: Principal, rule: Rule): boolean => RULES[rule].includes(accessLevel);

export function enforce(principal: Principal, rule: Rule): void {
  if (!allows(principal, rule)) throw forbidden(rule);
}

// Their services would refuse anyone else too, but only once the stack was half made.
const ADMIN_TYPES =
  /^OS::(Keystone::.*|\w+::Quota|Nova::(Flavor|HostAggregate)|Cinder::(.*VolumeType|QoS.*)|Neutron::(ProviderNet|Segment|QoS.*)|Octavia::Flavor.*)$/;

export const allowsType = ({ accessLevel }: Principal, type: string): boolean =>
  accessLevel === 'admin' || !ADMIN_TYPES.test(type);

export function enforceType(principal: Principal, type: string): void {
  if (!allowsType(principal, type)) throw forbidden(`resource_types:${type}`);
}
