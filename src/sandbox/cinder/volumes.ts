import type { Json } from '../../runtime/json.ts';
import {
  accepted,
  badRequest,
  bodyOf,
  linkedPage,
  notFound,
  ok,
  owns,
  queryFilter,
  type Reply,
  type Request,
  route,
} from '../kit/index.ts';
import type { TextMap } from '../kit/nova-cinder.ts';
import { checkedMetadata, projectRows, selfLinks, withoutKeys } from '../kit/nova-cinder.ts';
import { checkQuota } from './quotas.ts';
import { type Volume, volumes, volumeTypes } from './tables.ts';
import {
  invalidVolume,
  isAttached,
  isDeletable,
  nameAndDescriptionOf,
  newVolume,
  startDelete,
  startWork,
  type VolumeRequest,
} from './volume-lifecycle.ts';
import { findType } from './volume-types.ts';

export const findVolume = ({ cloud, caller }: Request, id: string): Volume =>
  volumes(cloud).require(id, (row) => owns(caller, row));

function shownMetadata({ metadata, readonly }: Volume): TextMap {
  return readonly === undefined ? metadata : { ...metadata, readonly: readonly ? 'True' : 'False' };
}

export const isBootable = ({ bootable, image_id }: Volume): boolean => bootable ?? image_id !== null;

function view(request: Request, volume: Volume): object {
  const { project_id, volume_type_id, image_id, readonly: _readonly, ...shown } = volume;
  const type = volumeTypes(request.cloud).get(volume_type_id);
  return {
    ...shown,
    updated_at: volume.created_at,
    volume_type: type?.name ?? null,
    metadata: shownMetadata(volume),
    bootable: String(isBootable(volume)),
    encrypted: Boolean(type?.encryption),
    replication_status: null,
    consistencygroup_id: null,
    attachments: volume.attachments
      .filter(isAttached)
      .map((each) => ({ id: volume.id, volume_id: volume.id, host_name: null, ...each })),
    links: selfLinks(request, `/volumes/${volume.id}`),
    'os-vol-tenant-attr:tenant_id': project_id,
    volume_image_metadata: image_id ? { image_id } : undefined,
  };
}

function wantedMetadata(query: URLSearchParams): [string, string][] {
  try {
    // The filter is a Python dict literal, which may use either kind of quote.
    return Object.entries(JSON.parse((query.get('metadata') ?? '{}').replaceAll("'", '"')));
  } catch {
    throw badRequest('Invalid value for the metadata filter.');
  }
}

function list(request: Request, show: (volume: Volume) => object): Reply {
  const matches = queryFilter(request.query, ['metadata']);
  const wanted = wantedMetadata(request.query);
  const rows = projectRows(request, volumes).filter(
    (volume) => matches(volume) && wanted.every(([key, value]) => volume.metadata[key] === value),
  );
  return ok(linkedPage(request, 'volumes', rows, show));
}

function create(request: Request): Reply {
  const { cloud, caller } = request;
  const volume = newVolume(cloud, caller, bodyOf<VolumeRequest>(request, 'volume'));
  startWork(cloud, volume.id, 'creating', cloud.faults.take('fail-volume', volume) && { status: 'error' });
  return accepted({ volume: view(request, volume) });
}

function update(request: Request<'id'>): Reply {
  const volume = findVolume(request, request.params.id);
  const { metadata, ...labels } = bodyOf<VolumeRequest>(request, 'volume');
  const changes = {
    ...nameAndDescriptionOf(labels, volume),
    metadata: metadata ? checkedMetadata(metadata) : volume.metadata,
  };
  return ok({ volume: view(request, volumes(request.cloud).update(volume.id, changes)) });
}

function writeMetadata(request: Request<'id'>, keep: boolean): Reply {
  const volume = findVolume(request, request.params.id);
  const metadata = { ...(keep && volume.metadata), ...checkedMetadata(bodyOf(request, 'metadata')) };
  volumes(request.cloud).update(volume.id, { metadata });
  return ok({ metadata });
}

function deleteMetadata(request: Request<'id' | 'key'>): Reply {
  const { id, metadata } = findVolume(request, request.params.id);
  const { key } = request.params;
  if (!Object.hasOwn(metadata, key)) throw notFound(`Volume ${id} has no metadata with key ${key}.`);
  volumes(request.cloud).update(id, { metadata: withoutKeys(metadata, key) });
  return { status: 200 };
}

/** Unlike a volume's own `attachments`, this list includes reservations. */
function listAttachments(request: Request): Reply {
  if (!request.atLeast('3.27')) throw notFound('The resource could not be found.');
  const attachments = projectRows(request, volumes).flatMap((volume) =>
    volume.attachments.map((each) => ({
      id: each.attachment_id,
      status: isAttached(each) ? 'attached' : 'reserved',
      instance: each.server_id,
      volume_id: volume.id,
    })),
  );
  return ok({ attachments: attachments.filter(queryFilter(request.query)) });
}

