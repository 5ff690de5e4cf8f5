import type { Volume } from '../../openstack/cinder.ts';
import { ignoreNotFound } from '../../openstack/errors.ts';
import { type Discover, type LiveObject, link, type ProjectReader, pick, type Row } from '../../provider/discovery.ts';
import { withoutLabels } from '../../provider/labels.ts';
import { isReadOnly, usersMetadata } from './volume/metadata.ts';

export type VolumeRow = Row & Volume;

export const volumesOf = (project: ProjectReader): Promise<readonly VolumeRow[]> =>
  project.list<Volume>('cinder', '/volumes/detail', { key: 'volumes' });

function describeVolume(row: VolumeRow, usual: { type?: string; hasSeveralZones: boolean }): LiveObject {
  return {
    type: 'OS::Cinder::Volume',
    noun: 'volume',
    kind: 'cinder.volume',
    id: row.id,
    row,
    partOf: link('nova.server', row.attachments[0]?.server_id),
    skip: /^(error|creating|deleting)/.test(row.status) ? `it is in the state ${row.status}` : undefined,
    copyOf: (row.source_volid ?? row.snapshot_id ?? row.metadata.src_backup_id) as string | undefined,
    properties: {
      ...pick(row, 'name', 'description', 'size'),
      volume_type: row.volume_type === usual.type ? undefined : row.volume_type,
      image: link('glance.image', row.volume_image_metadata?.image_id, { optional: true }),
      availability_zone: usual.hasSeveralZones ? row.availability_zone : undefined,
      read_only: isReadOnly(row) || undefined,
      metadata: withoutLabels({ metadata: usersMetadata(row, {}) }).metadata,
    },
  };
}

export const discoverCinder: Discover = async (project) => {
  if (!(await project.cloud.has('cinder'))) return [];
  const cinder = project.cloud.service('cinder');
  const [volumes, snapshots, backups, zones, defaultType] = await Promise.all([
    volumesOf(project),
    project.list('cinder', '/snapshots'),
    project.list('cinder', '/backups'),
    project.list('cinder', '/os-availability-zone', { key: 'availabilityZoneInfo' }),
    ignoreNotFound(cinder.get<{ volume_type: { name: string } }>('/types/default')),
  ]);
  const usual = { type: defaultType?.volume_type.name, hasSeveralZones: zones.length > 1 };
  const copy = (noun: string, row: Row): LiveObject => ({
    noun,
    id: row.id,
    row,
    partOf: link('cinder.volume', row.volume_id),
  });
  return [
    ...volumes.map((row) => describeVolume(row, usual)),
    ...snapshots.map((row) => copy('volume snapshot', row)),
    ...backups.map((row) => copy('volume backup', row)),
  ];
};
