import { cinderApi, volumePolls } from '../../openstack/cinder.ts';
import { type CloudError, hasStatus, isConflict, isNotFound } from '../../openstack/errors.ts';
import { NOVA, novaApi, type Server } from '../../openstack/nova.ts';
import { type Context, pending, ResourceFailure } from '../../provider/context.ts';
import { conflictCheck, LastingConflict } from '../nova/server/conflicts.ts';
import { hasFailed, isShelved } from '../nova/server/states.ts';
import { isAttachedTo, isBroken, isBusy, refuseIfOffered, shelvedServersOf } from './volume/states.ts';

/** The server and the volume of an attachment. */
export interface AttachmentRef {
  readonly serverId: string;
  readonly volumeId: string;
  readonly device?: string | undefined;
  readonly deleteWithServer?: boolean | undefined;
}

/** How often to retry when Nova rejects a volume that Cinder then shows as ready: it may only just have become so. */
const RACES_ALLOWED = 2;

/** Every attach passes through `reserved`. Only when that lasts this long is it worth asking whether the server is shelved. */
const USUAL_RESERVATION = 5_000;

class VolumeNotReady extends Error {}

/** Ends when Nova has accepted the attach. Waits while the server is locked or busy, or the volume is busy. */
export async function requestAttach(ctx: Context, ref: AttachmentRef): Promise<void> {
  const { serverId, volumeId, device, deleteWithServer } = ref;
  const nova = novaApi(ctx.cloud);
  const send = (): Promise<void> => nova.attachVolume(serverId, volumeId, device, deleteWithServer);
  const checkConflict = conflictCheck(ctx, serverId, `attaching volume ${volumeId} to`);
  let races = 0;
  const attempt = async (): Promise<void> => {
    try {
      await ctx.withLock(`server:${serverId}`, () => ctx.withLock(`volume:${volumeId}`, send));
    } catch (error) {
      if (isConflict(error) && !(await deviceIsBeingFreed(ctx, ref))) await checkConflict(error);
      if (!hasStatus(error, 400)) throw error;
      // An earlier request of ours has arrived late.
      if (await nova.attachment(serverId, volumeId)) return;
      const volume = await cinderApi(ctx.cloud).volume(volumeId);
      if (volume) refuseIfOffered(volume);
      if (volume && isBusy(volume) && (await shelvedServersOf(ctx, volume)).length === 0) {
        throw new VolumeNotReady(`the volume is ${volume.status}`);
      }
      const usable = volume?.status === 'available' || volume?.multiattach;
      throw usable && ++races <= RACES_ALLOWED ? new VolumeNotReady(error.message) : error;
    }
  };
  const isRetryable = (error: unknown): boolean => error instanceof VolumeNotReady || isConflict(error);
  await ctx.retry(`Nova to accept attaching volume ${volumeId} to server ${serverId}`, isRetryable, attempt);
}

/** Nova also answers 409 if another volume has the device name. Throws unless that volume may be on its way out. */
async function deviceIsBeingFreed(ctx: Context, { serverId, volumeId, device }: AttachmentRef): Promise<boolean> {
  if (!device) return false;
  const attachments = await novaApi(ctx.cloud).attachments(serverId);
  const holder = attachments.find((each) => each.device === device && each.volumeId !== volumeId);
  const volume = holder && (await cinderApi(ctx.cloud).volume(holder.volumeId));
  if (!volume) return false;
  if (volume.status !== 'in-use' && (await shelvedServersOf(ctx, volume)).length === 0) return true;
  throw new ResourceFailure(`${device} of server ${serverId} is taken by volume ${volume.id}`);
}

