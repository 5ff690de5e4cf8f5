import { canonicalAddress, contains, formatIp, type IpBlock, type IpRange, parseBlock } from '../../runtime/ip.ts';
import { badRequest, type CloudState, conflict } from '../kit/index.ts';
import { invalidInput } from './attributes.ts';
import { type FixedIp, type Pool, type Port, ports, type Subnet, subnets } from './tables.ts';

export const DHCP = 'network:dhcp';
export const OVN_METADATA = 'network:distributed';

/** True for the port that serves a network's DHCP or metadata. It never blocks a delete. */
export const isServicePort = ({ device_owner }: Port): boolean =>
  device_owner === DHCP || device_owner === OVN_METADATA;

/** Neutron picks at random, but only among a pool's lowest addresses. */
const WINDOW = 1024n;

/** Parses an address or CIDR that has been validated already. */
export const blockOf = (text: string): IpBlock => parseBlock(text) as IpBlock;

export const rangeOf = ({ start, end }: Pool): IpRange => ({ ...blockOf(start), last: blockOf(end).first });

export const isOn = (subnet: Subnet, address: string): boolean => contains(blockOf(subnet.cidr), blockOf(address));

/** True for a SLAAC subnet, on which each port gets an address derived from its MAC address. */
export const isAutomatic = ({ ipv6_address_mode, ipv6_ra_mode }: Subnet): boolean =>
  ['slaac', 'dhcpv6-stateless'].includes(ipv6_address_mode ?? ipv6_ra_mode ?? '');

export const holderOf = (cloud: CloudState, networkId: string, address: string): Port | undefined =>
  ports(cloud).where('claims', `${networkId}/${canonicalAddress(address)}`)[0];

type PortAddresses = Pick<Port, 'id' | 'network_id' | 'mac_address' | 'device_owner' | 'fixed_ips'>;

export function withAddresses(port: PortAddresses, fixed_ips: readonly FixedIp[]): Pick<Port, 'fixed_ips' | 'claims'> {
  const addresses = [canonicalAddress(port.mac_address), ...fixed_ips.map((each) => each.ip_address)];
  const claims = [...addresses.map((each) => `${port.network_id}/${each}`), ...fixed_ips.map((each) => each.subnet_id)];
  return { fixed_ips, claims };
}

export function dropAddressesOn(cloud: CloudState, port: Port, subnetId: string): Port {
  const kept = port.fixed_ips.filter((each) => each.subnet_id !== subnetId);
  return ports(cloud).update(port.id, withAddresses(port, kept));
}

/** The first free address of the subnet's pools, from a random point unless `lowest`. */
export function freeAddress(cloud: CloudState, subnet: Subnet, taken: readonly FixedIp[], lowest = false): FixedIp[] {
  for (const { version, first, last } of subnet.allocation_pools.map(rangeOf)) {
    const size = last - first + 1n;
    const start = lowest ? 0n : BigInt(cloud.random.below(Number(size < WINDOW ? size : WINDOW)));
    for (let step = 0n; step < size; step++) {
      const ip_address = formatIp(version, first + ((start + step) % size));
      if (holderOf(cloud, subnet.network_id, ip_address) || taken.some((each) => each.ip_address === ip_address))
        continue;
      return [{ subnet_id: subnet.id, ip_address }];
    }
  }
  return [];
}

function automaticAddress(subnet: Subnet, macAddress: string): FixedIp {
  const digits = canonicalAddress(macAddress).replaceAll(':', '');
  const identifier = BigInt(`0x${digits.slice(0, 6)}fffe${digits.slice(6)}`) ^ (2n << 56n);
  return { subnet_id: subnet.id, ip_address: formatIp(6, blockOf(subnet.cidr).first + identifier) };
}

function subnetFor(
  available: readonly Subnet[],
  networkId: string,
  { subnet_id, ip_address }: Partial<FixedIp>,
): Subnet {
  if (subnet_id === undefined && ip_address === undefined)
    throw invalidInput('IP allocation requires subnet_id or ip_address');
  const subnet = available.find((each) => (subnet_id ? each.id === subnet_id : isOn(each, ip_address as string)));
  if (!subnet && subnet_id)
    throw invalidInput(
      `Failed to create port on network ${networkId}, because fixed_ips included invalid subnet ${subnet_id}`,
    );
  if (!subnet)
    throw badRequest(
      `IP address ${ip_address} is not a valid IP for any of the subnets on the specified network.`,
      'InvalidIpForNetwork',
    );
  if (ip_address && !isOn(subnet, ip_address))
    throw badRequest(`IP address ${ip_address} is not a valid IP for the specified subnet.`, 'InvalidIpForSubnet');
  return subnet;
}

function claimAddress(cloud: CloudState, port: PortAddresses, subnet: Subnet, ip_address: string): FixedIp {
  const claimed = { subnet_id: subnet.id, ip_address };
  const holder = holderOf(cloud, port.network_id, ip_address);
  if (!holder || holder.id === port.id) return claimed;
  if (!isServicePort(holder))
    throw conflict(`IP address ${ip_address} already allocated in subnet ${subnet.id}`, 'IpAddressAlreadyAllocated');
  // Clouds differ in which address DHCP takes, so the simulated DHCP port gives up any address that is requested.
  const others = holder.fixed_ips.filter((each) => each.ip_address !== ip_address);
  ports(cloud).update(holder.id, withAddresses(holder, [...others, ...freeAddress(cloud, subnet, [], true)]));
  return claimed;
}

/** Allocates a port's addresses, keeping those that still fit. Without a request, it gets one of each IP version. */
export function allocate(cloud: CloudState, port: PortAddresses, requested?: readonly Partial<FixedIp>[]): FixedIp[] {
  const available = subnets(cloud).where('network_id', port.network_id);
  const result: FixedIp[] = [];
  const isSpare = ({ ip_address }: FixedIp): boolean =>
    ![...result, ...(requested ?? [])].some((each) => each.ip_address === ip_address);
  const takeFrom = (choices: readonly Subnet[]): void => {
    for (const subnet of choices) {
      const kept = port.fixed_ips.find((each) => each.subnet_id === subnet.id && isSpare(each));
      const address =
        kept ??
        (isAutomatic(subnet) ? automaticAddress(subnet, port.mac_address) : freeAddress(cloud, subnet, result)[0]);
      if (address) return void result.push(address);
    }
    if (choices.length > 0)
      throw conflict(`No more IP addresses available on network ${port.network_id}.`, 'IpAddressGenerationFailure');
  };
  for (const version of requested ? [] : [4, 6])
    takeFrom(available.filter((subnet) => subnet.ip_version === version && !isAutomatic(subnet)));
  for (const request of requested ?? []) {
    const subnet = subnetFor(available, port.network_id, request);
    if (request.ip_address) result.push(claimAddress(cloud, port, subnet, request.ip_address));
    else takeFrom([subnet]);
  }
  const unasked = available.filter(
    (subnet) =>
      isAutomatic(subnet) &&
      !result.some((each) => each.subnet_id === subnet.id) &&
      (!requested || port.fixed_ips.some((each) => each.subnet_id === subnet.id)),
  );
  return [...result, ...unasked.map((subnet) => automaticAddress(subnet, port.mac_address))];
}
