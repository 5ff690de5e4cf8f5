import { ANY, objectKey } from '../../provider/ordering.ts';
import type { Field, RestObject } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { keyFor, serverAddressKey } from '../neutron/keys.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import { description, name } from '../neutron/schema.ts';

const SFC = { support: 'UNSUPPORTED', extensions: ['sfc'] } as const;

/** Neutron fills in the parameters that are not given, so only the given ones are compared. */
const parameters = <P>(field: keyof P & string): Field<JsonObject, P, RestObject> => ({
  observe: (live, given) =>
    Object.fromEntries(Object.keys(given[field] ?? {}).map((key) => [key, (live[field] as JsonObject)[key]])),
});

export const portPair = neutronResource({
  ...SFC,
  type: 'OS::Neutron::PortPair',
  doc: 'The two ports of a server that processes traffic, such as a firewall.',
  properties: {
    name,
    description,
    ingress: prop.idOf('neutron.port', { required: true, doc: 'The port by which traffic enters the server.' }),
    egress: prop.idOf('neutron.port', { required: true, doc: 'The port by which it leaves. It may be the same one.' }),
    service_function_parameters: prop.map({ default: { correlation: null }, doc: '`correlation` and `weight`.' }),
  },
  ordering: {
    holds: ({ ingress, egress }) => keyFor('port-pair', ingress, egress),
    // Neutron takes only ports that a server has.
    needs: ({ ingress, egress }) => [ingress, egress].map((port) => serverAddressKey(ANY, port)),
  },
  api: {
    path: '/sfc/port_pairs',
    key: 'port_pair',
    deletesAtOnce: true,
    fields: { service_function_parameters: parameters('service_function_parameters') },
  },
});

export const portPairGroup = neutronResource({
  ...SFC,
  type: 'OS::Neutron::PortPairGroup',
  doc: 'Port pairs that do the same job, and share the traffic of one step of a chain.',
  properties: {
    name,
    description,
    port_pairs: prop.listOf(prop.idOf('neutron.port_pair', { doc: 'A port pair.' }), {
      required: true,
      updatable: true,
      doc: 'Its members.',
    }),
  },
  ordering: {
    holds: ({ port_pairs = [] }) => port_pairs.flatMap((id) => keyFor('group-of-port-pair', id)),
    needs: ({ port_pairs = [] }) => port_pairs.flatMap(objectKey),
    stepAside: 'recreate',
  },
  api: { path: '/sfc/port_pair_groups', key: 'port_pair_group', deletesAtOnce: true },
});

export const portChain = neutronResource({
  ...SFC,
  type: 'OS::Neutron::PortChain',
  doc: 'Steers traffic through a sequence of port pair groups.',
  properties: {
    name,
    description,
    port_pair_groups: prop.listOf(prop.idOf('neutron.port_pair_group', { doc: 'A group.' }), {
      required: true,
      updatable: true,
      doc: 'Its steps, in order.',
    }),
    flow_classifiers: prop.listOf(prop.idOf('neutron.flow_classifier', { doc: 'A classifier.' }), {
      default: [],
      updatable: true,
      doc: 'The traffic that enters it.',
    }),
    chain_parameters: prop.map({ default: { correlation: 'mpls' }, doc: '`correlation` and `symmetric`.' }),
  },
  assess({ before, after }) {
    const hasMoved = (id: string | undefined, place: number): boolean =>
      ![-1, place].includes(before.port_pair_groups.indexOf(id ?? ''));
    return after.port_pair_groups?.some(hasMoved)
      ? { replace: 'Neutron would leave a group that moves at its old place in the chain' }
      : {};
  },
  ordering: {
    holds: ({ port_pair_groups: groups = [undefined], flow_classifiers = [] }) => [
      ...keyFor('port-chain', ...groups),
      ...flow_classifiers.flatMap((id) => keyFor('chain-of-classifier', id)),
    ],
    needs: ({ port_pair_groups = [], flow_classifiers = [] }) =>
      [...port_pair_groups, ...flow_classifiers].flatMap(objectKey),
    stepAside: 'recreate',
  },
  api: {
    path: '/sfc/port_chains',
    key: 'port_chain',
    deletesAtOnce: true,
    fields: { port_pair_groups: { ordered: true }, chain_parameters: parameters('chain_parameters') },
  },
});
