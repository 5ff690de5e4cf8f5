import type { Cloud } from '../../../openstack/cloud.ts';
import { type Network, neutronApi } from '../../../openstack/neutron.ts';
import { ResourceFailure } from '../../../provider/context.ts';

/** The project's one internal network, or else the one that is shared with it. AWS calls this the default VPC. */
export async function defaultNetwork(cloud: Cloud, advice: string): Promise<Network> {
  const { projectId } = await cloud.identity();
  const usable = (await neutronApi(cloud).list('network', { 'router:external': false })).filter(
    ({ subnets }) => subnets.length > 0,
  );
  const own = usable.filter(({ project_id }) => project_id === projectId);
  const candidates = own.length > 0 ? own : usable;
  if (candidates[0] && candidates.length === 1) return candidates[0];
  throw new ResourceFailure(`the project has ${candidates.length} networks to choose from, not one; ${advice}`);
}
