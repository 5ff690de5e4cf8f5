import { createHash, timingSafeEqual } from 'node:crypto';
import type { Caller } from '../../app/stacks.ts';
import { type Authenticator, headerText, unauthorized } from './authenticator.ts';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

export interface PersonalAuthOptions {
  readonly secret: string;
  readonly caller: Caller;
  /** Whether some other token stands for the secret: the sandbox's Keystone gives such tokens in exchange for it. */
  readonly accepts?: (token: string) => Promise<boolean>;
}

/** Personal mode: whoever has the secret is the one user. What they may do is for their cloud to say. */
export function personalAuthenticator({ secret, caller, accepts }: PersonalAuthOptions): Authenticator {
  const expected = digest(secret);
  return {
    async authenticate(headers) {
      const token = headerText(headers, 'x-auth-token');
      const isOwner = token !== undefined && (timingSafeEqual(digest(token), expected) || (await accepts?.(token)));
      if (!isOwner) throw unauthorized('Token realm="brazier"');
      const { userId, userName, projectId } = await caller.cloud.identity();
      return { userId, userName, projectId, standing: 'admin', caller };
    },
  };
}
