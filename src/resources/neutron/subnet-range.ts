import type { Problem, Siblings } from '../../provider/resource-type.ts';
import { canonicalAddress, contains, formatIp, type IpBlock, parseBlock } from '../../runtime/ip.ts';

/** Refuses a fixed address that lies outside its subnet, where the same template makes that subnet. */
export function addressOutsideSubnet(
  { peer }: Siblings,
  subnet: string | undefined,
  address: string | undefined,
  path: Problem['path'],
): Problem[] {
  const { cidr, CidrBlock } = peer(subnet)?.properties ?? {};
  const range = String(cidr ?? CidrBlock);
  const [outer, inner] = [parseBlock(range), parseBlock(address ?? '')];
  if (!outer || !inner || contains(outer, inner)) return [];
  return [{ path, message: `the address ${address} is outside its subnet, ${range}` }];
}

export const isNoGateway = (address: string): boolean => address === '' || address === '~';

export const isDefaultGateway = (address: string | undefined): address is 'auto' | undefined =>
  address === undefined || address === 'auto';

/** The gateway that a subnet with this `gateway_ip` gets: null for none, and `undefined` if its range is not known. */
export function gatewayOf(cidr: string | undefined, gateway_ip: string | undefined): string | null | undefined {
  if (!isDefaultGateway(gateway_ip)) return isNoGateway(gateway_ip) ? null : canonicalAddress(gateway_ip);
  const block = parseBlock(cidr ?? '');
  return block && formatIp(block.version, block.version === 4 ? block.first + 1n : block.first);
}

/** The pools that Neutron gives a new subnet: every host address except for the gateway. */
export function defaultPools(cidr: string, gateway: string | null | undefined): { start: string; end: string }[] {
  const { version, first, last } = parseBlock(cidr) as IpBlock;
  const [lowest, highest] = [first + 1n, version === 4 ? last - 1n : last];
  const hole = parseBlock(gateway ?? '')?.first;
  const isSplit = hole !== undefined && hole >= lowest && hole <= highest;
  const ranges = isSplit
    ? [
        { from: lowest, to: hole - 1n },
        { from: hole + 1n, to: highest },
      ]
    : [{ from: lowest, to: highest }];
  return ranges
    .filter(({ from, to }) => from <= to)
    .map(({ from, to }) => ({ start: formatIp(version, from), end: formatIp(version, to) }));
}
