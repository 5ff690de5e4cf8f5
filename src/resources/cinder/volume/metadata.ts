import type { Volume } from '../../../openstack/cinder.ts';
import type { Context } from '../../../provider/context.ts';
import { MARKER_KEY } from '../../../provider/rest/markers.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { omitKeys, plainTextMap, type TextMap } from '../../text-map.ts';

/** Keys that Cinder itself adds to a volume's metadata. */
const CINDERS_KEYS = ['readonly', 'attached_mode', 'src_backup_id'];

export const markedMetadata = (ctx: Context, metadata: JsonObject | undefined): TextMap => ({
  ...plainTextMap(metadata),
  [MARKER_KEY]: ctx.marker,
});

export const withoutMarker = (volume: Volume): Volume => ({
  ...volume,
  metadata: omitKeys(volume.metadata, MARKER_KEY),
});

/** The live metadata without Cinder's own keys, except those that are in `wanted`. */
export const usersMetadata = (volume: Volume, wanted: TextMap): TextMap =>
  omitKeys(volume.metadata, ...CINDERS_KEYS.filter((key) => !Object.hasOwn(wanted, key)));

export const isReadOnly = (volume: Volume): boolean => volume.metadata.readonly?.toLowerCase() === 'true';
