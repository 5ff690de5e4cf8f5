import { must, prop } from '../../provider/schema-builders.ts';
import { canonicalAddress } from '../../runtime/ip.ts';
import { keyFor } from '../neutron/keys.ts';
import { adminStateProp, balancerPart } from './balancer-parts.ts';
import { reference } from './references.ts';

export const poolMember = balancerPart({
  type: 'OS::Octavia::PoolMember',
  doc: 'One back end of a pool.',
  properties: {
    pool: reference('octavia.pool', { required: true, doc: 'Pool that it joins.' }),
    address: prop.string({ required: true, constraints: [must.be('ip_addr')], doc: "The back end's address." }),
    protocol_port: prop.integer({ required: true, constraints: [must.range(1, 65535)], doc: "The back end's port." }),
    subnet: reference('neutron.subnet', { doc: "Subnet through which it is reached. By default, the balancer's." }),
    weight: prop.integer({
      updatable: true,
      default: 1,
      constraints: [must.range(0, 256)],
      doc: 'Its share of new connections, relative to the other members; 0 drains it.',
    }),
    admin_state_up: adminStateProp,
    monitor_address: prop.string({ constraints: [must.be('ip_addr')], doc: 'Another address for health checks.' }),
    monitor_port: prop.integer({ constraints: [must.range(1, 65535)], doc: 'Another port for health checks.' }),
    tags: prop.list({ updatable: true, doc: 'Labels to put on it.' }),
  },
  parent: ({ pool }) => ({ kind: 'pool', id: pool }),
  api: {
    path: ({ pool }) => `/lbaas/pools/${pool}/members`,
    key: 'member',
    fields: {
      pool: false,
      subnet: 'subnet_id',
      tags: { send: (tags) => tags.map(String) },
      // The addresses cannot change, and Octavia respells IPv6 addresses, so they are not compared.
      address: { observe: false },
      monitor_address: { observe: false },
    },
  },
  ordering: {
    holds: ({ pool, address, protocol_port }) =>
      keyFor('member', pool, address && canonicalAddress(address), protocol_port),
  },
});
