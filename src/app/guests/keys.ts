import { createHmac } from 'node:crypto';
import type { GuestKeys } from '../../provider/host.ts';

// A guest's keys are not stored. The access key identifies an instance, and the secrets are derived from it.

export const TOKEN_PREFIX = 'guest.';

export interface Keys extends GuestKeys {
  /** What a signed URL carries. */
  readonly signature: string;
}

const MARKER_DIGITS = 32;

export const accessKeyOf = (stackId: string, marker: string): string =>
  stackId.replaceAll('-', '') + marker.slice(-MARKER_DIGITS);

export function stackIdIn(access: string): string | undefined {
  return /^([0-9a-f]{8})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{12})[0-9a-f]{32}$/
    .exec(access)
    ?.slice(1)
    .join('-');
}

export const accessKeyIn = (token: string): string => token.slice(TOKEN_PREFIX.length).split('.')[0] ?? '';

export function keysFor(signingKey: Uint8Array, access: string): Keys {
  const derive = (use: string): string =>
    createHmac('sha256', signingKey).update(`guest ${use} ${access}`).digest('hex');
  return {
    access,
    secret: derive('secret'),
    signature: derive('url'),
    token: `${TOKEN_PREFIX}${access}.${derive('token')}`,
  };
}
