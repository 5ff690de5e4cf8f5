import type { Clock } from '../../runtime/clock.ts';
import type { Changes, DocumentId, DocumentRecord, NewEvent } from '../../store/contracts/store.ts';
import { type Instance, toInstanceRecord } from './instance.ts';
import { type StackState, toStackRecord } from './stack-state.ts';

class Unwritten {
  readonly stacks = new Set<StackState>();
  readonly instances = new Set<Instance>();
  readonly removedInstances: string[] = [];
  readonly events: NewEvent[] = [];
  readonly documents = new Map<string, DocumentRecord>();
  readonly removedDocuments = new Map<string, DocumentId>();
  readonly acknowledged: number[] = [];
}

export interface JournalSink {
  readonly rootId: string;
  readonly clock: Clock;
  commit(changes: Changes): Promise<void>;
  /** Told once, of the first commit that fails. Nothing is written after it. */
  failed(error: unknown): void;
}

/**
 * Collects changes to a tree and commits them in order, many at a time. Whatever was changed in one synchronous stretch
 * lands together, so what is stored is always a state that the tree was really in.
 */
export class Journal {
  readonly #sink: JournalSink | undefined;
  #unwritten: Unwritten | undefined;
  #written: Promise<void> = Promise.resolve();
  #hold: Promise<unknown> | undefined;
  #failed = false;

  /** Without a sink it drops everything, for readers and plans. */
  constructor(sink?: JournalSink) {
    this.#sink = sink;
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

  /** Resolves when every change made so far is durable. */
  flush(): Promise<void> {
    return this.#written;
  }

  /** Keeps all that `work` changes in one commit. It must not wait for a flush. */
  async together(work: () => Promise<void>): Promise<void> {
    const running = Promise.resolve().then(work);
    this.#hold = running.catch(() => undefined);
    try {
      await running;
    } finally {
      this.#hold = undefined;
    }
  }

  #next(): Unwritten | undefined {
    const sink = this.#sink;
    if (!sink || this.#unwritten) return this.#unwritten;
    const unwritten = new Unwritten();
    this.#unwritten = unwritten;
    this.#written = this.#written.then(() => this.#write(sink, unwritten));
    this.#written.catch((error) => {
      if (!this.#failed) sink.failed(error);
      this.#failed = true;
    });
    return unwritten;
  }

  async #write(sink: JournalSink, unwritten: Unwritten): Promise<void> {
    do await sink.clock.sleep(0).then(() => this.#hold);
    while (this.#hold);
    this.#unwritten = undefined;
    await sink.commit({
      ...unwritten,
      stacks: Array.from(unwritten.stacks, toStackRecord),
      instances: Array.from(unwritten.instances, (instance) => toInstanceRecord(instance, sink.rootId)),
      documents: [...unwritten.documents.values()],
      removedDocuments: [...unwritten.removedDocuments.values()],
    });
  }
}
