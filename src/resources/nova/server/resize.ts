import { hasStatus } from '../../../openstack/errors.ts';
import { novaApi, type Server } from '../../../openstack/nova.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { isBusy, whenAccepted } from './conflicts.ts';
import { awaitServer, currentServer, isAtRest, isIdleIn, statusOf } from './states.ts';

/** Waits out a resize that is under way, and confirms it unless the cloud does that by itself. */
async function settleResize(
  ctx: ObjectContext,
  hasEnded = isIdleIn('ACTIVE', 'SHUTOFF', 'VERIFY_RESIZE'),
): Promise<Server> {
  const server = await awaitServer(ctx, 'to finish resizing', hasEnded);
  if (statusOf(server) !== 'VERIFY_RESIZE') return server;
  await whenAccepted(ctx, 'confirming the resize of', async () => {
    try {
      await novaApi(ctx.cloud).act(ctx.id, 'confirmResize');
    } catch (error) {
      if (!hasStatus(error, 400, 409)) throw error;
      // A 400 means that it is being confirmed already, by an earlier attempt or by the cloud.
      if (error.status === 409 && statusOf(await currentServer(ctx)) === 'VERIFY_RESIZE') throw error;
    }
  });
  return awaitServer(ctx, 'to confirm its resize', isAtRest);
}

/** Explains a resize to a smaller disk. Nova either rejects one with a message about the image, or silently undoes it. */
async function refuseShrinking(ctx: ObjectContext, server: Server, flavorId: string): Promise<void> {
  if (!server.image) return;
  const nova = novaApi(ctx.cloud);
  const [from, to] = await Promise.all([nova.flavor(server.flavor.id), nova.flavor(flavorId)]);
  if (!from || !to || to.disk >= from.disk) return;
  throw new ResourceFailure(
    `Nova did not resize server ${ctx.id} to ${to.name}: its root disk cannot shrink from ${from.disk} GB to ` +
      `${to.disk} GB. With flavor_update_policy REPLACE a new server would take its place`,
  );
}

/** A resize that finds no host ends without an error, so success is judged by the server's flavor. */
export async function resize(ctx: ObjectContext, known: Server, flavor: string): Promise<Server> {
  // Any temporary status, such as REBOOT, may hide a resize that an earlier attempt began.
  const server =
    isBusy(known) || statusOf(known) === 'VERIFY_RESIZE' ? await settleResize(ctx, (live) => !isBusy(live)) : known;
  if (server.flavor.id === flavor) return server;
  try {
    await whenAccepted(ctx, 'resizing', () => novaApi(ctx.cloud).act(ctx.id, 'resize', { flavorRef: flavor }));
  } catch (error) {
    if (hasStatus(error, 400)) await refuseShrinking(ctx, server, flavor);
    throw error;
  }
  const resized = await settleResize(ctx);
  if (resized.flavor.id === flavor) return resized;
  await refuseShrinking(ctx, resized, flavor);
  throw new ResourceFailure(
    `Nova found no host on which to resize server ${ctx.id}: it keeps flavor ${resized.flavor.id}`,
  );
}
