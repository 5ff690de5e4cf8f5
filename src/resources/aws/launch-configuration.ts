import { novaApi, type Server } from '../../openstack/nova.ts';
import { type Context, ResourceFailure } from '../../provider/context.ts';
import { defineResource, type Problem } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { keyValue } from './key-values.ts';

export const LAUNCH_CONFIGURATION = 'AWS::AutoScaling::LaunchConfiguration';
/** The memo's key for the properties taken from `InstanceId`. */
export const COPIED = 'copied';

const ec2Only = { doc: 'Means something on EC2 only.', refused: 'OpenStack has no such setting' };

const volume = prop.mapOf(
  {
    SnapshotId: prop.string({
      constraints: [must.be('cinder.snapshot')],
      doc: 'Snapshot that each volume starts from.',
    }),
    VolumeSize: prop.string({ doc: 'Size in GB.' }),
    DeleteOnTermination: prop.boolean({ default: true, doc: 'Whether a volume goes with its instance.' }),
    VolumeType: prop.string({ doc: 'Volume type.', refused: "a volume made from a snapshot has the snapshot's type" }),
    Iops: prop.number(ec2Only),
  },
  { doc: 'The volume that each instance gets.' },
);

type LaunchedServer = Server & { key_name?: string | null; security_groups?: readonly { name: string }[] };

/** Keeps the server's settings in the memo, so that instances are made alike even after it has changed or gone. */
export async function copySettings(ctx: Context, { InstanceId }: { readonly InstanceId?: string }): Promise<void> {
  if (InstanceId) await ctx.memo.once(COPIED, () => settingsOf(ctx, InstanceId));
}

async function settingsOf(ctx: Context, nameOrId: string): Promise<JsonObject> {
  const server: LaunchedServer | undefined = await novaApi(ctx.cloud).server(await ctx.lookup('nova.server', nameOrId));
  if (!server) throw new ResourceFailure(`the server ${nameOrId} could not be found`);
  return {
    ImageId: server.image ? server.image.id : undefined,
    InstanceType: server.flavor.id,
    KeyName: server.key_name ?? undefined,
    SecurityGroups: server.security_groups && [...new Set(server.security_groups.map(({ name }) => name))],
  };
}

export const launchConfiguration = defineResource({
  type: LAUNCH_CONFIGURATION,
  doc: "Describes the instances of a group, with this resource's metadata as theirs. It creates nothing itself.",
  local: true,
  properties: {
    ImageId: prop.string({ constraints: [must.be('glance.image')], doc: 'Image to boot.' }),
    InstanceType: prop.string({ constraints: [must.be('nova.flavor')], doc: 'Flavor.' }),
    InstanceId: prop.string({
      constraints: [must.be('nova.server')],
      doc: 'A server whose image, flavor, key pair and security groups are used where none are given.',
    }),
    KeyName: prop.string({ constraints: [must.be('nova.keypair')], doc: 'Key pair for logging in.' }),
    SecurityGroups: prop.list({ doc: 'Security groups to join.' }),
    UserData: prop.string({ doc: 'Script for cloud-init.' }),
    NovaSchedulerHints: prop.listOf(keyValue, { doc: "Hints for Nova's scheduler." }),
    BlockDeviceMappings: prop.listOf(
      prop.mapOf(
        {
          DeviceName: prop.string({ required: true, doc: 'Device name on the instance.' }),
          Ebs: volume,
          NoDevice: prop.map(ec2Only),
          VirtualName: prop.string(ec2Only),
        },
        { doc: 'One disk.' },
      ),
      { doc: 'Volumes to attach at boot.' },
    ),
    KernelId: prop.string(ec2Only),
    RamDiskId: prop.string(ec2Only),
  },

  validate({ BlockDeviceMappings = [] }, { has, known }) {
    const problems = BlockDeviceMappings.flatMap((_, index): Problem[] => {
      const path = ['BlockDeviceMappings', index, 'Ebs', 'SnapshotId'];
      if (has(...path) || !known(...path)) return [];
      const missing = has(...path.slice(0, -1)) ? 'SnapshotId' : 'Ebs';
      return [{ path, message: `${missing} is missing, this is required when specifying BlockDeviceMappings` }];
    });
    if (has('InstanceId') || (has('ImageId') && has('InstanceType'))) return problems;
    return [...problems, { message: 'If without InstanceId, ImageId and InstanceType are required' }];
  },

  create: (ctx) => ctx.physicalName,

  ready: copySettings,
});
