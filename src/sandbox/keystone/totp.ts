import { createHmac } from 'node:crypto';
import { fromBase32 } from '@exodus/bytes/base32.js';

export const PASSCODE_PERIOD = 30_000;

/** The six digits that an authenticator shows for a base 32 secret at this time (RFC 6238). */
export function passcodeAt(secret: string, time: number): string {
  const counter = Buffer.alloc(8);
  counter.writeBigUInt64BE(BigInt(Math.floor(time / PASSCODE_PERIOD)));
  const digest = createHmac('sha1', fromBase32(secret)).update(counter).digest();
  const number = digest.readUInt32BE((digest.at(-1) as number) & 0xf) & 0x7fffffff;
  return String(number % 1_000_000).padStart(6, '0');
}
