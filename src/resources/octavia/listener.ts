import { must, prop } from '../../provider/schema-builders.ts';
import { keyFor } from '../neutron/keys.ts';
import { adminStateProp, balancerPart, descriptionProp, nameProp } from './balancer-parts.ts';
import { reference } from './references.ts';

export const PROTOCOLS = must.oneOf('TCP', 'HTTP', 'HTTPS', 'TERMINATED_HTTPS', 'PROXY', 'UDP');

export const listener = balancerPart({
  type: 'OS::Octavia::Listener',
  doc: 'A port on which a load balancer accepts connections.',
  properties: {
    loadbalancer: reference('octavia.loadbalancer', { required: true, doc: 'Load balancer that listens.' }),
    protocol: prop.string({ required: true, constraints: [PROTOCOLS], doc: 'Protocol that clients speak.' }),
    protocol_port: prop.integer({ required: true, constraints: [must.range(1, 65535)], doc: 'Port to listen on.' }),
    name: nameProp,
    description: descriptionProp,
    admin_state_up: adminStateProp,
    default_pool: reference('octavia.pool', { updatable: true, doc: 'Pool for requests that no L7 policy takes.' }),
    connection_limit: prop.integer({
      updatable: true,
      default: -1,
      constraints: [must.range(-1)],
      doc: 'Most connections at once; -1 for no limit.',
    }),
    allowed_cidrs: prop.listOf(prop.string({ constraints: [must.be('net_cidr')], doc: 'A network.' }), {
      updatable: true,
      doc: 'Networks that may connect. By default, all.',
    }),
    default_tls_container_ref: prop.string({
      updatable: true,
      doc: 'Barbican reference of the certificate and key, for TERMINATED_HTTPS.',
    }),
    sni_container_refs: prop.list({ updatable: true, doc: 'References of further certificates, chosen by host name.' }),
    tenant_id: prop.string({ doc: "Id of the owning project. Octavia always uses the load balancer's." }),
  },
  attributes: {
    loadbalancers: { type: 'list', doc: 'Its load balancer, as a list of one map with an `id`.' },
    default_pool_id: { type: 'string', live: true, doc: 'Its default pool.' },
  },
  parent: ({ loadbalancer }) => ({ kind: 'loadbalancer', id: loadbalancer }),
  api: {
    path: '/lbaas/listeners',
    key: 'listener',
    fields: {
      loadbalancer: 'loadbalancer_id',
      default_pool: 'default_pool_id',
      tenant_id: { wire: 'project_id', observe: false },
    },
  },
  validate: ({ protocol }, { has }) =>
    protocol === 'TERMINATED_HTTPS' && !has('default_tls_container_ref')
      ? [{ path: ['protocol'], message: 'a TERMINATED_HTTPS listener needs default_tls_container_ref' }]
      : [],
  ordering: {
    holds: ({ loadbalancer, protocol, protocol_port, default_pool }, { self }) => [
      ...keyFor('listener', loadbalancer, protocol && (protocol === 'UDP' ? 'udp' : 'tcp'), protocol_port),
      ...(default_pool ? keyFor('default-pool', self) : []),
    ],
  },
});
