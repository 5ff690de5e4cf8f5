import type { Cloud } from '../../../openstack/cloud.ts';
import { CredentialError, ignoreNotFound } from '../../../openstack/errors.ts';
import {
  asQueueName,
  deleteMessage,
  listMessages,
  type Message,
  postMessage,
  queuePath,
  ZAQAR,
} from '../../../openstack/zaqar.ts';
import { type Context, type ObjectContext, type Peer, ResourceFailure } from '../../../provider/context.ts';
import type { GuestQueue, StackDomain } from '../../../provider/host.ts';
import type { Json } from '../../../runtime/json.ts';
import { enableUser, openUser, userOf } from './stack-user.ts';

// A Zaqar queue for one guest. It is in the project of the guest's own user, so Brazier uses it as that user.

const QUEUE = 'queue';

export function queueOf({ memo }: Pick<Peer, 'memo'>): GuestQueue | undefined {
  const [name, user] = [memo.get<string>(QUEUE), userOf({ memo })];
  return name && user ? { name, userId: user.user_id, password: user.password, projectId: user.project_id } : undefined;
}

/** Returns the queue's name. Zaqar makes the queue when its first message is posted. */
export async function openQueue(ctx: Context): Promise<string> {
  await openUser(ctx);
  return ctx.memo.once(QUEUE, () => asQueueName(ctx.physicalName));
}

async function asGuest<T>(
  domain: StackDomain | undefined,
  queue: GuestQueue,
  work: (cloud: Cloud) => Promise<T>,
): Promise<T> {
  if (!domain) throw new ResourceFailure('its Zaqar queue can be reached only by a server with a stack_domain');
  return work(domain.connectAs(queue)).catch((error: unknown) => {
    // The tenant's credentials are not at fault, so parking the stack until they are renewed would not help.
    throw error instanceof CredentialError
      ? new ResourceFailure(`the user of its Zaqar queue is refused: ${error.message}`)
      : error;
  });
}

export const postToGuest = (domain: StackDomain | undefined, queue: GuestQueue, body: Json): Promise<void> =>
  asGuest(domain, queue, (cloud) => postMessage(cloud, queue.name, body));

/** Passes on what the guest has posted. A message is deleted only after `take`, which may so get it twice. */
export async function drainQueue(
  ctx: Context,
  owner: Pick<Peer, 'memo'>,
  take: (message: Message) => unknown,
): Promise<void> {
  const queue = queueOf(owner);
  if (!queue) return;
  await asGuest(ctx.host.guests.stackDomain, queue, async (cloud) => {
    for (const message of await listMessages(cloud, queue.name)) {
      await take(message);
      await deleteMessage(cloud, queue.name, message.id);
    }
  });
}

/** Must run before the resource's user is deleted: nobody could delete the queue afterwards. */
export async function closeQueue(ctx: ObjectContext): Promise<void> {
  const queue = queueOf(ctx);
  if (!queue) return;
  // Without its user, the queue is out of reach, and must not keep the stack from being deleted.
  const isReachable = ctx.host.guests.stackDomain && (await ignoreNotFound(enableUser(ctx, true).then(() => true)));
  if (isReachable && (await ctx.cloud.has(ZAQAR)))
    await asGuest(ctx.host.guests.stackDomain, queue, (cloud) => cloud.service(ZAQAR).delete(queuePath(queue.name)));
  await ctx.memo.set(QUEUE, undefined);
}
