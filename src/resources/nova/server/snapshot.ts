import { cinderApi } from '../../../openstack/cinder.ts';
import type { Cloud } from '../../../openstack/cloud.ts';
import { ignoreNotFound } from '../../../openstack/errors.ts';
import { glanceApi, type Image } from '../../../openstack/glance.ts';
import { novaApi } from '../../../openstack/nova.ts';
import { type Context, type ObjectContext, type Pending, pending, ResourceFailure } from '../../../provider/context.ts';
import type { LeafType } from '../../../provider/resource-type.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { toPlain } from '../../../template/value/plain.ts';
import type { Value } from '../../../template/value/value.ts';
import { backUp, deleteBackup } from '../../cinder/volume/backup.ts';
import { volume } from '../../cinder/volume/volume.ts';
import { whenAccepted } from './conflicts.ts';
import { type Disk, disksOf, isBootDisk, rootVolumeOf } from './disks.ts';
import type { ServerProperties } from './schema.ts';
import { awaitServer, hasFailed, taskOf } from './states.ts';

// A server's snapshot is a copy of its root disk: an image, or a Cinder backup if the root disk is a volume. Nova's own
// image of a volume-backed server consists of Cinder snapshots, which would block the deletion of their volumes.

/** The image property by which a repeated attempt finds the image of an earlier one. */
const TAG_PROPERTY = 'brazier_snapshot';

async function saveImage(ctx: ObjectContext, tag: string): Promise<string> {
  const query = { [TAG_PROPERTY]: tag };
  const earlier = await ctx.cloud.service('glance').list<Image>('/images', 'images', { query });
  const id =
    earlier.find((image) => image[TAG_PROPERTY] === tag)?.id ??
    (await whenAccepted(ctx, 'a snapshot of', () => novaApi(ctx.cloud).createImage(ctx.id, ctx.physicalName, query)));
  await ctx.until(`image ${id} to be saved`, async () => {
    const live = await ignoreNotFound(glanceApi(ctx.cloud).get(id));
    if (!live || ['killed', 'deleted'].includes(live.status)) {
      throw new ResourceFailure(`Nova could not save server ${ctx.id} as image ${id}`);
    }
    return live.status === 'active' || pending(`it is ${live.status}`);
  });
  await awaitServer(ctx, 'to finish its snapshot', (server) => !taskOf(server)?.startsWith('image_'));
  return id;
}

async function backUpRoot(ctx: ObjectContext, tag: string): Promise<string> {
  const root = await rootVolumeOf(ctx);
  if (!root) throw new ResourceFailure(`Nova does not show the root volume of server ${ctx.id}`);
  return backUp(ctx, root, tag);
}

export async function snapshotServer(
  ctx: ObjectContext,
  properties: ServerProperties,
  tag: string,
): Promise<JsonObject | undefined> {
  const root = disksOf(properties).find(isBootDisk);
  if (!root) return { snapshot_image_id: await saveImage(ctx, tag) };
  // A volume that the template supplies is backed up by its own resource.
  return root.volume_id ? undefined : { backup_id: await backUpRoot(ctx, tag) };
}

export async function deleteServerSnapshot(cloud: Cloud, snapshot: JsonObject): Promise<Pending | undefined> {
  if (snapshot.backup_id) return deleteBackup(cloud, String(snapshot.backup_id));
  await ignoreNotFound(cloud.service('glance').delete(`/images/${snapshot.snapshot_image_id}`));
  return undefined;
}

export const serverFromSnapshot = ({ backup_id, snapshot_image_id }: JsonObject): JsonObject =>
  backup_id ? { root_backup: backup_id } : { image: snapshot_image_id };

/** Nova rebuilds a server from an image, but can fill its root volume from no backup. */
export const restoresByRebuild = ({ backup_id }: JsonObject): boolean => backup_id === undefined;

/** A root volume restored from a backup. It outlives its server, because the original had no `delete_on_termination`. */
export const lastingVolume: LeafType = { ...volume, type: 'Brazier::LastingVolume', delete: undefined };

async function restoreOwnRoot(ctx: Context, properties: ServerProperties, root: Disk): Promise<string | undefined> {
  // This property is not in the schema, so it arrives as a template value.
  const { root_backup } = properties as { root_backup?: Value };
  if (!root_backup) return undefined;
  const wanted = { backup_id: toPlain(root_backup), volume_type: root.volume_type || undefined };
  return ctx.parts.ensure('root', root.delete_on_termination ? volume : lastingVolume, wanted);
}

/** The root volume, ready to boot from, if the stack fills it from a backup. */
export async function restoreRootVolume(ctx: Context, properties: ServerProperties): Promise<string | undefined> {
  const root = disksOf(properties).find(isBootDisk);
  if (!root) return undefined;
  const isRestored = root.volume_id && ctx.peer(root.volume_id)?.properties.backup_id;
  const id = isRestored ? root.volume_id : await restoreOwnRoot(ctx, properties, root);
  // Not every backup driver restores the bootable flag.
  if (id) await cinderApi(ctx.cloud).act(id, 'os-set_bootable', { bootable: true });
  return id;
}

export async function preserveServer(ctx: ObjectContext, properties: ServerProperties): Promise<void> {
  const server = await novaApi(ctx.cloud).server(ctx.id);
  if (!server || taskOf(server) === 'deleting' || !server['OS-SRV-USG:launched_at']) return;
  const tag = `last-state-of-${ctx.id}`;
  if (disksOf(properties).some(isBootDisk)) {
    ctx.note(`the root volume of server ${ctx.id} is kept as backup ${await backUpRoot(ctx, tag)}`);
  } else if (hasFailed(server)) ctx.note(`no image of server ${ctx.id} is kept: Nova makes none of a server in ERROR`);
  else ctx.note(`server ${ctx.id} is kept as image ${await saveImage(ctx, tag)}`);
}
