import { cinderApi, type Volume, volumePolls } from '../../../openstack/cinder.ts';
import { type Context, pending, ResourceFailure } from '../../../provider/context.ts';

const isSettled = ({ status }: Volume): boolean => status === 'available' || status === 'in-use';

export const isBroken = ({ status }: Volume): boolean => status.startsWith('error');

/** True while Cinder works on the volume: creating, attaching, backing up, extending and so on. */
export const isBusy = (volume: Volume): boolean => !isSettled(volume) && !isBroken(volume);

export const isAttachedTo = (volume: Volume, serverId: string): boolean =>
  volume.attachments.some((attachment) => attachment.server_id === serverId);

/** The volume once it is available or in use. `what` follows "waiting for volume ID": "to grow". */
export function awaitVolume(ctx: Context, id: string, what: string, { worthRetrying = false } = {}): Promise<Volume> {
  return ctx.until(`volume ${id} ${what}`, async () => {
    const volume = await ctx.cloud.poll(volumePolls, id);
    if (!volume) throw new ResourceFailure(`volume ${id} has disappeared`);
    if (isBroken(volume)) {
      const explanation = await cinderApi(ctx.cloud).explanation(id);
      const message = `volume ${id} went to status ${volume.status}${explanation ? `: ${explanation}` : ''}`;
      throw new ResourceFailure(message, { worthRetrying });
    }
    return isSettled(volume) ? volume : pending(`it is ${volume.status}`);
  });
}
