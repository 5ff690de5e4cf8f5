import type { Route, Router } from '../../../openstack/neutron.ts';
import {
  type LiveObject,
  type LiveValue,
  link,
  type ProjectReader,
  pick,
  type Row,
  unwritten,
  verbatim,
} from '../../../provider/discovery.ts';
import { withoutLabels } from '../../../provider/labels.ts';
import { formatIp, parseBlock } from '../../../runtime/ip.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { PortMap, type PortRow } from './addresses.ts';

/** What Neutron works out for a network on a 1500 or 9000 byte link, with each of its tunnel types. */
const DERIVED_MTUS = [1500, 9000].flatMap((link) => [0, 42, 50, 58, 62, 70, 78].map((overhead) => link - overhead));

export const AUTOMATIC = 'the cloud made it by itself';
const automatic = ({ name }: Row): string | undefined =>
  /^auto_allocated_/.test(String(name)) ? AUTOMATIC : undefined;

/** The properties that most of Neutron's types share. Heat's types take a description only through `value_specs`. */
export function commonProperties(row: Row, valueSpecs: JsonObject = {}): JsonObject {
  const { description, ...shown } = pick(withoutLabels(row), 'name', 'description', 'admin_state_up', 'tags');
  return { ...shown, value_specs: { description: description || undefined, ...valueSpecs } };
}

function network(row: Row): LiveObject {
  const mtu = DERIVED_MTUS.includes(Number(row.mtu)) ? undefined : row.mtu;
  return {
    type: 'OS::Neutron::Net',
    noun: 'network',
    kind: 'neutron.network',
    id: row.id,
    row,
    skip: row['router:external'] ? "an external network is the operator's to set up" : automatic(row),
    properties: {
      ...commonProperties(row, { mtu }),
      ...pick(row, 'dns_domain', 'shared', 'availability_zone_hints'),
      port_security_enabled: row.port_security_enabled === false ? false : undefined,
      qos_policy: link('neutron.qos_policy', row.qos_policy_id),
    },
  };
}

/** The gateway and the allocation pools, where they are not what Neutron would choose. */
function addressing(row: Row): { gateway_ip?: LiveValue; allocation_pools?: LiveValue } {
  const block = parseBlock(String(row.cidr));
  if (!block) return {};
  const { version, first, last } = block;
  const gateway = row.gateway_ip ? parseBlock(String(row.gateway_ip))?.first : undefined;
  const [low, high] = [first + 1n, version === 4 ? last - 1n : last];
  const splits = gateway !== undefined && gateway >= low && gateway <= high;
  const ranges: [bigint, bigint][] = splits
    ? [
        [low, gateway - 1n],
        [gateway + 1n, high],
      ]
    : [[low, high]];
  const usual = ranges
    .filter(([start, end]) => start <= end)
    .map((range) => range.map((end) => formatIp(version, end)).join());
  const pools = row.allocation_pools as readonly { start: string; end: string }[];
  const arePoolsUsual =
    pools.length === usual.length && pools.every(({ start, end }) => usual.includes(`${start},${end}`));
  // Releases of Neutron differ in whether an IPv6 gateway is the first address or the second.
  const isGatewayUsual = gateway === low || (version === 6 && gateway === first);
  return {
    gateway_ip: isGatewayUsual ? undefined : verbatim(row.gateway_ip ?? null),
    allocation_pools: arePoolsUsual ? undefined : pools,
  };
}

function subnet(row: Row, parent: Row | undefined): LiveObject {
  const fromPool = {
    subnetpool: link('neutron.subnetpool', row.subnetpool_id),
    prefixlen: parseBlock(String(row.cidr))?.prefixLength,
  };
  return {
    type: 'OS::Neutron::Subnet',
    noun: 'subnet',
    kind: 'neutron.subnet',
    id: row.id,
    row,
    partOf: link('neutron.network', row.network_id),
    skip: parent && network(parent).skip,
    properties: {
      name: row.name,
      network: link('neutron.network', row.network_id),
      ...(row.subnetpool_id ? fromPool : { cidr: row.cidr }),
      ip_version: row.ip_version,
      ...addressing(row),
      ...pick(row, 'enable_dhcp', 'dns_nameservers', 'host_routes', 'ipv6_address_mode', 'ipv6_ra_mode'),
      ...commonProperties(row),
    },
    notes: unwritten(row, { service_types: null, segment_id: null }),
  };
}

