import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { isInNetwork, parseBlock } from '../../runtime/ip.ts';

/** Which hosts a tenant's URL may lead to: the public internet, and what the operator has allowed besides. */
export class AddressPolicy {
  readonly #allowed: readonly string[];

  /** Each entry is a host name, an address, or a network in CIDR notation. */
  constructor(allowed: readonly string[]) {
    this.#allowed = allowed.map((entry) => entry.toLowerCase());
  }

  /** `address` is one that `host` resolves to. */
  permits(host: string, address: string): boolean {
    return this.#allowed.some((entry) => entry === host || isInNetwork(address, entry)) || isPublic(address);
  }
}

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** Ranges that embed an IPv4 address (mapped, NAT64, 6to4, Teredo) are not plain unicast, and so are refused too. */
function isPublic(address: string): boolean {
  const parsed = ipaddr.parse(address);
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6));
}

export function isAllowlistEntry(entry: string): boolean {
  if (isIP(entry.split('/')[0] as string) === 0) return /^[a-z0-9]([\w.-]*[a-z0-9])?$/i.test(entry);
  return parseBlock(entry) !== undefined;
}
