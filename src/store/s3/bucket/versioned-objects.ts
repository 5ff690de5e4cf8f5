import { LRUCache } from 'lru-cache';
import { KeyedMutex } from '../../../runtime/keyed-mutex.ts';
import { systemRandom } from '../../../runtime/random.ts';
import { DamagedRecordError, StoreError } from '../../contracts/errors.ts';
import type { Bucket, StoredObject } from './bucket.ts';
import { decodeObject, encodeObject } from './encoding.ts';

const CACHED_OBJECTS = 2_000;
const RECEIPTS_KEPT = 32;
/** How often a write may be refused although the object seems unchanged, before the store counts as faulty. */
const UNEXPLAINED_REFUSALS = 10;

interface Envelope<T> {
  /** Rises with every write, and is 0 for an object that does not exist. */
  readonly version: number;
  /** The last write of each recent writer. A writer whose request went unanswered finds here whether it took effect. */
  readonly receipts: readonly (readonly [writer: string, write: number])[];
  readonly value?: T;
}

export interface Versioned<T> extends Envelope<T> {
  readonly etag?: string;
}

/** Returns the new value, or undefined to write nothing. It is called again if another process wrote first. */
export type Change<T> = (current: Versioned<T>) => Promise<T | undefined> | T | undefined;

const ABSENT: Versioned<never> = { version: 0, receipts: [] };

/** Objects that several processes change by compare-and-swap, each change exactly once. */
export class VersionedObjects<T> {
  readonly #bucket: Bucket;
  readonly #writer = systemRandom.hex(16);
  readonly #cache = new LRUCache<string, Versioned<T>>({ max: CACHED_OBJECTS });
  readonly #mutex = new KeyedMutex();
  #writes = 0;

  constructor(bucket: Bucket) {
    this.#bucket = bucket;
  }

  /** The version that this process saw last, which may be out of date. */
  cached(key: string): Versioned<T> | undefined {
    return this.#cache.get(key);
  }

  /** `listedEtag` is from a listing just made. It saves the request if that version is cached. */
  async read(key: string, listedEtag?: string): Promise<Versioned<T>> {
    const known = this.#cache.get(key);
    if (known && known.etag === listedEtag) return known;
    const found = await (known?.etag ? this.#bucket.getIfChanged(key, known.etag) : this.#bucket.get(key));
    if (found === 'unchanged') return known as Versioned<T>;
    const current = found ? this.#decode(key, found) : ABSENT;
    // A slow read must not replace a newer version that was cached meanwhile.
    const cached = this.#cache.get(key);
    if (cached === known || current.version > (cached?.version ?? 0)) this.#cache.set(key, found && current);
    return current;
  }

  /** Returns whether it wrote. `expectNew` saves the first read, for an object that probably does not exist. */
  async update(key: string, change: Change<T>, { expectNew = false } = {}): Promise<boolean> {
    const unlock = await this.#mutex.lock(key);
    try {
      const guess = this.#cache.get(key) ?? (expectNew ? ABSENT : undefined);
      return await this.#update(key, change, guess ?? (await this.read(key)), guess !== undefined);
    } finally {
      unlock();
    }
  }

  /** Raises the version and changes nothing else, so that a write based on `seen` can no longer succeed. */
  async fence(key: string, { etag, ...seen }: Versioned<T>): Promise<void> {
    await this.#put(key, { ...seen, version: seen.version + 1 }, etag);
  }

  async delete(key: string): Promise<void> {
    await this.#bucket.delete(key);
    this.#cache.delete(key);
  }

  async #update(key: string, change: Change<T>, first: Versioned<T>, isGuess: boolean): Promise<boolean> {
    const write = ++this.#writes;
    for (let seen = first, refusals = 0; refusals < UNEXPLAINED_REFUSALS; ) {
      let value: T | undefined;
      let failure: unknown;
      try {
        value = await change(seen);
      } catch (error) {
        if (error instanceof StoreError && !(error instanceof DamagedRecordError)) throw error;
        failure = error;
      }
      if (value !== undefined) {
        const others = seen.receipts.filter(([writer]) => writer !== this.#writer).slice(1 - RECEIPTS_KEPT);
        const receipts = [...others, [this.#writer, write] as const];
        if (await this.#put(key, { version: seen.version + 1, receipts, value }, seen.etag)) return true;
      }
      // A refusal counts only if it rests on the current version. An old one may also refer to objects that are gone.
      const isSettled = value === undefined && !(isGuess && seen === first) && !(failure instanceof DamagedRecordError);
      const current = isSettled ? seen : await this.read(key);
      if (current.receipts.some(([writer, number]) => writer === this.#writer && number === write)) return true;
      if (current.etag === seen.etag) {
        if (failure) throw failure;
        if (value === undefined) return false;
        refusals++;
      }
      seen = current;
    }
    throw new StoreError(`${this.#bucket.name} refuses writes to ${key}, although the object has not changed.`);
  }

  async #put(key: string, envelope: Envelope<T>, previousEtag: string | undefined): Promise<boolean> {
    const condition = previousEtag ? { etag: previousEtag } : 'absent';
    const etag = await this.#bucket.put(key, encodeObject(envelope), condition).catch((error: unknown) => {
      // The write may have taken effect, so the cached version cannot be trusted.
      this.#cache.delete(key);
      throw error;
    });
    if (etag) this.#cache.set(key, { ...envelope, etag });
    return etag !== undefined;
  }

  #decode(key: string, { body, etag }: StoredObject): Versioned<T> {
    return { ...decodeObject<Envelope<T>>(this.#bucket, key, body), etag };
  }
}
