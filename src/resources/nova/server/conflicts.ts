import { type CloudError, hasStatus, isConflict } from '../../../openstack/errors.ts';
import { novaApi, type Server } from '../../../openstack/nova.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { faultOf, statusOf, taskOf } from './states.ts';

// Nova answers 409 both when a server is busy and when its state rules a change out. This file tells the two apart.

/** For each status that a server keeps until somebody acts, the `openstack server` command that ends it. */
const REMEDIES: Readonly<Record<string, string>> = {
  SHUTOFF: 'start',
  PAUSED: 'unpause',
  SUSPENDED: 'resume',
  RESCUE: 'unrescue',
  SHELVED: 'unshelve',
  SHELVED_OFFLOADED: 'unshelve',
  SOFT_DELETED: 'restore',
  VERIFY_RESIZE: 'resize confirm',
  ERROR: 'reboot --hard',
};

/** The statuses that an operator or the cloud often ends within moments. */
const OFTEN_BRIEF = ['VERIFY_RESIZE', 'ERROR'];

/** How long a 409 is retried when the server's status is often brief, or when nothing about the server explains it. */
const GRACE_PERIOD = 30_000;

/** The actions that free a server which the stack is about to delete. Nobody else would run them. */
const UNBLOCKING_ACTIONS: Readonly<Record<string, string>> = {
  SUSPENDED: 'resume',
  RESCUE: 'unrescue',
  VERIFY_RESIZE: 'confirmResize',
};

/** The lock, the task or the host's outage may have ended by the time that the server is read. */
const TEMPORARY_REASON = /is locked|task_state|unavailable/i;

/** True while Nova works on the server, or cannot reach it. */
export const isBusy = (server: Server): boolean =>
  Boolean(taskOf(server)) || !(statusOf(server) === 'ACTIVE' || statusOf(server) in REMEDIES);

/** Says what the user can do about a server that stays in its status. */
export function remedyFor(server: Server): string {
  const state = statusOf(server) === 'ERROR' ? faultOf(server) : `server ${server.id} is ${statusOf(server)}`;
  return `${state}; run "openstack server ${REMEDIES[statusOf(server)]} ${server.id}" and try again`;
}

/** A 409 that will not end by itself. */
export class LastingConflict extends ResourceFailure {
  readonly server: Server;

  constructor(server: Server, message: string) {
    super(message);
    this.server = server;
  }
}

export interface ConflictOptions {
  /** For a request that a running server may be unable to carry out at all: what to do in that case. */
  readonly ifUnsupported?: string;
}

/**
 * Returns a check to run on each 409 for one change. The check resolves if the request should be sent again, and throws
 * `LastingConflict` if not. `what` is like "resizing".
 */
export function conflictCheck(
  ctx: Context,
  serverId: string,
  what: string,
  { ifUnsupported }: ConflictOptions = {},
): (error: CloudError) => Promise<void> {
  /** The status in which the server has been refusing without a break, and since when. */
  let idle: { readonly status: string; readonly since: number } | undefined;

  return async (error) => {
    const earlier = idle;
    idle = undefined;
    if (TEMPORARY_REASON.test(error.reason)) return;
    const server = await novaApi(ctx.cloud).server(serverId);
    const blamesState = error.reason.includes('vm_state');
    if (!server || isBusy(server) || (server.locked && !blamesState)) return;

    const status = statusOf(server);
    if (blamesState && ctx.peer(serverId)?.outgoing) await unblock(ctx, server);
    idle = earlier?.status === status ? earlier : { status, since: ctx.clock.now() };
    // The server may have reached this status only after the request, so the first refusal in it proves nothing.
    if (idle !== earlier) return;

    const isStuck = blamesState && status in REMEDIES;
    const isUnblocking = ctx.peer(serverId)?.outgoing && status in UNBLOCKING_ACTIONS;
    const isCertain = isStuck ? !OFTEN_BRIEF.includes(status) && !isUnblocking : ifUnsupported !== undefined;
    if (!isCertain && ctx.clock.now() - idle.since < GRACE_PERIOD) return;
    const advice = isStuck ? remedyFor(server) : ifUnsupported;
    const refusal = `Nova refuses ${what} server ${serverId} (${error.reason})`;
    throw new LastingConflict(server, advice ? `${refusal}: ${advice}` : refusal);
  };
}

async function unblock(ctx: Context, server: Server): Promise<void> {
  const action = UNBLOCKING_ACTIONS[statusOf(server)];
  try {
    if (action) await novaApi(ctx.cloud).act(server.id, action);
  } catch (error) {
    if (!hasStatus(error, 400, 404, 409)) throw error;
  }
}

/** Sends a change while holding the server's lock, and again for as long as the server is locked or busy. */
export function whenAccepted<T>(
  ctx: ObjectContext,
  what: string,
  send: () => Promise<T>,
  options?: ConflictOptions,
): Promise<T> {
  const checkConflict = conflictCheck(ctx, ctx.id, what, options);
  const attempt = (): Promise<T> =>
    send().catch(async (error: unknown) => {
      if (isConflict(error)) await checkConflict(error);
      throw error;
    });
  return ctx.retry(`Nova to accept ${what} server ${ctx.id}`, isConflict, () =>
    ctx.withLock(`server:${ctx.id}`, attempt),
  );
}
