import { isIPv6 } from 'node:net';
import { hasStatus } from '../../openstack/errors.ts';
import { type ObjectContext, pending } from '../../provider/context.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { canonicalAddress } from '../../runtime/ip.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { ZUN } from './api.ts';

export const networkFields = {
  network: prop.idOf('neutron.network', { doc: 'The network on which Zun makes a port.' }),
  fixed_ip: prop.string({ constraints: [must.be('ip_addr')], doc: 'The address of that port.' }),
  port: prop.idOf('neutron.port', { doc: 'An existing port to use instead.' }),
};

type Entry = Partial<PropsOf<typeof networkFields>>;

/** `preserve_on_delete` is true for a port that Zun was given. */
type Address = { readonly addr: string; readonly port: string; readonly preserve_on_delete?: boolean };

/** By the id of the network. A container has at most one port on each. */
export type Addresses = Readonly<Record<string, readonly Address[]>>;

/** Without any entry, Zun chooses a network. */
const orAnyNetwork = (entries: readonly Entry[] = []): readonly Entry[] => (entries.length > 0 ? entries : [{}]);

function satisfies({ network, port, fixed_ip }: Entry, [networkId, addresses]: [string, readonly Address[]]): boolean {
  if (port) return addresses.some((each) => each.port === port);
  if (!network) return !addresses.some((each) => each.preserve_on_delete);
  const fits = ({ addr, preserve_on_delete }: Address): boolean =>
    !preserve_on_delete && (!fixed_ip || addr === canonicalAddress(fixed_ip));
  return network === networkId && addresses.some(fits);
}

const isConnected = (entry: Entry, live: Addresses): boolean =>
  Object.entries(live).some((each) => satisfies(entry, each));

const unwantedIn = (live: Addresses, wanted: readonly Entry[]): string[] =>
  Object.entries(live).flatMap((each) => (wanted.some((entry) => satisfies(entry, each)) ? [] : each[0]));

export const sendNetworks = (entries: readonly Entry[]): JsonObject[] =>
  entries.map(({ network, port, fixed_ip }) =>
    port ? { port } : { network, ...(fixed_ip && { [isIPv6(fixed_ip) ? 'v6-fixed-ip' : 'v4-fixed-ip']: fixed_ip }) },
  );

export function observeNetworks(live: Addresses, entries: readonly Entry[] | undefined): readonly Entry[] | undefined {
  const wanted = orAnyNetwork(entries);
  if (unwantedIn(live, wanted).length === 0 && wanted.every((entry) => isConnected(entry, live))) return entries;
  return Object.entries(live).map(([network, [first]]) =>
    first?.preserve_on_delete ? { port: first.port } : { network, fixed_ip: first?.addr },
  );
}

/** Detaches first, because the wanted port or address may be on a network that the container is on already. */
export async function setNetworks(
  ctx: ObjectContext,
  entries: readonly Entry[] | undefined,
  read: () => Promise<Addresses>,
): Promise<void> {
  async function change(
    action: 'attach' | 'detach',
    query: Entry,
    isDone: (live: Addresses) => boolean,
  ): Promise<void> {
    const path = `/containers/${ctx.id}/network_${action}`;
    try {
      await ctx.cloud.service(ZUN.service).post(path, undefined, { query, microversion: ZUN.microversion });
    } catch (error) {
      // Zun works in the background, so the same request from before a crash may have taken effect just now.
      if (!hasStatus(error, 400) || !isDone(await read())) throw error;
    }
    const what = `container ${ctx.id} to ${action} ${query.port ?? query.network ?? 'a network'}`;
    await ctx.until(what, async () => isDone(await read()) || pending('its addresses have not changed yet'));
  }

  const [wanted, before] = [orAnyNetwork(entries), await read()];
  for (const network of unwantedIn(before, wanted)) await change('detach', { network }, (live) => !(network in live));
  for (const entry of wanted.filter((each) => !isConnected(each, before))) {
    const query = entry.port ? { port: entry.port } : { network: entry.network, fixed_ip: entry.fixed_ip || undefined };
    await change('attach', query, (live) => isConnected(entry, live));
  }
}
