import { volumes } from '../cinder/tables.ts';
import { newVolume } from '../cinder/volume-lifecycle.ts';
import { isBootable } from '../cinder/volumes.ts';
import type { Image } from '../glance/images.ts';
import { badRequest, HttpError, owns, type Request } from '../kit/index.ts';
import { invalidField } from '../kit/nova-cinder.ts';
import type { Disk, Flavor } from './tables.ts';
import { deviceFor, reserveFor } from './volume-attachments.ts';

export interface Mapping {
  readonly source_type?: string;
  readonly destination_type?: string;
  readonly uuid?: string;
  readonly boot_index?: number | string | null;
  readonly device_name?: string | null;
  readonly volume_size?: number | string | null;
  readonly volume_type?: string;
  readonly guest_format?: string;
  readonly delete_on_termination?: boolean;
}

const invalid = (reason: string): HttpError => badRequest(`Block Device Mapping is Invalid: ${reason}`);

const isRoot = ({ boot_index }: Mapping): boolean => String(boot_index) === '0';

/** An image taken of a volume-backed server lists a snapshot of each of its volumes. */
function mappingsOf(image: Image | undefined): Mapping[] {
  const stored = JSON.parse(image?.properties.block_device_mapping ?? '[]') as (Mapping & { snapshot_id: string })[];
  return stored.map((mapping) => ({ ...mapping, uuid: mapping.snapshot_id }));
}

function checkLocalDisks(mappings: readonly Mapping[], flavor: Flavor): void {
  const blanks = mappings.filter((each) => each.source_type === 'blank' && each.destination_type === 'local');
  const sizeOf = (swap: boolean): number =>
    blanks.reduce(
      (sum, each) => sum + ((each.guest_format === 'swap') === swap ? Number(each.volume_size ?? 0) : 0),
      0,
    );
  if (sizeOf(true) > flavor.swap) throw badRequest('Swap drive requested is larger than instance type allows.');
  if (sizeOf(false) > flavor.ephemeral)
    throw badRequest('Ephemeral disks requested are larger than the instance type allows.');
}

function volumeFor(request: Request, mapping: Mapping): string {
  const { cloud, caller } = request;
  const { source_type, uuid = '', volume_size, volume_type } = mapping;
  if (volume_type !== undefined && !request.atLeast('2.67'))
    throw invalidField('block_device_mapping_v2', "'volume_type' was unexpected");
  if (source_type === 'volume') {
    const volume = volumes(cloud).get(uuid);
    if (!volume || !owns(caller, volume)) throw invalid(`failed to get volume ${uuid}.`);
    if (isRoot(mapping) && !isBootable(volume)) throw badRequest(`Block Device ${uuid} is not bootable.`);
    return uuid;
  }
  if (source_type === 'image' && !volume_size)
    throw invalid("Images with destination_type 'volume' need to have a non-zero size specified");
  const source = {
    imageRef: source_type === 'image' ? uuid : null,
    snapshot_id: source_type === 'snapshot' ? uuid : null,
  };
  try {
    const { id } = newVolume(cloud, caller, { ...source, size: volume_size, volume_type, name: '', description: '' });
    return volumes(cloud).update(id, { status: 'available' }).id;
  } catch (error) {
    throw error instanceof HttpError ? invalid(error.message) : error;
  }
}

/** Makes and reserves the volumes that a server starts with. */
export function bootDisks(
  request: Request,
  serverId: string,
  given: readonly Mapping[],
  image: Image | undefined,
  flavor: Flavor,
): Disk[] {
  const inherited = mappingsOf(image);
  const mappings = [...inherited, ...given.filter((each) => !(inherited.some(isRoot) && isRoot(each)))];
  const indexes = mappings
    .flatMap(({ boot_index }) => (Number(boot_index ?? -1) >= 0 ? [Number(boot_index)] : []))
    .sort();
  if (mappings.length > 0 ? indexes[0] !== 0 || indexes.some((index, place) => index !== place) : !image) {
    throw invalid('Boot sequence for the instance and image/block device mapping combination is not valid.');
  }
  checkLocalDisks(mappings, flavor);
  const disks: Disk[] = [];
  for (const mapping of mappings.filter((each) => each.destination_type === 'volume')) {
    const root = isRoot(mapping);
    const volume_id = volumeFor(request, mapping);
    const device = deviceFor(disks, mapping.device_name, root);
    reserveFor(request, serverId, volumes(request.cloud).require(volume_id), device);
    disks.push({ volume_id, device, root, delete_on_termination: mapping.delete_on_termination ?? false });
  }
  return disks;
}
