import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createSecretKey,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import type { JsonObject } from '../../runtime/json.ts';
import { chargeForText } from '../../runtime/work-budget.ts';
import { DamagedRecordError, StoreSettingError } from '../contracts/errors.ts';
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

  /** Throws `DamagedRecordError`, whose message starts with what `subject` returns. */
  decrypt(encrypted: Buffer, subject: () => string): JsonObject {
    const damaged = (problem: string, cause?: unknown): Error =>
      new DamagedRecordError(`${subject()} ${problem}.`, { cause });
    const secret = Buffer.isBuffer(encrypted) && this.#keyOf(encrypted)?.secret;
    if (!secret) throw damaged(`is damaged, or is encrypted with another key than ${this.#source.name}`);
    chargeForText(encrypted.length);
    try {
      const nonce = encrypted.subarray(ID_BYTES, ID_BYTES + NONCE_BYTES);
      const decipher = createDecipheriv(CIPHER, secret, nonce, { authTagLength: TAG_BYTES });
      decipher.setAuthTag(encrypted.subarray(-TAG_BYTES));
      const text = decipher.update(encrypted.subarray(ID_BYTES + NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      return JSON.parse(text.toString());
    } catch (cause) {
      throw damaged('is damaged and cannot be decrypted', cause);
    }
  }

  /** For a state's first record, where an unknown key means that the user gave the wrong one. */
  requireKeyOf(encrypted: Buffer): void {
    if (this.#keyOf(encrypted)) return;
    throw new StoreSettingError(
      `The state is encrypted with another key (id ${encrypted.toString('hex', 0, ID_BYTES)}) than ${this.#source.name}. ` +
        'Use the key that it was written with.',
    );
  }

  usesNewestKey(encrypted: Buffer): boolean {
    return Buffer.isBuffer(encrypted) && this.#newest().id.equals(encrypted.subarray(0, ID_BYTES));
  }

  #newest(): Key {
    return this.#keys[0] as Key;
  }

  #keyOf(encrypted: Buffer): Key | undefined {
    const id = encrypted.subarray(0, ID_BYTES);
    const find = (): Key | undefined => this.#keys.find((key) => key.id.equals(id));
    // Another process may have rotated the key since this one started.
    if (!find()) this.reload();
    return find();
  }

  /** Never from the injected Random: a repeated nonce would break the cipher. */
  #nonce(): Buffer {
    if (this.#nonces.length === 0) this.#nonces = randomBytes(NONCE_BYTES * NONCES_PER_DRAW);
    const nonce = this.#nonces.subarray(0, NONCE_BYTES);
    this.#nonces = this.#nonces.subarray(NONCE_BYTES);
    return nonce;
  }
}
