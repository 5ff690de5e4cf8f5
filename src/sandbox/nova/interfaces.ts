import {
  accepted,
  badRequest,
  bodyOf,
  type CloudState,
  conflict,
  defineTransition,
  forbidden,
  HttpError,
  notFound,
  ok,
  owns,
  type Reply,
  type Request,
  route,
} from '../kit/index.ts';
import { invalidField } from '../kit/nova-cinder.ts';
import { bindPort, canSeeNetwork, createPort, deletePort, unbindPort, usableNetworks } from '../neutron/devices.ts';
import { networks, type Port, ports, subnets } from '../neutron/tables.ts';
import { findServer, HOST_DELAY, requireReady } from './server-state.ts';
import { type Nic, type Server, servers } from './tables.ts';

export interface NicRequest {
  readonly uuid?: string;
  readonly port?: string;
  readonly fixed_ip?: string;
  readonly tag?: string;
}

const CHANGEABLE = ['active', 'paused', 'stopped'] as const;

export function setNics(cloud: CloudState, id: string, nics: readonly Nic[]): void {
  servers(cloud).update(id, { nics, macs: nics.map(({ port }) => port.mac_address) });
}

/** A port can be free in Neutron while Nova still has it on another server. Nova keys that record by MAC and port. */
export const hasMacInUse = (cloud: CloudState, { id, nics }: Server): boolean =>
  nics.some(({ port }) =>
    servers(cloud)
      .where('macs', port.mac_address)
      .some((other) => other.id !== id && other.nics.some((nic) => nic.port.id === port.id)),
  );

/** The only network that the project can use, if there is one. */
export function defaultNics({ cloud, caller }: Request): NicRequest[] {
  const usable = usableNetworks(cloud, caller);
  if (usable.length > 1) throw conflict('Multiple possible networks found, use a Network ID to be more specific.');
  return usable.map(({ id }) => ({ uuid: id }));
}

function suppliedPort({ cloud, caller }: Request, id: string): Port {
  const port = ports(cloud).get(id);
  if (!port || !owns(caller, port)) throw badRequest(`Port id ${id} could not be found.`);
  if (port.device_id) throw conflict(`Port ${id} is still in use.`);
  return port;
}

function newPort({ cloud, caller }: Request, { uuid = '', fixed_ip }: NicRequest, groups: readonly string[]): Port {
  const network = networks(cloud).get(uuid);
  if (!network || !canSeeNetwork(cloud, caller, network)) throw badRequest(`Network ${uuid} could not be found.`);
  if (subnets(cloud).count('network_id', uuid) === 0)
    throw badRequest(`Network ${uuid} requires a subnet in order to boot instances on.`);
  try {
    return createPort(cloud, caller, {
      network_id: uuid,
      ...(fixed_ip && { fixed_ips: [{ ip_address: fixed_ip }] }),
      ...(groups.length > 0 && { security_groups: groups }),
    });
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    if (error.type === 'OverQuota') throw forbidden('Maximum number of ports exceeded');
    throw badRequest(
      error.type === 'IpAddressAlreadyAllocated' ? `Fixed IP address ${fixed_ip} is already in use.` : error.message,
    );
  }
}

export function plug(request: Request, server: Server, wanted: NicRequest, groups: readonly string[] = []): Nic {
  const port = wanted.port ? suppliedPort(request, wanted.port) : newPort(request, wanted, groups);
  const owner = { device_id: server.id, device_owner: `compute:${server.availability_zone}` };
  const { id, network_id, mac_address, fixed_ips } = bindPort(request.cloud, port.id, owner);
  return {
    port: { id, network_id, mac_address, fixed_ips },
    madeByNova: !wanted.port,
    tag: wanted.tag ?? null,
    state: 'arriving',
  };
}

export function unplug(cloud: CloudState, serverId: string, { port, madeByNova }: Nic): void {
  if (ports(cloud).get(port.id)?.device_id !== serverId) return;
  if (madeByNova) deletePort(cloud, port.id);
  else unbindPort(cloud, port.id);
}

