import { neutronApi } from '../../../openstack/neutron.ts';
import { novaApi } from '../../../openstack/nova.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { keysMatch, type Ordering, objectKey } from '../../../provider/ordering.ts';
import type { Draft } from '../../../provider/resource-type.ts';
import { attachVolume, deletesWithServer, detachVolume, keepVolume } from '../../cinder/attach-detach.ts';
import { floatingIpBinding, needsOfPort } from '../../neutron/floating-ips/ordering.ts';
import {
  addressKey,
  addressOccupants,
  interfaceKey,
  networkOf,
  neutronClashes,
  routerGatewayKey,
  routerPathKeys,
  serverAddressKey,
  subnetKey,
  subnetKeysOf,
} from '../../neutron/keys.ts';
import { whenAccepted } from './conflicts.ts';
import { deleteServer } from './delete.ts';
import { type Disk, disksOf, isBootDisk, suppliedVolumes, volumesDeletedWithServer } from './disks.ts';
import { syncInterfaces } from './interfaces.ts';
import { ownPorts } from './ports.ts';
import type { NetworkEntry, ServerProperties } from './schema.ts';
import { hasFailed } from './states.ts';
import type { ServerDraft } from './validation.ts';

type Keys = readonly string[];

/** Memo key: the exclusive keys that this server has released so far. */
const RELEASED = 'released';

function interfaceKeys({ port, network, subnet, fixed_ip, port_extra_properties }: Draft<NetworkEntry> = {}): string[] {
  const mac = port_extra_properties?.mac_address?.toLowerCase();
  return [
    port && `port:${port}`,
    fixed_ip && network && addressKey(network, fixed_ip),
    fixed_ip && subnet && addressKey(subnet, fixed_ip),
    mac && `mac:${mac}`,
  ].flatMap((key) => key || []);
}

/** The keys that an entry of `networks` needs: those of its port, or else of a subnet. */
function keysNeededBy(entry: Draft<NetworkEntry> = {}): string[] {
  if ('port' in entry && entry.port !== '') return objectKey(entry.port);
  return 'network' in entry || 'subnet' in entry ? [subnetKey(entry.network, entry.subnet)] : [];
}

/** What only one server can have at a time, and a replacement must therefore take over. */
function serverHolds(properties: ServerDraft): string[] {
  const networks = properties.networks ?? [];
  return [
    ...networks.flatMap((entry) => interfaceKeys(entry)),
    ...networks.flatMap((entry) => (entry?.floating_ip ? `floating-ip:${entry.floating_ip}` : [])),
    ...suppliedVolumes(properties).map((id) => `volume:${id}`),
  ];
}

const disksAmong = (properties: ServerProperties, keys: Keys): (Disk & { volume_id: string })[] =>
  disksOf(properties).flatMap((disk) =>
    disk.volume_id && keys.includes(`volume:${disk.volume_id}`) ? { ...disk, volume_id: disk.volume_id } : [],
  );

/** A boot volume cannot be detached. */
const survivesRelease = (properties: ServerProperties, keys: Keys): boolean =>
  !disksAmong(properties, keys).some(isBootDisk);

/** Gives the server the interfaces in `networks`, except for the released ones. */
async function keepUnreleased(ctx: ObjectContext, properties: ServerProperties, released: Keys): Promise<void> {
  const { networks = [] } = properties;
  const isReleased = (key: string): boolean => released.some((each) => keysMatch(key, each));
  const lacksPath = isReleased(interfaceKey(undefined)) || isReleased(routerGatewayKey(undefined));
  const remaining = networks
    .filter((entry) => ![...interfaceKeys(entry), ...keysNeededBy(entry)].some(isReleased))
    .map((entry) =>
      lacksPath || isReleased(`floating-ip:${entry.floating_ip}`) ? { ...entry, floating_ip: undefined } : entry,
    );
  const isEmptied = remaining.length === 0 && networks.length > 0;
  await syncInterfaces(ctx, properties, [networks], isEmptied ? [{ allocate_network: 'none' }] : remaining);
}

const concernsNetworks = (keys: Keys): boolean => keys.some((key) => !key.startsWith('volume:'));

