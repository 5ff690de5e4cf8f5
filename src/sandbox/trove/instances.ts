import type { JsonObject } from '../../runtime/json.ts';
import {
  accepted,
  badRequest,
  bodyOf,
  type CloudState,
  collection,
  defineTable,
  defineTransition,
  HttpError,
  notFound,
  owns,
  type Request,
  type Route,
  type Row,
  route,
} from '../kit/index.ts';
import { createPort, deletePort } from '../neutron/devices.ts';
import { flavors } from '../nova/tables.ts';

export type Named = { readonly name: string };
export type User = Named & { readonly host: string; readonly password: string; readonly databases: readonly Named[] };

export interface Instance extends Row {
  readonly name: string;
  readonly status: string;
  readonly flavor: { readonly id: string };
  readonly volume: { readonly size: number };
  readonly datastore: { readonly type: string; readonly version: string };
  readonly ip: readonly string[];
  readonly port_id?: string;
  readonly cluster_id?: string;
  readonly source_id?: string;
  readonly fault?: { readonly message: string };
  readonly databases: readonly Named[];
  readonly users: readonly User[];
}

export interface NewInstance {
  readonly name: string;
  readonly flavorRef?: string;
  readonly volume?: { readonly size: number };
  readonly datastore?: { readonly type?: string; readonly version?: string };
  readonly nics?: readonly JsonObject[];
  readonly databases?: readonly Named[];
  readonly users?: readonly User[];
  readonly replica_of?: string;
  readonly restorePoint?: { readonly backupRef: string };
}

export const instances = defineTable<Instance>('trove.instance', {
  missing: (id) => notFound(`Resource ${id} cannot be found.`),
});

export const DATASTORES: Readonly<Record<string, string>> = { mysql: '5.7.29', mariadb: '10.4.12' };
export const BUILD_TIME = 20_000;
export const DELETE_TIME = 3_000;

export const unprocessable = (message: string): HttpError => new HttpError(422, message);

const settle = defineTransition<{ id: string; changes?: Partial<Instance> }>(
  'trove.settleInstance',
  (cloud, { id, changes }) => {
    const instance = instances(cloud).get(id);
    if (!instance || instance.status === 'SHUTDOWN') return;
    instances(cloud).update(id, { status: 'ACTIVE', ...changes });
  },
);

export function removeInstance(cloud: CloudState, id: string): void {
  const portId = instances(cloud).get(id)?.port_id;
  if (portId) deletePort(cloud, portId);
  instances(cloud).delete(id);
}

const finishDelete = defineTransition<string>('trove.deleteInstance', removeInstance);

function flavorOf({ cloud }: Request, id: string | undefined): Instance['flavor'] {
  if (!flavors(cloud).get(String(id))) throw notFound(`Resource ${id} cannot be found.`);
  return { id: String(id) };
}

export function datastoreOf({ type = 'mysql', version }: NewInstance['datastore'] = {}): Instance['datastore'] {
  const known = Object.hasOwn(DATASTORES, type) && DATASTORES[type];
  if (!known) throw badRequest(`Datastore '${type}' cannot be found.`);
  if (version && version !== known) throw badRequest(`Datastore version '${version}' cannot be found.`);
  return { type, version: known };
}

function connect(
  { cloud, caller }: Request,
  id: string,
  nics: NewInstance['nics'] = [],
): Pick<Instance, 'ip' | 'port_id'> {
  const [nic] = nics;
  if (!nic) return { ip: [] };
  const { network_id, subnet_id, ip_address, ...others } = nic;
  if (nics.length > 1 || Object.keys(others).length > 0)
    throw badRequest("Validation error: instance['nics'] is not valid");
  if (ip_address && !subnet_id) throw badRequest('Instance subnet needs to be specified.');
  const fixed_ips = subnet_id ? [{ subnet_id, ip_address }] : undefined;
  const body = {
    name: `trove-${id}`,
    network_id,
    device_id: id,
    device_owner: 'compute:nova',
    ...(fixed_ips && { fixed_ips }),
  };
  const port = createPort(cloud, { ...caller, admin: true }, body);
  return { port_id: port.id, ip: port.fixed_ips.map((each) => each.ip_address) };
}

