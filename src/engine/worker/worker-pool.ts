import { steadyClock } from '../../runtime/clock.ts';
import { Wakeup } from '../../runtime/wakeup.ts';
import { LeaseLostError } from '../../store/contracts/store.ts';
import type { Dispatcher } from '../../store/queue/dispatcher.ts';
import { UNANSWERED_CREATE } from '../state/codec/documents.ts';
import type { EngineServices } from './engine-services.ts';
import { LEASE } from './lease.ts';
import { StackWorker } from './stack-worker.ts';

/** The stack belongs to a cloud, region or project that this process has no credentials for. */
export class ForeignStackError extends Error {
  override readonly name = 'ForeignStackError';
}

interface ActiveStack {
  worker?: StackWorker;
  /** More work arrived, which the worker may miss if it is about to end. The pool then starts another. */
  again: boolean;
  done: Promise<void>;
}

type RunElsewhere = (rootId: string) => Promise<void>;

const LOOK_EVERY = 2_000;
const SWEEP_EVERY = 60_000;

/** The root stacks that this process is working on. */
export class WorkerPool {
  readonly #services: EngineServices;
  readonly #runElsewhere: RunElsewhere | undefined;
  readonly #active = new Map<string, ActiveStack>();
  readonly #wakeups = new Map<string, Set<Wakeup>>();
  readonly #foreign = new Set<string>();
  readonly #closing = new AbortController();
  readonly #unsubscribe: () => void;
  #offered = new Set<string>();
  #dispatcher: Dispatcher | undefined;
  #polling: Promise<void> | undefined;

  /** With `runElsewhere`, this pool only keeps track of the roots, and another thread's pool runs their workers. */
  constructor(services: EngineServices, runElsewhere?: RunElsewhere) {
    this.#services = services;
    this.#runElsewhere = runElsewhere;
    this.#unsubscribe = services.store.subscribe((rootId, what) => this.notice(rootId, what));
  }

  /** Wakes whoever waits for this root's state or inbox. */
  notice(rootId: string, what: 'state' | 'inbox'): void {
    if (what === 'inbox') this.#active.get(rootId)?.worker?.wake();
    else this.#notify(rootId);
  }

  get closed(): boolean {
    return this.#closing.signal.aborted;
  }

  isWorkingOn(rootId: string): boolean {
    return this.#active.has(rootId);
  }

  /**
   * Works on a root until nothing is left to do, unless another process has its lease. Rejects if the state cannot be
   * written. That error is also reported to the services, so callers need not wait for the result.
   */
  work(rootId: string): Promise<void> {
    const running = this.#active.get(rootId);
    if (running) {
      running.again = true;
      running.worker?.wake();
      return running.done;
    }
    const active: ActiveStack = { again: true, done: Promise.resolve() };
    this.#active.set(rootId, active);
    active.done = this.#runElsewhere ? this.#delegate(rootId, active, this.#runElsewhere) : this.#run(rootId, active);
    active.done.catch((error: unknown) => {
      if (error instanceof ForeignStackError) this.#foreign.add(rootId);
      else this.#services.failed(error, rootId);
    });
    return active.done;
  }

