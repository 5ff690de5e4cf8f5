import { createHash } from 'node:crypto';
import { cinderApi } from '../../../openstack/cinder.ts';
import { hasStatus } from '../../../openstack/errors.ts';
import { NOVA, novaApi, type Server } from '../../../openstack/nova.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Change } from '../../../provider/resource-type.ts';
import { personalityRequest } from './create.ts';
import { rootVolumeOf } from './disks.ts';
import type { ServerProperties } from './schema.ts';
import { awaitServer, hasFailed, isAtRest, statusOf, whenAccepted } from './states.ts';
import { encodedUserData } from './user-data.ts';

/** Memo key: the digest of the user data of the last rebuild. Nova shows user data only to administrators. */
const REBUILT_WITH = 'rebuilt-with';

const digestOf = ({ user_data }: ServerProperties): string => createHash('sha256').update(user_data).digest('hex');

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

  const hasData = !rebuildsForData || (ctx.memo.get(REBUILT_WITH) ?? digestOf(before)) === digestOf(after);
  const current = await imageOf(ctx, server);
  const image = (changed.has('image') && after.image) || current;
  if (hasData && image === current && !hasFailed(server)) return isRebuilding ? server : undefined;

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
  return ctx.withLock(`server:${ctx.id}`, async () => {
    await whenAccepted(ctx, 'rebuilding', async () => {
      const earlier = ctx.memo.get(REBUILT_WITH);
      if (!hasData) await ctx.memo.set(REBUILT_WITH, 'not known');
      try {
        await novaApi(ctx.cloud).act(ctx.id, 'rebuild', details, microversion);
      } catch (error) {
        if (!hasData && hasStatus(error, 400, 403, 409)) await ctx.memo.set(REBUILT_WITH, earlier);
        throw error;
      }
    });
    if (!hasData) await ctx.memo.set(REBUILT_WITH, digestOf(after));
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
