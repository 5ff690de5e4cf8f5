import { type CloudState, conflict } from '../kit/index.ts';
import { checkQosPolicy, checkZones, isExternal, seesNetwork } from './access.ts';
import { isServicePort } from './addresses.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, isGranted, onBehalfOf } from './kind.ts';
import { networkType, renumber, segmentKind } from './segments.ts';
import { type Network, networks, ports, type Segment, segments, subnets } from './tables.ts';

interface Provider {
  readonly 'provider:network_type'?: string;
  readonly 'provider:physical_network'?: string | null;
  readonly 'provider:segmentation_id'?: number | null;
}

const providerOf = (segment: Segment): Provider => ({
  'provider:network_type': segment.network_type,
  'provider:physical_network': segment.physical_network,
  'provider:segmentation_id': segment.segmentation_id,
});

/** Separates the provider attributes, which belong to the network's first segment, from the network's own. */
function split<T extends Provider>(body: T): [Partial<Segment>, Omit<T, keyof Provider>] {
  const {
    'provider:network_type': network_type,
    'provider:physical_network': physical_network,
    'provider:segmentation_id': segmentation_id,
    ...own
  } = body;
  return [{ network_type, physical_network, segmentation_id }, own];
}

const segmentsOf = (cloud: CloudState, id: string): Segment[] => segments(cloud).where('network_id', id);

function checkedMtu(networkType: string | undefined, mtu: number | undefined): number {
  const largest = networkType === 'flat' || networkType === 'vlan' ? 1500 : 1450;
  if (mtu !== undefined && mtu > largest) throw is.invalidInput(`Requested MTU is too big, maximum is ${largest}`);
  return mtu || largest;
}

function view(call: Call, network: Network): object {
  const own = subnets(call.cloud).where('network_id', network.id);
  const providers = call.caller.admin ? segmentsOf(call.cloud, network.id).map(providerOf) : [];
  return {
    status: 'ACTIVE',
    subnets: own.map((subnet) => subnet.id),
    shared: network.shared || isGranted(call, network.id),
    'router:external': isExternal(call, network),
    l2_adjacency: own.every((subnet) => subnet.segment_id === null),
    availability_zones: [],
    ipv4_address_scope: null,
    ipv6_address_scope: null,
    ...(providers.length > 1 ? { segments: providers } : providers[0]),
  };
}

export const networkKind = defineKind<Network, Provider>({
  noun: 'Network',
  path: '/networks',
  key: 'network',
  table: networks,
  counted: true,
  indexed: ['description', 'name'],
  hidden: ['agent_ids'],
  attributes: {
    ...is.named,
    admin_state_up: is.adminState,
    shared: is.sharedFlag,
    'router:external': is.sharedFlag,
    is_default: is.sharedFlag,
    mtu: { as: is.integer, put: true },
    port_security_enabled: { as: is.boolean, default: true, put: true },
    qos_policy_id: is.reference,
    dns_domain: { ...is.optionalText, as: is.lowerText },
    availability_zone_hints: { as: is.listOf(is.text), default: [] },
    'provider:network_type': { as: networkType, put: true, admin: true },
    'provider:physical_network': { as: is.text, nullable: true, put: true, admin: true },
    'provider:segmentation_id': { as: is.integer, nullable: true, put: true, admin: true },
  },
  visible: seesNetwork,
  view,
  create(call, draft) {
    const [{ network_type = 'vxlan', physical_network, segmentation_id }, own] = split(draft);
    checkQosPolicy(call, own.qos_policy_id);
    checkZones(call, own.availability_zone_hints);
    const network = networks(call.cloud).put({ ...own, mtu: checkedMtu(network_type, own.mtu), agent_ids: [] });
    const segment = { network_id: network.id, network_type, physical_network, segmentation_id };
    segmentKind.create(onBehalfOf(call.cloud, network.project_id), segment);
    return network;
  },
  update(call, before, changes) {
    const [wanted, own] = split(changes);
    const [segment] = segmentsOf(call.cloud, before.id);
    checkQosPolicy(call, own.qos_policy_id);
    const mtu = checkedMtu(segment?.network_type, own.mtu ?? before.mtu);
    for (const key of ['network_type', 'physical_network'] as const) {
      if (wanted[key] !== undefined && wanted[key] !== segment?.[key])
        throw is.invalidInput(
          `Plugin does not support updating the following provider network attributes: provider:${key}`,
        );
    }
    if (segment && wanted.segmentation_id !== undefined) renumber(call.cloud, segment, wanted.segmentation_id);
    return { ...own, mtu };
  },
  inUse(cloud, { id }) {
    const blockers = ports(cloud)
      .where('network_id', id)
      .filter((port) => !isServicePort(port));
    const message = `Unable to complete operation on network ${id}. There are one or more ports still in use on the network.`;
    return blockers.length > 0 ? conflict(message, 'NetworkInUse') : undefined;
  },
  cleanUp(cloud, { id }) {
    for (const table of [ports(cloud), subnets(cloud), segments(cloud)])
      for (const row of table.where('network_id', id)) table.delete(row.id);
  },
});
