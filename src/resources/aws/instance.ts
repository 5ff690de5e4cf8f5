import type { Server } from '../../openstack/nova.ts';
import { type Draft, defineResource, type Problem } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { isJsonObject, type Json } from '../../runtime/json.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { isRootDevice } from '../cinder/attach-detach.ts';
import { firstAddress } from '../nova/server/attributes.ts';
import { createServer, finishServer } from '../nova/server/create.ts';
import { deleteServer } from '../nova/server/delete.ts';
import { disksLost } from '../nova/server/disks.ts';
import { serverOrdering } from '../nova/server/handover.ts';
import { observeNetworks } from '../nova/server/interfaces.ts';
import { recoverServers } from '../nova/server/labels.ts';
import { adoptPorts } from '../nova/server/ports.ts';
import { serverUsage } from '../nova/server/preflight.ts';
import type { ServerProperties } from '../nova/server/schema.ts';
import { serverLifecycle } from '../nova/server/server.ts';
import { assessServer, updateServer } from '../nova/server/update.ts';
import { userDataProblem } from '../nova/server/user-data.ts';
import { problemIf } from '../nova/server/validation.ts';
import { sameTextMap } from '../text-map.ts';
import { adoptMemberships, joinPools, leavePools } from './balancer-members.ts';
import { keyValue, mapOfTags, tagsOfMap } from './key-values.ts';

const noCounterpart = { doc: 'A setting of EC2.', refused: 'OpenStack has no such setting' };

const blockDevice = prop.mapOf(
  {
    DeviceName: prop.string({ required: true, doc: 'Device name; `vda` is the root disk.' }),
    Ebs: prop.mapOf(
      {
        SnapshotId: prop.string({
          constraints: [must.be('cinder.snapshot')],
          doc: 'Snapshot to make the volume from.',
        }),
        VolumeSize: prop.string({ doc: 'Its size in GB.' }),
        VolumeType: prop.string({ doc: 'Its Cinder volume type.' }),
        DeleteOnTermination: prop.boolean({ default: true, doc: 'Whether it is deleted with the instance.' }),
        Iops: prop.number(noCounterpart),
      },
      { doc: 'The volume.' },
    ),
    NoDevice: prop.map(noCounterpart),
    VirtualName: prop.string(noCounterpart),
  },
  { doc: 'One disk.' },
);

const attachedVolume = prop.mapOf(
  {
    Device: prop.string({ required: true, doc: 'Preferred device name.' }),
    VolumeId: prop.string({ required: true, constraints: [must.be('cinder.volume')], doc: 'Id of the volume.' }),
  },
  { doc: 'One volume.' },
);

const properties = {
  ImageId: prop.string({
    required: true,
    refersTo: 'glance.image',
    constraints: [must.be('glance.image')],
    doc: 'Image to boot from.',
  }),
  InstanceType: prop.string({
    required: true,
    updatable: true,
    refersTo: 'nova.flavor',
    constraints: [must.be('nova.flavor')],
    doc: 'Its flavor.',
  }),
  KeyName: prop.string({ constraints: [must.be('nova.keypair')], doc: 'Key pair for logging in as ec2-user.' }),
  AvailabilityZone: prop.string({ doc: 'Zone to run in.' }),
  SecurityGroups: prop.list({ doc: 'Names of security groups.' }),
  SecurityGroupIds: prop.list({ doc: 'Ids of security groups.' }),
  NetworkInterfaces: prop.list({
    updatable: true,
    doc: 'Its ports: ids, or maps of `NetworkInterfaceId` and `DeviceIndex`.',
  }),
  SubnetId: prop.string({ updatable: true, doc: 'Subnet to connect to, if there are no `NetworkInterfaces`.' }),
  PrivateIpAddress: prop.string({ doc: 'The address to take in `SubnetId`.' }),
  Tags: prop.listOf(keyValue, { updatable: true, doc: "The server's metadata." }),
  NovaSchedulerHints: prop.listOf(keyValue, { doc: "Hints for Nova's choice of a host. A key may be repeated." }),
  UserData: prop.string({ doc: 'A script for heat-cfntools to run at boot.' }),
  Volumes: prop.listOf(attachedVolume, { default: [], doc: 'Existing volumes to attach.' }),
  BlockDeviceMappings: prop.listOf(blockDevice, { doc: 'Volumes to make from snapshots.' }),
  DisableApiTermination: prop.string(noCounterpart),
  KernelId: prop.string(noCounterpart),
  Monitoring: prop.boolean(noCounterpart),
  PlacementGroupName: prop.string(noCounterpart),
  RamDiskId: prop.string(noCounterpart),
  SourceDestCheck: prop.boolean(noCounterpart),
  Tenancy: prop.string({ ...noCounterpart, constraints: [must.oneOf('dedicated', 'default')] }),
};

