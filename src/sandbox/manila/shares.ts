import type { JsonObject } from '../../runtime/json.ts';
import {
  accepted,
  badRequest,
  bodyOf,
  collection,
  defineTransition,
  forbidden,
  ok,
  owns,
  preciseTimestamp,
  type Request,
  type Route,
  route,
  withDetailList,
} from '../kit/index.ts';
import {
  accessRules,
  DEFAULT_TYPE,
  type Entry,
  pickAll,
  shareNetworks,
  shares,
  shareTypes,
  snapshots,
} from './tables.ts';

const BACKEND_DELAY = 300;
/** The largest share that the back end has room for, in GB. */
const CAPACITY = 10_000;
const NO_ROOM = 'allocate host: No storage could be allocated for this share request, Capacity filter did not succeed.';

const finishShare = defineTransition<string>('manila.finishShare', (cloud, id) => {
  const { status, size } = shares(cloud).require(id);
  if (status === 'creating')
    return void shares(cloud).update(id, { status: Number(size) > CAPACITY ? 'error' : 'available' });
  for (const rule of accessRules(cloud).where('share_id', id)) accessRules(cloud).delete(rule.id);
  shares(cloud).delete(id);
});

const applyRule = defineTransition<string>('manila.applyRule', (cloud, id) => {
  if (accessRules(cloud).require(id).state === 'queued_to_deny') accessRules(cloud).delete(id);
  else accessRules(cloud).update(id, { state: 'active' });
});

const findShare = ({ cloud, caller }: Request<string>, id: unknown): Entry =>
  shares(cloud).require(String(id), (share) => owns(caller, share));

function checkVisibility({ caller }: Request<string>, { is_public }: JsonObject): void {
  if (is_public && !caller.admin) throw forbidden("User is not authorized to set 'is_public' to True in the request.");
}

function newShare(request: Request<string>, input: JsonObject): Entry {
  const { cloud, caller } = request;
  checkVisibility(request, input);
  const origin = input.snapshot_id
    ? findShare(request, snapshots(cloud).require(String(input.snapshot_id)).share_id)
    : undefined;
  const wanted = String(input.share_type ?? origin?.share_type ?? DEFAULT_TYPE);
  const type = shareTypes(cloud).where('name', wanted)[0] ?? shareTypes(cloud).require(wanted);
  const network = input.share_network_id && shareNetworks(cloud).require(String(input.share_network_id));
  if (/true/i.test(String(type.extra_specs.driver_handles_share_servers)) !== Boolean(network))
    throw badRequest('Share network must be set when, and only when, the driver_handles_share_servers is true.');
  const id = cloud.random.uuid();
  finishShare(cloud, BACKEND_DELAY, id);
  return {
    ...pickAll(input, ['name', 'description', 'size', 'share_proto', 'share_network_id', 'snapshot_id']),
    id,
    project_id: caller.projectId,
    status: 'creating',
    share_type: type.id,
    is_public: input.is_public ?? false,
    metadata: input.metadata ?? {},
    availability_zone: 'nova',
    created_at: preciseTimestamp(cloud),
  };
}

const shareCollection = collection<Entry>({
  noun: 'Share',
  path: '/shares',
  key: 'share',
  table: shares,
  statuses: { create: 200, delete: 202 },
  unfiltered: ['metadata'],
  view: ({ caller }, share) => (caller.admin ? { ...share, host: 'sandbox@plain#pool', share_server_id: null } : share),
  create: newShare,
  update(request, share, input) {
    checkVisibility(request, input);
    const {
      display_name: name = share.name,
      display_description: description = share.description,
      is_public = share.is_public,
    } = input;
    return { name, description, is_public };
  },
  remove({ cloud }, { id, status }) {
    if (status !== 'available' && status !== 'error')
      throw forbidden("Invalid share: Share status must be one of ('available', 'error', 'inactive').");
    if (snapshots(cloud).count('share_id', id) > 0)
      throw forbidden('Invalid share: Share still has dependent snapshots.');
    shares(cloud).update(id, { status: 'deleting' });
    finishShare(cloud, BACKEND_DELAY, id);
    return 'later';
  },
});

const snapshotCollection = collection<Entry>({
  noun: 'Snapshot',
  path: '/snapshots',
  key: 'snapshot',
  table: snapshots,
  statuses: { create: 202, delete: 202 },
  create: (request, input) => ({
    ...pickAll(input, ['name', 'description']),
    id: request.cloud.random.uuid(),
    project_id: request.caller.projectId,
    share_id: findShare(request, input.share_id).id,
    status: 'available',
  }),
});

export const shareRoutes: Route[] = [
  ...withDetailList(shareCollection),
  ...withDetailList(snapshotCollection),
  route('setMetadata', 'PUT /shares/:id/metadata', (request) => {
    const metadata = bodyOf(request, 'metadata');
    shares(request.cloud).update(findShare(request, request.params.id).id, { metadata });
    return ok({ metadata });
  }),
  route('listMessages', 'GET /messages', (request) => {
    const { id, status } = findShare(request, request.query.get('resource_id'));
    return ok({ messages: status === 'error' ? [{ resource_id: id, user_message: NO_ROOM }] : [] });
  }),
  route('listExportLocations', 'GET /shares/:id/export_locations', (request) =>
    ok({
      export_locations: [{ path: `192.0.2.10:/shares/${findShare(request, request.params.id).id}`, preferred: true }],
    }),
  ),
  route('listAccessRules', 'GET /share-access-rules', (request) =>
    ok({
      access_list: accessRules(request.cloud).where('share_id', findShare(request, request.query.get('share_id')).id),
    }),
  ),
  route(
    'allowAccess',
    'POST /shares/:id/action',
    (request) => {
      const { cloud } = request;
      const { id: share_id, project_id } = findShare(request, request.params.id);
      const { access_type, access_to, access_level = 'rw' } = bodyOf(request, 'allow_access');
      const others = accessRules(cloud).where('share_id', share_id);
      if (others.some((rule) => rule.access_type === access_type && rule.access_to === access_to))
        throw badRequest(`Share access ${access_type}:${access_to} exists.`);
      const id = cloud.random.uuid();
      applyRule(cloud, BACKEND_DELAY, id);
      return ok({
        access: accessRules(cloud).put({
          id,
          project_id,
          share_id,
          access_type,
          access_to,
          access_level,
          state: 'queued_to_apply',
        }),
      });
    },
    { action: 'allow_access' },
  ),
  route(
    'denyAccess',
    'POST /shares/:id/action',
    (request) => {
      const share = findShare(request, request.params.id);
      const rules = accessRules(request.cloud);
      const { id } = rules.require(
        String(bodyOf(request, 'deny_access').access_id),
        (rule) => rule.share_id === share.id,
      );
      rules.update(id, { state: 'queued_to_deny' });
      applyRule(request.cloud, BACKEND_DELAY, id);
      return accepted();
    },
    { action: 'deny_access' },
  ),
];
