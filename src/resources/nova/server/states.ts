import { type Server, serverPolls } from '../../../openstack/nova.ts';
import { type ObjectContext, type Pending, pending, ResourceFailure } from '../../../provider/context.ts';

/** Some clouds add a detail in brackets: `BUILD(spawning)`. */
export const statusOf = (server: Server): string => server.status.replace(/\(.*/, '');
export const taskOf = (server: Server): string | null => server['OS-EXT-STS:task_state'] ?? null;

export const isShelved = (server: Server): boolean => statusOf(server).startsWith('SHELVED');

export const isDeleted = (server: Server): boolean => ['DELETED', 'SOFT_DELETED'].includes(statusOf(server));

/** A server in ERROR that has a task (a rebuild, a delete) may still leave that status. */
export const hasFailed = (server: Server): boolean => statusOf(server) === 'ERROR' && !taskOf(server);

export const faultOf = (server: Server): string =>
  `server ${server.id} is in ERROR: ${server.fault ? `${server.fault.message} (code ${server.fault.code})` : 'Nova gives no reason'}`;

export const stillWaiting = (server: Server): Pending =>
  pending(`it is ${statusOf(server)}${taskOf(server) ? ` (${taskOf(server)})` : ''}`);

export const isIdleIn =
  (...statuses: string[]) =>
  (server: Server): boolean =>
    statuses.includes(statusOf(server)) && !taskOf(server);

/** The statuses in which a resize or a rebuild ends: a stopped server stays stopped. */
export const isAtRest = isIdleIn('ACTIVE', 'SHUTOFF');

/** Polls until `isThere`. Only ERROR fails, since operators reboot, migrate and stop servers. `what` is like "to boot". */
export function awaitServer(
  ctx: ObjectContext,
  what: string,
  isThere: (server: Server) => boolean,
  { worthRetrying = false } = {},
): Promise<Server> {
  return ctx.until(`server ${ctx.id} ${what}`, async () => {
    const server = await ctx.cloud.poll(serverPolls, ctx.id);
    if (!server || isDeleted(server)) throw new ResourceFailure(`server ${ctx.id} has been deleted`);
    if (isThere(server)) return server;
    if (hasFailed(server)) throw new ResourceFailure(faultOf(server), { worthRetrying });
    return stillWaiting(server);
  });
}

export const currentServer = (ctx: ObjectContext): Promise<Server> => awaitServer(ctx, 'to be read', () => true);