async function releaseFromServer(ctx: ObjectContext, properties: ServerProperties, keys: Keys): Promise<void> {
  const released = [...new Set([...(ctx.memo.get<string[]>(RELEASED) ?? []), ...keys])];
  await ctx.memo.set(RELEASED, released);
  const server = await novaApi(ctx.cloud).server(ctx.id);
  const disks = disksAmong(properties, keys);
  // Nova detaches nothing from a server in ERROR. A server that is about to be deleted anyway is deleted now.
  if (!server || (hasFailed(server) && ctx.peer(ctx.id)?.outgoing) || !survivesRelease(properties, keys)) {
    for (const { volume_id: volumeId } of disks) {
      if (!server || !deletesWithServer(server, volumeId)) continue;
      await whenAccepted(ctx, `keeping volume ${volumeId} of`, () => keepVolume(ctx, { serverId: ctx.id, volumeId }));
    }
    await deleteServer(ctx, properties);
    for (const [key] of ownPorts(ctx)) await ctx.parts.remove(key);
    return;
  }
  for (const { volume_id } of disks) await detachVolume(ctx, { serverId: ctx.id, volumeId: volume_id });
  if (concernsNetworks(keys)) await keepUnreleased(ctx, properties, released);
}

async function restoreToServer(ctx: ObjectContext, properties: ServerProperties, keys: Keys): Promise<void> {
  const released = (ctx.memo.get<string[]>(RELEASED) ?? []).filter((key) => !keys.includes(key));
  if (!(await novaApi(ctx.cloud).server(ctx.id))) {
    throw new ResourceFailure(`server ${ctx.id} has been deleted, so nothing can be given back to it`);
  }
  for (const { volume_id, device_name, delete_on_termination } of disksAmong(properties, keys)) {
    const device = device_name && `/dev/${device_name.replace('/dev/', '')}`;
    await attachVolume(ctx, { serverId: ctx.id, volumeId: volume_id, device, deleteWithServer: delete_on_termination });
  }
  if (concernsNetworks(keys)) await keepUnreleased(ctx, properties, released);
  await ctx.memo.set(RELEASED, released);
}

async function serverBinding(ctx: ObjectContext, { networks = [] }: ServerProperties): Promise<string[]> {
  const supplied = networks.flatMap(({ port }) => port || []);
  const neutron = neutronApi(ctx.cloud);
  const ports = await neutron.list('port', { device_id: ctx.id });
  // A port that was made for the server has its address even if attaching it failed.
  for (const [, id] of ownPorts(ctx)) {
    const unplugged = !ports.some((port) => port.id === id) && (await neutron.find('port', id));
    if (unplugged) ports.push(unplugged);
  }
  const keys = ports.flatMap((port) => (supplied.includes(port.id) ? objectKey(port.id) : subnetKeysOf(port)));
  for (const { floating_ip } of networks) keys.push(...(await floatingIpBinding(ctx, floating_ip)));
  return keys;
}

/** The ordering of every type that is a server. `asServer` spells its properties as `OS::Nova::Server` does. */
export function serverOrdering<P>(asServer: (properties: P) => ServerProperties): Ordering<P> {
  const draftOf = asServer as (properties: unknown) => ServerDraft;
  const entriesOf = (properties: Draft<P>): Draft<NetworkEntry>[] =>
    (draftOf(properties).networks ?? []).map((entry) => entry ?? {});
  return {
    holds: (properties) => serverHolds(draftOf(properties)),
    clashes: neutronClashes,
    occupants: addressOccupants,
    cascadesTo: (properties) => volumesDeletedWithServer(draftOf(properties)),
    provides: (properties, { self }) =>
      entriesOf(properties)
        .filter(({ allocate_network }) => allocate_network !== 'none')
        .map(({ port, network, subnet, fixed_ip }) => serverAddressKey(self, port, network, subnet, fixed_ip)),
    needs: (properties, view) =>
      entriesOf(properties).flatMap((entry) => {
        const { port, network, subnet } = entry;
        const path = port ? needsOfPort(view, port) : routerPathKeys(view, network ?? networkOf(view, subnet));
        return [...keysNeededBy(entry), ...('floating_ip' in entry ? path : [])];
      }),
    boundTo: (ctx, properties) => serverBinding(ctx, asServer(properties)),
    stepAside: {
      downtime: 'the server keeps running, but an interface, floating IP or volume is detached from it for a while',
      changesAttributes: true,
      release: (ctx, properties, keys) => releaseFromServer(ctx, asServer(properties), keys),
      survives: (properties, keys) => survivesRelease(asServer(properties), keys),
      restore: (ctx, properties, keys) => restoreToServer(ctx, asServer(properties), keys),
    },
  };
}