  /** Gets the root a worker: through the queue if there is one, otherwise in this process. Settles as `work` does. */
  async dispatch(rootId: string): Promise<void> {
    if (!this.#dispatcher || this.isWorkingOn(rootId)) return this.work(rootId);
    // A worker in another process polls its own inbox.
    if (await this.#services.store.isLeased(rootId)) return;
    await this.#dispatcher.offer(rootId).catch(() => this.work(rootId));
  }

  /** A `Wakeup` that is notified whenever the root may have changed. */
  listen(rootId: string): Wakeup & Disposable {
    const wakeups = this.#wakeups.get(rootId) ?? new Set<Wakeup>();
    const wakeup = Object.assign(new Wakeup(this.#services.clock), {
      [Symbol.dispose]: () => {
        wakeups.delete(wakeup);
        if (wakeups.size === 0) this.#wakeups.delete(rootId);
      },
    });
    this.#wakeups.set(rootId, wakeups.add(wakeup));
    return wakeup;
  }

  /** Searches once for duplicates from unanswered creates, in the stacks that no worker is working on. */
  async sweep(projectId?: string, justSwept?: string): Promise<void> {
    const { store } = this.#services;
    const documents = await store.listDocuments({ kind: UNANSWERED_CREATE, projectId, skipDamaged: true });
    const sweeps = Array.from(new Set(documents.map(({ rootId }) => rootId as string)), async (rootId) => {
      if (rootId === justSwept || this.isWorkingOn(rootId) || this.#foreign.has(rootId)) return;
      if (!(await store.getStack(rootId))?.unfinished) await this.work(rootId);
    });
    await Promise.allSettled(sweeps);
  }

  /** From now on, carries on whatever other workers have left unfinished. */
  async start(dispatcher?: Dispatcher): Promise<void> {
    this.#dispatcher = dispatcher;
    await dispatcher?.serve((rootId) => {
      if (!this.closed && !this.#foreign.has(rootId)) void this.work(rootId);
    });
    await this.#takeUnleased();
    this.#polling ??= this.#pollUnleased();
  }

  /** Stops promptly, and leaves all operations for the next worker. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const { worker } of this.#active.values()) worker?.stop();
    await Promise.allSettled([this.#polling, ...Array.from(this.#active.values(), ({ done }) => done)]);
    this.#unsubscribe();
    for (const rootId of this.#wakeups.keys()) this.#notify(rootId);
  }

  #notify(rootId: string): void {
    for (const wakeup of this.#wakeups.get(rootId) ?? []) wakeup.notify();
  }

  async #run(rootId: string, active: ActiveStack): Promise<void> {
    const { store, clock } = this.#services;
    try {
      while (active.again && !this.closed) {
        const askedAt = clock.now();
        const token = await store.acquire(rootId, LEASE);
        if (!token) return;
        try {
          active.worker = new StackWorker(
            this.#services,
            token,
            askedAt,
            (other) => void this.dispatch(other).catch(() => undefined),
          );
          if (!this.closed) await active.worker.run();
        } catch (error) {
          // Another worker has the lease now, and continues the operation.
          if (!(error instanceof LeaseLostError)) throw error;
        } finally {
          // If the lease cannot be released, it expires by itself.
          await store.release(token).catch(() => undefined);
        }
        // Another process may have posted a message just after the worker saw an empty inbox, while the root was still
        // leased.
        active.again = false;
        if (!this.closed && (await store.inbox(rootId)).length > 0) active.again = true;
      }
    } finally {
      this.#active.delete(rootId);
      if (active.worker) this.#notify(rootId);
    }
  }

  async #delegate(rootId: string, active: ActiveStack, runElsewhere: RunElsewhere): Promise<void> {
    try {
      do {
        active.again = false;
        await runElsewhere(rootId);
      } while (active.again && !this.closed && (await this.#services.store.inbox(rootId)).length > 0);
    } finally {
      this.#active.delete(rootId);
    }
  }

  async #takeUnleased(): Promise<void> {
    const unleased = await this.#services.store.listUnleasedWork();
    for (const rootId of unleased) {
      if (this.isWorkingOn(rootId) || this.#foreign.has(rootId)) continue;
      // A root that is still without a worker one round after it was offered is not getting through the queue.
      if (this.#offered.has(rootId)) void this.work(rootId);
      else this.dispatch(rootId).catch(() => undefined);
    }
    this.#offered = new Set(unleased);
  }

  async #pollUnleased(): Promise<void> {
    const clock = steadyClock(this.#services.clock);
    const report = (error: unknown): void => this.#services.failed(error, undefined);
    for (let sweptAt = 0; ; ) {
      await clock.sleep(LOOK_EVERY, this.#closing.signal).catch(() => undefined);
      if (this.closed) return;
      await this.#takeUnleased().catch(report);
      if (clock.now() - sweptAt < SWEEP_EVERY) continue;
      sweptAt = clock.now();
      this.sweep().catch(report);
    }
  }
}
