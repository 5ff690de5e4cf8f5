import { LRUCache } from 'lru-cache';
import type { Clock } from '../../runtime/clock.ts';
import type { Bucket } from './bucket/bucket.ts';
import { BucketInboxes } from './inboxes.ts';
import { KeyLocks } from './root/key-locks.ts';
import { Roots } from './root/roots.ts';
import { StandaloneDocuments } from './standalone-documents.ts';

/** One process's access to each kind of object in a state. */
export interface StateObjects {
  readonly bucket: Bucket;
  readonly clock: Clock;
  readonly roots: Roots;
  readonly locks: KeyLocks;
  readonly inboxes: BucketInboxes;
  readonly documents: StandaloneDocuments;
  /** By `documentKey`, the root in which this process last put a document. It saves a look-up in the index. */
  readonly documentRoots: LRUCache<string, string>;
}

export function stateObjects(bucket: Bucket, clock: Clock): StateObjects {
  const roots = new Roots(bucket, clock);
  return {
    bucket,
    clock,
    roots,
    locks: new KeyLocks(bucket, roots, clock),
    inboxes: new BucketInboxes(bucket, roots),
    documents: new StandaloneDocuments(bucket),
    documentRoots: new LRUCache({ max: 1_000 }),
  };
}
