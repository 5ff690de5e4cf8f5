import { type Volume, volumes } from '../cinder/tables.ts';
import {
  abandonDetach,
  beginDetach,
  completeAttach,
  isDeletable,
  release,
  reserve,
  startDelete,
} from '../cinder/volume-lifecycle.ts';
import { findVolume } from '../cinder/volumes.ts';
import {
  accepted,
  badRequest,
  bodyOf,
  type CloudState,
  conflict,
  defineTransition,
  notFound,
  ok,
  type Reply,
  type Request,
  route,
} from '../kit/index.ts';
import { invalidField } from '../kit/nova-cinder.ts';
import { findServer, HOST_DELAY, requireReady } from './server-state.ts';
import { type Disk, type Server, servers } from './tables.ts';

function requireChangeable(request: Request, server: Server, action: string): void {
  const shelved = request.atLeast('2.20') ? (['shelved', 'shelved_offloaded'] as const) : [];
  requireReady(request, server, action, ['active', 'paused', 'stopped', 'resized', 'soft-delete', ...shelved]);
}

/** The requested device name, or else the next free one. */
export function deviceFor(disks: readonly Disk[], wanted: string | null | undefined, root = false): string {
  const taken = disks.map(({ device }) => device);
  if (root) return '/dev/vda';
  if (wanted) {
    const device = wanted.startsWith('/') ? wanted : `/dev/${wanted}`;
    if (device === '/dev/vda' || taken.includes(device))
      throw conflict(`The supplied device path (${device}) is in use.`);
    return device;
  }
  const free = [...'bcdefghijklmnopqrstuvwxyz']
    .map((letter) => `/dev/vd${letter}`)
    .find((name) => !taken.includes(name));
  if (!free)
    throw conflict('The maximum allowed number of disk devices to attach to a single instance has been exceeded.');
  return free;
}

export function reserveFor(request: Request, serverId: string, volume: Volume, device: string): void {
  if (volume.multiattach && !request.atLeast('2.60')) {
    throw badRequest('Multiattach volumes are only supported starting with compute API version 2.60.');
  }
  reserve(request.cloud, volume, serverId, device);
}

/** Frees the volume of a server that has no host any more, and deletes it if it has `delete_on_termination`. */
export function releaseDisk(cloud: CloudState, serverId: string, { volume_id, delete_on_termination }: Disk): void {
  const attachments = volumes(cloud).get(volume_id)?.attachments ?? [];
  if (attachments.some((each) => each.server_id === serverId)) release(cloud, volume_id, serverId);
  const volume = volumes(cloud).get(volume_id);
  // Nova only logs a failure to delete a volume.
  if (volume && delete_on_termination && isDeletable(cloud, volume)) startDelete(cloud, volume);
}

type Pair = { readonly id: string; readonly volumeId: string };

function forgetDisk(cloud: CloudState, { id, volumeId }: Pair): void {
  const disks = servers(cloud)
    .get(id)
    ?.disks.filter((disk) => disk.volume_id !== volumeId);
  if (disks) servers(cloud).update(id, { disks });
}

function subjectOf(cloud: CloudState, { id, volumeId }: Pair): { id: string; aliases: string[] } {
  return { id: volumeId, aliases: [id, servers(cloud).get(id)?.name ?? '', volumes(cloud).get(volumeId)?.name ?? ''] };
}

const finishAttach = defineTransition<Pair>('nova.finishAttach', (cloud, pair) => {
  if (!servers(cloud).get(pair.id)) return;
  if (!cloud.faults.take('fail-attach', subjectOf(cloud, pair))) return completeAttach(cloud, pair.volumeId, pair.id);
  release(cloud, pair.volumeId, pair.id);
  forgetDisk(cloud, pair);
});

const forgetAttachment = defineTransition<Pair>('nova.forgetAttachment', forgetDisk);

const finishDetach = defineTransition<Pair>('nova.finishDetach', (cloud, pair) => {
  if (!servers(cloud).get(pair.id)) return;
  if (cloud.faults.take('fail-detach', subjectOf(cloud, pair))) return abandonDetach(cloud, pair.volumeId);
  release(cloud, pair.volumeId, pair.id);
  forgetAttachment(cloud, HOST_DELAY / 2, pair);
});

