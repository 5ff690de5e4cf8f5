import { novaApi } from '../../../openstack/nova.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Draft } from '../../../provider/resource-type.ts';
import { attachVolume, deletesWithServer, detachVolume, keepVolume } from '../../cinder/attach-detach.ts';
import { whenAccepted } from './conflicts.ts';
import { deleteServer } from './delete.ts';
import { type Disk, disksOf, isBootDisk, suppliedVolumes } from './disks.ts';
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
    fixed_ip && network && `address:${network}:${fixed_ip}`,
    fixed_ip && subnet && `address:${subnet}:${fixed_ip}`,
    mac && `mac:${mac}`,
  ].flatMap((key) => key || []);
}

/** What only one server can have at a time, and a replacement must therefore take over. */
export function serverHolds(properties: ServerDraft): string[] {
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
export const survivesRelease = (properties: ServerProperties, keys: Keys): boolean =>
  !disksAmong(properties, keys).some(isBootDisk);

/** Gives the server the interfaces in `networks`, except for the released ones. */
async function keepUnreleased(ctx: ObjectContext, properties: ServerProperties, released: Keys): Promise<void> {
  const { networks = [] } = properties;
  const remaining = networks
    .filter((entry) => !interfaceKeys(entry).some((key) => released.includes(key)))
    .map((entry) =>
      released.includes(`floating-ip:${entry.floating_ip}`) ? { ...entry, floating_ip: undefined } : entry,
    );
  await syncInterfaces(ctx, properties, [networks], remaining.length > 0 ? remaining : [{ allocate_network: 'none' }]);
}

const concernsNetworks = (keys: Keys): boolean => keys.some((key) => !key.startsWith('volume:'));

export async function releaseFromServer(ctx: ObjectContext, properties: ServerProperties, keys: Keys): Promise<void> {
  const released = [...new Set([...(ctx.memo.get<string[]>(RELEASED) ?? []), ...keys])];
  await ctx.memo.set(RELEASED, released);
  const server = await novaApi(ctx.cloud).server(ctx.id);
  const disks = disksAmong(properties, keys);
  // Nova detaches nothing from a server in ERROR. This server is about to be deleted anyway, so that happens now.
  if (!server || hasFailed(server) || !survivesRelease(properties, keys)) {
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

export async function restoreToServer(ctx: ObjectContext, properties: ServerProperties, keys: Keys): Promise<void> {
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
