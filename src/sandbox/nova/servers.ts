import {
  badRequest,
  bodyOf,
  type CloudState,
  defineTransition,
  linkedPage,
  noContent,
  notFound,
  ok,
  queryFilter,
  type Reply,
  type Request,
  route,
} from '../kit/index.ts';
import { checkedMetadata, invalidField, projectRows, selfLinks, withoutKeys } from '../kit/nova-cinder.ts';
import { checkedName, checkedTags, createServer } from './boot.ts';
import { unplug } from './interfaces.ts';
import { checkQuota } from './quotas.ts';
import {
  findServer,
  HOST_DELAY,
  isInDownCell,
  ownServer,
  requireState,
  requireUnlocked,
  statusOf,
} from './server-state.ts';
import { serverView } from './server-view.ts';
import { type Server, servers } from './tables.ts';
import { releaseDisk } from './volume-attachments.ts';

const METADATA_STATES = ['active', 'paused', 'suspended', 'stopped'] as const;

const stubOf = (request: Request, { id, project_id, created }: Server): object => ({
  id,
  status: 'UNKNOWN',
  tenant_id: project_id,
  created,
  links: selfLinks(request, `/servers/${id}`),
});

function namePattern(text: string | null): RegExp {
  try {
    return new RegExp(text ?? '');
  } catch {
    throw badRequest(`Invalid input for query parameters name. Value: ${text}. It is not a 'regex'`);
  }
}

/** Like Nova, silently ignores the filters that an ordinary user may not use, such as metadata. */
function list(request: Request, show: (server: Server) => object): Reply {
  const { cloud, query } = request;
  const name = namePattern(query.get('name'));
  const hasTags = request.atLeast('2.26') ? queryFilter(query) : () => true;
  const status = query.get('status')?.toUpperCase();
  const down = new Set<Server>();
  const rows = projectRows(request, servers).filter((server) => {
    if (isInDownCell(cloud, server)) return down.add(server) && query.size === 0 && request.atLeast('2.69');
    if (server.vm_state === 'soft-delete') return false;
    return name.test(server.name) && hasTags({ tags: server.tags }) && (!status || statusOf(server) === status);
  });
  return ok(
    linkedPage(request, 'servers', rows, (server) => (down.has(server) ? stubOf(request, server) : show(server))),
  );
}

function get(request: Request<'id'>): Reply {
  const server = ownServer(request);
  if (request.atLeast('2.69') && isInDownCell(request.cloud, server)) return ok({ server: stubOf(request, server) });
  return ok({ server: serverView(request, findServer(request)) });
}

const finishDelete = defineTransition<string>('nova.finishDelete', (cloud, id) => {
  const server = servers(cloud).get(id);
  if (!server) return;
  for (const nic of server.nics) unplug(cloud, id, nic);
  for (const disk of server.disks) releaseDisk(cloud, id, disk);
  servers(cloud).delete(id);
});

export function destroy(cloud: CloudState, { id, task_state }: Server): void {
  if (task_state === 'deleting') return;
  servers(cloud).update(id, { task_state: 'deleting', held: undefined });
  finishDelete(cloud, HOST_DELAY, id);
}

function remove(request: Request<'id'>): Reply {
  const { cloud } = request;
  const server = findServer(request);
  requireUnlocked(request, server);
  const isKept = cloud.faults.settings.softDelete && server.launched_at && server.task_state !== 'deleting';
  if (isKept) servers(cloud).update(server.id, { vm_state: 'soft-delete', task_state: null, held: undefined });
  else destroy(cloud, server);
  return noContent;
}

function update(request: Request<'id'>): Reply {
  const server = findServer(request);
  const changes = bodyOf<Partial<Server>>(request, 'server');
  const allowed = ['name', 'accessIPv4', 'accessIPv6', ...(request.atLeast('2.19') ? ['description'] : [])];
  const other = Object.keys(changes).find((key) => !allowed.includes(key));
  if (other) throw invalidField('server', `Additional properties are not allowed ('${other}' was unexpected)`);
  const name = checkedName(changes.name ?? server.name);
  return ok({ server: serverView(request, servers(request.cloud).update(server.id, { ...changes, name })) });
}

function writeMetadata(request: Request<'id'>, change: (server: Server) => Server['metadata']): Reply {
  const server = findServer(request);
  const metadata = change(server);
  requireUnlocked(request, server);
  requireState(server, 'update metadata', METADATA_STATES);
  checkQuota(request.cloud, server.project_id, { metadata_items: Object.keys(metadata).length });
  servers(request.cloud).update(server.id, { metadata });
  return request.method === 'DELETE' ? noContent : ok({ metadata });
}

const givenMetadata = (request: Request): Server['metadata'] => checkedMetadata(bodyOf(request, 'metadata'));

function replaceTags(request: Request<'id'>): Reply {
  if (!request.atLeast('2.26')) throw notFound('The resource could not be found.');
  const server = findServer(request);
  requireState(server, 'update tags', METADATA_STATES);
  return ok({ tags: servers(request.cloud).update(server.id, { tags: checkedTags(request.body.tags) }).tags });
}

function openConsole(request: Request<'id'>): Reply {
  const server = findServer(request);
  const { protocol, type } = bodyOf(request, 'remote_console');
  if (type !== 'novnc') throw badRequest(`Unavailable console type ${protocol}.`);
  requireState(server, 'get a console', ['active', 'resized']);
  return ok({
    remote_console: { protocol, type, url: `${request.cloud.baseUrl}/console?token=${request.cloud.random.uuid()}` },
  });
}

export const serverRoutes = [
  route('listServerNames', 'GET /servers', (request) =>
    list(request, ({ id, name }) => ({ id, name, links: selfLinks(request, `/servers/${id}`) })),
  ),
  route('listServers', 'GET /servers/detail', (request) => list(request, (server) => serverView(request, server))),
  route('getServer', 'GET /servers/:id', get),
  route('createServer', 'POST /servers', createServer),
  route('updateServer', 'PUT /servers/:id', update),
  route('deleteServer', 'DELETE /servers/:id', remove),
  route('getServerMetadata', 'GET /servers/:id/metadata', (request) => ok({ metadata: findServer(request).metadata })),
  route('replaceServerMetadata', 'PUT /servers/:id/metadata', (request) =>
    writeMetadata(request, () => givenMetadata(request)),
  ),
  route('addServerMetadata', 'POST /servers/:id/metadata', (request) =>
    writeMetadata(request, ({ metadata }) => ({ ...metadata, ...givenMetadata(request) })),
  ),
  route('deleteServerMetadata', 'DELETE /servers/:id/metadata/:key', (request) =>
    writeMetadata(request, ({ metadata }) => withoutKeys(metadata, request.params.key)),
  ),
  route('getServerTags', 'GET /servers/:id/tags', (request) => ok({ tags: findServer(request).tags })),
  route('replaceServerTags', 'PUT /servers/:id/tags', replaceTags),
  route('openConsole', 'POST /servers/:id/remote-consoles', openConsole),
];
