import type { JsonObject } from '../../runtime/json.ts';
import { defineTable, notFound, type Row } from '../kit/index.ts';
import type { TextMap } from '../kit/nova-cinder.ts';

interface StorageObject extends Row {
  readonly project_id: string;
  readonly name: string | null;
  readonly description: string | null;
  readonly status: string;
  readonly size: number;
  readonly metadata: TextMap;
  readonly created_at: string;
}

export interface Attachment {
  readonly attachment_id: string;
  readonly server_id: string;
  readonly device: string;
  /** Null while the volume is only reserved for the server. */
  readonly attached_at: string | null;
}

export interface Volume extends StorageObject {
  readonly user_id: string;
  readonly availability_zone: string;
  readonly volume_type_id: string;
  readonly snapshot_id: string | null;
  readonly source_volid: string | null;
  readonly image_id: string | null;
  readonly multiattach: boolean;
  /** When unset, a volume is bootable if it was filled from an image. */
  readonly bootable?: boolean;
  readonly readonly?: boolean;
  readonly attachments: readonly Attachment[];
}

/** A snapshot or a backup. */
export interface Copy extends StorageObject {
  readonly volume_id: string;
  readonly image_id: string | null;
  /** The source volume's fields. Restoring a backup copies its name, description and metadata to the target. */
  readonly source: Pick<Volume, 'name' | 'description' | 'metadata' | 'volume_type_id'>;
}

export interface VolumeType extends Row {
  readonly name: string;
  readonly description: string | null;
  readonly is_public: boolean;
  readonly extra_specs: TextMap;
  readonly projects: readonly string[];
  readonly qos_specs_id: string | null;
  readonly encryption: JsonObject | null;
}

export interface QosSpecs extends Row {
  readonly name: string;
  readonly consumer: string;
  readonly specs: TextMap;
}

export const volumes = defineTable<Volume>('cinder.volume', {
  missing: (id) => notFound(`Volume ${id} could not be found.`),
});
export const snapshots = defineTable<Copy>('cinder.snapshot', {
  missing: (id) => notFound(`Snapshot ${id} could not be found.`),
});
export const backups = defineTable<Copy>('cinder.backup', {
  missing: (id) => notFound(`Backup ${id} could not be found.`),
});
export const volumeTypes = defineTable<VolumeType>('cinder.volume_type', {
  missing: (id) => notFound(`Volume type ${id} could not be found.`),
});
export const qosSpecs = defineTable<QosSpecs>('cinder.qos_specs', {
  missing: (id) => notFound(`No such QoS spec ${id}.`),
});

export const DEFAULT_TYPE = '__DEFAULT__';
export const ZONE = 'nova';
