import type { ServerInterface } from '../../../openstack/nova.ts';
import { canonicalAddress } from '../../../runtime/ip.ts';
import type { NetworkEntry } from './schema.ts';

export type Entry = Partial<NetworkEntry>;

const sameAddress = (a: string, b: string): boolean => canonicalAddress(a) === canonicalAddress(b);

/** Whether a live interface meets every condition of an entry of `networks`. */
export function satisfies(live: ServerInterface, entry: Entry): boolean {
  const { port, network, subnet, fixed_ip, port_extra_properties: extras } = entry;
  if (port) return live.port_id === port;
  const hasAddress = live.fixed_ips.some(
    ({ subnet_id, ip_address }) =>
      (!subnet || subnet_id === subnet) && (!fixed_ip || sameAddress(ip_address, fixed_ip)),
  );
  return (
    (!network || live.net_id === network) &&
    (hasAddress || !(subnet || fixed_ip) || extras?.no_fixed_ips === true) &&
    (!extras?.mac_address || sameAddress(extras.mac_address, live.mac_addr))
  );
}

/**
 * Gives as many entries as possible an interface each, preferring earlier interfaces. An entry that would take any
 * makes way for one that needs a particular one.
 */
export function matchInterfaces<E>(
  entries: readonly E[],
  interfaces: readonly ServerInterface[],
  fits: (live: ServerInterface, entry: E) => boolean,
): (ServerInterface | undefined)[] {
  const takenBy = new Map<ServerInterface, number>();
  const place = (index: number, tried: Set<ServerInterface>): boolean => {
    const fitting = interfaces.filter((live) => !tried.has(live) && fits(live, entries[index] as E));
    for (const live of fitting) tried.add(live);
    const chosen =
      fitting.find((live) => !takenBy.has(live)) ?? fitting.find((live) => place(takenBy.get(live) as number, tried));
    if (chosen) takenBy.set(chosen, index);
    return chosen !== undefined;
  };
  for (const index of entries.keys()) place(index, new Set());
  return entries.map((_, index) => interfaces.find((live) => takenBy.get(live) === index));
}

/** The interface that each entry stands for. A port that one entry names is never that of another. */
export function matchEntries(
  entries: readonly Entry[],
  interfaces: readonly ServerInterface[],
): (ServerInterface | undefined)[] {
  const named = entries.flatMap(({ port }) => port || []);
  return matchInterfaces(
    entries,
    interfaces,
    (live, entry) => satisfies(live, entry) && (Boolean(entry.port) || !named.includes(live.port_id)),
  );
}
