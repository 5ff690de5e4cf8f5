import type { Json, JsonObject } from '../../../runtime/json.ts';
import { badRequest, type CloudState, conflict, type HttpError, type TableOf } from '../../kit/index.ts';
import * as is from '../attributes.ts';
import { type Call, defineKind, type Kind } from '../kind.ts';
import { portKind } from '../ports.ts';
import { flowClassifiers, type PluginObject, portChains, portPairGroups, portPairs } from './tables.ts';

const optional = (as: is.Convert): is.Attribute => ({ as, default: null });
const idList: is.Attribute = { as: is.listOf(is.text), default: [], put: true };

/** The refusal to take an object that some other owner than `except` lists in `field`. */
const listedIn =
  (owners: TableOf<PluginObject>, field: string, noun: string) =>
  (cloud: CloudState, { id }: PluginObject, except?: string): HttpError | undefined =>
    owners(cloud)
      .where(field, id)
      .some((owner) => owner.id !== except)
      ? conflict(`${noun} ${id} in use.`, `${noun.replaceAll(' ', '')}InUse`)
      : undefined;

const classifierInUse = listedIn(portChains, 'flow_classifiers', 'Flow Classifier');
const pairInUse = listedIn(portPairGroups, 'port_pairs', 'Port Pair');

/** Checks that each member exists, and that only this owner has it. */
function claim(
  call: Call,
  owner: string,
  members: Json | undefined,
  kind: Kind<PluginObject>,
  inUse?: typeof pairInUse,
): void {
  for (const id of (members ?? []) as string[]) {
    const member = kind.find(call, id);
    const refusal = inUse?.(call.cloud, member, owner);
    if (refusal) throw refusal;
  }
}

const MATCHES: is.Attributes = {
  ethertype: { as: is.oneOf('IPv4', 'IPv6'), default: 'IPv4' },
  protocol: optional(is.oneOf('tcp', 'udp', 'icmp')),
  source_ip_prefix: optional(is.prefix),
  destination_ip_prefix: optional(is.prefix),
  source_port_range_min: optional(is.integer),
  source_port_range_max: optional(is.integer),
  destination_port_range_min: optional(is.integer),
  destination_port_range_max: optional(is.integer),
  logical_source_port: optional(is.text),
  logical_destination_port: optional(is.text),
};

/** Unlike Neutron, this sees no overlap between two ranges that are both set and differ. */
const matchSameTraffic = (a: PluginObject, b: PluginObject): boolean =>
  Object.keys(MATCHES).every((field) => a[field] === null || b[field] === null || a[field] === b[field]);

const classifierKind = defineKind<PluginObject>({
  noun: 'FlowClassifier',
  path: '/sfc/flow_classifiers',
  key: 'flow_classifier',
  table: flowClassifiers,
  bare: true,
  attributes: { ...is.named, ...MATCHES, l7_parameters: { as: is.shape({}), default: {} } },
  create(call, draft) {
    for (const port of [draft.logical_source_port, draft.logical_destination_port])
      if (port) portKind.find(call, String(port));
    const rival = flowClassifiers(call.cloud)
      .where('project_id', draft.project_id)
      .find((other) => matchSameTraffic(other, draft));
    if (!rival) return draft;
    throw badRequest(`Flow Classifier conflicts with another Flow Classifier ${rival.id}.`, 'FlowClassifierInConflict');
  },
  inUse: classifierInUse,
});

const pairKind = defineKind<PluginObject>({
  noun: 'PortPair',
  path: '/sfc/port_pairs',
  key: 'port_pair',
  table: portPairs,
  bare: true,
  attributes: {
    ...is.named,
    ingress: { as: is.text, required: true },
    egress: { as: is.text, required: true },
    service_function_parameters: { as: is.map, default: {} },
  },
  create(call, draft) {
    for (const side of ['ingress', 'egress']) {
      const { id, device_id } = portKind.find(call, String(draft[side]));
      if (!device_id)
        throw badRequest(`Port Pair ${side} port ${id} does not belong to a host.`, 'PortPairIngressNoHost');
    }
    const rival = portPairs(call.cloud)
      .where('ingress', draft.ingress)
      .find(({ egress }) => egress === draft.egress);
    if (rival)
      throw badRequest(`The ports are already used by another Port Pair ${rival.id}.`, 'PortPairIngressEgressInUse');
    const given = draft.service_function_parameters as JsonObject;
    return { ...draft, service_function_parameters: { correlation: null, weight: 1, ...given } };
  },
  inUse: pairInUse,
});

const groupKind = defineKind<PluginObject>({
  noun: 'PortPairGroup',
  path: '/sfc/port_pair_groups',
  key: 'port_pair_group',
  table: portPairGroups,
  bare: true,
  attributes: { ...is.named, port_pairs: idList },
  create(call, draft) {
    claim(call, draft.id, draft.port_pairs, pairKind, pairInUse);
    return draft;
  },
  update(call, { id }, changes) {
    claim(call, id, changes.port_pairs, pairKind, pairInUse);
    return changes;
  },
  inUse: listedIn(portChains, 'port_pair_groups', 'Port Pair Group'),
});

function checkChain(call: Call, id: string, { port_pair_groups, flow_classifiers }: Partial<PluginObject>): void {
  claim(call, id, port_pair_groups, groupKind);
  claim(call, id, flow_classifiers, classifierKind, classifierInUse);
  const rival = portChains(call.cloud)
    .all()
    .find((other) => other.id !== id && String(other.port_pair_groups) === String(port_pair_groups));
  if (rival)
    throw conflict(`Port Pair Group(s) ${port_pair_groups} in use by Port Chain ${rival.id}.`, 'InvalidPortPairGroups');
}

const chainKind = defineKind<PluginObject>({
  noun: 'PortChain',
  path: '/sfc/port_chains',
  key: 'port_chain',
  table: portChains,
  bare: true,
  attributes: {
    ...is.named,
    port_pair_groups: { ...idList, required: true },
    flow_classifiers: idList,
    chain_parameters: { as: is.map, default: {} },
  },
  create(call, draft) {
    checkChain(call, draft.id, draft);
    return {
      ...draft,
      chain_parameters: { correlation: 'mpls', symmetric: false, ...(draft.chain_parameters as JsonObject) },
    };
  },
  update(call, { id, port_pair_groups }, changes) {
    checkChain(call, id, changes);
    const before = port_pair_groups as string[];
    const after = (changes.port_pair_groups ?? before) as string[];
    // Neutron numbers only the groups that are new to the chain.
    const place = (group: string): number =>
      before.includes(group) ? before.indexOf(group) : after.indexOf(group) + 0.5;
    return { ...changes, port_pair_groups: after.toSorted((a, b) => place(a) - place(b)) };
  },
});

export const sfcKinds = [classifierKind, pairKind, groupKind, chainKind];
