import { createHash, timingSafeEqual } from 'node:crypto';
import type { Caller } from '../../app/caller.ts';
import { isSignedWith } from '../../runtime/ec2-signature.ts';
import { ALL_PERMISSIONS } from '../policy/policy.ts';
import { type Authenticator, headerText, unauthorized } from './authenticator.ts';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

export interface PersonalAuthOptions {
  readonly secret: string;
  readonly caller: Caller;
  /** True for a token that the served sandbox's Keystone issued in exchange for the secret. */
  readonly accepts?: (token: string) => Promise<boolean>;
}

/** Personal mode: whoever has the secret acts as the server's user, limited only by that user's roles in the cloud. */
export function personalAuthenticator({ secret, caller, accepts }: PersonalAuthOptions): Authenticator {
  const expected = digest(secret);
  return {
    async authenticate(headers) {
      const token = headerText(headers, 'x-auth-token');
      const isOwner = token !== undefined && (timingSafeEqual(digest(token), expected) || (await accepts?.(token)));
      if (!isOwner) throw unauthorized('Token realm="brazier"');
      const { userId, userName, projectId } = await caller.cloud.identity();
      return { userId, userName, projectId, accessLevel: 'admin', permissions: ALL_PERMISSIONS, caller };
    },
    exchangeSignature: async (request) => (isSignedWith(secret, request) ? secret : undefined),
  };
}