function remove(request: Request<'id'>): Reply {
  const volume = findVolume(request, request.params.id);
  if (!isDeletable(request.cloud, volume)) {
    throw invalidVolume(
      'Volume status must be available or error or error_restoring or error_extending or error_managing and must not ' +
        'be migrating, attached, belong to a group, have snapshots, awaiting a transfer, or be disassociated from ' +
        'snapshots after volume transfer.',
    );
  }
  startDelete(request.cloud, volume);
  return accepted();
}

export function requireStatus(volume: Volume, purpose: string, ...statuses: string[]): void {
  if (statuses.includes(volume.status)) return;
  throw invalidVolume(
    `Volume ${volume.id} status must be ${statuses.join(' or ')} to ${purpose}, but current status is: ${volume.status}.`,
  );
}

type Action = (request: Request<'id'>, volume: Volume, details: Readonly<Record<string, Json | undefined>>) => void;

const extend: Action = (request, volume, { new_size }) => {
  const { cloud } = request;
  const size = Number(new_size);
  requireStatus(volume, 'extend', 'available', ...(request.atLeast('3.42') ? ['in-use'] : []));
  if (!(size > volume.size)) {
    throw badRequest(
      `Invalid input received: New size for extend must be greater than current size. (current: ${volume.size}, extended: ${size}).`,
    );
  }
  checkQuota(cloud, volume.project_id, { gigabytes: size - volume.size });
  startWork(
    cloud,
    volume.id,
    'extending',
    cloud.faults.take('fail-volume', volume) ? { status: 'error_extending' } : { size },
  );
};

const retype: Action = ({ cloud, caller }, volume, { new_type }) => {
  const type = findType(cloud, caller, String(new_type));
  requireStatus(volume, 'retype', 'available', 'in-use');
  if (type.id === volume.volume_type_id)
    throw badRequest(`Invalid input received: New volume_type must be different from original: ${type.name}`);
  startWork(cloud, volume.id, 'retyping', { volume_type_id: type.id });
};

const setReadOnly: Action = ({ cloud }, volume, { readonly }) => {
  requireStatus(volume, 'update readonly flag', 'available');
  volumes(cloud).update(volume.id, { readonly: readonly === true });
};

const setBootable: Action = ({ cloud }, volume, { bootable }) => {
  volumes(cloud).update(volume.id, { bootable: bootable === true });
};

const resetStatus: Action = ({ cloud }, volume, { status }) => {
  volumes(cloud).update(volume.id, { status: String(status) });
};

const actionRoute = (name: string, action: string, act: Action, admin = false) =>
  route(
    name,
    'POST /volumes/:id/action',
    (request) => {
      act(request, findVolume(request, request.params.id), bodyOf(request, action));
      return accepted();
    },
    { action, admin },
  );

export const volumeRoutes = [
  route('listVolumeNames', 'GET /volumes', (request) =>
    list(request, ({ id, name }) => ({ id, name, links: selfLinks(request, `/volumes/${id}`) })),
  ),
  route('listVolumes', 'GET /volumes/detail', (request) => list(request, (volume) => view(request, volume))),
  route('getVolume', 'GET /volumes/:id', (request) =>
    ok({ volume: view(request, findVolume(request, request.params.id)) }),
  ),
  route('createVolume', 'POST /volumes', create),
  route('updateVolume', 'PUT /volumes/:id', update),
  route('deleteVolume', 'DELETE /volumes/:id', remove),
  route('replaceVolumeMetadata', 'PUT /volumes/:id/metadata', (request) => writeMetadata(request, false)),
  route('addVolumeMetadata', 'POST /volumes/:id/metadata', (request) => writeMetadata(request, true)),
  route('deleteVolumeMetadata', 'DELETE /volumes/:id/metadata/:key', deleteMetadata),
  route('listAttachments', 'GET /attachments', listAttachments),
  actionRoute('extendVolume', 'os-extend', extend),
  actionRoute('retypeVolume', 'os-retype', retype),
  actionRoute('setVolumeReadOnly', 'os-update_readonly_flag', setReadOnly),
  actionRoute('setVolumeBootable', 'os-set_bootable', setBootable),
  actionRoute('resetVolumeStatus', 'os-reset_status', resetStatus, true),
  route('listMessages', 'GET /messages', (request) => {
    const failed = projectRows(request, volumes).filter(({ status }) => status === 'error');
    const user_message = 'schedule allocate volume:Could not find any available weighted backend.';
    return ok({ messages: failed.map(({ id }) => ({ id, resource_uuid: id, resource_type: 'VOLUME', user_message })) });
  }),
];