export const isRouterPort = ({ device_owner }: PortRow): boolean =>
  /^network:(router_interface|ha_router_replicated_interface)/.test(device_owner);

/** Whether a router's port is what attaching its subnets makes, and so needs no resource of its own. */
export function isAtGateway(port: PortRow, subnets: readonly Row[]): boolean {
  const isGateway = (address: string, subnetId: string): boolean =>
    subnets.some(({ id, gateway_ip }) => id === subnetId && gateway_ip === address);
  return port.name === '' && port.fixed_ips.every(({ ip_address, subnet_id }) => isGateway(ip_address, subnet_id));
}

function interfaces(router: Row, port: PortRow, subnets: readonly Row[]): LiveObject[] {
  const joins = isAtGateway(port, subnets)
    ? port.fixed_ips.map(({ subnet_id }) => ['subnet', subnet_id] as const)
    : [['port', port.id] as const];
  return joins.map(([side, id]) => ({
    type: 'OS::Neutron::RouterInterface',
    noun: 'router interface',
    suffix: 'interface',
    id: `${router.id}:${side}_id=${id}`,
    partOf: link(`neutron.${side}`, id),
    properties: { router: link('neutron.router', router.id), [side]: link(`neutron.${side}`, id) },
  }));
}

function router(row: Row & Router): LiveObject[] {
  const { id, external_gateway_info: gateway, routes = [] as readonly Route[] } = row;
  const self = link('neutron.router', id);
  const external_gateway_info = gateway && {
    network: link('neutron.network', gateway.network_id),
    enable_snat: gateway.enable_snat === false ? false : undefined,
  };
  const described: LiveObject = {
    type: 'OS::Neutron::Router',
    noun: 'router',
    kind: 'neutron.router',
    id,
    row,
    skip: automatic(row),
    properties: { ...commonProperties(row), external_gateway_info },
  };
  if (routes.length === 0) return [described];
  const properties = { router: self, routes };
  return [described, { type: 'OS::Neutron::ExtraRouteSet', noun: 'routes', id, partOf: self, properties }];
}

const addressScope = (row: Row): LiveObject => ({
  type: 'OS::Neutron::AddressScope',
  noun: 'address scope',
  kind: 'neutron.address_scope',
  id: row.id,
  row,
  properties: pick(row, 'name', 'ip_version', 'shared'),
});

function subnetPool(row: Row): LiveObject {
  const [min, max] = row.ip_version === 6 ? [64, 128] : [8, 32];
  const unless = (field: string, usual: unknown): JsonObject =>
    String(row[field]) === String(usual) ? {} : { [field]: Number(row[field]) };
  return {
    type: 'OS::Neutron::SubnetPool',
    noun: 'subnet pool',
    kind: 'neutron.subnetpool',
    id: row.id,
    row,
    properties: {
      ...pick(row, 'name', 'prefixes', 'default_quota', 'is_default', 'shared', 'tags'),
      ...unless('min_prefixlen', min),
      ...unless('default_prefixlen', row.min_prefixlen),
      ...unless('max_prefixlen', max),
      address_scope: link('neutron.address_scope', row.address_scope_id),
    },
    notes: unwritten(withoutLabels(row), { description: null }),
  };
}

export async function discoverNetworks(project: ProjectReader): Promise<LiveObject[]> {
  const [map, scopes, pools, networks, subnets, visibleSubnets, routers] = await Promise.all([
    PortMap.of(project),
    project.own('neutron', '/address-scopes'),
    project.own('neutron', '/subnetpools'),
    project.own('neutron', '/networks'),
    project.own('neutron', '/subnets'),
    project.list('neutron', '/subnets'),
    project.own<Router>('neutron', '/routers'),
  ]);
  return [
    ...scopes.map(addressScope),
    ...pools.map(subnetPool),
    ...networks.map(network),
    ...subnets.map((row) => subnet(row, map.networks.get(String(row.network_id)))),
    ...routers.flatMap((row) => [
      ...router(row),
      ...map
        .ofDevice(row.id)
        .filter(isRouterPort)
        .flatMap((port) => interfaces(row, port, visibleSubnets)),
    ]),
  ];
}
