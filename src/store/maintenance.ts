import { existsSync, rmSync } from 'node:fs';
import { DamagedRecordError, StoreSettingError } from './contracts/errors.ts';
import { type KeySource, keySource } from './crypto/keys.ts';
import type { RecordCipher } from './crypto/record-cipher.ts';
import { openBackend, type StoreOptions, unlock } from './open.ts';
import { Audit, type AuditReport, type RecordValidator } from './rows/audit.ts';
import type { Backend, Reencrypt, RowVisitor } from './rows/backend.ts';

const isMissingFile = (location: string): boolean => !location.includes('://') && !existsSync(location);

/** Unlike `openStore`, this never makes a state. */
async function withExistingState<T>(
  options: StoreOptions,
  work: (backend: Backend, cipher: RecordCipher, keys: KeySource) => Promise<T>,
): Promise<T> {
  const noState = (name: string): Error => new StoreSettingError(`There is no state at ${name}.`);
  if (isMissingFile(options.location)) throw noState(options.location);
  const keys = keySource(options.location, options);
  const backend = await openBackend(options, true);
  try {
    if (!(await backend.readSecret())) throw noState(backend.name);
    return await work(backend, (await unlock(backend, keys)).cipher, keys);
  } finally {
    await backend.close();
  }
}

function readAudited(backend: Backend, audit: Audit, visit?: RowVisitor): Promise<void> {
  return backend.readAll(
    (batch) => {
      audit.add(batch);
      return visit?.(batch);
    },
    (problem) => audit.addStorageDamage(problem),
  );
}

/** Reads every record of a state, which may be in use, and reports those that are damaged. */
export function verifyState(options: StoreOptions, validator?: RecordValidator): Promise<AuditReport> {
  return withExistingState(options, async (backend, cipher) => {
    const audit = new Audit(cipher, validator);
    await readAudited(backend, audit);
    return audit.report();
  });
}

/**
 * Copies a state, which may be in use, into an empty one: all of it or nothing. This is also backup and restore.
 * Records stay encrypted and no key is copied, so the copy opens with the keys that open the source. A damaged record
 * is reported and copied as it is, because the rest of the copy is still worth having.
 */
export function copyState(source: StoreOptions, location: string, validator?: RecordValidator): Promise<AuditReport> {
  return withExistingState(source, async (from, cipher) => {
    const audit = new Audit(cipher, validator);
    const isNewFile = isMissingFile(location);
    try {
      const to = await openBackend({ ...source, location }, false);
      await to.fill((write) => readAudited(from, audit, write)).finally(() => to.close());
    } catch (error) {
      if (isNewFile && existsSync(location)) rmSync(location);
      throw error;
    }
    return audit.report();
  });
}

export interface Rotation {
  /** False for a bucket, for keys that were given directly, and when only re-encryption was asked for. */
  readonly madeKey: boolean;
  readonly reencrypted: number;
  /** Records that could not be decrypted, and were left as they are. */
  readonly damaged: number;
}

/**
 * Puts a new key at the head of the key file, and encrypts every record with the first key. The old keys stay, so it is
 * safe to interrupt, and safe beside running workers.
 */
export function rotateKey(options: StoreOptions, { newKey = true }: { newKey?: boolean } = {}): Promise<Rotation> {
  return withExistingState(options, async (backend, cipher, keys) => {
    const rotation = { madeKey: newKey && keys.addKey(), reencrypted: 0, damaged: 0 };
    cipher.reload();
    const reencrypt: Reencrypt = (body) => {
      if (cipher.usesNewestKey(body)) return undefined;
      try {
        const reencrypted = cipher.encrypt(cipher.decrypt(body, () => 'A record'));
        rotation.reencrypted++;
        return reencrypted;
      } catch (error) {
        if (!(error instanceof DamagedRecordError)) throw error;
        rotation.damaged++;
        return undefined;
      }
    };
    await backend.reencryptAll(reencrypt, () => rotation.damaged++);
    return rotation;
  });
}
