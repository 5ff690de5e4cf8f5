import { LRUCache } from 'lru-cache';
import type { Clock } from '../../../runtime/clock.ts';
import { DamagedRecordError } from '../../contracts/errors.ts';
import { newProcessIdentity } from '../../rows/process-identity.ts';
import { type Bucket, listAll } from '../bucket/bucket.ts';
import { decodeObject, encodeObject, keyPart, lastPart, unpack } from '../bucket/encoding.ts';
import { type Versioned, VersionedObjects } from '../bucket/versioned-objects.ts';
import { type Contents, contentsOf, EMPTY_HEAD, type Head, type Patch } from './head.ts';
import { PreparedWrite, type RootEdit } from './prepare-write.ts';
import { HEADS_PREFIX, headKey, type Root } from './root.ts';
import { addEntry } from './search-index.ts';

const CACHED_COMPRESSED_BYTES = 64 * 2 ** 20;

/** A root's id, or a root as a listing of the heads found it. */
export type RootRef = string | { readonly name: string; readonly etag: string };

export const nameOf = (ref: RootRef): string => (typeof ref === 'string' ? keyPart(ref) : ref.name);

/** Reads and writes root stacks. One that has never been written reads as empty. */
export class Roots {
  /** Whose leases this store's are. */
  readonly identity = newProcessIdentity();
  readonly #bucket: Bucket;
  readonly #clock: Clock;
  readonly #heads: VersionedObjects<Head>;
  /** Segments and document bodies, which never change. */
  readonly #objects = new LRUCache<string, Patch | string>({ maxSize: CACHED_COMPRESSED_BYTES });
  /** By a head's tail, which a write replaces whenever it changes any record. */
  readonly #contents = new WeakMap<Patch, Contents>();
  readonly #cleanUps = new Set<Promise<unknown>>();

  constructor(bucket: Bucket, clock: Clock) {
    this.#bucket = bucket;
    this.#clock = clock;
    this.#heads = new VersionedObjects(bucket);
  }

  async list(): Promise<RootRef[]> {
    return (await listAll(this.#bucket, HEADS_PREFIX)).map(({ key, etag }) => ({ name: lastPart(key), etag }));
  }

  /** Calls `reader` on the current version, and again if a write deletes an object that the reader needs. */
  async read<T>(ref: RootRef, reader: (root: Root) => Promise<T> | T): Promise<T> {
    const name = nameOf(ref);
    let seen = await this.#heads.read(headKey(name), typeof ref === 'string' ? undefined : ref.etag);
    for (;;) {
      try {
        return await reader(this.#root(name, seen));
      } catch (error) {
        const current = error instanceof DamagedRecordError ? await this.#heads.read(headKey(name)) : seen;
        if (current.etag === seen.etag) throw error;
        seen = current;
      }
    }
  }

  /** Like `read`, for records that only a commit changes: while this store has the lease, it needs no request. */
  readCommitted<T>(ref: RootRef, reader: (root: Root) => Promise<T> | T): Promise<T> {
    const name = nameOf(ref);
    const { value, etag } = this.#heads.cached(headKey(name)) ?? {};
    const hasLease = value?.lease.holder === this.identity && value.lease.expires_at > this.#clock.now();
    return this.read(hasLease && etag ? { name, etag } : ref, reader);
  }

  /** Returns whether it wrote. `edit` returns undefined to write nothing, and is called again after a conflict. */
  async write(
    ref: RootRef,
    edit: (root: Root) => Promise<RootEdit | undefined> | RootEdit | undefined,
    options?: { expectNew?: boolean },
  ): Promise<boolean> {
    const name = nameOf(ref);
    let garbage: readonly string[] = [];
    const change = async (seen: Versioned<Head>): Promise<Head | undefined> => {
      const root = this.#root(name, seen);
      const edited = await edit(root);
      if (!edited) return undefined;
      const write = await PreparedWrite.of(root, edited);
      await Promise.all([
        ...Array.from(write.objects, ([key, value]) => this.#putObject(key, value)),
        ...write.entries.map((key) => addEntry(this.#bucket, key)),
      ]);
      garbage = write.garbage;
      return write.head;
    };
    const isWritten = await this.#heads.update(headKey(name), change, options);
    for (const key of isWritten ? garbage : []) this.cleanUp(this.#bucket.delete(key));
    return isWritten;
  }

  /** Makes any write that is based on this version of the root fail. */
  async fence(name: string, version: number): Promise<void> {
    const seen = await this.#heads.read(headKey(name));
    if (seen.version === version) await this.#heads.fence(headKey(name), seen);
  }

  /** Replaces a head with one that refers to nothing, if `isDue` holds for its current version. */
  empty(ref: RootRef, isDue: (head: Head) => boolean): Promise<boolean> {
    const emptied = { ...EMPTY_HEAD, isPurged: true } as const;
    return this.#heads.update(headKey(nameOf(ref)), ({ value }) => (value && isDue(value) ? emptied : undefined));
  }

  deleteHead(name: string): Promise<void> {
    return this.#heads.delete(headKey(name));
  }

  /** Lets work that only saves space finish in the background. If it fails, nothing is lost. */
  cleanUp(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work.catch(() => undefined).then(() => this.#cleanUps.delete(settled));
    this.#cleanUps.add(settled);
  }

  async finishCleanUps(): Promise<void> {
    await Promise.all(this.#cleanUps);
  }

  #root(name: string, { version, value: head = EMPTY_HEAD }: Versioned<Head>): Root {
    const root: Root = {
      name,
      version,
      head,
      segment: ({ key }) => this.#getObject<Patch>(key),
      contents: async () => {
        const contents =
          this.#contents.get(head.tail) ??
          contentsOf([...(await Promise.all(head.segments.map(root.segment))), head.tail]);
        this.#contents.set(head.tail, contents);
        return contents;
      },
      documentRow: async ({ object, ...row }) =>
        unpack(object ? { ...row, body: await this.#getObject<string>(object) } : row),
    };
    return root;
  }

  async #getObject<T extends Patch | string>(key: string): Promise<T> {
    const cached = this.#objects.get(key);
    if (cached) return cached as T;
    const body = (await this.#bucket.get(key))?.body;
    const value = decodeObject<T>(this.#bucket, key, body);
    this.#objects.set(key, value, { size: body?.length });
    return value;
  }

  async #putObject(key: string, value: unknown): Promise<void> {
    const body = encodeObject(value);
    await this.#bucket.put(key, body);
    // Archived events are not cached, because purging rewrites them.
    if (!Array.isArray(value)) this.#objects.set(key, value as Patch | string, { size: body.length });
  }
}