type NicOf = { readonly id: string; readonly portId: string };

function changeNic(cloud: CloudState, { id, portId }: NicOf, from: Nic['state'], to: Nic['state'] | undefined): void {
  const nics = servers(cloud).get(id)?.nics;
  const changed = (nic: Nic): Nic[] =>
    nic.port.id !== portId || nic.state !== from ? [nic] : to ? [{ ...nic, state: to }] : [];
  if (nics) setNics(cloud, id, nics.flatMap(changed));
}

const listAddresses = defineTransition<NicOf>('nova.listAddresses', (cloud, nic) =>
  changeNic(cloud, nic, 'arriving', 'listed'),
);
const forgetAddresses = defineTransition<NicOf>('nova.forgetAddresses', (cloud, nic) =>
  changeNic(cloud, nic, 'leaving', undefined),
);

const finishPortDetach = defineTransition<NicOf>('nova.finishPortDetach', (cloud, which) => {
  const nic = servers(cloud)
    .get(which.id)
    ?.nics.find(({ port, state }) => port.id === which.portId && state !== 'leaving');
  if (!nic) return;
  unplug(cloud, which.id, nic);
  changeNic(cloud, which, nic.state, 'leaving');
  forgetAddresses(cloud, HOST_DELAY, which);
});

function view(request: Request, server: Server, port: Port): object {
  const tag = request.atLeast('2.70') ? (server.nics.find((nic) => nic.port.id === port.id)?.tag ?? null) : undefined;
  return {
    net_id: port.network_id,
    port_id: port.id,
    mac_addr: port.mac_address,
    port_state: port.status,
    fixed_ips: port.fixed_ips,
    tag,
  };
}

function attach(request: Request<'id'>): Reply {
  const { cloud } = request;
  const server = findServer(request);
  type Input = { port_id?: string; net_id?: string; fixed_ips?: { ip_address: string }[]; tag?: string };
  const { port_id, net_id, fixed_ips, tag } = bodyOf<Input>(request, 'interfaceAttachment');
  if (tag !== undefined && !request.atLeast('2.49')) throw invalidField('interfaceAttachment', "'tag' was unexpected");
  requireReady(request, server, 'attach_interface', CHANGEABLE);
  if (port_id && !ports(cloud).get(port_id)) throw notFound(`Port id ${port_id} could not be found.`);
  const uuid = port_id ? undefined : (net_id ?? defaultNics(request)[0]?.uuid);
  const nic = plug(request, server, { port: port_id, uuid, fixed_ip: fixed_ips?.[0]?.ip_address, tag });
  if (servers(cloud).count('macs', nic.port.mac_address) > 0) {
    throw new HttpError(500, `Failed to attach network adapter device to ${server.id}`);
  }
  setNics(cloud, server.id, [...server.nics, nic]);
  listAddresses(cloud, HOST_DELAY, { id: server.id, portId: nic.port.id });
  return ok({
    interfaceAttachment: view(request, servers(cloud).require(server.id), ports(cloud).require(nic.port.id)),
  });
}

function detach(request: Request<'id' | 'port'>): Reply {
  const server = findServer(request);
  const portId = request.params.port;
  requireReady(request, server, 'detach_interface', CHANGEABLE);
  if (ports(request.cloud).get(portId)?.device_id !== server.id) throw notFound(`Port ${portId} is not attached`);
  finishPortDetach(request.cloud, HOST_DELAY, { id: server.id, portId });
  return accepted();
}

function list(request: Request<'id'>): Reply {
  const server = findServer(request);
  return ok({
    interfaceAttachments: ports(request.cloud)
      .where('device_id', server.id)
      .map((port) => view(request, server, port)),
  });
}

export const interfaceRoutes = [
  route('listInterfaces', 'GET /servers/:id/os-interface', list),
  route('attachPort', 'POST /servers/:id/os-interface', attach),
  route('detachPort', 'DELETE /servers/:id/os-interface/:port', detach),
];
