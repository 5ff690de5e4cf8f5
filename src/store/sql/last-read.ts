import { LRUCache } from 'lru-cache';
import type { InstanceRecord, LeaseToken } from '../contracts/store.ts';

const KEPT_MILLISECONDS = 10_000;
/** Fewer instances are read again in a few milliseconds. */
const FEWEST_KEPT = 100;

interface Read {
  /** The root's epoch before the read. No worker had its lease then. */
  readonly epoch: number;
  readonly records: InstanceRecord[];
}

/**
 * Passes the instances that a plan has read on to the worker that applies it, so that a large tree is read once. They are
 * still current if that worker's lease is the first since the read, because only a lease allows a commit.
 */
export class LastRead {
  readonly #read = new LRUCache<string, Read>({ max: 1, ttl: KEPT_MILLISECONDS, ttlAutopurge: true });
  readonly #current = new Map<string, InstanceRecord[]>();

  keep(rootId: string, epoch: number | undefined, records: InstanceRecord[]): void {
    if (epoch !== undefined && records.length >= FEWEST_KEPT) this.#read.set(rootId, { epoch, records });
  }

  acquired({ rootId, epoch }: LeaseToken): void {
    const read = this.#read.get(rootId);
    this.#read.delete(rootId);
    if (read?.epoch === epoch - 1) this.#current.set(rootId, read.records);
    else this.#current.delete(rootId);
  }

  /** Gives the records at most once. To be called also before a commit or a release, after which they are outdated. */
  take(rootId: string): InstanceRecord[] | undefined {
    const records = this.#current.get(rootId);
    this.#current.delete(rootId);
    return records;
  }
}
