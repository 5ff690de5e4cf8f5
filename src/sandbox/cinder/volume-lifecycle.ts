import type { Json } from '../../runtime/json.ts';
import { namesOf } from '../faults/declarations.ts';
import { canSeeImage, images } from '../glance/images.ts';
import { badRequest, type Caller, type CloudState, defineTransition, owns, preciseTimestamp } from '../kit/index.ts';
import { checkedMetadata, invalidField } from '../kit/nova-cinder.ts';
import { checkQuota } from './quotas.ts';
import { type Attachment, DEFAULT_TYPE, snapshots, type Volume, volumes, volumeTypes, ZONE } from './tables.ts';
import { findType } from './volume-types.ts';

// The state changes of volumes, shared by Cinder's routes and Nova's.

export const BACKEND_DELAY = 60;

export type NameAndDescription = Readonly<
  Partial<Record<`${'display_' | ''}${'name' | 'description'}`, string | null>>
>;

/** The name and description in a request. Cinder takes each also under its older key, with `display_` in front. */
export function nameAndDescriptionOf(
  input: NameAndDescription,
  current?: NameAndDescription,
): Pick<Volume, 'name' | 'description'> {
  const label = (key: 'name' | 'description'): string | null =>
    [input[key], input[`display_${key}`], current?.[key]].find((text) => text !== undefined) ?? null;
  return { name: label('name'), description: label('description') };
}

export interface VolumeRequest extends NameAndDescription {
  readonly size?: number | string | null;
  readonly metadata?: Json;
  readonly availability_zone?: string | null;
  readonly volume_type?: string | null;
  readonly snapshot_id?: string | null;
  readonly source_volid?: string | null;
  readonly imageRef?: string | null;
  readonly multiattach?: boolean;
}

export const invalidVolume = (reason: string): Error => badRequest(`Invalid volume: ${reason}`);
const invalidInput = (reason: string): Error => badRequest(`Invalid input received: ${reason}`);

export const isAttached = (attachment: Attachment): boolean => attachment.attached_at !== null;

export function idleStatus({ attachments }: Pick<Volume, 'attachments'>): string {
  if (attachments.some(isAttached)) return 'in-use';
  return attachments.length > 0 ? 'reserved' : 'available';
}

/** Applies the result of backend work, unless the volume's status has changed since that work began. */
export const finishWork = defineTransition<{ id: string; from: string; changes?: Partial<Volume> }>(
  'cinder.finishWork',
  (cloud, { id, from, changes }) => {
    const volume = volumes(cloud).get(id);
    if (volume?.status === from) volumes(cloud).update(id, { status: idleStatus(volume), ...changes });
  },
);

export function startWork(cloud: CloudState, id: string, status: string, changes?: Partial<Volume>): void {
  volumes(cloud).update(id, { status });
  finishWork(cloud, BACKEND_DELAY, { id, from: status, changes });
}

function sourceOf(
  cloud: CloudState,
  caller: Caller,
  input: VolumeRequest,
): { size?: number; image_id?: string | null; type?: string } {
  const { snapshot_id, source_volid, imageRef } = input;
  if ([snapshot_id, source_volid, imageRef].filter(Boolean).length > 1)
    throw invalidInput('May specify only one source.');
  if (snapshot_id) {
    const { status, size, image_id, source } = snapshots(cloud).require(snapshot_id, (row) => owns(caller, row));
    if (status !== 'available') throw badRequest("Invalid snapshot: Originating snapshot status must be 'available'");
    return { size, image_id, type: source.volume_type_id };
  }
  if (source_volid) {
    const { status, size, image_id, volume_type_id } = volumes(cloud).require(source_volid, (row) => owns(caller, row));
    if (status !== 'available' && status !== 'in-use')
      throw invalidVolume("The source must be 'available' or 'in-use'");
    return { size, image_id, type: volume_type_id };
  }
  if (!imageRef) return {};
  const image = images(cloud).get(imageRef);
  if (!image || !canSeeImage(caller, image))
    throw badRequest('Invalid image identifier or unable to access requested image.');
  if (image.status !== 'active') throw invalidInput(`Image ${image.id} is not active.`);
  if (Number(input.size) < image.min_disk)
    throw invalidInput(`Volume size cannot be smaller than the image minDisk size ${image.min_disk}GB.`);
  return { image_id: image.id };
}

