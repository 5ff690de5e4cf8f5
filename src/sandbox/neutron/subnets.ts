import { contains, formatIp, type IpRange, overlaps } from '../../runtime/ip.ts';
import { badRequest, type CloudState, conflict, owns } from '../kit/index.ts';
import { findNetwork } from './access.ts';
import {
  blockOf,
  DHCP,
  dropAddressesOn,
  freeAddress,
  holderOf,
  isAutomatic,
  isServicePort,
  OVN_METADATA,
  rangeOf,
  withAddresses,
} from './addresses.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, onBehalfOf, ownedOrShared, revise } from './kind.ts';
import { portKind } from './ports.ts';
import { allocateCidr } from './subnet-pools.ts';
import { networks, type Pool, type Port, ports, routers, type Subnet, segments, subnets } from './tables.ts';

/** The addresses that hosts may have: not the first, nor IPv4's broadcast address. */
function hostRange(cidr: string): IpRange {
  const { version, first, last } = blockOf(cidr);
  return last - first < 2n
    ? { version, first, last }
    : { version, first: first + 1n, last: version === 4 ? last - 1n : last };
}

function defaultPools(cidr: string, gateway: string | null): Pool[] {
  const hosts = hostRange(cidr);
  const hole = gateway !== null && contains(hosts, blockOf(gateway)) ? blockOf(gateway).first : hosts.last + 1n;
  return [
    { from: hosts.first, to: hole - 1n },
    { from: hole + 1n, to: hosts.last },
  ]
    .filter(({ from, to }) => from <= to)
    .map(({ from, to }) => ({ start: formatIp(hosts.version, from), end: formatIp(hosts.version, to) }));
}

function check(cloud: CloudState, subnet: Subnet): void {
  const { cidr, gateway_ip, allocation_pools: pools } = subnet;
  const block = blockOf(cidr);
  if (block.version !== subnet.ip_version)
    throw is.invalidInput(`cidr '${cidr}' does not match the ip_version '${subnet.ip_version}'`);
  if (subnet.enable_dhcp && block.last - block.first < 3n)
    throw is.invalidInput('Subnet has a prefix length that is incompatible with DHCP service enabled');
  if (isAutomatic(subnet) && block.prefixLength !== 64)
    throw is.invalidInput(`Invalid CIDR ${cidr} for IPv6 address mode, which requires the prefix to be /64`);
  if (subnet.segment_id && segments(cloud).require(subnet.segment_id).network_id !== subnet.network_id)
    throw badRequest(`Segment '${subnet.segment_id}' is not on network '${subnet.network_id}'.`, 'NetworkIdsDontMatch');
  for (const [index, pool] of pools.entries()) {
    const range = rangeOf(pool);
    const text = `${pool.start}-${pool.end}`;
    if (range.first > range.last)
      throw badRequest(`The allocation pool ${text} is not valid.`, 'InvalidAllocationPool');
    if (!contains(hostRange(cidr), range))
      throw badRequest(
        `The allocation pool ${text} spans beyond the subnet cidr ${cidr}.`,
        'OutOfBoundsAllocationPool',
      );
    if (pools.slice(0, index).some((other) => overlaps(rangeOf(other), range)))
      throw conflict(`Found overlapping allocation pools for subnet ${cidr}.`, 'OverlappingAllocationPools');
    if (gateway_ip !== null && contains(range, blockOf(gateway_ip)))
      throw conflict(
        `Gateway ip ${gateway_ip} conflicts with allocation pool ${text}.`,
        'GatewayConflictWithAllocationPools',
      );
  }
}

function create(call: Call, { prefixlen, ...draft }: Subnet & { prefixlen?: number }): Subnet {
  const given: Partial<Subnet> = draft;
  const network = findNetwork(call, draft.network_id);
  if (!owns(call.caller, network)) throw is.notAuthorized('create_subnet');
  const siblings = subnets(call.cloud).where('network_id', network.id);
  const cidr = draft.subnetpool_id ? allocateCidr(call, draft.subnetpool_id, given.cidr, prefixlen) : given.cidr;
  if (!cidr) throw is.badRequestFor('subnets', 'a subnetpool must be specified in the absence of a cidr');
  const { version, first } = blockOf(cidr);
  if (siblings.some((other) => overlaps(blockOf(other.cidr), blockOf(cidr))))
    throw is.invalidInput(
      `Requested subnet with cidr: ${cidr} for network: ${network.id} overlaps with another subnet`,
    );
  if (siblings.some((other) => other.ip_version === version && other.subnetpool_id !== draft.subnetpool_id))
    throw badRequest(
      'Subnets hosted on the same network must be allocated from the same subnet pool.',
      'NetworkSubnetPoolAffinityError',
    );
  const gateway_ip =
    given.gateway_ip === undefined ? formatIp(version, version === 4 ? first + 1n : first) : given.gateway_ip;
  const subnet = {
    ...draft,
    cidr,
    gateway_ip,
    allocation_pools: given.allocation_pools ?? defaultPools(cidr, gateway_ip),
  };
  check(call.cloud, subnet);
  revise(call.cloud, networks, network.id);
  return subnet;
}