function view(request: Request, server: Server, disk: Disk): object {
  return {
    id: request.atLeast('2.89') ? undefined : disk.volume_id,
    volumeId: disk.volume_id,
    serverId: server.id,
    device: disk.device,
    delete_on_termination: request.atLeast('2.79') ? disk.delete_on_termination : undefined,
  };
}

function diskOf(server: Server, volumeId: string): Disk {
  const disk = server.disks.find((each) => each.volume_id === volumeId);
  if (!disk) throw notFound(`Instance ${server.id} is not attached to volume ${volumeId}`);
  return disk;
}

type Input = { readonly volumeId: string; readonly device?: string | null; readonly delete_on_termination?: boolean };

function inputOf(request: Request, flagSince: string): Input {
  const input = bodyOf<Input>(request, 'volumeAttachment');
  if (input.delete_on_termination !== undefined && !request.atLeast(flagSince)) {
    throw invalidField('volumeAttachment', "'delete_on_termination' was unexpected");
  }
  if (input.device && !/^\/dev\/x?[a-z]?d?[a-z]+\d*$/.test(input.device)) {
    throw invalidField('device', `Value: ${input.device}. It is not a path under /dev`);
  }
  return input;
}

function attach(request: Request<'id'>): Reply {
  const { volumeId, device: wanted, delete_on_termination = false } = inputOf(request, '2.79');
  const server = findServer(request);
  requireChangeable(request, server, 'attach_volume');
  const volume = findVolume(request, volumeId);
  if (server.disks.some((disk) => disk.volume_id === volumeId))
    throw badRequest(`Invalid volume: volume ${volumeId} already attached`);
  if (volume.multiattach && server.vm_state === 'shelved_offloaded')
    throw badRequest('Attaching multiattach volumes is not supported for shelved-offloaded instances.');
  const disk = { volume_id: volumeId, device: deviceFor(server.disks, wanted), delete_on_termination, root: false };
  reserveFor(request, server.id, volume, disk.device);
  servers(request.cloud).update(server.id, { disks: [...server.disks, disk] });
  finishAttach(request.cloud, HOST_DELAY, { id: server.id, volumeId });
  if (request.atLeast('2.101')) return accepted();
  return ok({ volumeAttachment: { ...view(request, server, disk), id: volumeId } });
}

function detach(request: Request<'id' | 'volume'>): Reply {
  const server = findServer(request);
  const volume = findVolume(request, request.params.volume);
  const disk = diskOf(server, volume.id);
  if (disk.root && !(server.vm_state.startsWith('shelved') && !request.atLeast('2.20')))
    throw badRequest('Cannot detach a root device volume');
  requireChangeable(request, server, 'detach_volume');
  const pair = { id: server.id, volumeId: volume.id };
  if (server.vm_state === 'shelved_offloaded') {
    // Nova cleans up as it does for a deleted server, so it also honours delete_on_termination.
    releaseDisk(request.cloud, server.id, disk);
    forgetDisk(request.cloud, pair);
  } else {
    beginDetach(request.cloud, volume);
    finishDetach(request.cloud, HOST_DELAY, pair);
  }
  return accepted();
}

function update(request: Request<'id' | 'volume'>): Reply {
  const server = findServer(request);
  const disk = diskOf(server, request.params.volume);
  const { delete_on_termination = disk.delete_on_termination } = inputOf(request, '2.85');
  const disks = server.disks.map((each) => (each === disk ? { ...disk, delete_on_termination } : each));
  servers(request.cloud).update(server.id, { disks });
  return accepted();
}

export const volumeAttachmentRoutes = [
  route('listVolumeAttachments', 'GET /servers/:id/os-volume_attachments', (request) => {
    const server = findServer(request);
    return ok({ volumeAttachments: server.disks.map((disk) => view(request, server, disk)) });
  }),
  route('getVolumeAttachment', 'GET /servers/:id/os-volume_attachments/:volume', (request) => {
    const server = findServer(request);
    return ok({ volumeAttachment: view(request, server, diskOf(server, request.params.volume)) });
  }),
  route('attachVolume', 'POST /servers/:id/os-volume_attachments', attach),
  route('updateVolumeAttachment', 'PUT /servers/:id/os-volume_attachments/:volume', update),
  route('detachVolume', 'DELETE /servers/:id/os-volume_attachments/:volume', detach),
];
