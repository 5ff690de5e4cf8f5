import { neutronApi } from '../../openstack/neutron.ts';
import { byName, recoveryByName } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { interfaceKey, routerGatewayKey } from '../neutron/keys.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import * as common from '../neutron/schema.ts';

export const vpnService = neutronResource({
  type: 'OS::Neutron::VPNService',
  doc: "The local end of VPNs between one of a router's subnets and other sites.",
  caveat: 'It stays `PENDING_CREATE` until it has a site connection, and Neutron refuses to change it meanwhile.',
  extensions: ['vpnaas'],
  properties: {
    name: common.name,
    description: common.description,
    admin_state_up: common.adminStateUp,
    router: prop.idOf('neutron.router', { required: true, doc: 'A router that has an external gateway.' }),
    router_id: common.formerly('router', 'neutron.router'),
    subnet: prop.idOf('neutron.subnet', { required: true, doc: 'The local subnet. It must be on that router.' }),
    subnet_id: common.formerly('subnet', 'neutron.subnet'),
  },
  translations: [
    { rule: 'replace', path: ['subnet'], from: ['subnet_id'] },
    { rule: 'replace', path: ['router'], from: ['router_id'] },
  ],
  attributes: {
    ...common.commonAttributes,
    ...common.stateAttributes,
    description: { type: 'string', doc: 'Its description.' },
    router_id: { type: 'string', doc: 'Its router.' },
    subnet_id: { type: 'string', doc: 'Its subnet.' },
  },
  // Neutron removes neither the router's gateway nor its interface while a VPN service uses them.
  ordering: {
    needs: ({ router, subnet }) => [routerGatewayKey(router), interfaceKey(undefined, subnet, router)],
    async boundTo({ cloud }, { router, subnet }) {
      const gateway = (await neutronApi(cloud).find('router', router))?.external_gateway_info;
      return [routerGatewayKey(router, gateway?.network_id), interfaceKey(undefined, subnet, router)];
    },
    stepAside: 'recreate',
  },
  api: {
    path: '/vpn/vpnservices',
    key: 'vpnservice',
    noun: 'VPN service',
    // A marker in the description could not be taken out again while the service is pending.
    marker: byName,
    fields: { router: 'router_id', subnet: 'subnet_id', router_id: false, subnet_id: false },
    status: { ready: ['PENDING_CREATE', 'ACTIVE', 'DOWN'], failed: ['ERROR'] },
    deletesAtOnce: true,
  },
  override: recoveryByName,
});
