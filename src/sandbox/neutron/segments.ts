import { type CloudState, conflict } from '../kit/index.ts';
import { findNetwork } from './access.ts';
import * as is from './attributes.ts';
import { defineKind } from './kind.ts';
import { type Segment, segments, subnets } from './tables.ts';

const PHYSICAL_NETWORKS = ['public', 'physnet1', 'physnet2'];
const FIRST_ID = 100;

export const networkType: is.Convert = is.oneOf('local', 'flat', 'vlan', 'vxlan', 'gre', 'geneve');

/** Checks a segment against its type's rules and the others, and picks an id for it if it needs one. */
function reserve(cloud: CloudState, segment: Segment): Segment {
  const { network_type: type, physical_network: physical } = segment;
  const rivalAt = (id: number | null): boolean =>
    segments(cloud)
      .where('segmentation_id', id)
      .some((other) => other.id !== segment.id && other.network_type === type && other.physical_network === physical);
  if (type === 'flat' && physical === null)
    throw is.invalidInput('physical_network required for flat provider network');
  if (type === 'vlan' && physical !== null && !PHYSICAL_NETWORKS.includes(physical))
    throw is.invalidInput(`physical_network '${physical}' unknown for VLAN provider network`);
  if (type !== 'flat' && type !== 'vlan' && physical !== null)
    throw is.invalidInput(`provider:physical_network specified for ${type} network`);
  if (type === 'flat' || type === 'local') {
    if (segment.segmentation_id !== null)
      throw is.invalidInput(`segmentation_id prohibited for ${type} provider network`);
    if (type === 'flat' && rivalAt(null))
      throw conflict(`Unable to create the flat network. Physical network ${physical} is in use.`, 'FlatNetworkInUse');
    return segment;
  }
  let id = segment.segmentation_id ?? FIRST_ID + segments(cloud).size;
  while (segment.segmentation_id === null && rivalAt(id)) id++;
  if (!rivalAt(id)) return { ...segment, segmentation_id: id };
  throw type === 'vlan'
    ? conflict(`Unable to create the network. The VLAN ${id} on physical network ${physical} is in use.`, 'VlanIdInUse')
    : conflict(`Unable to create the network. The tunnel ID ${id} is in use.`, 'TunnelIdInUse');
}

export function renumber(cloud: CloudState, segment: Segment, segmentation_id: number | null): void {
  segments(cloud).put(reserve(cloud, { ...segment, segmentation_id }));
}

export const segmentKind = defineKind<Segment>({
  noun: 'Segment',
  path: '/segments',
  key: 'segment',
  table: segments,
  admin: 'writes',
  indexed: ['network_id'],
  hidden: ['project_id', 'tenant_id', 'tags'],
  attributes: {
    name: is.reference,
    description: is.optionalText,
    network_id: { as: is.text, required: true },
    network_type: { as: networkType, required: true },
    physical_network: { as: is.text, default: null },
    segmentation_id: { as: is.integer, default: null },
  },
  visible: ({ caller }) => caller.admin,
  create(call, draft) {
    findNetwork(call, draft.network_id);
    const { network_id, network_type: type, physical_network: physical } = draft;
    const siblings = physical === null ? [] : segments(call.cloud).where('network_id', network_id);
    if (siblings.some((other) => other.network_type === type && other.physical_network === physical)) {
      const message = `Failed to create a duplicate NetworkSegment: ${network_id}-${type}-${physical}`;
      throw conflict(message, 'NeutronDbObjectDuplicateEntry');
    }
    return reserve(call.cloud, draft);
  },
  inUse(cloud, { id }) {
    const users = subnets(cloud)
      .where('segment_id', id)
      .map((subnet) => subnet.id);
    const message = `Segment '${id}' cannot be deleted: The segment is still associated with subnet(s) ${users.join(', ')}.`;
    return users.length > 0 ? conflict(message, 'SegmentInUse') : undefined;
  },
});
