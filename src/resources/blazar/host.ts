import { naturalKey, type RestObject, restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { plainTextMap, type TextMap, textMapAs } from '../text-map.ts';
import { BLAZAR } from './api.ts';

/** Blazar shows capabilities among the host's own fields, so only those that the template names can be told apart. */
const capabilitiesOf = (live: RestObject, wanted: JsonObject = {}): TextMap =>
  Object.fromEntries(Object.keys(wanted).flatMap((key) => (key in live ? [[key, String(live[key])]] : [])));

export const host = restResource({
  type: 'OS::Blazar::Host',
  doc: 'Puts a compute host into the pool from which leases reserve. For administrators.',
  properties: {
    name: prop.string({ required: true, doc: 'Name of the hypervisor. It must have no servers.' }),
    extra_capability: prop.map({ doc: 'Keys and values by which reservations can choose it.' }),
  },
  attributes: {
    cpu_info: { type: 'map', doc: 'Its processors.' },
    created_at: { type: 'string', doc: 'When it was added.' },
    extra_capability: {
      type: 'map',
      doc: 'Its capabilities.',
      get: async ({ read, properties }) => capabilitiesOf(await read(), properties.extra_capability),
    },
    hypervisor_hostname: { type: 'string', doc: "Its hypervisor's name." },
    hypervisor_type: { type: 'string', doc: "Its hypervisor's type." },
    hypervisor_version: { type: 'integer', doc: "Its hypervisor's version." },
    local_gb: { type: 'integer', doc: 'Its disk in GB.' },
    memory_mb: { type: 'integer', doc: 'Its memory in MB.' },
    reservable: { type: 'boolean', live: true, doc: 'Whether it can be reserved.' },
    service_name: { type: 'string', doc: 'The name of its compute service.' },
    status: { type: 'string', live: true, doc: 'Its status.' },
    trust_id: { type: 'string', doc: 'The trust with which Blazar manages it.' },
    updated_at: { type: 'string', live: true, doc: 'When it was last changed.' },
    vcpus: { type: 'integer', doc: 'How many virtual processors it has.' },
  },
  validate: ({ extra_capability = {} }) =>
    ['name', 'id', 'trust_id']
      .filter((key) => key in extra_capability)
      .map((key) => ({ path: ['extra_capability', key], message: `Blazar does not take "${key}" as a capability` })),
  ordering: { holds: ({ name }) => (name ? [`blazar-host:${name}`] : []) },
  api: {
    ...BLAZAR,
    path: '/os-hosts',
    key: 'host',
    listKey: 'hosts',
    marker: {
      ...naturalKey(),
      carries: (live, _marker, { name }) => live.hypervisor_hostname === name || live.service_name === name,
    },
    fields: { extra_capability: { spread: true, send: plainTextMap } },
  },
  observe: (live, { extra_capability }) => ({
    extra_capability: textMapAs(extra_capability, capabilitiesOf(live, extra_capability)),
  }),
});
