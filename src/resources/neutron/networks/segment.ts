import type { Draft, Presence, Problem } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { keyFor } from '../keys.ts';
import { neutronResource } from '../neutron-resource.ts';
import { description, idOf, name, networkType, problemIf } from '../schema.ts';
import { segmentKeys } from './net.ts';

const properties = {
  name,
  description,
  network: idOf('neutron.network', { required: true, doc: 'Network that it belongs to.' }),
  network_type: prop.string(networkType),
  physical_network: prop.string({ doc: 'Physical network that carries it, if it is flat or a VLAN.' }),
  segmentation_id: prop.integer({ constraints: [must.range(1)], doc: 'Its VLAN id or tunnel key.' }),
};

const REQUIRED = { physical_network: ['flat', 'vlan'], segmentation_id: ['vlan'] };
const PROHIBITED = { physical_network: ['vxlan', 'gre', 'geneve'], segmentation_id: ['local', 'flat'] };

function validate(segment: Draft<PropsOf<typeof properties>>, presence: Presence): Problem[] {
  const { network_type: type = '', segmentation_id = 0 } = segment;
  return [
    ...(['physical_network', 'segmentation_id'] as const).flatMap((key) => [
      ...problemIf(REQUIRED[key].includes(type) && !presence.has(key), key, `${key} is required for a ${type} segment`),
      ...problemIf(PROHIBITED[key].includes(type) && segment[key], key, `${key} is prohibited for a ${type} segment`),
    ]),
    ...problemIf(type === 'vlan' && segmentation_id > 4094, 'segmentation_id', 'a VLAN id cannot be above 4094'),
  ];
}

export const segment = neutronResource({
  type: 'OS::Neutron::Segment',
  doc: 'One layer 2 domain of a routed network. For administrators.',
  extensions: ['segment'],
  properties,
  validate,
  // A network has at most one segment of each type on a physical network.
  ordering: {
    cascadesFrom: ({ network }) => [network],
    holds: (given) => [
      ...segmentKeys(given),
      ...keyFor('segment-of', given.network, given.network_type, given.physical_network),
    ],
  },
  api: {
    path: '/segments',
    key: 'segment',
    deletesAtOnce: true,
    fields: { network: 'network_id' },
    lockKey: ({ network }) => `network:${network}`,
  },
});