type Properties = PropsOf<typeof properties>;

const portOf = (item: unknown): unknown => (isJsonObject(item) ? item.NetworkInterfaceId : item);

function networksOf({ NetworkInterfaces = [], SubnetId, PrivateIpAddress }: Draft<Properties>): object[] | undefined {
  if (NetworkInterfaces.length === 0) return SubnetId ? [{ subnet: SubnetId, fixed_ip: PrivateIpAddress }] : undefined;
  const placed = NetworkInterfaces.map((item: unknown, index) => ({
    port: portOf(item),
    place: isJsonObject(item) ? Number(item.DeviceIndex ?? index) : index,
  }));
  return placed.sort((a, b) => a.place - b.place).map(({ port }) => ({ port }));
}

function hintsOf({ NovaSchedulerHints: hints }: Draft<Properties>): Record<string, Json | undefined> | undefined {
  const valuesOf = (key: string | undefined): string[] =>
    (hints ?? []).flatMap((hint) => (hint?.Key === key && hint?.Value) || []);
  return (
    hints &&
    Object.fromEntries(
      hints
        .map((hint) => [hint?.Key, valuesOf(hint?.Key)])
        .map(([key, values]) => [key, values?.length === 1 ? values[0] : values]),
    )
  );
}

/** Translates the properties to those of an OS::Nova::Server. Values that are not known yet stay undefined. */
function asServer(given: Draft<Properties>): ServerProperties {
  const made = (given.BlockDeviceMappings ?? []).map((disk) => ({
    device_name: disk?.DeviceName,
    boot_index: isRootDevice(disk?.DeviceName) ? 0 : -1,
    snapshot_id: disk?.Ebs?.SnapshotId,
    volume_size: Number(disk?.Ebs?.VolumeSize) || undefined,
    volume_type: disk?.Ebs?.VolumeType,
    delete_on_termination: disk?.Ebs?.DeleteOnTermination,
  }));
  const attached = (given.Volumes ?? []).map((disk) => ({
    device_name: disk?.Device,
    volume_id: disk?.VolumeId,
    boot_index: -1,
  }));
  const tags = (given.Tags ?? []).flatMap((tag) =>
    tag?.Key === undefined ? [] : { Key: tag.Key, Value: tag.Value ?? '' },
  );
  return {
    image: given.ImageId,
    flavor: given.InstanceType,
    flavor_update_policy: 'RESIZE',
    key_name: given.KeyName,
    admin_user: 'ec2-user',
    availability_zone: given.AvailabilityZone,
    security_groups: [...(given.SecurityGroups ?? []), ...(given.SecurityGroupIds ?? [])],
    networks: networksOf(given),
    metadata: fromPlain(mapOfTags(tags)),
    scheduler_hints: hintsOf(given),
    user_data: given.UserData ?? '',
    user_data_format: 'HEAT_CFNTOOLS',
    block_device_mapping_v2: [...made, ...attached],
  } satisfies { [K in keyof ServerProperties]?: unknown } as unknown as ServerProperties;
}

const UPDATED_AS: Partial<Record<keyof Properties, keyof ServerProperties>> = {
  InstanceType: 'flavor',
  Tags: 'metadata',
  NetworkInterfaces: 'networks',
  SubnetId: 'networks',
};

