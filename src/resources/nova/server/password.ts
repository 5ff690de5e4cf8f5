import { novaApi, type Server } from '../../../openstack/nova.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import type { Change } from '../../../provider/resource-type.ts';
import { whenAccepted } from './conflicts.ts';
import type { ServerProperties } from './schema.ts';
import { awaitServer, isAtRest } from './states.ts';
import { digestOf, sendRecorded } from './write-only.ts';

/** Memo key: the digest of the last password that was set. A rollback needs it to tell whether it has work to do. */
const PASSWORD_SET = 'password-set';

const NO_AGENT =
  'changing a password needs the QEMU guest agent, in an image with hw_qemu_guest_agent=yes; ' +
  'put admin_pass back as it was, or change it together with the image';

/** Returns the server, or undefined if nothing had to be sent. A rebuild sets the password by itself. */
export async function setPassword(
  ctx: ObjectContext,
  { before, after: { admin_pass: adminPass } }: Change<ServerProperties>,
  wasRebuilt: boolean,
): Promise<Server | undefined> {
  if (wasRebuilt || !adminPass) {
    await ctx.memo.set(PASSWORD_SET, digestOf(adminPass ?? ''));
    return undefined;
  }
  if ((ctx.memo.get(PASSWORD_SET) ?? digestOf(before.admin_pass ?? '')) === digestOf(adminPass)) return undefined;
  const send = (): Promise<void> => novaApi(ctx.cloud).act(ctx.id, 'changePassword', { adminPass });
  await whenAccepted(ctx, 'a new password for', () => sendRecorded(ctx, PASSWORD_SET, adminPass, send), {
    ifUnsupported: NO_AGENT,
  });
  return awaitServer(ctx, 'to take its new password', isAtRest);
}
