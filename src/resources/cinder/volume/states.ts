import { cinderApi, type Volume, volumePolls } from '../../../openstack/cinder.ts';
import { novaApi, type Server } from '../../../openstack/nova.ts';
import { type Context, pending, ResourceFailure } from '../../../provider/context.ts';
import { remedyFor } from '../../nova/server/conflicts.ts';
import { isShelved, taskOf } from '../../nova/server/states.ts';

const isSettled = ({ status }: Volume): boolean => status === 'available' || status === 'in-use';

export const isBroken = ({ status }: Volume): boolean => status.startsWith('error');

/** True while Cinder works on the volume (creating, attaching, backing up), and also while it is reserved. */
export const isBusy = (volume: Volume): boolean => !isSettled(volume) && !isBroken(volume);

export const isAttachedTo = (volume: Volume, serverId: string): boolean =>
  volume.attachments.some((attachment) => attachment.server_id === serverId);

/** The shelved servers that the volume is reserved for. Such a reservation lasts until the server is unshelved. */
export async function shelvedServersOf(ctx: Context, volume: Volume): Promise<Server[]> {
  if (volume.status !== 'reserved') return [];
  const ids = await cinderApi(ctx.cloud).reservedFor(volume.id);
  const servers = await Promise.all(ids.map((id) => novaApi(ctx.cloud).server(id)));
  return servers.filter((server): server is Server => server !== undefined && isShelved(server) && !taskOf(server));
}

/** The status `awaiting-transfer` lasts until somebody accepts or deletes the transfer. */
export function refuseIfOffered({ id, status }: Volume): void {
  if (status !== 'awaiting-transfer') return;
  throw new ResourceFailure(`volume ${id} is offered to another project; delete its transfer request and try again`);
}

/**
 * Returns the volume once it is available or in use, or with `allowShelved` also reserved for a shelved server.
 * `what` follows "waiting for volume ID", like "to grow".
 */
export function awaitVolume(
  ctx: Context,
  id: string,
  what: string,
  { worthRetrying = false, allowShelved = false } = {},
): Promise<Volume> {
  return ctx.until(`volume ${id} ${what}`, async () => {
    const volume = await ctx.cloud.poll(volumePolls, id);
    if (!volume) throw new ResourceFailure(`volume ${id} has disappeared`);
    if (isBroken(volume)) {
      const explanation = await cinderApi(ctx.cloud).explanation(id);
      const message = `volume ${id} went to status ${volume.status}${explanation ? `: ${explanation}` : ''}`;
      throw new ResourceFailure(message, { worthRetrying });
    }
    refuseIfOffered(volume);
    const [shelved] = await shelvedServersOf(ctx, volume);
    if (shelved && !allowShelved) throw new ResourceFailure(`volume ${id} is reserved because ${remedyFor(shelved)}`);
    return shelved || isSettled(volume) ? volume : pending(`it is ${volume.status}`);
  });
}
