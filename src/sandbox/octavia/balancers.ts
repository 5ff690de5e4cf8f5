import { badRequest, conflict, MANDATORY, type Request, type Route } from '../kit/index.ts';
import { canSeeNetwork, createPort } from '../neutron/devices.ts';
import { networks, subnets } from '../neutron/tables.ts';
import { checkProvider } from './offerings.ts';
import { invalid, partRoutes } from './part.ts';
import { balancers, flavorProfiles, flavors, idsOf, listeners, type Part, pools, zones } from './tables.ts';

const DELETABLE = ['ACTIVE', 'ERROR'];

/** Checks that the caller can see the subnet, and returns its network's id. */
export function checkSubnet({ cloud, caller }: Request<string>, id: unknown): string {
  const subnet = subnets(cloud).get(String(id));
  if (subnet && canSeeNetwork(cloud, caller, networks(cloud).require(subnet.network_id))) return subnet.network_id;
  throw badRequest(`Subnet ${id} not found.`);
}

function providerOf({ cloud }: Request<string>, { provider, flavor_id, availability_zone }: Part): string {
  const flavor = flavors(cloud).get(String(flavor_id));
  const zone = zones(cloud).get(String(availability_zone));
  if (flavor_id && !flavor) throw invalid('Invalid flavor_id.');
  if (availability_zone && !zone) throw invalid('Invalid availability zone.');
  const disabled = [flavor, zone].find((offering) => offering && !offering.enabled);
  if (disabled) throw badRequest(`The selected option is not allowed in this deployment: ${disabled.id}`);
  const ofFlavor = flavor && flavorProfiles(cloud).require(String(flavor.flavor_profile_id)).provider_name;
  if (ofFlavor && provider && provider !== ofFlavor)
    throw badRequest(`Flavor '${flavor_id}' is not compatible with provider '${provider}'`);
  return checkProvider(provider ?? ofFlavor ?? 'amphora');
}

function build(request: Request<string>, balancer: Part): Part {
  const { id, project_id, vip_subnet_id, vip_address } = balancer;
  const network_id = checkSubnet(request, vip_subnet_id);
  const provider = providerOf(request, balancer);
  const port = createPort(
    request.cloud,
    { ...request.caller, projectId: project_id, admin: true },
    {
      name: `octavia-lb-${id}`,
      network_id,
      admin_state_up: false,
      device_id: `lb-${id}`,
      device_owner: 'Octavia',
      fixed_ips: [{ subnet_id: vip_subnet_id, ...(vip_address ? { ip_address: vip_address } : {}) }],
    },
  );
  const vip = { vip_network_id: network_id, vip_port_id: port.id, vip_address: port.fixed_ips[0]?.ip_address };
  return { ...balancer, ...vip, provider };
}

export const balancerRoutes: Route[] = partRoutes({
  noun: 'LoadBalancer',
  path: '/lbaas/loadbalancers',
  key: 'loadbalancer',
  table: balancers,
  fixed: { vip_subnet_id: MANDATORY, vip_address: null, provider: null, flavor_id: null, availability_zone: null },
  changeable: { name: '', description: '' },
  check: (request, balancer, before) => (before ? balancer : build(request, balancer)),
  links: (cloud, { id }) => ({
    listeners: idsOf(listeners(cloud).where('balancer', id)),
    pools: idsOf(pools(cloud).where('balancer', id)),
  }),
  checkDelete({ cloud, query }, { id, provisioning_status: status }) {
    const hasChildren = listeners(cloud).count('balancer', id) + pools(cloud).count('balancer', id) > 0;
    if (hasChildren && query.get('cascade')?.toLowerCase() !== 'true')
      throw invalid(`Cannot delete Load Balancer ${id} - it has children`);
    if (!DELETABLE.includes(status)) throw conflict(`Invalid state ${status} of loadbalancer resource ${id}`);
    return DELETABLE;
  },
});
