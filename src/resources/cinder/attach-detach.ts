import { cinderApi, type Volume, volumePolls } from '../../openstack/cinder.ts';
import { hasStatus, isConflict, isNotFound } from '../../openstack/errors.ts';
import { novaApi, type Server } from '../../openstack/nova.ts';
import { type Context, type Pending, pending, ResourceFailure } from '../../provider/context.ts';
import { isAttachedTo, isBroken, isBusy } from './volume/states.ts';

/** One volume on one server. */
export interface AttachmentRef {
  readonly serverId: string;
  readonly volumeId: string;
  readonly device?: string | undefined;
  readonly deleteWithServer?: boolean | undefined;
}

/** How often to ask again when Nova refuses a volume that Cinder then shows ready: it may just have become so. */
const RACES_ALLOWED = 2;

class NotYet extends Error {}

/** Ends when Nova has accepted. A locked or busy server, and a volume on its way somewhere, are waited out. */
export async function requestAttach(ctx: Context, ref: AttachmentRef): Promise<void> {
  const { serverId, volumeId, device, deleteWithServer } = ref;
  const nova = novaApi(ctx.cloud);
  const send = (): Promise<void> => nova.attachVolume(serverId, volumeId, device, deleteWithServer);
  let races = 0;
  const attempt = async (): Promise<void> => {
    try {
      await ctx.withLock(`server:${serverId}`, () => ctx.withLock(`volume:${volumeId}`, send));
    } catch (error) {
      if (isConflict(error)) await refuseTakenDevice(ctx, ref);
      if (!hasStatus(error, 400)) throw error;
      // An earlier request of ours has landed late.
      if (await nova.attachment(serverId, volumeId)) return;
      const volume = await cinderApi(ctx.cloud).volume(volumeId);
      if (volume && isBusy(volume)) throw new NotYet(`the volume is ${volume.status}`);
      const usable = volume?.status === 'available' || volume?.multiattach;
      throw usable && ++races <= RACES_ALLOWED ? new NotYet(error.message) : error;
    }
  };
  const passes = (error: unknown): boolean => error instanceof NotYet || isConflict(error);
  await ctx.retry(`Nova to accept attaching volume ${volumeId} to server ${serverId}`, passes, attempt);
}

/** Nova's 409 for a device name that is taken, unlike the one for a busy server, does not pass. */
async function refuseTakenDevice(ctx: Context, { serverId, volumeId, device }: AttachmentRef): Promise<void> {
  if (!device) return;
  const attachments = await novaApi(ctx.cloud).attachments(serverId);
  const holder = attachments.find((each) => each.device === device && each.volumeId !== volumeId);
  const volume = holder && (await cinderApi(ctx.cloud).volume(holder.volumeId));
  if (volume?.status === 'in-use') {
    throw new ResourceFailure(`${device} of server ${serverId} is taken by volume ${volume.id}`);
  }
}

export async function awaitAttached(ctx: Context, { serverId, volumeId }: AttachmentRef): Promise<void> {
  await ctx.until(`volume ${volumeId} to attach to server ${serverId}`, async () => {
    const volume = await ctx.cloud.poll(volumePolls, volumeId);
    if (!volume) throw new ResourceFailure(`volume ${volumeId} was deleted while it was being attached`);
    if (volume.status.startsWith('error')) throw new ResourceFailure(`volume ${volumeId} is ${volume.status}`);
    if (isAttachedTo(volume, serverId)) return true;
    // An attach that fails on the host is undone without a word: only Nova's record goes.
    if (!isBusy(volume) && !(await novaApi(ctx.cloud).attachment(serverId, volumeId))) {
      throw new ResourceFailure(`the host of server ${serverId} could not attach volume ${volumeId}`, {
        worthRetrying: true,
      });
    }
    return pending(`the volume is ${volume.status}`);
  });
}

/** Attaches the volume unless that has been done already. */
export async function attachVolume(ctx: Context, ref: AttachmentRef): Promise<void> {
  const { serverId, volumeId } = ref;
  // An interrupted attempt may have sent a detach, which cannot be called back.
  const settled = await ctx.until(`a detach of volume ${volumeId} to end`, async () => {
    if (!(await novaApi(ctx.cloud).attachment(serverId, volumeId))) return 'detached';
    const volume = await cinderApi(ctx.cloud).volume(volumeId);
    const isLeaving = volume?.status === 'detaching' || volume?.status === 'available';
    return isLeaving ? pending(`the volume is ${volume.status}`) : 'attached';
  });
  if (settled === 'detached') await requestAttach(ctx, ref);
  await awaitAttached(ctx, ref);
}

