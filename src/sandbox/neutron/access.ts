import { namesOf } from '../faults/declarations.ts';
import { notFound, owns } from '../kit/index.ts';
import { type Call, isGranted, ownedOrShared } from './kind.ts';
import { type Network, networks, qosPolicies } from './tables.ts';

export const AVAILABILITY_ZONE = 'nova';

export const isExternal = (call: Call, network: Network): boolean =>
  network['router:external'] || isGranted(call, network.id, 'access_as_external');

export const seesNetwork = (call: Call, network: Network): boolean =>
  ownedOrShared(call, network) || isExternal(call, network);

export const findNetwork = (call: Call, id: string): Network =>
  networks(call.cloud).require(id, (network) => seesNetwork(call, network));

export const ownsNetwork = ({ cloud, caller }: Call, id: string): boolean => owns(caller, networks(cloud).require(id));

export function checkQosPolicy(call: Call, id: string | null | undefined): void {
  if (id) qosPolicies(call.cloud).require(id, (policy) => ownedOrShared(call, policy));
}

export function checkZones({ cloud }: Call, hints: readonly string[]): void {
  const zones = [AVAILABILITY_ZONE, ...namesOf(cloud.faults.settings, 'zones', AVAILABILITY_ZONE)];
  const unknown = hints.find((zone) => !zones.includes(zone));
  if (unknown !== undefined)
    throw notFound(`AvailabilityZone ${unknown} could not be found.`, 'AvailabilityZoneNotFound');
}