export async function awaitAttached(ctx: Context, { serverId, volumeId }: AttachmentRef): Promise<void> {
  const start = ctx.clock.now();
  await ctx.until(`volume ${volumeId} to attach to server ${serverId}`, async () => {
    const volume = await ctx.cloud.poll(volumePolls, volumeId);
    if (!volume) throw new ResourceFailure(`volume ${volumeId} was deleted while it was being attached`);
    if (isBroken(volume)) throw new ResourceFailure(`volume ${volumeId} is ${volume.status}`);
    if (isAttachedTo(volume, serverId)) return true;
    const shelved = ctx.clock.now() - start > USUAL_RESERVATION ? await shelvedServersOf(ctx, volume) : [];
    if (shelved.some(({ id }) => id === serverId)) return true;
    // If the attach fails on the host, Nova reports no error and only drops its record of the attachment.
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
  // An interrupted attempt may have requested a detach, which cannot be cancelled.
  const settled = await ctx.until(`a detach of volume ${volumeId} to end`, async () => {
    if (!(await novaApi(ctx.cloud).attachment(serverId, volumeId))) return 'detached';
    const volume = await cinderApi(ctx.cloud).volume(volumeId);
    const isLeaving = volume?.status === 'detaching' || volume?.status === 'available';
    return isLeaving ? pending(`the volume is ${volume.status}`) : 'attached';
  });
  if (settled === 'detached') await requestAttach(ctx, ref);
  await awaitAttached(ctx, ref);
}

/**
 * Ends when neither Cinder nor Nova shows the attachment. A server or volume that is gone counts as detached.
 * `serverGoes` says that the server is about to be deleted, which frees a volume that cannot be detached.
 */
export async function detachVolume(ctx: Context, ref: AttachmentRef, { serverGoes = false } = {}): Promise<void> {
  const { serverId, volumeId } = ref;
  const checkConflict = conflictCheck(ctx, serverId, `detaching volume ${volumeId} from`);
  let mustSend = true;
  await ctx.until(`volume ${volumeId} to detach from server ${serverId}`, async () => {
    const refusal = mustSend ? await requestDetach(ctx, ref) : undefined;
    if (refusal?.status === 409) {
      try {
        await checkConflict(refusal);
        // There is no point in waiting for a server to leave ERROR once the stack has recorded it as failed.
        if (ctx.peer(serverId)?.status === 'FAILED') await deleteIfFailedAndOutgoing(ctx, serverId);
      } catch (error) {
        if (!(error instanceof LastingConflict)) throw error;
        if (!(await deleteIfFailedAndOutgoing(ctx, serverId))) {
          if (serverGoes && !deletesWithServer(error.server, volumeId)) return true;
          throw error;
        }
      }
      return pending(refusal.message);
    }
    const volume = await ctx.cloud.poll(volumePolls, volumeId);
    if (!volume || volume.status === 'deleting') return true;
    const isAttached = isAttachedTo(volume, serverId);
    if (isBroken(volume) && isAttached) {
      if (serverGoes) return true;
      throw new ResourceFailure(
        `volume ${volumeId} is ${volume.status}, and cannot be detached until an administrator resets its state`,
      );
    }
    // If the detach fails on the host, the volume silently returns to in-use. A shelved server's volume is reserved.
    mustSend = isAttached ? volume.status === 'in-use' : volume.status === 'reserved';
    if (mustSend && refusal) await refuseRootDisk(ctx, ref);
    const isMoving = ['reserved', 'attaching', 'detaching'].includes(volume.status);
    if (isAttached || (isMoving && (await shelvedServersOf(ctx, volume)).length === 0)) {
      return pending(`the volume is ${volume.status}${refusal ? ` (${refusal.message})` : ''}`);
    }
    return !(await novaApi(ctx.cloud).attachment(serverId, volumeId)) || pending('Nova still lists the attachment');
  });
}

/** Nova detaches nothing from a server in ERROR, so one that is due to be deleted goes now. Returns whether it did. */
async function deleteIfFailedAndOutgoing(ctx: Context, serverId: string): Promise<boolean> {
  const nova = novaApi(ctx.cloud);
  const server = ctx.peer(serverId)?.outgoing ? await nova.server(serverId) : undefined;
  if (!server || !hasFailed(server)) return false;
  if (server['os-extended-volumes:volumes_attached'].some((disk) => disk.delete_on_termination)) return false;
  try {
    await nova.deleteServer(serverId);
    ctx.note(`server ${serverId} is in ERROR, so it is deleted now to free its volumes`);
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
  }
  return true;
}

export const deletesWithServer = (server: Server, volumeId: string): boolean =>
  server['os-extended-volumes:volumes_attached'].some((disk) => disk.id === volumeId && disk.delete_on_termination);

/** Returns Nova's 400 or 409, if it answers with one. A 404 means that there is nothing to detach. */
async function requestDetach(ctx: Context, ref: AttachmentRef): Promise<CloudError | undefined> {
  const { serverId, volumeId } = ref;
  const send = (): Promise<void> =>
    novaApi(ctx.cloud)
      .detachVolume(serverId, volumeId)
      .catch((error: unknown) => detachIfShelved(ctx, ref, error));
  try {
    await ctx.withLock(`server:${serverId}`, send);
    return undefined;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    if (hasStatus(error, 400, 409)) return error;
    throw error;
  }
}

/**
 * A shelved server needs a later microversion. That is not the first choice, because with it Nova deletes a volume that
 * has `delete_on_termination` instead of only detaching it.
 */
async function detachIfShelved(ctx: Context, ref: AttachmentRef, error: unknown): Promise<void> {
  const { serverId, volumeId } = ref;
  const nova = novaApi(ctx.cloud);
  const server = isConflict(error) && error.reason.includes('vm_state') ? await nova.server(serverId) : undefined;
  if (!server || !isShelved(server) || !(await nova.supports(NOVA.volumesWhileShelved))) throw error;
  if (deletesWithServer(server, volumeId)) {
    await refuseRootDisk(ctx, ref);
    await keepVolume(ctx, ref);
  }
  await nova.detachVolume(serverId, volumeId, NOVA.volumesWhileShelved);
}

/** Clears an attachment's `delete_on_termination`, before a step that would otherwise destroy the volume. */
export async function keepVolume(ctx: Context, { serverId, volumeId }: AttachmentRef): Promise<void> {
  const nova = novaApi(ctx.cloud);
  if (await nova.supports(NOVA.deleteOnTerminationUpdate)) return nova.keepVolumeOnTermination(serverId, volumeId);
  throw new ResourceFailure(
    `volume ${volumeId} would be lost if it left server ${serverId} now: it has delete_on_termination, which this ` +
      `cloud's Nova cannot clear (that needs API version ${NOVA.deleteOnTerminationUpdate})`,
  );
}

/** True for the first disk of a bus: `/dev/vda`, `sda`, `xvda`. */
export const isRootDevice = (device: string | undefined): boolean => /^(\/dev\/)?x?[a-z]da$/.test(device ?? '');

async function refuseRootDisk(ctx: Context, { serverId, volumeId }: AttachmentRef): Promise<void> {
  const nova = novaApi(ctx.cloud);
  if (
    isRootDevice((await nova.attachment(serverId, volumeId))?.device) &&
    (await nova.server(serverId))?.image === ''
  ) {
    throw new ResourceFailure(`volume ${volumeId} is the root disk of server ${serverId} and cannot be detached`);
  }
}

/** Waits for Nova to free a volume of a server that has been deleted. */
export async function awaitReleased(ctx: Context, { serverId, volumeId }: AttachmentRef): Promise<void> {
  await ctx.until(`volume ${volumeId} to leave deleted server ${serverId}`, async () => {
    const volume = await ctx.cloud.poll(volumePolls, volumeId);
    return !volume || !isAttachedTo(volume, serverId) || pending(`the volume is ${volume.status}`);
  });
}