function shapeOf(
  request: Request,
  input: NewInstance,
): Pick<Instance, 'flavor' | 'volume' | 'datastore' | 'databases' | 'users'> {
  const { flavorRef, volume, datastore, databases = [], users = [], replica_of } = input;
  if (replica_of) {
    if (flavorRef || volume || datastore)
      throw badRequest('Cannot specify flavor, volume or datastore when creating replicas.');
    return instances(request.cloud).require(replica_of, (row) => owns(request.caller, row));
  }
  if (!volume) throw badRequest('Volume size was not specified.');
  return { flavor: flavorOf(request, flavorRef), volume, datastore: datastoreOf(datastore), databases, users };
}

export function newInstance(request: Request, input: NewInstance): Instance {
  const { cloud, caller } = request;
  // The sandbox keeps no backups.
  if (input.restorePoint) throw notFound(`Resource ${input.restorePoint.backupRef} cannot be found.`);
  const id = cloud.random.uuid();
  const { flavor, volume, datastore, databases, users } = shapeOf(request, input);
  settle(cloud, BUILD_TIME, { id });
  const common = { id, project_id: caller.projectId, name: input.name, status: 'BUILD', source_id: input.replica_of };
  return { ...common, flavor, volume, datastore, databases, users, ...connect(request, id, input.nics) };
}

/** The instance of a request, which must be able to take a change. */
export function readyInstance({ cloud, caller, params }: Request<'id'>): Instance {
  const instance = instances(cloud).require(params.id, (row) => owns(caller, row));
  if (instance.status !== 'ACTIVE')
    throw unprocessable(`Instance ${instance.id} is not ready. (Status is ${instance.status}).`);
  return instance;
}

function resize(request: Request<'id'>): void {
  const { id, volume: present } = readyInstance(request);
  const { flavorRef, volume } = bodyOf<NewInstance>(request, 'resize');
  if (volume && volume.size <= present.size)
    throw badRequest(`The new volume 'size' must be larger than the current volume size of '${present.size}'.`);
  settle(request.cloud, BUILD_TIME, { id, changes: volume ? { volume } : { flavor: flavorOf(request, flavorRef) } });
  instances(request.cloud).update(id, { status: 'RESIZE' });
}

export const instanceRoutes: Route[] = [
  ...collection<Instance, NewInstance>({
    noun: 'Instance',
    path: '/instances',
    key: 'instance',
    table: instances,
    unfiltered: ['name'],
    statuses: { create: 200, delete: 202 },
    view: ({ root }, { databases: _databases, users: _users, port_id: _port, source_id, ...instance }) => ({
      ...instance,
      operating_status: instance.status === 'ACTIVE' ? 'HEALTHY' : '',
      replica_of: source_id && { id: source_id },
      links: [{ rel: 'self', href: `${root}/instances/${instance.id}` }],
    }),
    create: newInstance,
    remove({ cloud }, { id, status, cluster_id }) {
      if (status === 'BUILD') throw unprocessable(`Instance ${id} is not ready. (Status is BUILD).`);
      if (cluster_id) throw new HttpError(403, 'Operation not supported for instances that are part of a cluster.');
      if (instances(cloud).count('source_id', id) > 0)
        throw new HttpError(403, 'Detach replicas before deleting replica source.');
      instances(cloud).update(id, { status: 'SHUTDOWN' });
      finishDelete(cloud, DELETE_TIME, id);
      return 'later';
    },
  }),
  route('updateInstance', 'PUT /instances/:id', (request) => {
    instances(request.cloud).update(readyInstance(request).id, { name: bodyOf<Named>(request, 'instance').name });
    return accepted();
  }),
  route(
    'resizeInstance',
    'POST /instances/:id/action',
    (request) => {
      resize(request);
      return accepted();
    },
    { action: 'resize' },
  ),
  route(
    'resetInstanceStatus',
    'POST /instances/:id/action',
    ({ cloud, caller, params }) => {
      instances(cloud).update(instances(cloud).require(params.id, (row) => owns(caller, row)).id, { status: 'ERROR' });
      return accepted();
    },
    { action: 'reset_status' },
  ),
];
