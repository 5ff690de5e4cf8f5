import type { JsonObject } from '../../runtime/json.ts';
import {
  accepted,
  badRequest,
  conflict,
  defineTable,
  defineTransition,
  errorList,
  MANDATORY,
  notFound,
  owns,
  type Request,
  refuseUnknown,
  route,
  type SandboxService,
  type UuidObject,
  uuidCollection,
  withDefaults,
} from '../kit/index.ts';
import { type Addresses, connect, disconnect, type Mount, mount, objectsIn, unmount } from './attachments.ts';

type Container = UuidObject & { readonly addresses: Addresses; readonly mounts: readonly Mount[] };

const containers = defineTable<Container>('zun.container', {
  missing: (id) => notFound(`Container ${id} could not be found.`),
});

const HOST_DELAY = 800;

const FIELDS = {
  image: MANDATORY,
  name: null,
  command: [],
  cpu: 1,
  memory: 512,
  workdir: null,
  hostname: null,
  labels: {},
  environment: {},
  restart_policy: null,
  interactive: false,
  tty: false,
  image_driver: 'docker',
  image_pull_policy: null,
  security_groups: [],
} as const;

const finishWork = defineTransition<{ id: string; status: string }>('zun.finishWork', (cloud, { id, status }) => {
  const { addresses, mounts } = containers(cloud).update(id, { status });
  if (status !== 'Deleted') return;
  disconnect(cloud, Object.values(addresses).flat());
  for (const each of mounts) unmount(cloud, id, each);
  containers(cloud).delete(id);
});

const detach = defineTransition<{ id: string; network: string }>('zun.detach', (cloud, { id, network }) => {
  const { [network]: removed, ...addresses } = containers(cloud).require(id).addresses;
  disconnect(cloud, removed);
  containers(cloud).update(id, { addresses });
});

function requireStatus({ id, status }: Container, action: string, ...allowed: string[]): void {
  if (!allowed.includes(String(status))) throw conflict(`Cannot ${action} container ${id} in ${status} state`);
}

function newContainer(request: Request<string>, input: JsonObject): Container {
  const { cloud, caller, query } = request;
  refuseUnknown('container', input, [...Object.keys(FIELDS), 'nets', 'mounts', 'hints']);
  const fields = withDefaults(input, FIELDS);
  if (!Array.isArray(fields.command)) throw badRequest("Invalid input for field 'command'. It is not of type 'array'");
  const id = cloud.random.uuid();
  const nets = objectsIn(input.nets);
  finishWork(cloud, HOST_DELAY, { id, status: query.get('run') === 'true' ? 'Running' : 'Created' });
  return {
    ...fields,
    id,
    project_id: caller.projectId,
    memory: String(fields.memory),
    status: 'Creating',
    status_reason: null,
    addresses: (nets.length > 0 ? nets : [{}]).reduce<Addresses>(
      (present, net) => connect(request, id, present, net),
      {},
    ),
    mounts: objectsIn(input.mounts).map((each) => mount(request, id, each)),
  };
}

const find = ({ cloud, caller, params }: Request<'id'>): Container =>
  containers(cloud).require(params.id, (row) => owns(caller, row));

const routes = [
  ...uuidCollection<Container>({
    noun: 'Container',
    path: '/containers',
    table: containers,
    statuses: { create: 202 },
    view: (_request, { mounts: _, ...container }) => container,
    create: newContainer,
    update(_request, container, input) {
      refuseUnknown('container', input, ['name', 'cpu', 'memory']);
      requireStatus(container, 'update', 'Created', 'Running', 'Stopped');
      return { ...input, memory: String(input.memory ?? container.memory) };
    },
    remove({ cloud, query }, container) {
      requireStatus(
        container,
        'delete',
        'Created',
        'Stopped',
        'Error',
        ...(query.get('stop') === 'true' ? ['Running'] : []),
      );
      containers(cloud).update(container.id, { status: 'Deleting' });
      finishWork(cloud, HOST_DELAY, { id: container.id, status: 'Deleted' });
      return 'later';
    },
  }),
  route('attachNetwork', 'POST /containers/:id/network_attach', (request) => {
    const { id, addresses } = find(request);
    containers(request.cloud).update(id, {
      addresses: connect(request, id, addresses, Object.fromEntries(request.query)),
    });
    return { status: 200 };
  }),
  route('detachNetwork', 'POST /containers/:id/network_detach', (request) => {
    const [{ id, addresses }, network] = [find(request), request.query.get('network') ?? ''];
    if (!(network in addresses)) throw badRequest(`Network '${network}' is not attached to container '${id}'.`);
    detach(request.cloud, HOST_DELAY, { id, network });
    return accepted();
  }),
];

export const zun: SandboxService = {
  name: 'zun',
  type: 'container',
  root: '/v1',
  rootInCatalog: true,
  microversions: { header: 'container', min: '1.1', max: '1.40' },
  errors: errorList,
  routes,
};
