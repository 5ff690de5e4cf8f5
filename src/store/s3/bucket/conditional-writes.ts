import { systemRandom } from '../../../runtime/random.ts';
import { unsupportedStoreError } from '../../contracts/errors.ts';
import { type Bucket, type Condition, listAll } from './bucket.ts';

/** An object that stays in the bucket, so that a write with `If-None-Match` has something to fail on. */
const PERMANENT_PROBE = 'probes/permanent';
const WRONG_ETAG: Condition = { etag: `"${'0'.repeat(32)}"` };

/** Tries both conditions on a scratch object, and throws with the reason if the store does not honour one. */
export async function proveConditionalWrites(bucket: Bucket): Promise<void> {
  const key = `probes/${systemRandom.hex(24)}`;
  const put = (text: string, condition?: Condition) => bucket.put(key, Buffer.from(text), condition);
  const refuse = (reason: string): Error => unsupportedStoreError(bucket.name, `its server ${reason}`);
  const [etag = ''] = await Promise.all([put('first'), bucket.put(PERMANENT_PROBE, Buffer.from('probe'))]);
  try {
    const [overExisting, overOther, listed] = await Promise.all([
      put('second', 'absent'),
      put('third', WRONG_ETAG),
      listAll(bucket, key),
    ]);
    const ignored = [overExisting && 'If-None-Match', overOther && 'If-Match'].filter(Boolean);
    if (ignored.length > 0) throw refuse(`ignores ${ignored.join(' and ')} on PUT`);
    if (listed.length === 0) throw refuse('does not list an object as soon as it is written');
    const isAccepted = (await put('last', { etag })) ?? (await bucket.get(key))?.body.toString() === 'last';
    if (!isAccepted) throw refuse('refuses If-Match even with the right ETag');
  } finally {
    await bucket.delete(key);
  }
}

/**
 * Checks in one round trip that both conditions still refuse a write. Every process does this before its first write,
 * because a bucket can move to another server, or behind a proxy that drops the headers.
 */
export async function recheckConditionalWrites(bucket: Bucket): Promise<void> {
  const conditions: Condition[] = ['absent', WRONG_ETAG];
  const written = await Promise.all(conditions.map((one) => bucket.put(PERMANENT_PROBE, Buffer.from('probe'), one)));
  if (written.some(Boolean)) await proveConditionalWrites(bucket);
}
