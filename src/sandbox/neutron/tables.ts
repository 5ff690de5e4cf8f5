import type { IpVersion } from '../../runtime/ip.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { defineTable, type HttpError, notFound, type Row, type TableOf } from '../kit/index.ts';

export interface Owned extends Row {
  readonly project_id: string;
}

/** What most of Neutron's objects have. */
export interface Standard extends Owned {
  readonly name: string;
  readonly description: string;
  readonly tags: readonly string[];
  readonly revision_number: number;
}

export interface Network extends Standard {
  readonly shared: boolean;
  readonly 'router:external': boolean;
  readonly mtu: number;
  readonly port_security_enabled: boolean;
  readonly qos_policy_id: string | null;
  readonly availability_zone_hints: readonly string[];
  readonly agent_ids: readonly string[];
}

export interface Segment extends Owned {
  readonly network_id: string;
  readonly network_type: string;
  readonly physical_network: string | null;
  readonly segmentation_id: number | null;
}

export type Route = { readonly destination: string; readonly nexthop: string };
export type Pool = { readonly start: string; readonly end: string };
export type FixedIp = { readonly subnet_id: string; readonly ip_address: string };

export interface Subnet extends Standard {
  readonly network_id: string;
  readonly ip_version: IpVersion;
  readonly cidr: string;
  readonly gateway_ip: string | null;
  readonly allocation_pools: readonly Pool[];
  readonly enable_dhcp: boolean;
  readonly ipv6_address_mode: string | null;
  readonly ipv6_ra_mode: string | null;
  readonly subnetpool_id: string | null;
  readonly segment_id: string | null;
}

export interface Port extends Standard {
  readonly network_id: string;
  readonly mac_address: string;
  readonly status: string;
  readonly admin_state_up: boolean;
  readonly device_id: string;
  readonly device_owner: string;
  readonly fixed_ips: readonly FixedIp[];
  readonly security_groups: readonly string[];
  readonly port_security_enabled: boolean;
  readonly allowed_address_pairs: readonly JsonObject[];
  readonly extra_dhcp_opts: readonly JsonObject[];
  readonly dns_name: string;
  readonly qos_policy_id: string | null;
  readonly 'binding:host_id': string;
  readonly 'binding:vnic_type': string;
  /** For the indexes: `NETWORK/ADDRESS` for its MAC and each IP address, and the id of each subnet. */
  readonly claims: readonly string[];
}

export interface Router extends Standard {
  readonly routes: readonly Route[];
  readonly enable_snat: boolean;
  readonly availability_zone_hints: readonly string[];
  readonly agent_ids: readonly string[];
}

export interface FloatingIp extends Standard {
  readonly floating_ip_address: string;
  readonly floating_network_id: string;
  readonly port_id: string | null;
  readonly fixed_ip_address: string | null;
  readonly router_id: string | null;
  readonly qos_policy_id: string | null;
}

export interface PortForwarding extends Owned {
  readonly floatingip_id: string;
  readonly protocol: string;
  readonly external_port: number;
  readonly internal_port: number;
  readonly internal_port_id: string;
  readonly internal_ip_address: string;
}

export interface SecurityGroup extends Standard {
  readonly stateful: boolean;
}

export interface SecurityGroupRule extends Owned {
  readonly security_group_id: string;
  readonly direction: string;
  readonly ethertype: string;
  readonly protocol: string | null;
  readonly port_range_min: number | null;
  readonly port_range_max: number | null;
  readonly remote_ip_prefix: string | null;
  readonly remote_group_id: string | null;
  readonly description: string | null;
}

export type SubPort = {
  readonly port_id: string;
  readonly segmentation_type: string;
  readonly segmentation_id: number;
};

export interface Trunk extends Standard {
  readonly port_id: string;
  readonly admin_state_up: boolean;
  readonly sub_ports: readonly SubPort[];
  /** For the index: the parent and the sub-ports. */
  readonly claims: readonly string[];
}

export interface Shareable extends Owned {
  readonly shared: boolean;
}

export interface AddressScope extends Shareable {
  readonly ip_version: IpVersion;
}

export interface SubnetPool extends Standard, AddressScope {
  readonly prefixes: readonly string[];
  readonly min_prefixlen: number;
  readonly default_prefixlen: number;
  readonly max_prefixlen: number;
  readonly address_scope_id: string | null;
}

export interface QosRule extends Owned {
  readonly qos_policy_id: string;
  readonly type: string;
  readonly direction?: string;
  readonly max_kbps?: number;
  readonly min_kbps?: number;
}

export interface RbacPolicy extends Owned {
  readonly object_type: string;
  readonly object_id: string;
  readonly action: string;
  readonly target_tenant: string;
}

export function table<T extends Row>(kind: string, noun: string, errorPrefix = noun.replaceAll(' ', '')): TableOf<T> {
  const missing = (id: string): HttpError => notFound(`${noun} ${id} could not be found.`, `${errorPrefix}NotFound`);
  return defineTable<T>(`neutron.${kind}`, { missing });
}

export const networks = table<Network>('network', 'Network');
export const segments = table<Segment>('segment', 'Segment');
export const subnets = table<Subnet>('subnet', 'Subnet');
export const ports = table<Port>('port', 'Port');
export const routers = table<Router>('router', 'Router');
export const floatingIps = table<FloatingIp>('floatingip', 'Floating IP');
export const portForwardings = table<PortForwarding>('port_forwarding', 'Port Forwarding');
export const securityGroups = table<SecurityGroup>('security_group', 'Security Group');
export const securityGroupRules = table<SecurityGroupRule>('security_group_rule', 'Security Group Rule');
export const trunks = table<Trunk>('trunk', 'Trunk');
export const addressScopes = table<AddressScope>('address_scope', 'Address Scope');
export const subnetPools = table<SubnetPool>('subnetpool', 'Subnet Pool');
export const qosPolicies = table<Standard & Shareable>('qos_policy', 'QoS policy', 'QosPolicy');
export const qosRules = table<QosRule>('qos_rule', 'QoS rule', 'QosRule');
export const rbacPolicies = table<RbacPolicy>('rbac_policy', 'RBAC policy', 'RbacPolicy');
