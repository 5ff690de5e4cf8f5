import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { newCopy } from '../cinder/snapshots-and-backups.ts';
import { volumes } from '../cinder/tables.ts';
import { completeAttach, disconnect } from '../cinder/volume-lifecycle.ts';
import { images, newImage } from '../glance/images.ts';
import {
  accepted,
  badRequest,
  conflict,
  defineTransition,
  noContent,
  type Reply,
  type Request,
  type Route,
  route,
} from '../kit/index.ts';
import type { TextMap } from '../kit/nova-cinder.ts';
import { checkedMetadata, invalidField } from '../kit/nova-cinder.ts';
import { bootableImage, checkedUserData, requireDisk } from './boot.ts';
import { usableFlavor } from './flavors.ts';
import { checkQuota } from './quotas.ts';
import { findServer, HOST_DELAY, requireIdle, requireReady, requireUnlocked, startTask } from './server-state.ts';
import { serverView } from './server-view.ts';
import { destroy } from './servers.ts';
import { type Server, servers, type VmState } from './tables.ts';

type Action = (request: Request<'id'>, server: Server, details: JsonObject) => Reply | undefined;

function actionRoute(name: string, action: string, act: Action, admin = false): Route {
  const handle = (request: Request<'id'>): Reply => {
    const details = request.body[action];
    return act(request, findServer(request), isJsonObject(details) ? details : {}) ?? accepted();
  };
  return route(name, 'POST /servers/:id/action', handle, { action, admin });
}

/** An action that only moves the server from one of the `from` states, through `task`, to `to`. */
const stateChangeRoute = (name: string, action: string, from: readonly VmState[], task: string, to: VmState): Route =>
  actionRoute(name, action, (request, server) => {
    requireReady(request, server, action, from);
    startTask(request.cloud, server, task, { vm_state: to });
  });

const flagRoute = (
  name: string,
  action: string,
  changes: (details: JsonObject) => Partial<Server>,
  admin = false,
): Route =>
  actionRoute(name, action, ({ cloud }, { id }, details) => void servers(cloud).update(id, changes(details)), admin);

const resize: Action = (request, server, { flavorRef }) => {
  const { cloud } = request;
  const { flavor: old, vm_state } = server;
  requireReady(request, server, 'resize', ['active', 'stopped']);
  const flavor = usableFlavor(request, String(flavorRef));
  if (flavor.id === old.id) throw badRequest('When resizing, instances must change flavor!');
  if (server.image_id) requireDisk(flavor, server.min_disk);
  checkQuota(cloud, server.project_id, { cores: flavor.vcpus - old.vcpus, ram: flavor.ram - old.ram });
  const resized = { flavor, vm_state: 'resized', beforeResize: { flavor: old, vm_state } } as const;
  startTask(cloud, server, 'resize_prep', cloud.faults.take('fail-resize', server) ? {} : resized);
};

const finishConfirm = defineTransition<{ id: string; vm_state: VmState }>(
  'nova.finishConfirm',
  (cloud, { id, vm_state }) => {
    if (servers(cloud).get(id)?.vm_state === 'resized') servers(cloud).update(id, { vm_state });
  },
);

function takeUnconfirmedResize(request: Request, server: Server, action: string): NonNullable<Server['beforeResize']> {
  requireReady(request, server, action, ['resized']);
  if (!server.beforeResize) throw badRequest('Instance has not been resized.');
  servers(request.cloud).update(server.id, { beforeResize: undefined });
  return server.beforeResize;
}

const confirmResize: Action = (request, server) => {
  finishConfirm(request.cloud, HOST_DELAY / 2, {
    id: server.id,
    vm_state: takeUnconfirmedResize(request, server, 'confirmResize').vm_state,
  });
  return noContent;
};

const revertResize: Action = (request, server) => {
  startTask(request.cloud, server, 'resize_reverting', takeUnconfirmedResize(request, server, 'revertResize'));
};

const rebuild: Action = (request, server, details) => {
  const { cloud } = request;
  const hasUserData = details.user_data !== undefined;
  if (hasUserData && !request.atLeast('2.57')) throw invalidField('rebuild', "'user_data' was unexpected");
  if (details.personality !== undefined && request.atLeast('2.57'))
    throw invalidField('rebuild', "'personality' was unexpected");
  requireReady(request, server, 'rebuild', ['active', 'stopped', 'error']);
  const image = bootableImage(request, String(details.imageRef), server.flavor);
  const root = volumes(cloud).get(server.disks.find((disk) => disk.root)?.volume_id ?? '');
  if (root && root.image_id !== image.id && !request.atLeast('2.93')) {
    throw badRequest('Unable to rebuild with a different image for a volume-backed server.');
  }
  if (root) volumes(cloud).update(root.id, { image_id: image.id });
  servers(cloud).update(server.id, {
    image_id: root ? null : image.id,
    min_disk: server.flavor.disk,
    metadata: details.metadata ? checkedMetadata(details.metadata) : server.metadata,
    user_data: hasUserData ? checkedUserData(details.user_data as string | null) : server.user_data,
  });
  startTask(cloud, server, 'rebuilding', { vm_state: server.vm_state === 'stopped' ? 'stopped' : 'active' });
  return accepted({ server: serverView(request, servers(cloud).require(server.id)) });
};

