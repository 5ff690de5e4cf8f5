import type { FixedIp, Port, Route } from '../../../openstack/neutron.ts';
import { novaApi, type Server } from '../../../openstack/nova.ts';
import { attribute, isEmpty, type LiveValue, link, type ProjectReader, type Row } from '../../../provider/discovery.ts';
import { withoutLabels } from '../../../provider/labels.ts';
import { memoized } from '../../../runtime/promises.ts';

// What Neutron's, Nova's, Octavia's and Designate's descriptions have to agree on: which ports are resources of their
// own, and which addresses are written down.

export type PortRow = Row & Port & { readonly allowed_address_pairs?: readonly { readonly ip_address: string }[] };
export type ServerRow = Row & Server;

export const serversOf = async (project: ProjectReader): Promise<readonly ServerRow[]> =>
  (await project.cloud.has('nova'))
    ? project.list<Server>('nova', '/servers/detail', {
        key: 'servers',
        ...(await novaApi(project.cloud).serverReading()),
      })
    : [];

/** Nova does not say which ports it made. Those that it makes have no name, and are not older than their server. */
export function isMadeByNova(port: PortRow, server: ServerRow): boolean {
  const { name, description, tags } = withoutLabels(port);
  return [name, description, tags].every(isEmpty) && String(port.created_at ?? '~') >= String(server.created);
}

/** The project's ports, and how a template refers to them. */
export class PortMap {
  readonly ports: readonly PortRow[];
  readonly servers: ReadonlyMap<string, ServerRow>;
  readonly networks: ReadonlyMap<string, Row>;
  /** The ports that are entries of their server's `networks`, and not resources. */
  readonly inline = new Set<string>();
  /** The subnets whose addresses are written down. */
  readonly #pinned = new Set<string>();
  readonly #byDevice = new Map<string, PortRow[]>();

  private constructor(ports: readonly PortRow[], servers: readonly ServerRow[], networks: readonly Row[]) {
    this.ports = ports;
    this.servers = new Map(servers.map((server) => [server.id, server]));
    this.networks = new Map(networks.map((network) => [network.id, network]));
    for (const port of ports) this.#byDevice.set(port.device_id, [...this.ofDevice(port.device_id), port]);
  }

  static readonly #read = new WeakMap<ProjectReader, Promise<PortMap>>();

  static of(project: ProjectReader): Promise<PortMap> {
    return memoized(PortMap.#read, project, () => PortMap.#build(project));
  }

  static async #build(project: ProjectReader): Promise<PortMap> {
    const [ports, servers, networks, subnets, routers, floatingIps] = await Promise.all([
      project.own<PortRow>('neutron', '/ports'),
      serversOf(project),
      project.list('neutron', '/networks'),
      project.own<{ host_routes: Route[]; dns_nameservers: string[] }>('neutron', '/subnets'),
      project.own<{ routes?: Route[] }>('neutron', '/routers'),
      project.own<{ port_forwardings?: { internal_ip_address: string }[] }>('neutron', '/floatingips'),
    ]);
    const map = new PortMap(ports, servers, networks);
    const forwarded = new Set(
      floatingIps.flatMap(({ port_forwardings = [] }) => port_forwardings.map((each) => each.internal_ip_address)),
    );
    for (const server of servers) {
      const plugged = map.ofDevice(server.id);
      const isForwardedTo = plugged.some(({ fixed_ips }) => fixed_ips.some((ip) => forwarded.has(ip.ip_address)));
      if (!isForwardedTo && map.#fitInline(plugged, server)) for (const { id } of plugged) map.inline.add(id);
    }

    // An address that a copy must keep could be handed to an unpinned neighbour first, so a subnet is pinned whole.
    const mentioned = new Set([
      ...[...subnets.flatMap((each) => each.host_routes), ...routers.flatMap(({ routes = [] }) => routes)].map(
        ({ nexthop }) => nexthop,
      ),
      ...subnets.flatMap(({ dns_nameservers }) => dns_nameservers),
    ]);
    const own = new Set(subnets.map(({ id }) => id));
    for (const port of ports) {
      const server = map.servers.get(port.device_id);
      const isHandMade = server ? !isMadeByNova(port, server) : port.device_owner === '';
      for (const { subnet_id, ip_address } of port.fixed_ips)
        if (own.has(subnet_id) && (isHandMade || mentioned.has(ip_address))) map.#pinned.add(subnet_id);
    }
    return map;
  }

  /** Whether `networks` and `security_groups` of the server say all there is to say about these ports. */
  #fitInline(plugged: readonly PortRow[], server: ServerRow): boolean {
    const groupsOf = ({ security_groups = [] }: PortRow): string => security_groups.toSorted().join();
    return plugged.every(
      (port) =>
        isMadeByNova(port, server) &&
        [port.allowed_address_pairs, port.qos_policy_id, port.trunk_details].every(isEmpty) &&
        port.admin_state_up !== false &&
        (port['binding:vnic_type'] ?? 'normal') === 'normal' &&
        !this.overridesSecurity(port) &&
        (groupsOf(port) !== '' || port.port_security_enabled === false) &&
        groupsOf(port) === groupsOf(plugged[0] as PortRow) &&
        port.fixed_ips.filter(({ ip_address }) => !ip_address.includes(':')).length <= 1,
    );
  }

  ofDevice(id: string): readonly PortRow[] {
    return this.#byDevice.get(id) ?? [];
  }

  overridesSecurity(port: PortRow): boolean {
    return port.port_security_enabled !== (this.networks.get(port.network_id) ?? port).port_security_enabled;
  }

  isPinned(subnetId: string): boolean {
    return this.#pinned.has(subnetId);
  }

  /** The addresses of a port that can be asked for. One that SLAAC derives from the MAC address cannot. */
  chosenAddresses({ fixed_ips }: PortRow): readonly FixedIp[] {
    return fixed_ips.filter(({ ip_address }) => !/ff:fe\w\w:\w+$/.test(ip_address));
  }

  /** A fixed address as an attribute of the server or port that has it, so that a copy uses its own. */
  addressLink(address: string, subnetId?: string | null): LiveValue {
    const isIt = ({ ip_address, subnet_id }: FixedIp): boolean =>
      ip_address === address && subnet_id === (subnetId ?? subnet_id);
    const [port, ...others] = this.ports.filter(({ fixed_ips }) => fixed_ips.some(isIt));
    if (!port || others.length > 0 || port.device_owner.startsWith('network:')) return address;
    const index = port.fixed_ips.findIndex(isIt);
    if (!this.inline.has(port.id))
      return attribute('neutron.port', port.id, ['fixed_ips', index, 'ip_address'], address);
    const listed = this.servers.get(port.device_id)?.addresses[String(this.networks.get(port.network_id)?.name)] ?? [];
    const position = listed.findIndex(({ addr }) => addr === address);
    if (position < 0) return address;
    return attribute(
      'nova.server',
      port.device_id,
      ['networks', link('neutron.network', port.network_id), position],
      address,
    );
  }
}
