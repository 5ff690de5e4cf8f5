import { isDeepStrictEqual } from 'node:util';
import type { Draft, ResourceModule } from '../../provider/resource-type.ts';
import { inText, naturalKey } from '../../provider/rest/rest-resource.ts';
import { type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { keyFor } from '../neutron/keys.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';

const switchInterface = prop.mapOf(
  {
    name: prop.string({ required: true, doc: 'Its name on the switch.' }),
    segmentation_id: prop.list({ doc: 'Its VLAN ids. Without any, each connection names one.' }),
  },
  { doc: 'An interface.' },
);

const deviceFields = {
  device_name: prop.string({ required: true, doc: 'Name of the switch.' }),
  interfaces: prop.listOf(switchInterface, { required: true, doc: 'Its interfaces.' }),
};

type Devices = Draft<readonly PropsOf<typeof deviceFields>[]>;

/** What Neutron cannot change: the set of switches, and whether the interfaces have VLAN ids. */
const fixedPartOf = (devices: Devices = []): unknown => [
  devices.map((device) => device?.device_name).sort(),
  devices.some((device) => device?.interfaces?.some((each) => each?.segmentation_id?.length)),
];

/** Neutron stores one row for each VLAN id, so it would drop an interface that has an empty list of them. */
const withoutEmptyVlans = ({ device_name, interfaces }: PropsOf<typeof deviceFields>): JsonObject => ({
  device_name,
  interfaces: interfaces.map((each) => (each.segmentation_id?.length ? each : { name: each.name })),
});

const gateway = neutronResource({
  type: 'OS::Neutron::L2Gateway',
  doc: 'Interfaces of physical switches through which networks are bridged to VLANs. For administrators.',
  extensions: ['l2-gateway'],
  properties: {
    name: prop.string({ required: true, updatable: true, doc: 'Its name.' }),
    devices: prop.listOf(prop.mapOf(deviceFields, { doc: 'A switch.' }), {
      required: true,
      updatable: true,
      doc: 'The switches.',
    }),
  },
  assess: ({ before, after, changed }) =>
    changed.has('devices') && !isDeepStrictEqual(fixedPartOf(before.devices), fixedPartOf(after.devices))
      ? { replace: 'Neutron can change the interfaces of a gateway, but not its switches or whether it has VLAN ids' }
      : {},
  api: {
    path: '/l2-gateways',
    key: 'l2_gateway',
    noun: 'L2 gateway',
    marker: inText('name'),
    deletesAtOnce: true,
    fields: { devices: { send: (devices) => devices.map(withoutEmptyVlans) } },
  },
});

const connection = neutronResource({
  type: 'OS::Neutron::L2GatewayConnection',
  doc: 'Bridges a network to an L2 gateway. For administrators.',
  extensions: ['l2-gateway-connection'],
  properties: {
    l2_gateway_id: prop.string({ required: true, doc: 'Id of the gateway.' }),
    network_id: prop.idOf('neutron.network', { required: true, doc: 'The network.' }),
    segmentation_id: prop.string({ doc: "The VLAN id, if the gateway's interfaces have none." }),
  },
  ordering: {
    holds: ({ l2_gateway_id, network_id }) => keyFor('l2-gateway-connection', l2_gateway_id, network_id),
    stepAside: 'recreate',
  },
  api: {
    path: '/l2-gateway-connections',
    key: 'l2_gateway_connection',
    noun: 'L2 gateway connection',
    marker: naturalKey('l2_gateway_id', 'network_id'),
    deletesAtOnce: true,
  },
});

export default { types: [gateway, connection] } satisfies ResourceModule;
