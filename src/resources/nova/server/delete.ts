import { ignoreNotFound } from '../../../openstack/errors.ts';
import { novaApi, serverPolls } from '../../../openstack/nova.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { awaitReleased } from '../../cinder/attach-detach.ts';
import { volume as volumeType } from '../../cinder/volume/volume.ts';
import { whenAccepted } from './conflicts.ts';
import { disksOf, isMadeByNova, suppliedVolumes } from './disks.ts';
import { dropFloatingIp } from './ports.ts';
import type { ServerProperties } from './schema.ts';
import { faultOf, hasFailed, statusOf, stillWaiting } from './states.ts';

export async function deleteServer(ctx: ObjectContext, properties: ServerProperties): Promise<void> {
  const nova = novaApi(ctx.cloud);
  await recordMadeVolumes(ctx, properties);
  await dropFloatingIps(ctx, properties);
  const existed = await whenAccepted(ctx, 'deleting', () => ignoreNotFound(nova.deleteServer(ctx.id).then(() => true)));
  if (existed) await awaitGone(ctx);
  for (const volumeId of suppliedVolumes(properties)) await awaitReleased(ctx, { serverId: ctx.id, volumeId });
}

async function awaitGone(ctx: ObjectContext): Promise<void> {
  await ctx.until(`server ${ctx.id} to be deleted`, async () => {
    const server = await ctx.cloud.poll(serverPolls, ctx.id);
    if (!server || statusOf(server) === 'DELETED') return true;
    if (hasFailed(server)) throw new ResourceFailure(`the delete failed: ${faultOf(server)}`);
    if (statusOf(server) === 'SOFT_DELETED' && server['OS-EXT-STS:task_state'] !== 'deleting') {
      await whenAccepted(ctx, 'purging', () => ignoreNotFound(novaApi(ctx.cloud).act(ctx.id, 'forceDelete')));
    }
    return stillWaiting(server);
  });
}

/** Only ports that the template supplied need this, and only while they are attached here: the others are deleted. */
async function dropFloatingIps(ctx: ObjectContext, { networks = [] }: ServerProperties): Promise<void> {
  const floatingIps = networks.flatMap(({ port, floating_ip }) => (port && floating_ip) || []);
  if (floatingIps.length === 0) return;
  const ours = (await novaApi(ctx.cloud).interfaces(ctx.id)).map(({ port_id }) => port_id);
  for (const id of floatingIps) await dropFloatingIp(ctx, id, ours);
}

/**
 * Records as parts the volumes that Nova created and that must go with the server, so that the engine makes sure of it:
 * Nova only logs a failure to delete one. If the server never ran, its volumes hold no data, so all of them go.
 */
async function recordMadeVolumes(ctx: ObjectContext, properties: ServerProperties): Promise<void> {
  if (!disksOf(properties).some(isMadeByNova)) return;
  const server = await novaApi(ctx.cloud).server(ctx.id);
  const supplied = suppliedVolumes(properties);
  for (const { id, delete_on_termination } of server?.['os-extended-volumes:volumes_attached'] ?? []) {
    if (supplied.includes(id)) continue;
    if (delete_on_termination || !server?.['OS-SRV-USG:launched_at'])
      await ctx.parts.record(`volume:${id}`, volumeType, id, {});
    else ctx.note(`volume ${id} outlives server ${ctx.id}, because delete_on_termination is not set`);
  }
}
