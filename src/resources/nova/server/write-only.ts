import { createHash } from 'node:crypto';
import { hasStatus } from '../../../openstack/errors.ts';
import type { ObjectContext } from '../../../provider/context.ts';

// Nova never shows a server's user data or password, so the memo keeps a digest of what was last sent.

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Records the value's digest under `key`. While the request's outcome is unknown, the memo matches no digest. */
export async function sendRecorded(
  ctx: ObjectContext,
  key: string,
  value: string,
  send: () => Promise<void>,
): Promise<void> {
  const earlier = ctx.memo.get(key);
  await ctx.memo.set(key, 'not known');
  try {
    await send();
  } catch (error) {
    if (hasStatus(error, 400, 403, 409, 501)) await ctx.memo.set(key, earlier);
    throw error;
  }
  await ctx.memo.set(key, digestOf(value));
}
