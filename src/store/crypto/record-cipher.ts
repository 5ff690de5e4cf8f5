import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createSecretKey,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import type { JsonObject } from '../../runtime/json.ts';
import { StoreError, StoreSettingError } from '../contracts/errors.ts';
import type { KeySource } from './keys.ts';

// An encrypted body is: key id, nonce, ciphertext, authentication tag.
const ID_BYTES = 6;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const CIPHER = 'aes-256-gcm';
const NONCES_PER_DRAW = 256;

interface Key {
  readonly id: Buffer;
  readonly secret: KeyObject;
}

/** Encrypts bodies with the newest key, and decrypts them with whichever key they name. */
export class RecordCipher {
  readonly #source: KeySource;
  #keys: Key[] = [];
  #nonces = Buffer.alloc(0);

  constructor(source: KeySource) {
    this.#source = source;
    this.reload();
  }

  reload(): void {
    this.#keys = this.#source.load().map((key) => ({
      id: createHash('sha256').update('brazier key id').update(key).digest().subarray(0, ID_BYTES),
      secret: createSecretKey(key),
    }));
  }

  encrypt(body: JsonObject): Buffer {
    const { id, secret } = this.#newest();
    const nonce = this.#nonce();
    const cipher = createCipheriv(CIPHER, secret, nonce);
    return Buffer.concat([id, nonce, cipher.update(JSON.stringify(body), 'utf8'), cipher.final(), cipher.getAuthTag()]);
  }

  decrypt(encrypted: Buffer): JsonObject {
    const { secret } = this.#keyOf(encrypted);
    try {
      const nonce = encrypted.subarray(ID_BYTES, ID_BYTES + NONCE_BYTES);
      const decipher = createDecipheriv(CIPHER, secret, nonce, { authTagLength: TAG_BYTES });
      decipher.setAuthTag(encrypted.subarray(-TAG_BYTES));
      const text = decipher.update(encrypted.subarray(ID_BYTES + NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      return JSON.parse(text.toString());
    } catch (cause) {
      throw new StoreError('A record in the state is damaged and cannot be decrypted. Restore a backup.', { cause });
    }
  }

  usesNewestKey(encrypted: Buffer): boolean {
    return this.#newest().id.equals(encrypted.subarray(0, ID_BYTES));
  }

  #newest(): Key {
    return this.#keys[0] as Key;
  }

  #keyOf(encrypted: Buffer): Key {
    const id = encrypted.subarray(0, ID_BYTES);
    const find = (): Key | undefined => this.#keys.find((key) => key.id.equals(id));
    // Another process may have rotated the key since this one started.
    if (!find()) this.reload();
    const key = find();
    if (key) return key;
    throw new StoreSettingError(
      `The state is encrypted with another key (id ${id.toString('hex')}) than ${this.#source.name}. ` +
        'Use the key that it was written with.',
    );
  }

  /** Never from the injected Random: a repeated nonce would break the cipher. */
  #nonce(): Buffer {
    if (this.#nonces.length === 0) this.#nonces = randomBytes(NONCE_BYTES * NONCES_PER_DRAW);
    const nonce = this.#nonces.subarray(0, NONCE_BYTES);
    this.#nonces = this.#nonces.subarray(NONCE_BYTES);
    return nonce;
  }
}
