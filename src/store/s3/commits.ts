import { LeaseLostError, NameTakenError, ReservedError, StackLimitError } from '../contracts/errors.ts';
import type { Changes, LeaseToken, RootLimits, Scope, StackRecord } from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import { documentRow, eventRow, instanceRow, reservationDigest, stackRow } from '../rows/convert.ts';
import type { Sequenced } from '../rows/rows.ts';
import { digest, pack } from './bucket/encoding.ts';
import { countStacks } from './queries.ts';
import { acknowledge, documentKey, type StoredStack } from './root/head.ts';
import { type LockRequest, nameKey } from './root/key-locks.ts';
import type { RootEdit } from './root/prepare-write.ts';
import type { Root } from './root/root.ts';
import type { StateObjects } from './state-objects.ts';

const SEQUENCES_PER_MILLISECOND = 1_000;

const nameTaken = ({ name }: { name: string }): Error => new NameTakenError(`A stack named ${name} already exists.`);

/** Turns `Changes` into one write of a root, and takes the locks for the rules that span roots. */
export class Commits {
  readonly #objects: StateObjects;
  readonly #cipher: RecordCipher;
  #lastSequence = 0;

  constructor(objects: StateObjects, cipher: RecordCipher) {
    this.#objects = objects;
    this.#cipher = cipher;
  }

  async createRoot(stack: StackRecord, changes: Changes, { maxStacks }: RootLimits): Promise<void> {
    const edit = (root: Root): Promise<RootEdit> => {
      if (root.head.stack) throw nameTaken(stack);
      const limit = maxStacks === undefined ? undefined : { scope: stack, maxStacks };
      return this.#edit(root, stack.id, { ...changes, stacks: [stack, ...(changes.stacks ?? [])] }, limit);
    };
    await this.#objects.roots.write(stack.id, edit, { expectNew: true });
  }

  async commit({ rootId, epoch }: LeaseToken, changes: Changes): Promise<void> {
    const { roots, inboxes } = this.#objects;
    await roots.write(rootId, (root) => {
      if (root.head.lease.epoch !== epoch) throw new LeaseLostError(`Another worker has taken over stack ${rootId}.`);
      return this.#edit(root, rootId, changes);
    });
    const handled = new Set(changes.acknowledged);
    if (handled.size === 0) return;
    roots.cleanUp(inboxes.rewrite(rootId, (messages) => messages.filter(({ sequence }) => !handled.has(sequence))));
  }

  /** Changes a root's documents whoever has its lease. The worker's next write finds the change, and keeps it. */
  async writeDocuments(rootId: string, changes: Pick<Changes, 'documents' | 'removedDocuments'>): Promise<void> {
    await this.#objects.roots.write(rootId, (root) => this.#edit(root, rootId, changes));
  }

  /** Sequences start from the time, so that records of different roots sort roughly in order of creation too. */
  nextSequence(after = 0): number {
    const now = Math.floor(this.#objects.clock.now()) * SEQUENCES_PER_MILLISECOND;
    this.#lastSequence = Math.max(this.#lastSequence + 1, after + 1, now);
    return this.#lastSequence;
  }

  async #edit(root: Root, rootId: string, changes: Changes, limit?: StackLimit): Promise<RootEdit> {
    const [cipher, before, { head }] = [this.#cipher, await root.contents(), root];
    let { lastSequence, lastEvent, stack } = head;
    const sequenced = <Row>(row: Row, replaced?: { sequence: number }): Sequenced<Row> => {
      if (!replaced) lastSequence = this.nextSequence(lastSequence);
      return { ...row, sequence: replaced?.sequence ?? lastSequence };
    };
    const removed = (keys: Iterable<string> = []) => Array.from(keys, (key) => [key, null] as const);

    const stacks: [string, StoredStack][] = [];
    for (const record of changes.stacks ?? []) {
      const row = pack(stackRow(record, cipher));
      if (record.id === rootId) stack = sequenced(row, stack);
      else stacks.push([record.id, sequenced(row, before.stacks.get(record.id))]);
    }
    const instances = (changes.instances ?? []).map(
      (record) => [record.id, sequenced(pack(instanceRow(record, cipher)), before.instances.get(record.id))] as const,
    );
    const documents = (changes.documents ?? []).map((record) => {
      const key = documentKey(record);
      this.#objects.documentRoots.set(key, root.name);
      return [key, sequenced(pack(documentRow(record, cipher)), before.documents.get(key))] as const;
    });
    const events = (changes.events ?? []).map((event) => ({ ...eventRow(event), sequence: ++lastEvent }));
    const reserved = new Map(changes.reserve?.map((key) => [reservationDigest(key), key]));
    await this.#lockKeys(
      root,
      stack,
      [...reserved].filter(([key]) => !before.reservations.has(key)),
      limit,
    );
    return {
      head: {
        stack,
        lastSequence,
        lastEvent,
        events: head.events.concat(events),
        acknowledged: acknowledge(head.acknowledged, changes.acknowledged ?? []),
      },
      patch: {
        stacks,
        instances: [...instances, ...removed(changes.removedInstances)],
        documents: [...documents, ...removed(changes.removedDocuments?.map(documentKey))],
        reservations: [
          ...removed(changes.releaseReservations ? before.reservations.keys() : []),
          ...Array.from(reserved.keys(), (key) => [key, true] as const),
        ],
      },
    };
  }

  /** Throws if another root has the name or one of the reservations, or if the project is full. */
  async #lockKeys(
    root: Root,
    stack: StoredStack | undefined,
    reservations: readonly (readonly [digest: string, key: string])[],
    limit: StackLimit | undefined,
  ): Promise<void> {
    const { locks } = this.#objects;
    const locked: string[] = [];
    const lock = (request: LockRequest) => locks.lock(root, request).then(() => locked.push(request.key));
    try {
      const name = stack === root.head.stack ? undefined : nameKey(stack);
      if (stack && name && name !== nameKey(root.head.stack)) {
        await lock({
          key: name,
          refuseIfHeld({ head }) {
            if (nameKey(head.stack) === name) throw nameTaken(stack);
          },
        });
      }
      if (limit) {
        // No root ever has this key. Its lock only makes the creates of one project count one after another.
        await lock({ key: digest(`limit ${limit.scope.projectId}`), refuseIfHeld() {} });
        const { scope, maxStacks } = limit;
        if ((await countStacks(this.#objects, { scope })) >= maxStacks) throw new StackLimitError(maxStacks);
      }
      const outcomes = await Promise.allSettled(reservations.map((one) => lock(reservationRequest(...one))));
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    } catch (error) {
      await Promise.allSettled(locked.map((key) => locks.withdraw(root, key)));
      throw error;
    }
  }
}

interface StackLimit {
  readonly scope: Scope;
  readonly maxStacks: number;
}

function reservationRequest(keyDigest: string, key: string): LockRequest {
  return {
    key: keyDigest,
    isUnordered: true,
    async refuseIfHeld(owner) {
      const isHeld = (await owner.contents()).reservations.has(keyDigest);
      if (isHeld) throw new ReservedError(key, owner.head.stack?.id ?? owner.name);
    },
  };
}
