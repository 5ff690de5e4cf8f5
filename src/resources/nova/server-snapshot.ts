import { type ObjectContext, pending, ResourceFailure } from '../../engine/context.ts';
import { cinderApi } from '../../openstack/cinder.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import { ignoreNotFound } from '../../openstack/errors.ts';
import { glanceApi, type Image } from '../../openstack/glance.ts';
import { novaApi } from '../../openstack/nova.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { awaitServer, hasFailed, taskOf, whenAccepted } from './server-states.ts';

/** The image property by which a second try finds the first one's image. */
const TAG_PROPERTY = 'brazier_snapshot';

export async function snapshotServer(ctx: ObjectContext, tag: string): Promise<JsonObject> {
  const query = { [TAG_PROPERTY]: tag };
  const earlier = await ctx.cloud.service('glance').list<Image>('/images', 'images', { query });
  const id =
    earlier.find((image) => image[TAG_PROPERTY] === tag)?.id ??
    (await whenAccepted(ctx, 'a snapshot of', () => novaApi(ctx.cloud).createImage(ctx.id, ctx.physicalName, query)));
  const image = await ctx.until(`image ${id} to be saved`, async () => {
    const live = await ignoreNotFound(glanceApi(ctx.cloud).get(id));
    if (!live || ['killed', 'deleted'].includes(live.status)) {
      throw new ResourceFailure(`Nova could not save server ${ctx.id} as image ${id}`);
    }
    return live.status === 'active' ? live : pending(`it is ${live.status}`);
  });
  // The image of a server whose root disk is a volume only names a snapshot of each of its volumes.
  const mappings = JSON.parse(String(image.block_device_mapping ?? '[]')) as { snapshot_id?: string }[];
  const volumeSnapshots = mappings.flatMap(({ snapshot_id }) => snapshot_id || []);
  for (const snapshotId of volumeSnapshots) await awaitVolumeSnapshot(ctx, snapshotId);
  await awaitServer(ctx, 'to finish its snapshot', (server) => !taskOf(server)?.startsWith('image_'));
  return { snapshot_image_id: id, volume_snapshots: volumeSnapshots };
}

async function awaitVolumeSnapshot(ctx: ObjectContext, id: string): Promise<void> {
  await ctx.until(`snapshot ${id} to be available`, async () => {
    const status = (await cinderApi(ctx.cloud).copy('snapshot', id))?.status ?? 'gone';
    if (status === 'gone' || status === 'error') throw new ResourceFailure(`snapshot ${id} of server ${ctx.id} failed`);
    return status === 'available' || pending(`it is ${status}`);
  });
}

const volumeSnapshotsOf = ({ volume_snapshots }: JsonObject): readonly string[] =>
  Array.isArray(volume_snapshots) ? volume_snapshots : [];

export async function deleteServerSnapshot(cloud: Cloud, snapshot: JsonObject): Promise<void> {
  const cinder = cinderApi(cloud);
  await ignoreNotFound(cloud.service('glance').delete(`/images/${snapshot.snapshot_image_id}`));
  for (const id of volumeSnapshotsOf(snapshot)) {
    const status = (await cinder.copy('snapshot', id))?.status;
    if (status && status !== 'deleting') await ignoreNotFound(cinder.deleteCopy('snapshot', id));
  }
}

export function serverFromSnapshot(snapshot: JsonObject): JsonObject {
  // Such an image brings its own mapping of every volume.
  const disks = volumeSnapshotsOf(snapshot).length > 0 && {
    block_device_mapping: undefined,
    block_device_mapping_v2: undefined,
  };
  return { image: snapshot.snapshot_image_id, ...disks };
}

export async function preserveServer(ctx: ObjectContext): Promise<void> {
  const server = await novaApi(ctx.cloud).server(ctx.id);
  if (!server || taskOf(server) === 'deleting' || !server['OS-SRV-USG:launched_at']) return;
  if (hasFailed(server)) {
    ctx.note(`no image of server ${ctx.id} is kept: Nova makes none of a server in ERROR`);
    return;
  }
  const { snapshot_image_id } = await snapshotServer(ctx, `last-state-of-${ctx.id}`);
  ctx.note(`server ${ctx.id} is kept as image ${snapshot_image_id}`);
}
