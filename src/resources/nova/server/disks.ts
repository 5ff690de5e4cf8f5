import { novaApi } from '../../../openstack/nova.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import type { Draft } from '../../../provider/resource-type.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { isRootDevice } from '../../cinder/attach-detach.ts';
import type { BlockDevice, ServerProperties } from './schema.ts';

export type Disk = Draft<BlockDevice>;

type WithDisks = Draft<Pick<ServerProperties, 'block_device_mapping' | 'block_device_mapping_v2'>>;

/** The entries of both `block_device_mapping` properties, in the v2 form and with an explicit boot index. */
export function disksOf({ block_device_mapping = [], block_device_mapping_v2 = [] }: WithDisks): Disk[] {
  return [
    ...block_device_mapping.map((disk) => ({ ...disk, boot_index: isRootDevice(disk?.device_name) ? 0 : -1 })),
    ...block_device_mapping_v2.map((disk = {}) => ({
      ...disk,
      boot_index: disk.boot_index ?? (isLocal(disk) ? -1 : 0),
    })),
  ];
}

const isLocal = (disk: Disk): boolean => Boolean(disk.swap_size || disk.ephemeral_size || disk.ephemeral_format);

export const isBootDisk = (disk: Disk): boolean => disk.boot_index === 0;

/** True if Nova creates the volume for this disk. */
export const isMadeByNova = (disk: Disk): boolean => Boolean(disk.snapshot_id || disk.image);

export const suppliedVolumes = (properties: WithDisks): string[] =>
  disksOf(properties).flatMap(({ volume_id }) => volume_id || []);

export async function rootVolumeOf(ctx: ObjectContext): Promise<string | undefined> {
  return (await novaApi(ctx.cloud).attachments(ctx.id)).find(({ device }) => isRootDevice(device))?.volumeId;
}

function sourceOf(disk: Disk): JsonObject {
  const toVolume = { destination_type: 'volume', delete_on_termination: false };
  const local = { source_type: 'blank', destination_type: 'local', delete_on_termination: true };
  if (disk.volume_id) return { ...toVolume, source_type: 'volume', uuid: disk.volume_id };
  if (disk.snapshot_id) return { ...toVolume, source_type: 'snapshot', uuid: disk.snapshot_id };
  if (disk.image) return { ...toVolume, source_type: 'image', uuid: disk.image };
  if (disk.swap_size) return { ...local, guest_format: 'swap', volume_size: disk.swap_size };
  return { ...local, guest_format: disk.ephemeral_format, volume_size: disk.ephemeral_size };
}

/** The `block_device_mapping_v2` of a create request. `rootVolume` takes the place of the one that Nova would make. */
export function blockDeviceRequest(properties: ServerProperties, rootVolume?: string): JsonObject[] | undefined {
  const given = { volume_id: rootVolume, volume_type: undefined, volume_size: undefined };
  const disks = disksOf(properties).map((disk) => (rootVolume && isBootDisk(disk) ? { ...disk, ...given } : disk));
  if (disks.length === 0) return undefined;
  const mappings = disks.map((disk) => {
    const source = sourceOf(disk);
    return {
      ...source,
      boot_index: disk.boot_index,
      device_name: disk.device_name || undefined,
      device_type: disk.device_type,
      disk_bus: disk.disk_bus,
      volume_type: disk.volume_type || undefined,
      volume_size: disk.volume_size || source.volume_size,
      delete_on_termination: disk.delete_on_termination ?? source.delete_on_termination,
    };
  });
  if (!properties.image || disks.some(isBootDisk)) return mappings;
  // Once there is any mapping, Nova wants one for the image too.
  const root = { source_type: 'image', destination_type: 'local', uuid: properties.image, boot_index: 0 };
  return [{ ...root, delete_on_termination: true }, ...mappings];
}

export function diskUsage(properties: WithDisks): Record<string, number> {
  const made = disksOf(properties).filter(isMadeByNova);
  const gigabytes = made.reduce((sum, disk) => sum + (disk.volume_size ?? 0), 0);
  return made.length > 0 ? { 'cinder.volumes': made.length, 'cinder.gigabytes': gigabytes } : {};
}

export const volumesDeletedWithServer = (properties: WithDisks): string[] =>
  disksOf(properties).flatMap(({ delete_on_termination, volume_id }) => (delete_on_termination && volume_id) || []);

/** The plan's warning about the disks that are destroyed with the server. */
export function disksLost(properties: WithDisks, released: readonly string[] = []): string | undefined {
  const disks = disksOf(properties);
  const lost = [
    ...(disks.some(isBootDisk) ? [] : ['its root disk']),
    ...(disks.some(isLocal) ? ['its local disks'] : []),
    ...(disks.some(
      (disk) => disk.delete_on_termination && !isLocal(disk) && !released.includes(`volume:${disk.volume_id}`),
    )
      ? ['its delete_on_termination volumes']
      : []),
  ];
  return lost.length > 0 ? `the server is deleted with ${lost.join(' and ')}` : undefined;
}
