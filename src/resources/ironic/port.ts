import type { Cloud } from '../../openstack/cloud.ts';
import { isConflict } from '../../openstack/errors.ts';
import { asId, restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { IRONIC } from './api.ts';

/** The microversion that introduced each property, newest first. */
const FIRST_MICROVERSION = {
  is_smartnic: '1.53',
  physical_network: '1.34',
  portgroup: '1.24',
  pxe_enabled: '1.19',
  local_link_connection: '1.19',
};

async function bestMicroversion(cloud: Cloud): Promise<string | undefined> {
  for (const version of Object.values(FIRST_MICROVERSION))
    if (await cloud.service(IRONIC).supports(version)) return version;
  return undefined;
}

export const port = restResource({
  type: 'OS::Ironic::Port',
  doc: 'A network interface of a bare-metal node. For administrators.',
  caveat: 'Ironic 21.4 has a fault that makes a change of `node` fail.',
  properties: {
    address: prop.string({ required: true, updatable: true, doc: 'Its MAC address.' }),
    node: prop.idOf('ironic.node', { required: true, updatable: true, doc: 'The node that it is part of.' }),
    portgroup: prop.idOf('ironic.portgroup', { updatable: true, doc: 'The bond that it is part of.' }),
    local_link_connection: prop.map({ updatable: true, doc: 'The switch port that it is cabled to.' }),
    physical_network: prop.string({ updatable: true, doc: 'The physical network that it is on.' }),
    pxe_enabled: prop.boolean({ updatable: true, doc: 'Whether the node boots from it. By default true.' }),
    is_smartnic: prop.boolean({ updatable: true, doc: 'Whether it is a smart NIC.' }),
    extra: prop.map({ updatable: true, doc: 'Keys and values to store with it.' }),
  },
  attributes: {
    address: { type: 'string', doc: 'Its MAC address.' },
    extra: { type: 'map', doc: 'Its keys and values.' },
    internal_info: { type: 'map', live: true, doc: 'What Ironic keeps about it.' },
    is_smartnic: { type: 'boolean', doc: 'Whether it is a smart NIC.' },
    local_link_connection: { type: 'map', doc: 'Its switch port.' },
    node_uuid: { type: 'string', doc: 'Its node.' },
    physical_network: { type: 'string', doc: 'Its physical network.' },
    portgroup_uuid: { type: 'string', doc: 'Its bond.' },
    pxe_enabled: { type: 'boolean', doc: 'Whether the node boots from it.' },
  },
  async preflight({ cloud }, given) {
    const used = Object.entries(FIRST_MICROVERSION).filter(([name]) => name in given);
    const supported = await Promise.all(used.map(([, version]) => cloud.service(IRONIC).supports(version)));
    return used
      .filter((_, index) => !supported[index])
      .map(([name, version]) => ({ path: [name], message: `${name} needs version ${version} of Ironic's API` }));
  },
  ordering: { holds: ({ address }) => (address ? [`ironic-address:${address.toLowerCase()}`] : []) },
  api: {
    service: IRONIC,
    path: '/ports',
    noun: 'bare-metal port',
    idField: 'uuid',
    marker: asId('uuid'),
    microversion: (ctx) => bestMicroversion(ctx.cloud),
    updateMethod: 'JSON-PATCH',
    deletesAtOnce: true,
    // A 409 may also mean that the address is taken, which waiting would not change.
    isRetryable: (error) => isConflict(error) && /locked/i.test(error.reason),
    // Ironic notices a change of the port group only if it is the first operation of the patch.
    body: (body) => ({ portgroup_uuid: undefined, ...body }),
    fields: {
      address: { send: (address) => address.toLowerCase() },
      node: 'node_uuid',
      portgroup: 'portgroup_uuid',
      pxe_enabled: { reset: true },
      is_smartnic: { reset: false },
    },
  },
});
