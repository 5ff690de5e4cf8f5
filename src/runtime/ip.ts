import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export type IpVersion = 4 | 6;

/** Consecutive addresses, both ends included. A single address is a range of one. */
export interface IpRange {
  readonly version: IpVersion;
  readonly first: bigint;
  readonly last: bigint;
}

export interface IpBlock extends IpRange {
  readonly prefixLength: number;
}

export const bitsOf = (version: IpVersion): number => (version === 4 ? 32 : 128);

function toBigInt(address: string): bigint {
  // ipaddr.js would read the old form `::1.2.3.4` as `::ffff:1.2.3.4`.
  const bytes = ipaddr.parse(address.replace(/^::(?=\d+\.)/, '::0:')).toByteArray();
  return BigInt(`0x${Buffer.from(bytes).toString('hex')}`);
}

export function blockAt(version: IpVersion, address: bigint, prefixLength: number): IpBlock {
  const hostMask = (1n << BigInt(bitsOf(version) - prefixLength)) - 1n;
  return { version, first: address & ~hostMask, last: address | hostMask, prefixLength };
}

/** A CIDR, whose host bits are dropped, or one address. `undefined` if the text is neither. */
export function parseBlock(text: string): IpBlock | undefined {
  const [, address = '', length] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  // ipaddr.js alone would also accept `1`, `0x7f.1` and `010.0.0.1`.
  const version = isIP(address);
  if (version !== 4 && version !== 6) return undefined;
  const prefixLength = length === undefined ? bitsOf(version) : Number(length);
  if (prefixLength > bitsOf(version)) return undefined;
  return blockAt(version, toBigInt(address), prefixLength);
}

export function formatIp(version: IpVersion, address: bigint): string {
  const bytes = Buffer.from(address.toString(16).padStart(bitsOf(version) / 4, '0'), 'hex');
  return ipaddr.fromByteArray([...bytes]).toString();
}

export const formatBlock = ({ version, first, prefixLength }: IpBlock): string =>
  `${formatIp(version, first)}/${prefixLength}`;

export const contains = (outer: IpRange, inner: IpRange): boolean =>
  outer.version === inner.version && outer.first <= inner.first && inner.last <= outer.last;

/** False if either text is no address or CIDR. */
export function isInNetwork(address: string, network: string): boolean {
  const [inner, outer] = [parseBlock(address), parseBlock(network)];
  return inner !== undefined && outer !== undefined && contains(outer, inner);
}

export const overlaps = (a: IpRange, b: IpRange): boolean =>
  a.version === b.version && a.first <= b.last && b.first <= a.last;

/** The fewest blocks that cover the same addresses, in order. */
export function mergeBlocks(blocks: readonly IpBlock[]): IpBlock[] {
  const sorted = blocks.toSorted(
    (a, b) => a.version - b.version || Number(a.first - b.first) || a.prefixLength - b.prefixLength,
  );
  const merged: IpBlock[] = [];
  for (let block of sorted) {
    let previous = merged.at(-1);
    if (previous && contains(previous, block)) continue;
    while (previous?.prefixLength === block.prefixLength) {
      const parent = blockAt(block.version, block.first, Math.max(block.prefixLength - 1, 0));
      if (!contains(parent, previous)) break;
      block = parent;
      merged.pop();
      previous = merged.at(-1);
    }
    merged.push(block);
  }
  return merged;
}

/** One spelling for all ways to write the same IP address, CIDR or MAC address. Other text is only lowered. */
export function canonicalAddress(text: string): string {
  const block = parseBlock(text);
  if (block) return block.first === block.last ? formatIp(block.version, block.first) : formatBlock(block);
  const digits = text.toLowerCase().replace(/[-:.]/g, '');
  return /^[0-9a-f]{12}$/.test(digits) ? digits.replace(/..(?!$)/g, '$&:') : text.toLowerCase();
}

/** IANA's numbers for the protocols that Neutron knows by name. */
export const IP_PROTOCOLS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    ah: 51,
    dccp: 33,
    egp: 8,
    esp: 50,
    gre: 47,
    icmp: 1,
    icmpv6: 58,
    igmp: 2,
    'ipv6-encap': 41,
    'ipv6-frag': 44,
    'ipv6-icmp': 58,
    'ipv6-nonxt': 59,
    'ipv6-opts': 60,
    'ipv6-route': 43,
    ospf: 89,
    pgm: 113,
    rsvp: 46,
    sctp: 132,
    tcp: 6,
    udp: 17,
    udplite: 136,
    vrrp: 112,
  }),
);