const asChanged = (changed: ReadonlySet<keyof Properties>): Set<keyof ServerProperties> =>
  new Set([...changed].flatMap((name) => UPDATED_AS[name] ?? []));

const addressAttribute = {
  type: 'string',
  doc: 'One of its addresses.',
  get: async ({ read }: { read(): Promise<Server> }) => firstAddress(await read()) ?? '0.0.0.0',
} as const;

export const awsInstance = defineResource<typeof properties, Server>({
  type: 'AWS::EC2::Instance',
  doc: "A Nova server, in CloudFormation's terms.",
  properties,
  attributes: {
    AvailabilityZone: {
      type: 'string',
      doc: 'The zone that it runs in.',
      get: async ({ read }) => (await read())['OS-EXT-AZ:availability_zone'],
    },
    PrivateDnsName: addressAttribute,
    PublicDnsName: addressAttribute,
    PrivateIp: addressAttribute,
    PublicIp: addressAttribute,
  },
  ...serverLifecycle,

  validate(given, presence): Problem[] {
    const { NetworkInterfaces: ports = [], BlockDeviceMappings: disks = [] } = given;
    const tooLong = userDataProblem(given.UserData ?? '');
    const lacksSnapshot = (index: number): boolean =>
      presence.known('BlockDeviceMappings', index, 'Ebs', 'SnapshotId') && !disks[index]?.Ebs?.SnapshotId;
    const hasGroups = asServer(given).security_groups.length > 0;
    const lacksSubnet = presence.known('SubnetId') && !given.SubnetId;
    return [
      ...problemIf(
        ports.length > 0 && hasGroups,
        ['NetworkInterfaces'],
        'security groups cannot be given with NetworkInterfaces',
      ),
      ...problemIf(
        ports.length > 0 && given.SubnetId,
        ['SubnetId'],
        'SubnetId has no effect beside NetworkInterfaces',
        'warning',
      ),
      ...problemIf(given.PrivateIpAddress && lacksSubnet, ['PrivateIpAddress'], 'PrivateIpAddress needs SubnetId'),
      ...disks.flatMap((_, index) =>
        problemIf(lacksSnapshot(index), ['BlockDeviceMappings', index], 'a disk needs Ebs with a SnapshotId'),
      ),
      ...problemIf(tooLong, ['UserData'], tooLong ?? ''),
    ];
  },
  usage: (cloud, given) => serverUsage(cloud, asServer(given)),

  recover: (ctx, given) => recoverServers(ctx, asServer(given)),
  create: (ctx, given) => createServer(ctx, asServer(given)),
  async ready(ctx, given) {
    const server = await finishServer(ctx, asServer(given));
    await joinPools(ctx);
    return server;
  },
  metadataChanged: joinPools,
  assess: ({ before, after, changed }) =>
    assessServer({ before: asServer(before), after: asServer(after), changed: asChanged(changed) }),
  async update(ctx, { before, after, changed, attempted }) {
    const server = await updateServer(ctx, {
      before: asServer(before),
      after: asServer(after),
      changed: asChanged(changed),
      attempted: attempted.map(asServer),
    });
    await joinPools(ctx);
    return server;
  },
  dataLoss: (given) => disksLost(asServer(given)),
  async delete(ctx, given) {
    await leavePools(ctx);
    await deleteServer(ctx, asServer(given));
  },
  async adopt(ctx, given) {
    await adoptPorts(ctx, asServer(given));
    await adoptMemberships(ctx);
  },

  async observe(live, given, ctx) {
    const present = (await observeNetworks(ctx, asServer(given).networks)) ?? [];
    const ports = given.NetworkInterfaces ?? [];
    return {
      InstanceType: live.flavor.id,
      Tags: sameTextMap(mapOfTags(given.Tags), live.metadata) ? given.Tags : tagsOfMap(live.metadata),
      NetworkInterfaces: ports.filter((item) => present.some(({ port }) => port === portOf(item))),
      SubnetId: ports.length > 0 || present.length > 0 ? given.SubnetId : null,
    };
  },

  ordering: serverOrdering((given) => asServer(given)),
});
