import type { EventRow, Sequenced } from '../../rows/rows.ts';
import type { Bucket } from '../bucket/bucket.ts';
import { decodeObject, encodeObject, lastPart } from '../bucket/encoding.ts';
import { dataPrefix, type Root } from './root.ts';

// Only committed events are archived. So an archive object is right whoever wrote it, even a worker that has lost its
// lease, and the head needs no list of them. Keys count down, so that a listing starts with the newest.

export type StoredEvent = Sequenced<EventRow>;

export interface EventPage {
  /** Undefined for the events that are still in the head. */
  readonly key?: string;
  readonly events: readonly StoredEvent[];
}

const archivePrefix = (name: string): string => `${dataPrefix(name)}events/`;

export function archiveKey(name: string, lastSequence: number): string {
  return archivePrefix(name) + String(Number.MAX_SAFE_INTEGER - lastSequence).padStart(16, '0');
}

export async function writeArchive(bucket: Bucket, key: string, events: readonly StoredEvent[]): Promise<void> {
  await (events.length > 0 ? bucket.put(key, encodeObject(events)) : bucket.delete(key));
}

/** Yields a root's events in pages, the newest page first, down to the page that holds the first after `after`. */
export async function* eventPages(bucket: Bucket, { name, head }: Root, after = 0): AsyncGenerator<EventPage> {
  yield { events: head.events };
  if (head.archivedThrough <= after) return;
  for await (const objects of bucket.list(archivePrefix(name))) {
    for (const { key } of objects) {
      const lastSequence = Number.MAX_SAFE_INTEGER - Number(lastPart(key));
      if (lastSequence <= after) return;
      // An object beyond the head repeats events that the head still has. One that is gone has just been purged.
      const found = lastSequence <= head.archivedThrough && (await bucket.get(key));
      if (found) yield { key, events: decodeObject(bucket, key, found.body) };
    }
  }
}

export async function allEvents(bucket: Bucket, root: Root): Promise<StoredEvent[]> {
  const pages: (readonly StoredEvent[])[] = [];
  for await (const { events } of eventPages(bucket, root)) pages.push(events);
  return pages.reverse().flat();
}
