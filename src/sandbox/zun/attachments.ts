import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { volumes } from '../cinder/tables.ts';
import { completeAttach, newVolume, release, reserve } from '../cinder/volume-lifecycle.ts';
import { findVolume } from '../cinder/volumes.ts';
import { badRequest, type CloudState, conflict, owns, type Request } from '../kit/index.ts';
import { bindPort, createPort, deletePort, unbindPort, usableNetworks } from '../neutron/devices.ts';
import { ports } from '../neutron/tables.ts';

// The Neutron ports and Cinder volumes of a container.

export type Address = { addr: string; port: string; subnet_id: string; version: number; preserve_on_delete: boolean };
export type Addresses = Readonly<Record<string, readonly Address[]>>;
export type Mount = { volume: string; removeWithContainer: boolean };

export const objectsIn = (value: Json | undefined): JsonObject[] =>
  Array.isArray(value) ? value.filter(isJsonObject) : [];

/** Binds a port, given or new, to the container. A container has at most one on each network. */
export function connect(
  { cloud, caller }: Request<string>,
  id: string,
  present: Addresses,
  wanted: JsonObject,
): Addresses {
  const ip_address = wanted.fixed_ip ?? wanted['v4-fixed-ip'] ?? wanted['v6-fixed-ip'];
  const network_id = wanted.network ?? usableNetworks(cloud, caller)[0]?.id;
  const port = wanted.port
    ? ports(cloud).require(String(wanted.port), (row) => owns(caller, row))
    : createPort(cloud, caller, { network_id, fixed_ips: ip_address ? [{ ip_address }] : undefined });
  if (port.device_id) throw conflict(`Port ${port.id} is still in use.`);
  if (port.network_id in present)
    throw badRequest(`Network '${port.network_id}' is already connected to container '${id}'.`);
  bindPort(cloud, port.id, { device_id: id, device_owner: 'compute:kuryr' });
  const addresses = port.fixed_ips.map(({ ip_address: addr, subnet_id }) => ({
    addr,
    subnet_id,
    port: port.id,
    version: addr.includes(':') ? 6 : 4,
    preserve_on_delete: Boolean(wanted.port),
  }));
  return { ...present, [port.network_id]: addresses };
}

export function disconnect(cloud: CloudState, addresses: readonly Address[] = []): void {
  for (const { port, preserve_on_delete } of addresses) (preserve_on_delete ? unbindPort : deletePort)(cloud, port);
}

export function mount(request: Request<string>, id: string, { source, size, destination }: JsonObject): Mount {
  const { cloud, caller } = request;
  const volume = source
    ? findVolume(request, String(source))
    : volumes(cloud).update(newVolume(cloud, caller, { size: Number(size) }).id, { status: 'available' });
  reserve(cloud, volume, id, String(destination));
  completeAttach(cloud, volume.id, id);
  return { volume: volume.id, removeWithContainer: !source };
}

export function unmount(cloud: CloudState, id: string, { volume, removeWithContainer }: Mount): void {
  if (removeWithContainer) volumes(cloud).delete(volume);
  else release(cloud, volume, id);
}
