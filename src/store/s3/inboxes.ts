import type { InboxRow, Sequenced } from '../rows/rows.ts';
import { type Bucket, listAll } from './bucket/bucket.ts';
import { keyPart, lastPart, type Packed, pack, unpack } from './bucket/encoding.ts';
import { VersionedObjects } from './bucket/versioned-objects.ts';
import { isAcknowledged } from './root/head.ts';
import { nameOf, type RootRef, type Roots } from './root/roots.ts';

export const INBOXES_PREFIX = 'inboxes/';

type Message = Packed<Sequenced<InboxRow>>;

interface Inbox {
  readonly lastId: number;
  readonly messages: readonly Message[];
}

const inboxKey = (rootId: string): string => INBOXES_PREFIX + keyPart(rootId);

/**
 * Each root's messages are in an object apart from its head, so that a sender does not compete with a busy worker's
 * commits. The head records which of them are acknowledged, in the same write as their effect.
 */
export class BucketInboxes {
  readonly #bucket: Bucket;
  readonly #roots: Roots;
  readonly #inboxes: VersionedObjects<Inbox>;

  constructor(bucket: Bucket, roots: Roots) {
    this.#bucket = bucket;
    this.#roots = roots;
    this.#inboxes = new VersionedObjects(bucket);
  }

  /** The roots that have ever been sent a message, each with the ETag of its inbox. */
  async list(): Promise<RootRef[]> {
    return (await listAll(this.#bucket, INBOXES_PREFIX)).map(({ key, etag }) => ({ name: lastPart(key), etag }));
  }

  async post(row: InboxRow): Promise<number> {
    let sequence = 0;
    await this.#inboxes.update(inboxKey(row.root_id), ({ value }) => {
      sequence = (value?.lastId ?? 0) + 1;
      return { lastId: sequence, messages: [...(value?.messages ?? []), pack({ ...row, sequence })] };
    });
    return sequence;
  }

  async unacknowledged(ref: RootRef): Promise<Sequenced<InboxRow>[]> {
    const name = nameOf(ref);
    const { value } = await this.#inboxes.read(inboxKey(name), typeof ref === 'string' ? undefined : ref.etag);
    if (!value?.messages.length) return [];
    const acknowledged = await this.#roots.readCommitted(name, ({ head }) => head.acknowledged);
    return value.messages.filter(({ sequence }) => !isAcknowledged(acknowledged, sequence)).map(unpack);
  }

  /** Replaces the messages of an inbox that has any. Their ids are never used again. */
  async rewrite(rootId: string, change: (messages: readonly Message[]) => Message[]): Promise<void> {
    await this.#inboxes.update(inboxKey(rootId), ({ value }) =>
      value?.messages.length ? { ...value, messages: change(value.messages) } : undefined,
    );
  }

  delete(rootId: string): Promise<void> {
    return this.#inboxes.delete(inboxKey(rootId));
  }
}
