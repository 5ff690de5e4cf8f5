import { CINDER, cinderApi, type Volume } from '../../../openstack/cinder.ts';
import { hasStatus } from '../../../openstack/errors.ts';
import { novaApi } from '../../../openstack/nova.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Assessment, Change, Draft } from '../../../provider/resource-type.ts';
import { sameTextMap } from '../../text-map.ts';
import { attachVolume, deletesWithServer, detachVolume } from '../attach-detach.ts';
import { awaitBackup } from './backup.ts';
import { isReadOnly, markedMetadata, replaceMetadata, usersMetadata, withoutMarker } from './metadata.ts';
import type { VolumeProperties } from './schema.ts';
import { awaitVolume, shelvedServersOf } from './states.ts';

type Changed = ReadonlySet<keyof VolumeProperties>;
type Interrupted = { readonly serverId: string; readonly device: string; readonly deleteWithServer: boolean };

/** Memo key: the attachments that were removed for a change and have not been restored yet. */
const INTERRUPTED = 'interrupted-attachments';

/** A shelved server's volume can be renamed, and can be detached for a change. */
const SHELVED_TOO = { allowShelved: true };

export function assessVolume(change: {
  before: VolumeProperties;
  after: Draft<VolumeProperties>;
  changed: Changed;
}): Assessment {
  const { before, after, changed } = change;
  const growth = before.size && after.size ? after.size - before.size : 0;
  if (growth < 0) return { refuse: `a volume cannot shrink, here from ${before.size} GB to ${after.size} GB` };
  const restores = changed.has('backup_id') && (after.backup_id !== undefined || before.backup_id === undefined);
  return {
    irreversible: changed.has('size') ? 'a volume cannot shrink again' : undefined,
    dataLoss: restores ? 'the volume is overwritten from a backup' : undefined,
    downtime: restores || changed.has('read_only') ? 'an attached volume is detached meanwhile' : undefined,
  };
}

export async function updateVolume(ctx: ObjectContext, { after, changed }: Change<VolumeProperties>): Promise<Volume> {
  try {
    const volume = await applyChanges(ctx, after, changed);
    return withoutMarker((await reattach(ctx)) ?? volume);
  } catch (error) {
    // A change that Cinder refuses must not leave servers without their disk.
    if (hasStatus(error, 400, 403, 413)) await reattach(ctx);
    throw error;
  }
}

async function applyChanges(ctx: ObjectContext, after: VolumeProperties, changed: Changed): Promise<Volume> {
  let volume = await awaitVolume(ctx, ctx.id, 'to be ready for a change', SHELVED_TOO);
  if (after.volume_type && changed.has('volume_type')) volume = await retype(ctx, volume, after.volume_type);
  if (after.size && after.size > volume.size) volume = await extend(ctx, volume, after.size);
  // Only a rollback, or the repair of drift, asks for less.
  if (after.size && after.size < volume.size && changed.has('size')) {
    ctx.note(`volume ${ctx.id} stays at ${volume.size} GB: a volume cannot shrink`);
  }
  if (after.backup_id && changed.has('backup_id')) volume = await restore(ctx, volume, after.backup_id);
  if (changed.has('read_only')) volume = await setReadOnly(ctx, volume, after.read_only ?? false);
  const relabelled = (['name', 'description', 'metadata', 'backup_id'] as const).some((name) => changed.has(name));
  return relabelled ? setNameAndMetadata(ctx, volume, after) : volume;
}

export async function hasType(ctx: Context, volume: Volume, nameOrId: string): Promise<boolean> {
  if (volume.volume_type === nameOrId) return true;
  return volume.volume_type !== null && (await ctx.lookup('cinder.vtype', volume.volume_type)) === nameOrId;
}

async function retype(ctx: ObjectContext, volume: Volume, type: string): Promise<Volume> {
  if (await hasType(ctx, volume, type)) return volume;
  if (volume.status === 'reserved') await awaitVolume(ctx, ctx.id, 'to be ready for a new type');
  await cinderApi(ctx.cloud).act(ctx.id, 'os-retype', { new_type: type, migration_policy: 'never' });
  const retyped = await awaitVolume(ctx, ctx.id, `to change its type to ${type}`);
  if (await hasType(ctx, retyped, type)) return retyped;
  throw new ResourceFailure(`Cinder could not change the type of volume ${ctx.id} to ${type} without migrating it`);
}

