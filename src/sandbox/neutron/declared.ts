import { builtIn, type Declared, declared, withRecords } from '../faults/declarations.ts';
import { ACCOUNTS, badRequest, type CloudState } from '../kit/index.ts';
import { type Call, onBehalfOf } from './kind.ts';
import { networkKind } from './networks.ts';
import { addInterface, routerKind } from './routers.ts';
import { defaultGroupOf, securityGroupKind } from './security-groups.ts';
import { subnetKind } from './subnets.ts';
import { networks, routers, securityGroups } from './tables.ts';

// The networks and security groups that a sandbox starts with, and those that its settings declare.

type DeclaredNetwork = Declared<'networks'>;

const BUILT_IN_NETWORKS: readonly DeclaredNetwork[] = [
  { name: 'public', external: true, subnets: [{ cidr: '198.18.0.0/16' }] },
  { name: 'private', subnets: [{ cidr: '10.0.0.0/20' }] },
];

/** The router that the network is to be attached to, unless it has none or there is no external network. */
function routerFor(call: Call, { name, router = `${name}-router`, gateway }: DeclaredNetwork): string | undefined {
  if (router === false) return undefined;
  const { cloud, caller } = call;
  const existing = routers(cloud)
    .all()
    .find((each) => each.name === router && each.project_id === caller.projectId);
  if (existing) return existing.id;
  const outside = networks(cloud)
    .all()
    .find((each) => each['router:external'] && each.name === (gateway ?? each.name));
  if (!outside && gateway)
    throw badRequest(`the gateway of the network ${name}, ${gateway}, is not an external network`);
  return outside && routerKind.create(call, { name: router, external_gateway_info: { network_id: outside.id } }).id;
}

function addNetwork(cloud: CloudState, network: DeclaredNetwork): void {
  const { name, id, external = false, shared = false } = network;
  const call = onBehalfOf(cloud, ACCOUNTS[external || shared ? 'admin' : 'demo'].projectId);
  const number = networks(cloud).size;
  const provider = name === 'public' && { 'provider:network_type': 'flat', 'provider:physical_network': 'public' };
  const network_id = networkKind.create(call, { name, shared, 'router:external': external, ...provider }, id).id;
  const anyRange = external ? `198.19.${number % 256}.0/24` : `10.${(100 + number) % 256}.0.0/20`;
  const subnets = (network.subnets ?? [{ cidr: anyRange }]).map(({ cidr, id, name: own = `${name}-subnet` }) =>
    subnetKind.create(
      call,
      { network_id, name: own, cidr, ip_version: cidr.includes(':') ? 6 : 4, enable_dhcp: !external },
      id,
    ),
  );
  const routerId = external || subnets.length === 0 ? undefined : routerFor(call, network);
  for (const subnet of routerId ? subnets : [])
    addInterface(call, routers(cloud).require(routerId as string), { subnet_id: subnet.id });
}

/** External networks come first, since the others are routed to them. */
function addNetworks(cloud: CloudState, wanted: readonly DeclaredNetwork[]): void {
  const missing = withRecords(wanted, networks(cloud).all()).flatMap(([network, record]) => (record ? [] : network));
  for (const network of missing.toSorted((a, b) => Number(!a.external) - Number(!b.external)))
    addNetwork(cloud, network);
}

export function seedNeutron(cloud: CloudState): void {
  const { settings } = cloud.faults;
  for (const { projectId } of Object.values(ACCOUNTS)) defaultGroupOf(cloud, projectId);
  addNetworks(cloud, [...declared(settings, 'networks'), ...builtIn(settings, 'networks', BUILT_IN_NETWORKS)]);
}

export function declareNeutron(cloud: CloudState): void {
  const { settings } = cloud.faults;
  const { projectId } = ACCOUNTS.demo;
  addNetworks(cloud, declared(settings, 'networks'));
  const groups = withRecords(
    declared(settings, 'securityGroups'),
    securityGroups(cloud).where('project_id', projectId),
  );
  for (const [{ name, id }, record] of groups)
    if (!record) securityGroupKind.create(onBehalfOf(cloud, projectId), { name }, id);
}
