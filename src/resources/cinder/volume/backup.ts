import { cinderApi } from '../../../openstack/cinder.ts';
import type { Cloud } from '../../../openstack/cloud.ts';
import { ignoreNotFound } from '../../../openstack/errors.ts';
import { type Context, type ObjectContext, type Pending, pending, ResourceFailure } from '../../../provider/context.ts';
import { awaitVolume } from './states.ts';

export async function awaitBackup(ctx: Context, id: string): Promise<void> {
  await ctx.until(`backup ${id} to be available`, async () => {
    const backup = await cinderApi(ctx.cloud).copy('backup', id);
    if (!backup) throw new ResourceFailure(`there is no backup ${id}`);
    if (backup.status.startsWith('error')) {
      throw new ResourceFailure(`backup ${id} failed: ${backup.fail_reason ?? backup.status}`);
    }
    return backup.status === 'available' || pending(`it is ${backup.status}`);
  });
}

/** Returns the backup's id. `tag` becomes its description, by which a repeated attempt finds it. */
export async function backUp(ctx: Context, volumeId: string, tag: string): Promise<string> {
  const cinder = cinderApi(ctx.cloud);
  await awaitVolume(ctx, volumeId, 'to be ready for a backup');
  const backups = await cinder.copiesOf('backup', volumeId);
  const id =
    backups.find(({ description, status }) => description === tag && status !== 'error')?.id ??
    (await cinder.createBackup({ volume_id: volumeId, name: ctx.physicalName, description: tag, force: true }));
  await awaitBackup(ctx, id);
  return id;
}

export async function deleteBackup(cloud: Cloud, id: string): Promise<Pending | undefined> {
  const cinder = cinderApi(cloud);
  const backup = await cinder.copy('backup', id);
  if (!backup) return undefined;
  if (backup.status === 'error_deleting')
    throw new ResourceFailure(`Cinder failed to delete backup ${id}: ${backup.fail_reason ?? 'it gives no reason'}`);
  if (backup.status !== 'deleting') await ignoreNotFound(cinder.deleteCopy('backup', id));
  return pending(`backup ${id} is ${backup.status}`);
}

/** A volume that is gone, or whose creation failed, has no data to keep. */
export async function preserveVolume(ctx: ObjectContext): Promise<void> {
  const volume = await cinderApi(ctx.cloud).volume(ctx.id);
  if (!volume || volume.status === 'deleting' || volume.status === 'error') return;
  ctx.note(`volume ${ctx.id} is kept as backup ${await backUp(ctx, ctx.id, `Last state of volume ${ctx.id}`)}`);
}
