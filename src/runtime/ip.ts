import { isIP } from 'node:net';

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

const fromDotted = (text: string): bigint => text.split('.').reduce((sum, part) => (sum << 8n) + BigInt(part), 0n);

function fromGroups(text: string): bigint {
  const hexadecimal = text.replace(/\d+\.[\d.]+$/, (dotted) => {
    const value = fromDotted(dotted);
    return `${(value >> 16n).toString(16)}:${(value & 0xffffn).toString(16)}`;
  });
  const [head = [], tail = []] = hexadecimal.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n);
}

export function blockAt(version: IpVersion, address: bigint, prefixLength: number): IpBlock {
  const hostMask = (1n << BigInt(bitsOf(version) - prefixLength)) - 1n;
  return { version, first: address & ~hostMask, last: address | hostMask, prefixLength };
}

/** A CIDR, whose host bits are dropped, or one address. `undefined` if the text is neither. */
export function parseBlock(text: string): IpBlock | undefined {
  const [, address = '', length] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const version = isIP(address);
  if (version !== 4 && version !== 6) return undefined;
  const prefixLength = length === undefined ? bitsOf(version) : Number(length);
  if (prefixLength > bitsOf(version)) return undefined;
  return blockAt(version, version === 4 ? fromDotted(address) : fromGroups(address), prefixLength);
}

export function formatIp(version: IpVersion, address: bigint): string {
  if (version === 4) return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 255n).join('.');
  const groups = address.toString(16).padStart(32, '0').match(/.{4}/g) ?? [];
  // A URL's host is written in the shortest form, as RFC 5952 asks.
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

export const formatBlock = ({ version, first, prefixLength }: IpBlock): string =>
  `${formatIp(version, first)}/${prefixLength}`;

export const contains = (outer: IpRange, inner: IpRange): boolean =>
  outer.version === inner.version && outer.first <= inner.first && inner.last <= outer.last;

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
