import type { Clock } from '../../runtime/clock.ts';
import { SHARED_VALUE } from '../../store/contracts/shared-values.ts';
import type { Changes, DocumentId, DocumentRecord, NewEvent, Store } from '../../store/contracts/store.ts';
import { toInstanceRecord } from './codec/instance.ts';
import { toStackRecord } from './codec/stack.ts';
import type { Instance } from './instance.ts';
import { SharedValues } from './shared-values.ts';
import type { StackState } from './stack-state.ts';

class PendingChanges {
  readonly stacks = new Set<StackState>();
  readonly instances = new Set<Instance>();
  readonly removedInstances: string[] = [];
  readonly events: NewEvent[] = [];
  readonly documents = new Map<string, DocumentRecord>();
  readonly removedDocuments = new Map<string, DocumentId>();
  readonly acknowledged: number[] = [];
  releaseReservations = false;
  readonly reserve: string[] = [];
}

export interface JournalSink {
  readonly rootId: string;
  readonly clock: Clock;
  commit(changes: Changes): Promise<void>;
  /** Called once, for the first commit that fails. Nothing is written after that. */
  failed(error: unknown): void;
}

/**
 * Collects changes to a tree and commits them in order, many at a time. Changes that are made without an `await`
 * between them are committed together, so the stored state is always one that the tree really had.
 */
export class Journal {
  readonly #sink: JournalSink | undefined;
  #sharedValues: SharedValues | undefined;
  #pending: PendingChanges | undefined;
  #written: Promise<void> = Promise.resolve();
  #hold: Promise<unknown> | undefined;
  #failed = false;

  /** A journal without a sink discards all changes, which is what readers and plans need. */
  constructor(sink?: JournalSink) {
    this.#sink = sink;
  }

  /** From now on, a large value that many records have is stored once. `records` are all that the root has. */
  async loadSharedValues(
    store: Store,
    root: StackState,
    records: readonly Pick<DocumentRecord, 'id' | 'body'>[],
  ): Promise<void> {
    if (!this.#sink) return;
    this.#sharedValues = new SharedValues(
      root,
      await store.listDocuments({ kind: SHARED_VALUE, rootId: root.id }),
      records,
    );
  }

  saveStack(state: StackState): void {
    this.#next()?.stacks.add(state);
  }

  saveInstance(instance: Instance): void {
    this.#next()?.instances.add(instance);
  }

  removeInstance(instance: Instance): void {
    const next = this.#next();
    next?.instances.delete(instance);
    next?.removedInstances.push(instance.id);
  }

  addEvent(event: NewEvent): void {
    this.#next()?.events.push(event);
  }

  saveDocument(document: DocumentRecord): void {
    const next = this.#next();
    next?.removedDocuments.delete(document.kind + document.id);
    next?.documents.set(document.kind + document.id, document);
  }

  removeDocument(kind: string, id: string): void {
    const next = this.#next();
    next?.documents.delete(kind + id);
    next?.removedDocuments.set(kind + id, { kind, id });
  }

  acknowledge(messageId: number): void {
    this.#next()?.acknowledged.push(messageId);
  }

  releaseReservations(): void {
    const next = this.#next();
    if (!next) return;
    next.releaseReservations = true;
    next.reserve.length = 0;
  }

  reserve(keys: readonly string[]): void {
    this.#next()?.reserve.push(...keys);
  }

  /** Reserves keys in a commit of its own, so that `ReservedError` rejects only this call and stops no other write. */
  tryReserve(keys: readonly string[]): Promise<void> {
    const earlier = this.#written;
    const attempt = earlier.then(() => this.#sink?.commit({ reserve: keys }));
    this.#written = attempt.catch(() => earlier);
    this.#written.catch(() => undefined);
    return attempt;
  }

  /** Resolves when every change made so far is durable. */
  flush(): Promise<void> {
    return this.#written;
  }

  /** Commits all changes that `work` makes together. `work` must not wait for a flush, which would never end. */
  async together(work: () => Promise<void>): Promise<void> {
    const running = Promise.resolve().then(work);
    this.#hold = running.catch(() => undefined);
    try {
      await running;
    } finally {
      this.#hold = undefined;
    }
  }

  #next(): PendingChanges | undefined {
    const sink = this.#sink;
    if (!sink || this.#pending) return this.#pending;
    const pending = new PendingChanges();
    this.#pending = pending;
    this.#written = this.#written.then(() => this.#write(sink, pending));
    this.#written.catch((error) => {
      if (!this.#failed) sink.failed(error);
      this.#failed = true;
    });
    return pending;
  }

  async #write(sink: JournalSink, pending: PendingChanges): Promise<void> {
    do await sink.clock.sleep(0).then(() => this.#hold);
    while (this.#hold);
    this.#pending = undefined;
    const changes: Changes = {
      ...pending,
      stacks: Array.from(pending.stacks, toStackRecord),
      instances: Array.from(pending.instances, (instance) => toInstanceRecord(instance, sink.rootId)),
      documents: [...pending.documents.values()],
      removedDocuments: [...pending.removedDocuments.values()],
    };
    await sink.commit(this.#sharedValues?.pack(changes) ?? changes);
  }
}
