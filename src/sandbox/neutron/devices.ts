import type { JsonObject } from '../../runtime/json.ts';
import type { Caller, CloudState } from '../kit/index.ts';
import { seesNetwork } from './access.ts';
import { onBehalfOf, ownedOrShared } from './kind.ts';
import { portKind } from './ports.ts';
import { defaultGroupOf } from './security-groups.ts';
import { type Network, networks, type Port, ports, type SecurityGroup, securityGroups, trunks } from './tables.ts';

// The functions through which Nova and Octavia use ports. They take wire bodies and throw Neutron errors.

const HOST = 'sandbox';

export const createPort = (cloud: CloudState, caller: Caller, body: JsonObject): Port =>
  portKind.create({ cloud, caller }, body);

export const updatePort = (cloud: CloudState, caller: Caller, id: string, body: JsonObject): Port =>
  portKind.update({ cloud, caller }, id, body);

export const bindPort = (cloud: CloudState, id: string, device: Pick<Port, 'device_id' | 'device_owner'>): Port =>
  portKind.update(onBehalfOf(cloud, ''), id, { ...device, 'binding:host_id': HOST });

/** Detaches a port from its device. Does nothing if the port is gone. */
export function unbindPort(cloud: CloudState, id: string): void {
  if (ports(cloud).get(id))
    portKind.update(onBehalfOf(cloud, ''), id, { device_id: '', device_owner: '', 'binding:host_id': '' });
}

/** Deletes a port, or only unbinds it if it belongs to a trunk. */
export function deletePort(cloud: CloudState, id: string): void {
  if (trunks(cloud).count('claims', id) > 0) unbindPort(cloud, id);
  else portKind.destroy(cloud, id);
}

export const canSeeNetwork = (cloud: CloudState, caller: Caller, network: Network): boolean =>
  seesNetwork({ cloud, caller }, network);

/** The networks that a server may be put on when none is named: the project's own and the shared ones. */
export const usableNetworks = (cloud: CloudState, caller: Caller): Network[] =>
  networks(cloud)
    .all()
    .filter((network) => ownedOrShared({ cloud, caller: { ...caller, admin: false } }, network));

export function groupsOfProject(cloud: CloudState, projectId: string): SecurityGroup[] {
  defaultGroupOf(cloud, projectId);
  return securityGroups(cloud).where('project_id', projectId);
}
