import { systemRandom } from '../../../runtime/random.ts';
import { unsupportedStoreError } from '../../contracts/errors.ts';
import { type Bucket, type Condition, listAll } from './bucket.ts';

/** An object that stays in the bucket, so that a write with `If-None-Match` has something to fail on. */
const PERMANENT_PROBE = 'probes/permanent';
const WRONG_ETAG: Condition = { etag: `"${'0'.repeat(32)}"` };
const PROBE = Buffer.from('probe');

/** Lets a request finish in the background. */
type CleanUp = (work: Promise<unknown>) => void;

/** Makes two writes that must be refused, and returns the header of each that was not. */
async function ignoredConditions(bucket: Bucket): Promise<string[]> {
  const [overExisting, overOther] = await Promise.all([
    bucket.put(PERMANENT_PROBE, PROBE, 'absent'),
    bucket.put(PERMANENT_PROBE, PROBE, WRONG_ETAG),
  ]);
  return [...(overExisting ? ['If-None-Match'] : []), ...(overOther ? ['If-Match'] : [])];
}

/** Tries both conditions in two round trips, and throws with the reason if the store does not honour one. */
export async function proveConditionalWrites(bucket: Bucket, cleanUp: CleanUp): Promise<void> {
  const key = `probes/${systemRandom.hex(24)}`;
  const refuse = (reason: string): Error => unsupportedStoreError(bucket.name, `its server ${reason}`);
  const [etag = ''] = await Promise.all([bucket.put(key, PROBE), bucket.put(PERMANENT_PROBE, PROBE)]);
  try {
    const replacement = Buffer.from('replaced');
    const [ignored, listed, replaced] = await Promise.all([
      ignoredConditions(bucket),
      listAll(bucket, key),
      bucket.put(key, replacement, { etag }),
    ]);
    if (ignored.length > 0) throw refuse(`ignores ${ignored.join(' and ')} on PUT`);
    if (listed.length === 0) throw refuse('does not list an object as soon as it is written');
    // A write that was repeated after a lost answer is refused, although it took effect.
    if (!replaced && !(await bucket.get(key))?.body.equals(replacement))
      throw refuse('refuses If-Match even with the right ETag');
  } finally {
    cleanUp(bucket.delete(key));
  }
}

/**
 * Checks in one round trip that both conditions still refuse a write. Every process does this before its first write,
 * because a bucket can move to another server, or behind a proxy that drops the headers.
 */
export async function recheckConditionalWrites(bucket: Bucket, cleanUp: CleanUp): Promise<void> {
  // The permanent probe may only have been deleted, so the full proof decides.
  if ((await ignoredConditions(bucket)).length > 0) await proveConditionalWrites(bucket, cleanUp);
}
