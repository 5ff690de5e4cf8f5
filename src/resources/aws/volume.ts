import type { Volume } from '../../openstack/cinder.ts';
import type { Context } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { usersMetadata } from '../cinder/volume/metadata.ts';
import type { VolumeProperties } from '../cinder/volume/schema.ts';
import { updateVolume } from '../cinder/volume/update.ts';
import { createVolume, finishVolume, volumeLifecycle, volumeUsage } from '../cinder/volume/volume.ts';
import { assessMove, attachmentLifecycle } from '../cinder/volume-attachment.ts';
import { sameTextMap } from '../text-map.ts';
import { keyValue, mapOfTags, tagsOfMap } from './key-values.ts';

const properties = {
  AvailabilityZone: prop.string({ required: true, immutable: true, doc: 'Zone to create the volume in.' }),
  Size: prop.integer({ immutable: true, constraints: [must.range(1)], doc: 'Size in GB.' }),
  SnapshotId: prop.string({
    immutable: true,
    constraints: [must.be('cinder.backup')],
    doc: 'Cinder backup to fill the volume from.',
  }),
  Tags: prop.listOf(keyValue, { immutable: true, doc: "The volume's metadata." }),
};

const asVolume = (ctx: Context, given: PropsOf<typeof properties>): VolumeProperties =>
  ({
    availability_zone: given.AvailabilityZone,
    size: given.Size,
    backup_id: given.SnapshotId,
    description: ctx.physicalName,
    metadata: mapOfTags(given.Tags),
  }) satisfies Partial<VolumeProperties> as unknown as VolumeProperties;

export const awsVolume = defineResource<typeof properties, Volume>({
  type: 'AWS::EC2::Volume',
  doc: "A Cinder volume, in CloudFormation's terms.",
  properties,
  ...volumeLifecycle,
  create: (ctx, given) => createVolume(ctx, asVolume(ctx, given)),
  ready: (ctx, given) => finishVolume(ctx, asVolume(ctx, given)),
  usage: (_cloud, { Size }) => volumeUsage(Size),

  // Every property is immutable, so this only repairs drift.
  update(ctx, { after }) {
    const volume = asVolume(ctx, after);
    return updateVolume(ctx, { before: volume, after: volume, changed: new Set(['metadata']), attempted: [] });
  },

  observe(live, { Tags }) {
    const wanted = mapOfTags(Tags);
    const seen = usersMetadata(live, wanted);
    return { Tags: sameTextMap(wanted, seen) ? Tags : tagsOfMap(seen) };
  },
});

const attachmentProperties = {
  InstanceId: prop.string({
    required: true,
    // Heat forbids this change, so an instance with an attachment could never be replaced there.
    updatable: true,
    constraints: [must.be('nova.server')],
    doc: 'Id of the server that gets the disk.',
  }),
  VolumeId: prop.string({
    required: true,
    immutable: true,
    constraints: [must.be('cinder.volume')],
    doc: 'Id of the volume to attach.',
  }),
  Device: prop.string({
    required: true,
    immutable: true,
    constraints: [must.match('/dev/vd[b-z]')],
    doc: 'Preferred device name; the hypervisor may pick another.',
  }),
};

export const awsVolumeAttachment = defineResource({
  type: 'AWS::EC2::VolumeAttachment',
  doc: "Attaches a volume to a server, in CloudFormation's terms.",
  properties: attachmentProperties,
  ...attachmentLifecycle<typeof attachmentProperties>(({ InstanceId, VolumeId, Device }) => ({
    serverId: InstanceId,
    volumeId: VolumeId,
    device: Device,
  })),
  assess: ({ changed }) => assessMove(changed),
});
