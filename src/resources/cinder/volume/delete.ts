import { cinderApi, type Volume, volumePolls } from '../../../openstack/cinder.ts';
import { type CloudError, hasStatus, isNotFound } from '../../../openstack/errors.ts';
import { novaApi } from '../../../openstack/nova.ts';
import { type ObjectContext, type Pending, pending, ResourceFailure } from '../../../provider/context.ts';
import { isBusy, refuseIfOffered, shelvedServersOf } from './states.ts';

/** The cause of a refusal may have ended just before the volume was read, so an unexplained refusal is retried. */
const UNEXPLAINED_REFUSALS_ALLOWED = 2;

export async function deleteVolume(ctx: ObjectContext): Promise<void> {
  if ((await requestDelete(ctx)) === 'gone') return;
  await ctx.until(`volume ${ctx.id} to be deleted`, async () => {
    const volume = await ctx.cloud.poll(volumePolls, ctx.id);
    if (volume?.status === 'error_deleting') throw new ResourceFailure(`Cinder failed to delete volume ${ctx.id}`);
    return !volume || pending(`it is ${volume.status}`);
  });
}

function requestDelete(ctx: ObjectContext): Promise<'accepted' | 'gone'> {
  const cinder = cinderApi(ctx.cloud);
  let unexplained = 0;
  return ctx.until<'accepted' | 'gone'>(`Cinder to accept deleting volume ${ctx.id}`, async () => {
    let refusal: CloudError;
    try {
      await cinder.deleteVolume(ctx.id);
      return 'accepted';
    } catch (error) {
      if (isNotFound(error)) return 'gone';
      if (!hasStatus(error, 400)) throw error;
      refusal = error;
    }
    // Cinder gives the same message for every obstacle, so the cause has to be read from the volume.
    const volume = await cinder.volume(ctx.id);
    if (!volume) return 'gone';
    if (volume.status === 'deleting' || volume.status === 'error_deleting') return 'accepted';
    const obstacle = await temporaryObstacle(ctx, volume);
    if (!obstacle && ++unexplained > UNEXPLAINED_REFUSALS_ALLOWED) throw refusal;
    return obstacle ?? pending(refusal.message);
  });
}

/** Describes an obstacle that will end by itself, and throws for one that will not. */
async function temporaryObstacle(ctx: ObjectContext, volume: Volume): Promise<Pending | undefined> {
  const blocked = (reason: string): Error => new ResourceFailure(`volume ${volume.id} cannot be deleted: ${reason}`);
  refuseIfOffered(volume);
  const shelved = (await shelvedServersOf(ctx, volume)).map(({ id }) => id);
  if (isBusy(volume) && shelved.length === 0) return pending(`it is ${volume.status}`);
  const serverIds = [...volume.attachments.map(({ server_id }) => server_id), ...shelved];
  for (const serverId of serverIds) {
    const server = ctx.peer(serverId)?.outgoing ? undefined : await novaApi(ctx.cloud).server(serverId);
    if (server && server['OS-EXT-STS:task_state'] !== 'deleting') {
      throw blocked(`it is attached to server ${server.name} (${serverId})`);
    }
  }
  if (serverIds.length > 0) return pending(`it is still attached to server ${serverIds[0]}`);
  if (volume.consistencygroup_id) throw blocked(`it belongs to group ${volume.consistencygroup_id}`);
  const snapshots = await cinderApi(ctx.cloud).copiesOf('snapshot', volume.id);
  const staying = snapshots.filter(({ status }) => status !== 'deleting');
  if (staying.length > 0) throw blocked(`it has snapshots (${staying.map(({ id }) => id).join(', ')})`);
  return snapshots.length > 0 ? pending('its snapshots are being deleted') : undefined;
}
