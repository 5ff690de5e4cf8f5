import { randomBytes } from 'node:crypto';
import { checkLocation, isBucketUrl, type LocationOptions } from './contracts/location.ts';
import type { Store } from './contracts/store.ts';
import { type KeyOptions, type KeySource, keySource } from './crypto/keys.ts';
import { RecordCipher } from './crypto/record-cipher.ts';
import type { Backend } from './rows/backend.ts';
import { connect } from './sql/connect.ts';
import { SqlBackend } from './sql/sql-backend.ts';

export interface StoreOptions extends LocationOptions, KeyOptions {}

/** With `refuseEmptied`, an empty file is taken for a state that has lost its content, and not for a new one. */
export async function openBackend(options: LocationOptions, refuseEmptied: boolean): Promise<Backend> {
  const { location, clock } = options;
  checkLocation(location);
  if (isBucketUrl(location)) {
    const [{ BucketBackend }, { S3Bucket }] = await clock.during(
      Promise.all([import('./s3/bucket-backend.ts'), import('./s3/bucket/s3-bucket.ts')]),
    );
    return new BucketBackend(new S3Bucket(options), clock);
  }
  return new SqlBackend(await connect(options, refuseEmptied), clock);
}

/** The signing key is a state's first encrypted record, so reading it also proves that the keys are the right ones. */
export async function unlock(
  backend: Backend,
  keys: KeySource,
): Promise<{ cipher: RecordCipher; signingKey: Uint8Array }> {
  let secret = await backend.readSecret();
  if (!secret) keys.createIfMissing();
  const cipher = new RecordCipher(keys);
  while (!secret) {
    const fresh = cipher.encrypt({ key: randomBytes(32).toString('base64') });
    secret = (await backend.initialize(fresh)) ? fresh : await backend.readSecret();
  }
  cipher.requireKeyOf(secret);
  const { key } = cipher.decrypt(secret, () => `The signing key of the state ${backend.name}`);
  return { cipher, signingKey: Buffer.from(String(key), 'base64') };
}

/** Closes the back end if it cannot be unlocked. */
export async function storeOn(backend: Backend, keys: KeySource): Promise<Store> {
  try {
    const { cipher, signingKey } = await unlock(backend, keys);
    return backend.openStore(cipher, signingKey);
  } catch (error) {
    await backend.close();
    throw error;
  }
}

/** Opens a state, making it if there is none. Each open store acquires leases under an identity of its own. */
export async function openStore(options: StoreOptions): Promise<Store> {
  const keys = keySource(options.location, options);
  return storeOn(await openBackend(options, keys.exists()), keys);
}
