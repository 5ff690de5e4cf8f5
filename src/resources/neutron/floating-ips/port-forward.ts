import { neutronApi } from '../../../openstack/neutron.ts';
import { naturalKey } from '../../../provider/rest/rest-resource.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import { keyFor, neutronClashes } from '../keys.ts';
import { neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import { sendAssociation } from './association.ts';
import { needsOfPort, pathTo } from './ordering.ts';

const portNumber = { updatable: true, constraints: [must.range(1, 65535)] } as const;

export const portForward = neutronResource({
  type: 'OS::Neutron::FloatingIPPortForward',
  doc: 'Forwards one TCP or UDP port of a floating IP to an address inside.',
  extensions: ['floating-ip-port-forwarding'],
  properties: {
    floating_ip: prop.string({
      required: true,
      refersTo: 'neutron.floatingip',
      doc: 'The floating IP: its id, or its address.',
    }),
    external_port: prop.integer({ ...portNumber, required: true, doc: 'Port number on the floating IP.' }),
    protocol: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf('tcp', 'udp', 'icmp', 'icmp6', 'sctp', 'dccp')],
      doc: 'Protocol to forward.',
    }),
    internal_port: common.idOf('neutron.port', {
      required: true,
      updatable: true,
      doc: 'Neutron port that gets the traffic.',
    }),
    internal_ip_address: prop.string({
      required: true,
      updatable: true,
      constraints: [must.be('ip_addr')],
      doc: 'An address of that port.',
    }),
    internal_port_number: prop.integer({ ...portNumber, doc: 'Port number inside; by default external_port.' }),
  },
  ordering: {
    holds: ({ floating_ip, protocol, external_port, internal_port, internal_port_number }) => [
      ...keyFor('floating-ip', floating_ip, protocol, external_port),
      ...keyFor('forward-to', internal_port, protocol, internal_port_number ?? external_port),
    ],
    clashes: neutronClashes,
    needs: ({ internal_port }, view) => needsOfPort(view, internal_port),
    async boundTo(ctx, { floating_ip, internal_port, internal_ip_address }) {
      const live = await neutronApi(ctx.cloud).find('floatingip', floating_ip);
      return live ? pathTo(ctx, live, internal_port, internal_ip_address) : [];
    },
    stepAside: 'recreate',
  },
  api: {
    path: ({ floating_ip }) => `/floatingips/${floating_ip}/port_forwardings`,
    key: 'port_forwarding',
    marker: naturalKey('protocol', 'external_port'),
    deletesAtOnce: true,
    fields: { floating_ip: false, internal_port: 'internal_port_id', internal_port_number: 'internal_port' },
    body: (body, { properties }) => ({
      ...body,
      internal_port: properties.internal_port_number ?? properties.external_port,
      // Neutron checks the address only against a port that is in the same request.
      internal_port_id: properties.internal_port,
      internal_ip_address: properties.internal_ip_address,
    }),
    lockKey: ({ floating_ip }) => `floating-ip:${floating_ip}`,
    around: (send, { ctx, properties }) => sendAssociation(ctx, [properties.internal_port], send),
  },
});