function update({ cloud }: Call, before: Subnet, changes: Partial<Subnet>): Partial<Subnet> {
  const moves = changes.gateway_ip && changes.gateway_ip !== before.gateway_ip;
  const holder = moves && before.gateway_ip ? holderOf(cloud, before.network_id, before.gateway_ip) : undefined;
  if (holder && routers(cloud).get(holder.device_id))
    throw conflict(
      `Current gateway ip ${before.gateway_ip} already in use by port ${holder.id}. Unable to update.`,
      'GatewayIpInUse',
    );
  check(cloud, { ...before, ...changes });
  return changes;
}

const dhcpDevice = (subnet: Subnet): string => `dhcp-${subnet.network_id}`;
const dhcpPortOf = (cloud: CloudState, subnet: Subnet): Port | undefined =>
  ports(cloud).where('device_id', dhcpDevice(subnet))[0];

function stopDhcp(cloud: CloudState, subnet: Subnet): void {
  const port = dhcpPortOf(cloud, subnet);
  if (port && dropAddressesOn(cloud, port, subnet.id).fixed_ips.length === 0) ports(cloud).delete(port.id);
}

/** A network has one DHCP port (with OVN, a metadata port), with an address on each subnet that it serves. */
function serveDhcp(cloud: CloudState, subnet: Subnet): void {
  const served = dhcpPortOf(cloud, subnet);
  if (served) dropAddressesOn(cloud, served, subnet.id);
  const address = subnet.enable_dhcp ? freeAddress(cloud, subnet, [], true) : [];
  if (address.length === 0) {
    stopDhcp(cloud, subnet);
    return;
  }
  const device_owner = cloud.faults.settings.networkBackend === 'ovn' ? OVN_METADATA : DHCP;
  const body = { network_id: subnet.network_id, device_id: dhcpDevice(subnet), device_owner, fixed_ips: [] };
  // The port is created without a project and assigned afterwards, so that no quota applies.
  const port = dhcpPortOf(cloud, subnet) ?? portKind.create(onBehalfOf(cloud, ''), body);
  ports(cloud).update(port.id, {
    project_id: subnet.project_id,
    ...withAddresses(port, [...port.fixed_ips, ...address]),
  });
}

const ipv6Mode: is.Attribute = { as: is.oneOf('dhcpv6-stateful', 'dhcpv6-stateless', 'slaac'), default: null };

export const subnetKind = defineKind<Subnet, { prefixlen?: number }>({
  noun: 'Subnet',
  path: '/subnets',
  key: 'subnet',
  table: subnets,
  counted: true,
  indexed: ['description', 'name', 'network_id'],
  attributes: {
    ...is.named,
    network_id: { as: is.text, required: true },
    ip_version: { as: is.oneOf(4, 6), required: true },
    cidr: { as: is.cidr },
    subnetpool_id: { as: is.text, default: null },
    prefixlen: { as: is.integer },
    gateway_ip: { as: is.ip, nullable: true, put: true },
    allocation_pools: { as: is.listOf(is.shape({ start: is.ip, end: is.ip })), put: true },
    dns_nameservers: { as: is.listOf(is.ip), default: [], put: true },
    host_routes: { as: is.routeList, default: [], put: true },
    enable_dhcp: { as: is.boolean, default: true, put: true },
    ipv6_address_mode: ipv6Mode,
    ipv6_ra_mode: ipv6Mode,
    segment_id: { ...is.reference, admin: true },
    service_types: { as: is.listOf(is.text), default: [], put: true },
  },
  visible: (call, subnet) =>
    owns(call.caller, subnet) || ownedOrShared(call, networks(call.cloud).require(subnet.network_id)),
  view: ({ caller }) => (caller.admin ? {} : { segment_id: undefined }),
  create,
  update,
  saved: serveDhcp,
  inUse(cloud, subnet) {
    const blocks = (port: Port): boolean =>
      isAutomatic(subnet) ? routers(cloud).get(port.device_id) !== undefined : !isServicePort(port);
    const message = `Unable to complete operation on subnet ${subnet.id}: One or more ports have an IP allocation from this subnet.`;
    return ports(cloud).where('claims', subnet.id).some(blocks) ? conflict(message, 'SubnetInUse') : undefined;
  },
  cleanUp(cloud, subnet) {
    stopDhcp(cloud, subnet);
    for (const port of ports(cloud).where('claims', subnet.id)) dropAddressesOn(cloud, port, subnet.id);
  },
});