const finishImage = defineTransition<string>('nova.finishImage', (cloud, id) => {
  if (images(cloud).get(id)) images(cloud).update(id, { status: 'active', size: 4096 });
});

function snapshotVolumes({ cloud }: Request, server: Server, name: string): string {
  const mappings = server.disks.map(({ volume_id, device, root, delete_on_termination }) => {
    const { id, size } = newCopy(cloud, 'snapshot', volumes(cloud).require(volume_id), {
      name: `snapshot for ${name}`,
    });
    const place = { device_name: device, boot_index: root ? 0 : null, delete_on_termination };
    return { source_type: 'snapshot', destination_type: 'volume', snapshot_id: id, volume_size: size, ...place };
  });
  return JSON.stringify(mappings);
}

const createImage: Action = (request, server, { name, metadata }) => {
  const { cloud } = request;
  requireIdle(server, 'createImage', ['active', 'stopped', 'paused', 'suspended']);
  const id = cloud.random.uuid();
  const origin: TextMap = server.image_id
    ? { image_type: 'snapshot' }
    : { block_device_mapping: snapshotVolumes(request, server, String(name)) };
  images(cloud).put({
    ...newImage(cloud, id, server.project_id),
    name: String(name),
    visibility: 'private',
    disk_format: 'raw',
    container_format: 'bare',
    properties: { ...origin, instance_uuid: server.id, ...checkedMetadata(metadata) },
  });
  startTask(cloud, server, 'image_uploading');
  finishImage(cloud, HOST_DELAY / 2, id);
  if (request.atLeast('2.45')) return accepted({ image_id: id });
  return { status: 202, headers: { location: `${cloud.baseUrl}/glance/v2/images/${id}` } };
};

const reboot: Action = (request, server, { type }) => {
  const isHard = String(type).toUpperCase() === 'HARD';
  requireReady(request, server, 'reboot', isHard ? ['active', 'stopped', 'paused', 'suspended', 'error'] : ['active']);
  startTask(request.cloud, server, isHard ? 'rebooting_hard' : 'rebooting', { vm_state: 'active' });
};

const changePassword: Action = (request, server) => {
  requireReady(request, server, 'changePassword', ['active']);
  if (request.cloud.faults.settings.guestAgent === false) throw conflict('Guest agent is not enabled for the instance');
  startTask(request.cloud, server, 'updating_password');
};

/** An offloaded server has no host to connect its volumes to, so Cinder only keeps them reserved for it. */
const finishShelving = defineTransition<{ id: string; task: string }>('nova.finishShelving', (cloud, { id, task }) => {
  const server = servers(cloud).get(id);
  if (server?.task_state !== task) return;
  for (const { volume_id } of server.disks) (task === 'shelving' ? disconnect : completeAttach)(cloud, volume_id, id);
  servers(cloud).update(id, { task_state: null, vm_state: task === 'shelving' ? 'shelved_offloaded' : 'active' });
});

const shelvingAction =
  (action: string, task: string, from: readonly VmState[]): Action =>
  (request, server) => {
    requireReady(request, server, action, from);
    servers(request.cloud).update(server.id, { task_state: task });
    finishShelving(request.cloud, HOST_DELAY, { id: server.id, task });
  };

const shelve = shelvingAction('shelve', 'shelving', ['active', 'stopped', 'paused', 'suspended']);
const unshelve = shelvingAction('unshelve', 'unshelving', ['shelved', 'shelved_offloaded']);

const forceDelete: Action = (request, server) => {
  requireUnlocked(request, server);
  destroy(request.cloud, server);
};

export const actionRoutes = [
  stateChangeRoute('stopServer', 'os-stop', ['active', 'error'], 'powering-off', 'stopped'),
  stateChangeRoute('startServer', 'os-start', ['stopped'], 'powering-on', 'active'),
  stateChangeRoute('pauseServer', 'pause', ['active'], 'pausing', 'paused'),
  stateChangeRoute('unpauseServer', 'unpause', ['paused'], 'unpausing', 'active'),
  stateChangeRoute('suspendServer', 'suspend', ['active'], 'suspending', 'suspended'),
  stateChangeRoute('resumeServer', 'resume', ['suspended'], 'resuming', 'active'),
  stateChangeRoute('rescueServer', 'rescue', ['active', 'stopped', 'error'], 'rescuing', 'rescued'),
  stateChangeRoute('unrescueServer', 'unrescue', ['rescued'], 'unrescuing', 'active'),
  actionRoute('changePassword', 'changePassword', changePassword),
  actionRoute('shelveServer', 'shelve', shelve),
  actionRoute('unshelveServer', 'unshelve', unshelve),
  flagRoute('lockServer', 'lock', () => ({ locked: true })),
  flagRoute('unlockServer', 'unlock', () => ({ locked: false })),
  flagRoute(
    'resetServerState',
    'os-resetState',
    ({ state }) => ({ vm_state: state === 'error' ? 'error' : 'active', task_state: null }),
    true,
  ),
  actionRoute('rebootServer', 'reboot', reboot),
  actionRoute('resizeServer', 'resize', resize),
  actionRoute('confirmResize', 'confirmResize', confirmResize),
  actionRoute('revertResize', 'revertResize', revertResize),
  actionRoute('rebuildServer', 'rebuild', rebuild),
  actionRoute('createImage', 'createImage', createImage),
  actionRoute('forceDeleteServer', 'forceDelete', forceDelete),
];
