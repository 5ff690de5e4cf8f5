import type { Json } from '../../runtime/json.ts';
import {
  accepted,
  badRequest,
  bodyOf,
  type CloudState,
  defineTransition,
  linkedPage,
  ok,
  owns,
  preciseTimestamp,
  queryFilter,
  type Reply,
  type Request,
  type Route,
  route,
} from '../kit/index.ts';
import { checkedMetadata, projectRows } from '../kit/nova-cinder.ts';
import { checkQuota } from './quotas.ts';
import { backups, type Copy, snapshots, type Volume } from './tables.ts';
import {
  BACKEND_DELAY,
  invalidVolume,
  type NameAndDescription,
  nameAndDescriptionOf,
  startWork,
} from './volume-lifecycle.ts';
import { findVolume, requireStatus } from './volumes.ts';

const TABLES = { snapshot: snapshots, backup: backups };
type Kind = keyof typeof TABLES;

interface CopyRequest extends NameAndDescription {
  readonly volume_id?: string;
  readonly metadata?: Json;
  readonly force?: boolean;
}

const finishCopy = defineTransition<{ kind: Kind; id: string }>('cinder.finishCopy', (cloud, { kind, id }) => {
  const table = TABLES[kind](cloud);
  if (table.get(id)?.status === 'deleting') table.delete(id);
  else if (table.get(id)) table.update(id, { status: 'available' });
});

export function newCopy(cloud: CloudState, kind: Kind, volume: Volume, input: CopyRequest): Copy {
  const { project_id, size, image_id, name, description, metadata, volume_type_id } = volume;
  checkQuota(
    cloud,
    project_id,
    kind === 'backup' ? { backups: 1, backup_gigabytes: size } : { snapshots: 1, gigabytes: size },
  );
  const copy = TABLES[kind](cloud).put({
    id: cloud.random.uuid(),
    project_id,
    volume_id: volume.id,
    ...nameAndDescriptionOf(input),
    metadata: checkedMetadata(input.metadata),
    status: 'creating',
    size,
    image_id,
    source: { name, description, metadata, volume_type_id },
    created_at: preciseTimestamp(cloud),
  });
  finishCopy(cloud, BACKEND_DELAY, { kind, id: copy.id });
  return copy;
}

const view = ({ source: _source, image_id: _image, project_id: _project, ...shown }: Copy): object => shown;

const findCopy = ({ cloud, caller, params }: Request<'id'>, kind: Kind): Copy =>
  TABLES[kind](cloud).require(params.id, (row) => owns(caller, row));

function copyRoutes(kind: Kind, noun: string): Route[] {
  const list = (request: Request): Reply =>
    ok(
      linkedPage(
        request,
        `${kind}s`,
        projectRows(request, TABLES[kind]).filter(queryFilter(request.query, ['metadata'])),
        view,
      ),
    );

  function create(request: Request): Reply {
    const input = bodyOf<CopyRequest>(request, kind);
    const volume = findVolume(request, String(input.volume_id));
    const mayBeInUse = input.force || (kind === 'snapshot' && request.atLeast('3.66'));
    requireStatus(volume, `make a ${kind}`, 'available', ...(mayBeInUse ? ['in-use'] : []));
    if (kind === 'backup') startWork(request.cloud, volume.id, 'backing-up');
    return accepted({ [kind]: view(newCopy(request.cloud, kind, volume, input)) });
  }

  function update(request: Request<'id'>): Reply {
    const copy = findCopy(request, kind);
    const labels = nameAndDescriptionOf(bodyOf<CopyRequest>(request, kind), copy);
    return ok({ [kind]: view(TABLES[kind](request.cloud).update(copy.id, labels)) });
  }

  function remove(request: Request<'id'>): Reply {
    const { id, status } = findCopy(request, kind);
    if (status !== 'available') throw badRequest(`Invalid ${kind}: ${noun} status must be available or error`);
    TABLES[kind](request.cloud).update(id, { status: 'deleting' });
    finishCopy(request.cloud, BACKEND_DELAY, { kind, id });
    return accepted();
  }

  return [
    route(`list${noun}Names`, `GET /${kind}s`, list),
    route(`list${noun}s`, `GET /${kind}s/detail`, list),
    route(`get${noun}`, `GET /${kind}s/:id`, (request) => ok({ [kind]: view(findCopy(request, kind)) })),
    route(`create${noun}`, `POST /${kind}s`, create),
    route(`update${noun}`, `PUT /${kind}s/:id`, update),
    route(`delete${noun}`, `DELETE /${kind}s/:id`, remove),
  ];
}

function restore(request: Request<'id'>): Reply {
  const { cloud } = request;
  const backup = findCopy(request, 'backup');
  const volume = findVolume(request, String(bodyOf(request, 'restore').volume_id));
  if (backup.status !== 'available') throw badRequest('Invalid backup: Backup status must be available');
  if (volume.status !== 'available') throw invalidVolume('Volume to be restored to must be available');
  if (volume.size < backup.size)
    throw invalidVolume(`volume size ${volume.size} is too small to restore backup of size ${backup.size}.`);
  const { name, description, metadata } = backup.source;
  backups(cloud).update(backup.id, { status: 'restoring' });
  finishCopy(cloud, BACKEND_DELAY, { kind: 'backup', id: backup.id });
  startWork(cloud, volume.id, 'restoring-backup', {
    name,
    description,
    image_id: backup.image_id,
    // Not every backup driver restores the bootable flag.
    bootable: false,
    metadata: { ...volume.metadata, ...metadata, src_backup_id: backup.id },
  });
  return accepted({ restore: { backup_id: backup.id, volume_id: volume.id, volume_name: volume.name } });
}

export const snapshotAndBackupRoutes = [
  ...copyRoutes('snapshot', 'Snapshot'),
  ...copyRoutes('backup', 'Backup'),
  route('restoreBackup', 'POST /backups/:id/restore', restore),
];
