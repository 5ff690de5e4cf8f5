import { CloudError, isOutage } from '../../../openstack/errors.ts';
import { novaApi, type Server } from '../../../openstack/nova.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import type { Attribute } from '../../../provider/resource-type.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { unmarked } from '../../neutron/fields.ts';
import { serverName } from './labels.ts';
import type { ServerProperties } from './schema.ts';

interface Port {
  readonly id: string;
  readonly network_id: string;
  readonly mac_address: string;
  readonly fixed_ips: readonly { readonly subnet_id: string; readonly ip_address: string }[];
}

type Named = JsonObject & { readonly id: string; readonly name: string };
type FloatingIp = { readonly port_id: string; readonly floating_ip_address: string };

/** The server's ports, in the order in which Nova lists their addresses. */
async function portsOf(ctx: ObjectContext, server: Server): Promise<Port[]> {
  const macs = Object.values(server.addresses).flatMap((list) => list.map((each) => each['OS-EXT-IPS-MAC:mac_addr']));
  const rank = ({ mac_address }: Port): number =>
    macs.includes(mac_address) ? macs.indexOf(mac_address) : macs.length;
  const ports = await ctx.cloud.service('neutron').list<Port>('/ports', 'ports', { query: { device_id: ctx.id } });
  return ports.sort((a, b) => rank(a) - rank(b));
}

/** The addresses on each network, listed under both the network's name and its id. */
async function networksAttribute(ctx: ObjectContext, server: Server): Promise<JsonObject> {
  const byName = Object.entries(server.addresses).map(([name, list]) => [name, list.map(({ addr }) => addr)]);
  const all = Object.values(server.addresses).flat();
  const byId = new Map<string, string[]>();
  for (const { network_id, mac_address } of all.length > 0 ? await portsOf(ctx, server) : []) {
    const addresses = all.filter((each) => each['OS-EXT-IPS-MAC:mac_addr'] === mac_address).map(({ addr }) => addr);
    byId.set(network_id, [...(byId.get(network_id) ?? []), ...addresses]);
  }
  return Object.fromEntries([...byName, ...byId]);
}

async function addressesAttribute(ctx: ObjectContext, server: Server): Promise<JsonObject> {
  const ports = await portsOf(ctx, server);
  const list = <T>(kind: string, field: string, ids: string[]): Promise<T[]> | T[] =>
    ids.length > 0
      ? ctx.cloud.service('neutron').list<T>(`/${kind}`, kind, { query: { [field]: [...new Set(ids)] } })
      : [];
  const [networks, subnets, floatingIps] = await Promise.all([
    list<Named>(
      'networks',
      'id',
      ports.map((port) => port.network_id),
    ),
    list<Named>(
      'subnets',
      'id',
      ports.flatMap((port) => port.fixed_ips.map((ip) => ip.subnet_id)),
    ),
    list<FloatingIp>(
      'floatingips',
      'port_id',
      ports.map((port) => port.id),
    ),
  ]);
  const byNetwork = new Map<string, JsonObject[]>();
  for (const port of ports) {
    const network = networks.find(({ id }) => id === port.network_id);
    const address = (addr: string, type: string): JsonObject => ({
      addr,
      version: addr.includes(':') ? 6 : 4,
      'OS-EXT-IPS-MAC:mac_addr': port.mac_address,
      'OS-EXT-IPS:type': type,
    });
    const details = {
      port: port.id,
      subnets: port.fixed_ips.flatMap((ip) => subnets.filter(({ id }) => id === ip.subnet_id).map(unmarked)),
      network: network ? unmarked(network) : null,
    };
    const addresses = [
      ...port.fixed_ips.map((ip) => ({ ...address(ip.ip_address, 'fixed'), ...details })),
      ...floatingIps
        .filter((ip) => ip.port_id === port.id)
        .map((ip) => ({ ...address(ip.floating_ip_address, 'floating'), port: null })),
    ];
    for (const key of new Set([network?.name ?? port.network_id, port.network_id])) {
      byNetwork.set(key, [...(byNetwork.get(key) ?? []), ...addresses]);
    }
  }
  return Object.fromEntries(byNetwork);
}

const CONSOLE_PROTOCOLS = {
  novnc: 'vnc',
  xvpvnc: 'vnc',
  'spice-html5': 'spice',
  'rdp-html5': 'rdp',
  serial: 'serial',
  webmks: 'mks',
};

/** A cloud offers only some console types. As in Heat, the others get Nova's error message in place of a URL. */
async function consoleUrls(ctx: ObjectContext): Promise<JsonObject> {
  const urlOf = (type: string, protocol: string): Promise<string> =>
    novaApi(ctx.cloud)
      .consoleUrl(ctx.id, protocol, type)
      .catch((error: unknown) => {
        if (!(error instanceof CloudError) || (isOutage(error) && error.status !== 500)) throw error;
        return `Cannot get console url: ${error.reason}`;
      });
  const kinds = Object.entries(CONSOLE_PROTOCOLS);
  return Object.fromEntries(
    await Promise.all(kinds.map(async ([type, protocol]) => [type, await urlOf(type, protocol)])),
  );
}

/** An address on the network whose name sorts last, which is how Heat picks one. */
export function firstAddress({ addresses }: Server): string | undefined {
  const names = Object.keys(addresses).sort().reverse();
  return names.flatMap((name) => addresses[name] ?? [])[0]?.addr;
}

export const serverAttributes: Record<string, Attribute<ServerProperties, Server>> = {
  name: { type: 'string', doc: 'Its name.', get: ({ ctx, properties }) => serverName(ctx, properties) },
  addresses: {
    type: 'map',
    doc: 'For each network, by name and by id: its addresses there, each with its port, subnets and network.',
    get: async ({ ctx, read }) => addressesAttribute(ctx, await read()),
  },
  networks: {
    type: 'map',
    doc: 'For each network, by name and by id: the list of its addresses there.',
    get: async ({ ctx, read }) => networksAttribute(ctx, await read()),
  },
  first_address: {
    support: 'HIDDEN',
    doc: 'One of its addresses. Use `networks` to choose which.',
    get: async ({ read }) => firstAddress(await read()) ?? '',
  },
  instance_name: {
    type: 'string',
    doc: "The hypervisor's name for it, which only administrators see.",
    get: async ({ read }) => (await read())['OS-EXT-SRV-ATTR:instance_name'],
  },
  accessIPv4: {
    type: 'string',
    support: 'DEPRECATED',
    doc: 'The IPv4 address that was noted for reaching it.',
    get: async ({ read }) => (await read()).accessIPv4,
  },
  accessIPv6: {
    type: 'string',
    support: 'DEPRECATED',
    doc: 'The IPv6 address that was noted for reaching it.',
    get: async ({ read }) => (await read()).accessIPv6,
  },
  console_urls: {
    type: 'map',
    live: true,
    doc: `A fresh URL for each kind of console: ${Object.keys(CONSOLE_PROTOCOLS).join(', ')}.`,
    get: ({ ctx }) => consoleUrls(ctx),
  },
  tags: { type: 'list', doc: 'Its tags.', get: async ({ read }) => (await read()).tags },
};
