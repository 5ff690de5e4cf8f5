import { novaApi, type Server } from '../../../openstack/nova.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import { defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { addressOutsideSubnet } from '../../neutron/subnet-range.ts';
import { sameTextMap, textMap } from '../../text-map.ts';
import { serverAttributes } from './attributes.ts';
import { whenAccepted } from './conflicts.ts';
import { createServer, finishServer } from './create.ts';
import { deleteServer } from './delete.ts';
import { disksLost } from './disks.ts';
import { withGuest } from './guest.ts';
import { serverOrdering } from './handover.ts';
import { observeNetworks } from './interfaces.ts';
import { readServerLabel, recoverServers, relabelServer, sameTags, withoutMarkers } from './labels.ts';
import { adoptPorts } from './ports.ts';
import { preflightServer, serverUsage } from './preflight.ts';
import { type ServerProperties, serverProperties } from './schema.ts';
import {
  deleteServerSnapshot,
  preserveServer,
  restoresByRebuild,
  serverFromSnapshot,
  snapshotServer,
} from './snapshot.ts';
import { awaitServer, currentServer, faultOf, isDeleted, isIdleIn, statusOf, taskOf } from './states.ts';
import { assessServer, updateServer } from './update.ts';
import { validateServer } from './validation.ts';

const stateText = (live: Server): string => (statusOf(live) === 'SHUTOFF' ? 'stopped (SHUTOFF)' : statusOf(live));

async function readServer(ctx: ObjectContext): Promise<Server | undefined> {
  const live = await novaApi(ctx.cloud).server(ctx.id);
  return live && !isDeleted(live) ? withoutMarkers(live) : undefined;
}

/** Suspends or resumes the server. Both leave a stopped or shelved server as it is. */
async function switchTo(ctx: ObjectContext, status: string, action: string, task: string): Promise<void> {
  const isThere = isIdleIn(status, 'SHUTOFF', 'SHELVED', 'SHELVED_OFFLOADED');
  await whenAccepted(ctx, task, async () => {
    const server = await currentServer(ctx);
    if (!isThere(server) && taskOf(server) !== task) await novaApi(ctx.cloud).act(ctx.id, action);
  });
  await awaitServer(ctx, `to ${action}`, isThere);
}

/** The handlers that need no properties, for every type that is a server. */
export const serverLifecycle = {
  service: 'nova',
  read: readServer,
  relabel: relabelServer,
  readLabel: readServerLabel,
  unhealthy: (live) => (statusOf(live) === 'ERROR' ? faultOf(live) : undefined),
  notice: (live) => (['ACTIVE', 'ERROR'].includes(statusOf(live)) ? undefined : `the server is ${stateText(live)}`),
  suspension: {
    suspend: (ctx) => switchTo(ctx, 'SUSPENDED', 'suspend', 'suspending'),
    resume: (ctx) => switchTo(ctx, 'ACTIVE', 'resume', 'resuming'),
  },
} satisfies Partial<LeafType<unknown, Server>>;

async function observeServer(
  live: Server,
  properties: ServerProperties,
  ctx: ObjectContext,
): Promise<Record<string, unknown>> {
  const { name, image, metadata, tags, networks } = properties;
  return {
    name: name ? live.name : name,
    flavor: live.flavor.id,
    image: live.image ? live.image.id : image,
    metadata: sameTextMap(textMap(metadata), live.metadata) ? metadata : live.metadata,
    tags: sameTags(tags, live.tags) ? tags : live.tags,
    networks: await observeNetworks(ctx, networks),
  };
}

export const server = withGuest(
  defineResource<typeof serverProperties, Server>({
    type: 'OS::Nova::Server',
    doc: 'A virtual machine.',
    properties: serverProperties,
    attributes: serverAttributes,
    translations: [
      { rule: 'replace', path: ['networks', 'network'], from: ['networks', 'uuid'] },
      { rule: 'replace', path: ['block_device_mapping_v2', 'image'], from: ['block_device_mapping_v2', 'image_id'] },
    ],
    ...serverLifecycle,
    validate: validateServer,
    preflight: ({ cloud }, properties) => preflightServer(cloud, properties),
    relate: ({ networks = [] }, siblings) =>
      networks.flatMap((each, index) =>
        addressOutsideSubnet(siblings, each?.subnet, each?.fixed_ip, ['networks', index, 'fixed_ip']),
      ),

    usage: serverUsage,

    recover: recoverServers,
    create: createServer,
    ready: finishServer,
    assess: assessServer,
    update: updateServer,
    observe: observeServer,
    dataLoss: disksLost,
    delete: deleteServer,
    adopt: adoptPorts,

    ordering: serverOrdering((properties) => properties),

    snapshots: {
      create: snapshotServer,
      delete: deleteServerSnapshot,
      restoredProperties: serverFromSnapshot,
      restoresInPlace: restoresByRebuild,
    },
    preserve: preserveServer,
  }),
);
