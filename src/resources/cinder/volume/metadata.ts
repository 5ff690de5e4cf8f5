import { cinderApi, type Volume } from '../../../openstack/cinder.ts';
import type { Context, ObjectContext } from '../../../provider/context.ts';
import { isTakenOver, LABEL_KEY, type Label, labelText, MARKER_KEY } from '../../../provider/labels.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { omitKeys, plainTextMap, sameTextMap, type TextMap } from '../../text-map.ts';

/** Keys that Cinder itself adds to a volume's metadata. */
const CINDERS_KEYS = ['readonly', 'attached_mode', 'src_backup_id'];

const labelEntry = (label: Label | undefined): TextMap => (label ? { [LABEL_KEY]: labelText(label) } : {});

export const markedMetadata = (ctx: Context, metadata: JsonObject | undefined): TextMap => ({
  ...plainTextMap(metadata),
  [MARKER_KEY]: ctx.marker,
  ...labelEntry(ctx.label),
});

export const withoutMarker = (volume: Volume): Volume => ({
  ...volume,
  metadata: omitKeys(volume.metadata, MARKER_KEY, LABEL_KEY),
});

/** The live metadata without Cinder's own keys, except those that are in `wanted`. */
export const usersMetadata = (volume: Volume, wanted: TextMap): TextMap =>
  omitKeys(volume.metadata, ...CINDERS_KEYS.filter((key) => !Object.hasOwn(wanted, key)));

/** Replaces the metadata, but keeps Cinder's record of the backup that the data came from. */
export function replaceMetadata(ctx: ObjectContext, volume: Volume, metadata: TextMap): Promise<void> {
  return cinderApi(ctx.cloud).setMetadata(ctx.id, { src_backup_id: volume.metadata.src_backup_id, ...metadata });
}

export async function relabelVolume(ctx: ObjectContext, _properties: unknown, label: Label | undefined): Promise<void> {
  const volume = await cinderApi(ctx.cloud).volume(ctx.id);
  if (!volume || isTakenOver(volume, ctx.label, label)) return;
  const before = usersMetadata(volume, {});
  const metadata = label ? { ...before, ...labelEntry(label) } : omitKeys(before, MARKER_KEY, LABEL_KEY);
  if (!sameTextMap(metadata, before)) await replaceMetadata(ctx, volume, metadata);
}

export const isReadOnly = (volume: Volume): boolean => volume.metadata.readonly?.toLowerCase() === 'true';
