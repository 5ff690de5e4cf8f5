import { cinderApi, type Volume } from '../../../openstack/cinder.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { labelOn, MARKER_KEY } from '../../../provider/labels.ts';
import { defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { plainTextMap, sameTextMap } from '../../text-map.ts';
import { backUp, deleteBackup, preserveVolume } from './backup.ts';
import { deleteVolume } from './delete.ts';
import { isReadOnly, markedMetadata, relabelVolume, usersMetadata, withoutMarker } from './metadata.ts';
import { type VolumeProperties, validateVolume, volumeAttributes, volumeProperties } from './schema.ts';
import { awaitVolume, isBroken } from './states.ts';
import { assessVolume, hasType, restore, setNameAndMetadata, setReadOnly, updateVolume } from './update.ts';

export async function createVolume(ctx: Context, properties: VolumeProperties): Promise<string> {
  const { backup_id, snapshot_id, source_volid, image, scheduler_hints } = properties;
  const cinder = cinderApi(ctx.cloud);
  // Restoring to a new volume would leave it without a marker, so an empty one is made first.
  const backup = backup_id ? await cinder.copy('backup', backup_id) : undefined;
  if (backup_id && !backup) throw new ResourceFailure(`there is no backup ${backup_id}`);
  if (source_volid && !backup) await awaitVolume(ctx, source_volid, 'to be ready for cloning');
  const source = backup
    ? { size: Math.max(backup.size, properties.size ?? 0) }
    : {
        size: properties.size ?? null,
        snapshot_id: snapshot_id || undefined,
        source_volid: source_volid || undefined,
        imageRef: image || undefined,
      };
  return cinder.createVolume({
    volume: {
      ...source,
      name: properties.name || ctx.physicalName,
      description: properties.description,
      availability_zone: properties.availability_zone || undefined,
      volume_type: properties.volume_type || undefined,
      metadata: markedMetadata(ctx, properties.metadata),
    },
    'OS-SCH-HNT:scheduler_hints': scheduler_hints,
  });
}

export async function finishVolume(ctx: ObjectContext, properties: VolumeProperties): Promise<Volume> {
  let volume = await awaitVolume(ctx, ctx.id, 'to be created', { worthRetrying: true });
  if (properties.multiattach && !volume.multiattach) {
    throw new ResourceFailure(`multiattach needs a volume_type that allows it, and ${volume.volume_type} does not`);
  }
  if (properties.backup_id)
    volume = await setNameAndMetadata(ctx, await restore(ctx, volume, properties.backup_id), properties);
  if (properties.read_only) volume = await setReadOnly(ctx, volume, true);
  return withoutMarker(volume);
}

/** The handlers that need no properties, for every type that is a volume. */
export const volumeLifecycle = {
  service: 'cinder',
  recover: async (ctx) => (await cinderApi(ctx.cloud).volumesWith(MARKER_KEY, ctx.marker)).map(({ id }) => id),
  delete: deleteVolume,
  preserve: preserveVolume,
  relabel: relabelVolume,
  async readLabel(ctx) {
    const volume = await cinderApi(ctx.cloud).volume(ctx.id);
    // A clone carries the label of its source, which says nothing about the clone.
    return volume && !(volume.source_volid ?? volume.snapshot_id ?? volume.metadata.src_backup_id)
      ? labelOn(volume)
      : undefined;
  },
  async read(ctx) {
    const volume = await cinderApi(ctx.cloud).volume(ctx.id);
    return volume && withoutMarker(volume);
  },
  unhealthy: (volume) =>
    isBroken(volume) || volume.status === 'deleting' ? `volume ${volume.id} is ${volume.status}` : undefined,
  dataLoss: () => 'the volume and its data are deleted',
} satisfies Partial<LeafType<unknown, Volume>>;

export const volumeUsage = (size: number | undefined): Record<string, number> => ({
  'cinder.volumes': 1,
  'cinder.gigabytes': size ?? 0,
});

export const volume = defineResource<typeof volumeProperties, Volume>({
  type: 'OS::Cinder::Volume',
  doc: 'A block storage volume: empty, or filled from an image, a snapshot, a backup or another volume.',
  properties: volumeProperties,
  attributes: volumeAttributes,
  translations: [{ rule: 'replace', path: ['image'], from: ['imageRef'] }],
  ...volumeLifecycle,
  validate: validateVolume,
  create: createVolume,
  ready: finishVolume,
  assess: assessVolume,
  update: updateVolume,
  usage: (_cloud, { size }) => volumeUsage(size),

  async observe(live, { metadata, volume_type, backup_id, size, name }, ctx) {
    const wanted = plainTextMap(metadata);
    const seen = usersMetadata(live, wanted);
    return {
      name: name === '' ? name : live.name,
      description: live.description ?? '',
      // A volume is at least as large as the backup that fills it.
      size: backup_id && size && live.size > size ? size : live.size,
      metadata: sameTextMap(wanted, seen) ? metadata : seen,
      read_only: isReadOnly(live),
      volume_type: !volume_type || (await hasType(ctx, live, volume_type)) ? volume_type : live.volume_type,
    };
  },

  snapshots: {
    create: async (ctx, _properties, tag) => ({ backup_id: await backUp(ctx, ctx.id, tag) }),
    delete: (cloud, { backup_id }) => deleteBackup(cloud, String(backup_id)),
    restoredProperties: ({ backup_id }) => ({
      backup_id,
      image: undefined,
      source_volid: undefined,
      snapshot_id: undefined,
    }),
  },
});
