import { lookupOf } from '../../openstack/find.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';

const [SERVICES, FLOWS] = ['/taas/tap_services', '/taas/tap_flows'];

const labels = {
  name: prop.string({ default: '', updatable: true, doc: 'Its name.' }),
  description: prop.string({ default: '', updatable: true, doc: 'Free text about it.' }),
};

/** Like a port, a tap stays `DOWN` until a server on some host uses its port. */
const status = { ready: ['ACTIVE', 'DOWN'], failed: ['ERROR'], deleting: ['PENDING_DELETE'] };

const tapService = neutronResource({
  type: 'OS::Neutron::TaaS::TapService',
  doc: 'Receives copies of the traffic of other ports.',
  extensions: ['taas'],
  properties: { ...labels, port: prop.idOf('neutron.port', { required: true, doc: 'Port that gets the copies.' }) },
  api: { path: SERVICES, key: 'tap_service', fields: { port: 'port_id' }, status },
});

const tapFlow = neutronResource({
  type: 'OS::Neutron::TaaS::TapFlow',
  doc: "Copies a port's traffic to a tap service.",
  extensions: ['taas'],
  properties: {
    ...labels,
    port: prop.idOf('neutron.port', { required: true, doc: 'Port whose traffic is copied.' }),
    tap_service: prop.idOf('neutron.taas.tap_service', { required: true, doc: 'Tap service that gets the copies.' }),
    direction: prop.string({
      default: 'BOTH',
      constraints: [must.oneOf('IN', 'OUT', 'BOTH')],
      doc: 'Which traffic of the port is copied.',
    }),
    vlan_filter: prop.string({
      constraints: [must.match('^([0-9]+(-[0-9]+)?)(,([0-9]+(-[0-9]+)?))*$')],
      doc: 'Only these VLANs, such as `9,18-27`.',
    }),
  },
  api: { path: FLOWS, key: 'tap_flow', fields: { port: 'source_port', tap_service: 'tap_service_id' }, status },
});

export default {
  types: [tapService, tapFlow],
  lookups: {
    'neutron.taas.tap_service': lookupOf({ service: 'neutron', noun: 'tap service', path: SERVICES }),
    'neutron.taas.tap_flow': lookupOf({ service: 'neutron', noun: 'tap flow', path: FLOWS }),
  },
} satisfies ResourceModule;