/** Stores a volume in status `creating`. The caller schedules its next status. */
export function newVolume(cloud: CloudState, caller: Caller, input: VolumeRequest): Volume {
  if (input.multiattach)
    throw badRequest('multiattach parameter has been removed. Use a multiattach enabled volume type.');
  const source = sourceOf(cloud, caller, input);
  const size = Number(input.size ?? source.size);
  if (!Number.isInteger(size) || size < 1)
    throw invalidField('size', `Value: ${input.size}. It must be a whole number above 0`);
  if (size < (source.size ?? 0))
    throw invalidInput(`Volume size '${size}'GB cannot be smaller than its source's, ${source.size}GB.`);
  const zones = namesOf(cloud.faults.settings, 'volumeZones', ZONE);
  const zone = input.availability_zone || zones[0];
  if (!zones.includes(zone)) throw badRequest(`Availability zone '${zone}' is invalid.`);
  const inherited = volumeTypes(cloud).get(source.type ?? '')?.id;
  const type = findType(cloud, caller, input.volume_type || inherited || DEFAULT_TYPE);
  checkQuota(cloud, caller.projectId, { volumes: 1, gigabytes: size });
  return volumes(cloud).put({
    id: cloud.random.uuid(),
    project_id: caller.projectId,
    user_id: caller.userId,
    ...nameAndDescriptionOf(input),
    status: 'creating',
    size,
    metadata: checkedMetadata(input.metadata),
    availability_zone: zone,
    volume_type_id: type.id,
    snapshot_id: input.snapshot_id ?? null,
    source_volid: input.source_volid ?? null,
    image_id: source.image_id ?? null,
    multiattach: type.extra_specs.multiattach === '<is> True',
    attachments: [],
    created_at: preciseTimestamp(cloud),
  });
}

const finishDelete = defineTransition<string>('cinder.finishDelete', (cloud, id) => {
  const volume = volumes(cloud).get(id);
  if (volume && cloud.faults.take('fail-volume-delete', volume))
    volumes(cloud).update(id, { status: 'error_deleting' });
  else volumes(cloud).delete(id);
});

const DELETABLE = ['available', 'error', 'error_restoring', 'error_extending'];

export const isDeletable = (cloud: CloudState, volume: Volume): boolean =>
  DELETABLE.includes(volume.status) &&
  volume.attachments.length === 0 &&
  snapshots(cloud).count('volume_id', volume.id) === 0;

export function startDelete(cloud: CloudState, { id, status }: Volume): void {
  // A volume that was never scheduled may go on reading `error` until it is gone.
  if (status !== 'error') volumes(cloud).update(id, { status: 'deleting' });
  finishDelete(cloud, BACKEND_DELAY, id);
}

export function reserve(cloud: CloudState, volume: Volume, server_id: string, device: string): void {
  const holders = volume.attachments.map((each) => each.server_id);
  if (holders.includes(server_id) || (holders.length > 0 && !volume.multiattach)) {
    throw invalidVolume(`volume ${volume.id} is already attached to instances: ${holders.join(' ')}`);
  }
  if (volume.status !== 'available' && volume.status !== 'in-use') {
    throw invalidVolume(
      `Volume ${volume.id} status must be available or in-use to reserve, but the current status is ${volume.status}.`,
    );
  }
  const attachment = { attachment_id: cloud.random.uuid(), server_id, device, attached_at: null };
  volumes(cloud).update(volume.id, { status: 'reserved', attachments: [...volume.attachments, attachment] });
}

function changeAttachments(
  cloud: CloudState,
  id: string,
  change: (all: readonly Attachment[]) => readonly Attachment[],
): void {
  const volume = volumes(cloud).get(id);
  if (!volume) return;
  const attachments = change(volume.attachments);
  volumes(cloud).update(id, { attachments, status: idleStatus({ attachments }) });
}

function setAttachedAt(cloud: CloudState, id: string, serverId: string, attached_at: string | null): void {
  changeAttachments(cloud, id, (all) =>
    all.map((each) => (each.server_id === serverId ? { ...each, attached_at } : each)),
  );
}

export const completeAttach = (cloud: CloudState, id: string, serverId: string): void =>
  setAttachedAt(cloud, id, serverId, preciseTimestamp(cloud));

/** Turns an attachment back into a reservation. */
export const disconnect = (cloud: CloudState, id: string, serverId: string): void =>
  setAttachedAt(cloud, id, serverId, null);

export function beginDetach(cloud: CloudState, volume: Volume): void {
  if (volume.status !== 'in-use') {
    throw invalidVolume(
      "Unable to detach volume. Volume status must be 'in-use' and attach_status must be 'attached' to detach.",
    );
  }
  volumes(cloud).update(volume.id, { status: 'detaching' });
}

export const abandonDetach = (cloud: CloudState, id: string): void => changeAttachments(cloud, id, (all) => all);

export const release = (cloud: CloudState, id: string, serverId: string): void =>
  changeAttachments(cloud, id, (all) => all.filter((each) => each.server_id !== serverId));
