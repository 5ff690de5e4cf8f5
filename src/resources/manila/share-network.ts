import type { Cloud } from '../../openstack/cloud.ts';
import type { ObjectContext } from '../../provider/context.ts';
import { problemIf } from '../../provider/problems.ts';
import { inDescription, restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { membersAs, syncMembers } from '../members.ts';
import { callManila, MANILA } from './api.ts';

const networkOf = async (cloud: Cloud, subnet: string): Promise<string> =>
  (await cloud.service('neutron').get<{ subnet: { network_id: string } }>(`/subnets/${subnet}`)).subnet.network_id;

async function securityServicesOf({ cloud, id }: ObjectContext): Promise<string[]> {
  const path = `/security-services?share_network_id=${id}`;
  const { security_services } = await callManila<{ security_services: { id: string }[] }>(cloud, 'GET', path);
  return security_services.map((each) => each.id);
}

async function setSecurityServices(ctx: ObjectContext, wanted: readonly string[]): Promise<void> {
  const act = (action: string) => (security_service_id: string) =>
    callManila(ctx.cloud, 'POST', `/share-networks/${ctx.id}/action`, { [action]: { security_service_id } });
  const change = { add: act('add_security_service'), remove: act('remove_security_service') };
  await syncMembers(await securityServicesOf(ctx), wanted, change);
}

export const shareNetwork = restResource({
  type: 'OS::Manila::ShareNetwork',
  doc: 'The network on which Manila makes servers for shares.',
  caveat: 'Once a share uses it, Manila accepts changes only to its name and description.',
  properties: {
    name: prop.string({ updatable: true, doc: 'Its name.' }),
    description: prop.string({ updatable: true, doc: 'Free text about it.' }),
    neutron_network: prop.idOf('neutron.network', { updatable: true, doc: "The network; by default the subnet's." }),
    neutron_subnet: prop.idOf('neutron.subnet', { updatable: true, doc: 'The subnet.' }),
    nova_network: prop.string({
      updatable: true,
      support: 'HIDDEN',
      doc: 'A network of nova-network.',
      refused: 'nova-network no longer exists; give neutron_subnet',
    }),
    security_services: prop.listOf(prop.string({ refersTo: 'manila.security_service', doc: 'A name or id.' }), {
      updatable: true,
      default: [],
      doc: 'Its security services, at most one of each type.',
    }),
  },
  attributes: {
    cidr: { type: 'string', live: true, doc: "Its subnet's CIDR, once it has a share server." },
    ip_version: { type: 'string', live: true, doc: 'Its IP version, likewise.' },
    network_type: { type: 'string', live: true, doc: 'The type of its network, likewise.' },
    segmentation_id: { type: 'string', live: true, doc: 'The VLAN id or tunnel key of its network, likewise.' },
  },
  validate: ({ neutron_network }, { has }) =>
    problemIf(neutron_network && !has('neutron_subnet'), 'neutron_network', 'neutron_network needs neutron_subnet'),
  preflight: async ({ cloud }, { neutron_network: network, neutron_subnet: subnet }) =>
    problemIf(
      network && subnet && network !== (await networkOf(cloud, subnet)),
      'neutron_subnet',
      'neutron_subnet does not belong to neutron_network',
    ),
  api: {
    ...MANILA,
    path: '/share-networks',
    listSuffix: '/detail',
    key: 'share_network',
    marker: inDescription,
    generatesName: false,
    deletesAtOnce: true,
    fields: { neutron_network: 'neutron_net_id', neutron_subnet: 'neutron_subnet_id', security_services: false },
    // Manila takes the network and the subnet only as a pair.
    async body(body, { ctx, properties: { neutron_subnet: subnet } }) {
      if (!('neutron_net_id' in body || 'neutron_subnet_id' in body)) return body;
      const neutron_net_id = subnet ? await networkOf(ctx.cloud, subnet) : null;
      return { ...body, neutron_subnet_id: subnet || null, neutron_net_id };
    },
    async finish(live, { ctx, properties: { security_services }, change }) {
      if (change ? change.changed.has('security_services') : security_services.length > 0) {
        await setSecurityServices(ctx, security_services);
      }
      return live;
    },
  },
  override: (rest) => ({
    observe: async (live, properties, ctx) => ({
      ...(await rest.observe(live, properties, ctx)),
      security_services: membersAs(properties.security_services, await securityServicesOf(ctx)),
    }),
  }),
});
