import { type CloudState, conflict, type HttpError } from '../../kit/index.ts';
import { tapFlows, tapServices, vpnServices } from './tables.ts';

// What the plug-ins do when a router or a port changes.

/** The refusal to remove a router's gateway or, if `subnetId` is given, its interface on that subnet. */
export function usedByVpn(cloud: CloudState, routerId: string, subnetId?: string): HttpError | undefined {
  const service = vpnServices(cloud)
    .where('router_id', routerId)
    .find(({ subnet_id }) => subnetId === undefined || subnet_id === subnetId);
  if (!service) return undefined;
  return subnetId
    ? conflict(`Subnet ${subnetId} is used by VPNService ${service.id}`, 'SubnetInUseByVPNService')
    : conflict(`Router ${routerId} is currently used by VPN service (${service.id})`, 'RouterInUse');
}

export function deleteTapService(cloud: CloudState, id: string): void {
  for (const flow of tapFlows(cloud).where('tap_service_id', id)) tapFlows(cloud).delete(flow.id);
  tapServices(cloud).delete(id);
}

export function deleteTapsOf(cloud: CloudState, portId: string): void {
  for (const { id } of tapServices(cloud).where('port_id', portId)) deleteTapService(cloud, id);
  for (const { id } of tapFlows(cloud).where('source_port', portId)) tapFlows(cloud).delete(id);
}
