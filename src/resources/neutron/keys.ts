// The keys by which Neutron's types, and those that use its objects, declare their ordering.

import { looksLikeId } from '../../openstack/find.ts';
import { neutronApi, type Port } from '../../openstack/neutron.ts';
import { type Clash, dependencyKey, keyParts, type Ordering, type OrderingView } from '../../provider/ordering.ts';
import { canonicalAddress, overlaps, parseBlock } from '../../runtime/ip.ts';

/** The exclusive key `KIND:PART:...` as a list. A key with an unknown part cannot match, so the list is then empty. */
export const keyFor = (kind: string, ...parts: (string | number | undefined)[]): string[] =>
  parts.some((part) => part === undefined || part === '') ? [] : [[kind, ...parts].join(':')];

/** `scope` is the address's network, or its subnet if that is all that the resource names. */
export const addressKey = (scope: string, address: string): string => `address:${scope}:${canonicalAddress(address)}`;

export const addressKeys = (
  scope: string | undefined,
  requests: readonly ({ readonly ip_address?: string } | undefined)[] = [],
): string[] => requests.flatMap((each) => (scope && each?.ip_address ? [addressKey(scope, each.ip_address)] : []));

/** The scope of a key `KIND:SCOPE:VALUE`, and its value, which may have colons of its own. */
function scopeAndValue(key: string): [scope: string, value: string] {
  const [, scope = '', ...value] = key.split(':');
  return [scope, value.join(':')];
}

const overlappingRanges: Clash = (held, wanted) => {
  const [[heldScope, a], [wantedScope, b]] = [scopeAndValue(held), scopeAndValue(wanted)];
  const [first, second] = heldScope === wantedScope ? [parseBlock(a), parseBlock(b)] : [];
  return first !== undefined && second !== undefined && overlaps(first, second);
};

const extendsOther = (a: string, b: string): boolean => a.startsWith(`${b}:`) || b.startsWith(`${a}:`);

const isSameMac = (bare: string, scoped: string): boolean => bare === `mac:${scopeAndValue(scoped)[1]}`;

export const neutronClashes: Readonly<Record<string, Clash>> = {
  cidr: overlappingRanges,
  'router-range': overlappingRanges,
  // A network's subnets of one IP version all come from the same pool, or all from none.
  'subnet-source'(held, wanted) {
    const [[, network, version, pool], other] = [held.split(':'), wanted.split(':')];
    return network === other[1] && version === other[2] && pool !== other[3];
  },
  // A floating IP that leads to a port can have no port forwardings.
  'floating-ip': extendsOther,
  // The key of a server's address does not name a network.
  mac: (held, wanted) => isSameMac(held, wanted) || isSameMac(wanted, held),
  address(held, wanted, cloud) {
    const [[a, heldAddress], [b, wantedAddress]] = [scopeAndValue(held), scopeAndValue(wanted)];
    if (heldAddress !== wantedAddress || !looksLikeId(a) || !looksLikeId(b)) return false;
    const networkOf = async (id: string): Promise<string> =>
      (await neutronApi(cloud).find('subnet', id))?.network_id ?? id;
    return Promise.all([a, b].map(networkOf)).then(([first, second]) => first === second);
  },
};

/** The port that has an address now, or else the server or load balancer that the port was made for. */
export const addressOccupants: Ordering['occupants'] = async (cloud, key) => {
  const [scope, address] = scopeAndValue(key);
  if (!key.startsWith('address:') || !looksLikeId(scope)) return [];
  const query = { fixed_ips: `ip_address=${address}` };
  const ports = await cloud.service('neutron').list<Port>('/ports', 'ports', { query });
  return ports.flatMap(({ id, network_id, device_id, device_owner, fixed_ips }) => {
    const subnet = fixed_ips.find(({ ip_address }) => canonicalAddress(ip_address) === address)?.subnet_id;
    if (!subnet || ![network_id, subnet].includes(scope)) return [];
    const device = device_id.startsWith('lb-')
      ? { id: device_id.slice(3), key }
      : { id: device_id, key: subnetKey(network_id, subnet) };
    return [{ id, key }, ...(/^(compute:|Octavia)/.test(device_owner) ? [device] : [])];
  });
};

type Id = string | null | undefined;

export const subnetKey = (network: Id, subnet?: Id): string => dependencyKey('subnet', network, subnet);

/** The address that a router takes on a subnet. */
export const gatewayAddressKey = (subnet: Id, address?: Id): string =>
  dependencyKey('gateway-address', subnet, address && canonicalAddress(address));

export const portAddressKey = (port: Id, subnet?: Id, address?: Id): string =>
  dependencyKey('port-address', port, subnet, address && canonicalAddress(address));

/** An address of a server, on a port that the server was given or on one that was made for it. */
export const serverAddressKey = (server: Id, port?: Id, network?: Id, subnet?: Id, address?: Id): string =>
  dependencyKey('server-address', server, port, network, subnet, address && canonicalAddress(address));

export const interfaceKey = (network: Id, subnet?: Id, router?: Id): string =>
  dependencyKey('router-interface', network, subnet, router);

export const routerGatewayKey = (router: Id, externalNetwork?: Id): string =>
  dependencyKey('router-gateway', router, externalNetwork);

type Peers = Pick<OrderingView, 'peer'>;

/** The network of a subnet or port of the stack, whichever family of types it belongs to. */
export function networkOf(view: Peers, id: string | undefined): string | undefined {
  const { network, VpcId, SubnetId } = (view.peer(id)?.properties ?? {}) as Record<string, string | undefined>;
  return network ?? VpcId ?? (SubnetId && networkOf(view, SubnetId));
}

/** The range of a subnet of the stack. */
export function cidrOf(view: Peers, subnet: string | undefined): string | undefined {
  const { cidr, CidrBlock } = (view.peer(subnet)?.properties ?? {}) as Record<string, string | undefined>;
  return cidr || CidrBlock;
}

/** What a floating IP on this network needs: the interfaces on it, and the gateways of their routers. */
export function routerPathKeys(view: OrderingView, network: string | undefined, externalNetwork?: string): string[] {
  const routers = network ? view.provided(interfaceKey(network)).map((key) => keyParts(key)[2]) : [];
  const gateways = (routers.length > 0 ? routers : [undefined]).map((router) =>
    routerGatewayKey(router, externalNetwork),
  );
  return [interfaceKey(network), ...gateways];
}

/** The subnets that a live port has addresses on. */
export const subnetKeysOf = ({ network_id, fixed_ips }: Pick<Port, 'network_id' | 'fixed_ips'>): string[] =>
  fixed_ips.map(({ subnet_id }) => subnetKey(network_id, subnet_id));
