import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  type CloudState,
  conflict,
  defineTable,
  MANDATORY,
  notFound,
  octaviaErrors,
  patchedFields,
  refuseUnknown,
  type SandboxService,
  type TableOf,
  type UuidObject,
  uuidCollection,
  withDefaults,
} from '../kit/index.ts';

const table = (noun: string): TableOf<UuidObject> =>
  defineTable(`ironic.${noun.toLowerCase()}`, { missing: (id) => notFound(`${noun} ${id} could not be found.`) });

const [nodes, portGroups, ports] = [table('Node'), table('Portgroup'), table('Port')];

const PORT_DEFAULTS = {
  portgroup_uuid: null,
  local_link_connection: {},
  physical_network: null,
  pxe_enabled: true,
  is_smartnic: false,
  extra: {},
};
const PORT_FIELDS = { ...PORT_DEFAULTS, address: null, node_uuid: null };

function checkPort(cloud: CloudState, port: UuidObject): UuidObject {
  const { id, node_uuid, portgroup_uuid } = port;
  const address = String(port.address).toLowerCase();
  if (!/^([0-9a-f]{2}:){5}[0-9a-f]{2}$/.test(address))
    throw badRequest(`Expected a MAC address but received ${address}.`);
  if (!nodes(cloud).get(String(node_uuid))) throw badRequest(`Node ${node_uuid} could not be found.`);
  if (portgroup_uuid && portGroups(cloud).get(String(portgroup_uuid))?.node_uuid !== node_uuid)
    throw badRequest('Port can not be added to a portgroup belonging to a different node.');
  const rivals = ports(cloud).where('address', address);
  if (rivals.some((other) => other.id !== id)) throw conflict(`A port with MAC address ${address} already exists.`);
  return { ...port, address };
}

const idFor = (cloud: CloudState, { uuid }: JsonObject): string => String(uuid ?? cloud.random.uuid());

/** Nodes and port groups exist here only for ports to belong to. */
const routes = [
  ...uuidCollection({
    noun: 'Node',
    path: '/nodes',
    table: nodes,
    admin: 'all',
    create: ({ cloud }, input) => ({ ...input, id: idFor(cloud, input) }),
    remove({ cloud }, { id }) {
      for (const parts of [ports(cloud), portGroups(cloud)])
        for (const part of parts.where('node_uuid', id)) parts.delete(part.id);
    },
  }),
  ...uuidCollection({
    noun: 'Portgroup',
    path: '/portgroups',
    table: portGroups,
    admin: 'all',
    create: ({ cloud }, input) => ({ ...input, id: idFor(cloud, input) }),
  }),
  ...uuidCollection({
    noun: 'Port',
    path: '/ports',
    table: ports,
    admin: 'all',
    create({ cloud }, input) {
      refuseUnknown('port', input, ['uuid', ...Object.keys(PORT_FIELDS)]);
      const id = idFor(cloud, input);
      if (ports(cloud).get(id)) throw conflict(`A port with UUID ${id} already exists.`);
      const fields = withDefaults(input, { ...PORT_DEFAULTS, address: MANDATORY, node_uuid: MANDATORY });
      return checkPort(cloud, { ...fields, id, internal_info: {} });
    },
    update(request, port) {
      const changes = patchedFields(request, PORT_FIELDS);
      // Ironic looks for this field only in a patch's first operation.
      const { portgroup_uuid } = Object.keys(changes)[0] === 'portgroup_uuid' ? changes : port;
      return checkPort(request.cloud, { ...port, ...changes, portgroup_uuid, id: port.id });
    },
  }),
];

export const ironic: SandboxService = {
  name: 'ironic',
  type: 'baremetal',
  root: '/v1',
  rootInCatalog: false,
  microversions: { header: 'baremetal', min: '1.1', max: '1.82' },
  // The fault is JSON inside a JSON string.
  errors: (error) => ({ error_message: JSON.stringify(octaviaErrors(error)) }),
  routes,
};