/** Ends when both Cinder and Nova have let go of this server. A server or volume that is gone is detached. */
export async function detachVolume(ctx: Context, ref: AttachmentRef, { serverGoes = false } = {}): Promise<void> {
  const { serverId, volumeId } = ref;
  let due = true;
  await ctx.until(`volume ${volumeId} to detach from server ${serverId}`, async () => {
    const refusal = due ? await requestDetach(ctx, ref) : undefined;
    if (refusal && isConflict(refusal)) {
      await unblockIfOutgoing(ctx, serverId);
      return pending(refusal.message);
    }
    const volume = await ctx.cloud.poll(volumePolls, volumeId);
    if (!volume || volume.status === 'deleting') return true;
    if (isBroken(volume) && isAttachedTo(volume, serverId)) {
      // Nova will not detach such a volume, but lets go of it when the server is deleted.
      if (serverGoes) return true;
      throw new ResourceFailure(
        `volume ${volumeId} is ${volume.status}, and cannot be detached until an administrator resets its state`,
      );
    }
    // A detach that fails on the host puts the volume back in use, and nobody is told.
    due = volume.status === 'in-use' && isAttachedTo(volume, serverId);
    if (due && refusal) await refuseRootDisk(ctx, volume, serverId);
    const held = heldByCinder(volume, serverId, refusal?.message);
    if (held) return held;
    return !(await novaApi(ctx.cloud).attachment(serverId, volumeId)) || pending('Nova still lists the attachment');
  });
}

/**
 * Nova detaches nothing from a server that is suspended, half resized or in ERROR, and nobody else will see to one that
 * the stack is about to delete. ERROR may be passing, unless the stack has already found the server to have failed.
 */
async function unblockIfOutgoing(ctx: Context, serverId: string): Promise<void> {
  const nova = novaApi(ctx.cloud);
  const peer = ctx.peer(serverId);
  const server = peer?.outgoing ? await nova.server(serverId) : undefined;
  if (!server || server['OS-EXT-STS:task_state']) return;
  try {
    if (server.status === 'SUSPENDED') await nova.act(serverId, 'resume');
    if (server.status === 'VERIFY_RESIZE') await nova.act(serverId, 'confirmResize');
    if (server.status === 'ERROR' && peer?.status === 'FAILED' && !takesVolumesAlong(server)) {
      await nova.deleteServer(serverId);
      ctx.note(`server ${serverId} is in ERROR, so it is deleted now to free its volumes`);
    }
  } catch (error) {
    if (!hasStatus(error, 400, 404, 409)) throw error;
  }
}

const takesVolumesAlong = (server: Server): boolean =>
  server['os-extended-volumes:volumes_attached'].some(({ delete_on_termination }) => delete_on_termination);

/** Returns Nova's refusal, if it is one that does not settle the matter. */
async function requestDetach(ctx: Context, { serverId, volumeId }: AttachmentRef): Promise<Error | undefined> {
  try {
    await ctx.withLock(`server:${serverId}`, () => novaApi(ctx.cloud).detachVolume(serverId, volumeId));
    return undefined;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    if (hasStatus(error, 400, 409)) return error;
    throw error;
  }
}

function heldByCinder(volume: Volume, serverId: string, refusal: string | undefined): Pending | undefined {
  const underWay = ['reserved', 'attaching', 'detaching'].includes(volume.status);
  if (!underWay && !isAttachedTo(volume, serverId)) return undefined;
  return pending(`the volume is ${volume.status}${refusal ? ` (${refusal})` : ''}`);
}

/** True for the first disk of a bus: `/dev/vda`, `sda`, `xvda`. */
export const isRootDevice = (device: string | undefined): boolean => /^(\/dev\/)?x?[a-z]da$/.test(device ?? '');

async function refuseRootDisk(ctx: Context, volume: Volume, serverId: string): Promise<void> {
  const device = volume.attachments.find((each) => each.server_id === serverId)?.device;
  if (isRootDevice(device) && (await novaApi(ctx.cloud).server(serverId))?.image === '') {
    throw new ResourceFailure(`volume ${volume.id} is the root disk of server ${serverId} and cannot be detached`);
  }
}

/** For a server that has been deleted: Nova detaches its volumes by itself. */
export async function awaitReleased(ctx: Context, { serverId, volumeId }: AttachmentRef): Promise<void> {
  await ctx.until(`volume ${volumeId} to leave deleted server ${serverId}`, async () => {
    const volume = await ctx.cloud.poll(volumePolls, volumeId);
    return !volume || !isAttachedTo(volume, serverId) || pending(`the volume is ${volume.status}`);
  });
}
