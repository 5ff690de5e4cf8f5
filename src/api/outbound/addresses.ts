import { BlockList, isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

/** Which hosts a tenant's URL may lead to: the public internet, and what the operator has allowed besides. */
export class AddressPolicy {
  readonly #hosts = new Set<string>();
  readonly #networks = new BlockList();

  /** Each entry is a host name, an address, or a network in CIDR notation. */
  constructor(allowed: readonly string[]) {
    for (const entry of allowed) {
      const [address = '', prefix] = entry.split('/');
      const version = isIP(address);
      if (version === 0) this.#hosts.add(entry.toLowerCase());
      else this.#networks.addSubnet(address, Number(prefix ?? (version === 4 ? 32 : 128)), familyOf(address));
    }
  }

  /** `address` is one that `host` resolves to. */
  permits(host: string, address: string): boolean {
    return this.#hosts.has(host) || this.#networks.check(address, familyOf(address)) || isPublic(address);
  }
}

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 4 ? 'ipv4' : 'ipv6');

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** Ranges that embed an IPv4 address (mapped, NAT64, 6to4, Teredo) are not plain unicast, and so are refused too. */
function isPublic(address: string): boolean {
  const parsed = ipaddr.parse(address);
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6));
}

export function isAllowlistEntry(entry: string): boolean {
  const [address = '', prefix] = entry.split('/');
  if (isIP(address) === 0) return /^[a-z0-9]([\w.-]*[a-z0-9])?$/i.test(entry);
  return prefix === undefined || ipaddr.isValidCIDR(entry);
}