async function extend(ctx: ObjectContext, volume: Volume, size: number): Promise<Volume> {
  if (!(await extendAttached(ctx, volume, size))) {
    await detachAll(ctx, volume);
    await cinderApi(ctx.cloud).act(ctx.id, 'os-extend', { new_size: size });
  }
  const extended = await awaitVolume(ctx, ctx.id, `to grow to ${size} GB`);
  if (extended.size >= size) return extended;
  throw new ResourceFailure(`Cinder could not extend volume ${ctx.id} from ${extended.size} GB to ${size} GB`);
}

/** Tries to extend the volume while attached. False if Cinder's version, policy or backend does not allow that. */
async function extendAttached(ctx: ObjectContext, volume: Volume, size: number): Promise<boolean> {
  const cinder = cinderApi(ctx.cloud);
  if (volume.status !== 'in-use' || !(await cinder.supports(CINDER.extendAttached))) return false;
  try {
    await cinder.act(ctx.id, 'os-extend', { new_size: size }, CINDER.extendAttached);
    return true;
  } catch (error) {
    if (hasStatus(error, 400, 403)) return false;
    throw error;
  }
}

export async function restore(ctx: ObjectContext, volume: Volume, backupId: string): Promise<Volume> {
  const cinder = cinderApi(ctx.cloud);
  await detachAll(ctx, volume);
  // A backup is restored to one volume at a time.
  return ctx.withLock(`backup:${backupId}`, async () => {
    await awaitBackup(ctx, backupId);
    await cinder.restoreBackup(backupId, ctx.id);
    return awaitVolume(ctx, ctx.id, `to be restored from backup ${backupId}`);
  });
}

export async function setReadOnly(ctx: ObjectContext, volume: Volume, readonly: boolean): Promise<Volume> {
  if (isReadOnly(volume) === readonly) return volume;
  await detachAll(ctx, volume);
  await cinderApi(ctx.cloud).act(ctx.id, 'os-update_readonly_flag', { readonly });
  return awaitVolume(ctx, ctx.id, 'to change its access mode');
}

/** Sets name, description and metadata, which a restored backup overwrites with those of its source. */
export async function setNameAndMetadata(
  ctx: ObjectContext,
  volume: Volume,
  properties: VolumeProperties,
): Promise<Volume> {
  const cinder = cinderApi(ctx.cloud);
  const texts = { name: properties.name || ctx.physicalName, description: properties.description ?? '' };
  const metadata = markedMetadata(ctx, properties.metadata);
  const renames = texts.name !== volume.name || texts.description !== (volume.description ?? '');
  const changesMetadata = !sameTextMap(metadata, usersMetadata(volume, metadata));
  if (renames) await cinder.updateVolume(ctx.id, texts);
  if (changesMetadata) await replaceMetadata(ctx, volume, metadata);
  return renames || changesMetadata
    ? awaitVolume(ctx, ctx.id, 'to show its new name and metadata', SHELVED_TOO)
    : volume;
}

async function detachAll(ctx: ObjectContext, volume: Volume): Promise<void> {
  const nova = novaApi(ctx.cloud);
  const shelved = (await shelvedServersOf(ctx, volume)).map(({ id }) => ({ server_id: id, device: undefined }));
  for (const { server_id: serverId, device: shown } of [...volume.attachments, ...shelved]) {
    const known = ctx.memo.get<Interrupted[]>(INTERRUPTED) ?? [];
    if (!known.some((each) => each.serverId === serverId)) {
      const server = await nova.server(serverId);
      const deleteWithServer = server !== undefined && deletesWithServer(server, ctx.id);
      const device = shown ?? (await nova.attachment(serverId, ctx.id))?.device ?? '';
      await ctx.memo.set(INTERRUPTED, [...known, { serverId, device, deleteWithServer }]);
    }
    await detachVolume(ctx, { serverId, volumeId: ctx.id });
  }
}

/** Restores the interrupted attachments. Returns the volume, or undefined if there were none. */
async function reattach(ctx: ObjectContext): Promise<Volume | undefined> {
  const interrupted = ctx.memo.get<Interrupted[]>(INTERRUPTED);
  if (!interrupted) return undefined;
  for (const attachment of interrupted) {
    const serverExists = await novaApi(ctx.cloud).server(attachment.serverId);
    if (serverExists) await attachVolume(ctx, { ...attachment, volumeId: ctx.id });
  }
  await ctx.memo.set(INTERRUPTED, undefined);
  return awaitVolume(ctx, ctx.id, 'to be in use again', SHELVED_TOO);
}
