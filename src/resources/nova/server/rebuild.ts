import { cinderApi } from '../../../openstack/cinder.ts';
import { NOVA, novaApi, type Server } from '../../../openstack/nova.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Change } from '../../../provider/resource-type.ts';
import { whenAccepted } from './conflicts.ts';
import { personalityRequest } from './create.ts';
import { rootVolumeOf } from './disks.ts';
import type { ServerProperties } from './schema.ts';
import { awaitServer, hasFailed, isAtRest, statusOf } from './states.ts';
import { encodedUserData } from './user-data.ts';
import { digestOf, sendRecorded } from './write-only.ts';

/** Memo key: the digest of the user data of the last rebuild. */
const REBUILT_WITH = 'rebuilt-with';

/** Returns the rebuilt server, or nothing if no rebuild was called for. */
export async function rebuildIfDue(
  ctx: ObjectContext,
  known: Server,
  change: Change<ServerProperties>,
): Promise<Server | undefined> {
  const { before, after, changed } = change;
  const rebuildsForData =
    changed.has('user_data') && [after, ...change.attempted].some((each) => each.user_data_update_policy === 'REBUILD');
  if (!changed.has('image') && !rebuildsForData) return undefined;
  const isRebuilding = statusOf(known) === 'REBUILD';
  const server = isRebuilding
    ? await awaitServer(ctx, 'to be rebuilt', (live) => isAtRest(live) || hasFailed(live))
    : known;

  const hasData =
    !rebuildsForData || (ctx.memo.get(REBUILT_WITH) ?? digestOf(before.user_data)) === digestOf(after.user_data);
  const current = await imageOf(ctx, server);
  const image = (changed.has('image') && after.image) || current;
  // A server that was restored from this image before has written to its disk since.
  if (hasData && image === current && !hasFailed(server) && !change.restores) return isRebuilding ? server : undefined;

  const microversion = await rebuildVersion(ctx, {
    newData: !hasData,
    reimagesVolume: !server.image && image !== current,
  });
  const details = {
    imageRef: image,
    adminPass: after.admin_pass || undefined,
    preserve_ephemeral: after.image_update_policy === 'REBUILD_PRESERVE_EPHEMERAL' || undefined,
    user_data: hasData ? undefined : ((await encodedUserData(ctx, after)) ?? null),
    personality: microversion ? undefined : personalityRequest(after),
  };
  const send = (): Promise<void> => novaApi(ctx.cloud).act(ctx.id, 'rebuild', details, microversion);
  return ctx.withLock(`server:${ctx.id}`, async () => {
    await whenAccepted(
      ctx,
      'rebuilding',
      hasData ? send : () => sendRecorded(ctx, REBUILT_WITH, after.user_data, send),
    );
    return awaitServer(ctx, 'to be rebuilt', isAtRest);
  });
}

/** The image that the server's root disk was written from, whether that disk is local or a volume. */
async function imageOf(ctx: ObjectContext, server: Server): Promise<string | undefined> {
  if (server.image) return server.image.id;
  const root = await rootVolumeOf(ctx);
  return root && (await cinderApi(ctx.cloud).volume(root))?.volume_image_metadata?.image_id;
}

async function rebuildVersion(
  ctx: ObjectContext,
  { newData, reimagesVolume }: { newData: boolean; reimagesVolume: boolean },
): Promise<string | undefined> {
  if (!newData && !reimagesVolume) return undefined;
  const [microversion, what, policy] = reimagesVolume
    ? [NOVA.reimageBootVolume, 'a new image on a boot volume', 'image_update_policy']
    : [NOVA.userDataOnRebuild, 'new user data', 'user_data_update_policy'];
  if (await novaApi(ctx.cloud).supports(microversion)) return microversion;
  throw new ResourceFailure(
    `this cloud's Nova cannot rebuild a server with ${what} (API version ${microversion}); set ${policy} to REPLACE`,
  );
}
