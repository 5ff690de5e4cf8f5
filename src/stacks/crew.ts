import { Holder, type Workshop } from '../engine/holder.ts';
import { LEASE } from '../engine/lease.ts';
import { UNCERTAIN } from '../engine/tree.ts';
import { Bell } from '../runtime/bell.ts';
import type { Dispatcher } from '../store/dispatcher.ts';
import { ClaimLostError } from '../store/store.ts';

/** The stack belongs to a cloud, region or project that this process has no credentials for. */
export class ForeignStack extends Error {
  override readonly name = 'ForeignStack';
}

export interface CrewShop extends Workshop {
  failed(error: unknown, rootId: string | undefined): void;
}

interface Shift {
  holder?: Holder;
  /** More work came while the holder may already have been on its way out. */
  again: boolean;
  done: Promise<void>;
}

const LOOK_EVERY = 2_000;
const SWEEP_EVERY = 60_000;

/** The root stacks that this process is working on. */
export class Crew {
  readonly #shop: CrewShop;
  readonly #shifts = new Map<string, Shift>();
  readonly #bells = new Map<string, Set<Bell>>();
  readonly #foreign = new Set<string>();
  readonly #closing = new AbortController();
  readonly #unsubscribe: () => void;
  #offered = new Set<string>();
  #dispatcher: Dispatcher | undefined;
  #patrolling: Promise<void> | undefined;

  constructor(shop: CrewShop) {
    this.#shop = shop;
    this.#unsubscribe = shop.store.subscribe((rootId, what) => {
      if (what === 'inbox') this.#shifts.get(rootId)?.holder?.rouse();
      else this.#ring(rootId);
    });
  }

  get closed(): boolean {
    return this.#closing.signal.aborted;
  }

  holds(rootId: string): boolean {
    return this.#shifts.has(rootId);
  }

  /**
   * Works on a root until it has nothing left to do, unless another process is at it. Rejects if the state cannot be
   * written; that is reported anyway, so nobody has to wait for it.
   */
  take(rootId: string): Promise<void> {
    const running = this.#shifts.get(rootId);
    if (running) {
      running.again = true;
      running.holder?.rouse();
      return running.done;
    }
    const shift: Shift = { again: true, done: Promise.resolve() };
    this.#shifts.set(rootId, shift);
    shift.done = this.#work(rootId, shift);
    shift.done.catch((error: unknown) => {
      if (error instanceof ForeignStack) this.#foreign.add(rootId);
      else this.#shop.failed(error, rootId);
    });
    return shift.done;
  }

  /** Has some worker attend to the root: this one, unless there is a queue to hand it out. Settles as `take` does. */
  async call(rootId: string): Promise<void> {
    if (!this.#dispatcher || this.holds(rootId)) return this.take(rootId);
    // A holder elsewhere hears of its inbox by itself.
    if (await this.#shop.store.isClaimed(rootId)) return;
    await this.#dispatcher.offer(rootId).catch(() => this.take(rootId));
  }

  /** A bell that rings when the root may have changed. */
  listen(rootId: string): Bell & Disposable {
    const bells = this.#bells.get(rootId) ?? new Set<Bell>();
    const bell = Object.assign(new Bell(this.#shop.clock), {
      [Symbol.dispose]: () => {
        bells.delete(bell);
        if (bells.size === 0) this.#bells.delete(rootId);
      },
    });
    this.#bells.set(rootId, bells.add(bell));
    return bell;
  }

  /** Looks once more for what unanswered requests may have made, in stacks that nobody is working on. */
  async sweep(projectId?: string, justSwept?: string): Promise<void> {
    const { store } = this.#shop;
    const documents = await store.listDocuments({ kind: UNCERTAIN, projectId });
    const sweeps = Array.from(new Set(documents.map(({ rootId }) => rootId as string)), async (rootId) => {
      if (rootId === justSwept || this.holds(rootId) || this.#foreign.has(rootId)) return;
      if (!(await store.getStack(rootId))?.unfinished) await this.take(rootId);
    });
    await Promise.allSettled(sweeps);
  }

  /** From now on, carries on whatever other workers have left unfinished. */
  async start(dispatcher?: Dispatcher): Promise<void> {
    this.#dispatcher = dispatcher;
    await dispatcher?.serve((rootId) => {
      if (!this.closed && !this.#foreign.has(rootId)) void this.take(rootId);
    });
    await this.#takeNeglected();
    this.#patrolling ??= this.#patrol();
  }

  /** Stops promptly, and leaves all operations for the next worker. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const { holder } of this.#shifts.values()) holder?.leave();
    await Promise.allSettled([this.#patrolling, ...Array.from(this.#shifts.values(), ({ done }) => done)]);
    this.#unsubscribe();
    for (const rootId of this.#bells.keys()) this.#ring(rootId);
  }

  #ring(rootId: string): void {
    for (const bell of this.#bells.get(rootId) ?? []) bell.ring();
  }

  async #work(rootId: string, shift: Shift): Promise<void> {
    const { store, clock } = this.#shop;
    try {
      while (shift.again && !this.closed) {
        const askedAt = clock.now();
        const claim = await store.acquire(rootId, LEASE);
        if (!claim) return;
        try {
          shift.holder = new Holder(this.#shop, claim, askedAt);
          if (!this.closed) await shift.holder.hold();
        } catch (error) {
          // Whoever has taken the stack over carries on from here.
          if (!(error instanceof ClaimLostError)) throw error;
        } finally {
          // If it cannot be given up, the lease runs out.
          await store.release(claim).catch(() => undefined);
        }
        // Another process may have posted just as the holder saw an empty inbox, and found the root claimed.
        shift.again = false;
        if (!this.closed && (await store.inbox(rootId)).length > 0) shift.again = true;
      }
    } finally {
      this.#shifts.delete(rootId);
      if (shift.holder) this.#ring(rootId);
    }
  }

  async #takeNeglected(): Promise<void> {
    const neglected = await this.#shop.store.neglectedRoots();
    for (const rootId of neglected) {
      if (this.holds(rootId) || this.#foreign.has(rootId)) continue;
      // A root that is still neglected a round later is not getting through the queue.
      if (this.#offered.has(rootId)) void this.take(rootId);
      else this.call(rootId).catch(() => undefined);
    }
    this.#offered = new Set(neglected);
  }

  async #patrol(): Promise<void> {
    const { clock } = this.#shop;
    const report = (error: unknown): void => this.#shop.failed(error, undefined);
    for (let sweptAt = 0; ; ) {
      await clock.sleep(LOOK_EVERY, this.#closing.signal).catch(() => undefined);
      if (this.closed) return;
      await this.#takeNeglected().catch(report);
      if (clock.now() - sweptAt < SWEEP_EVERY) continue;
      sweptAt = clock.now();
      this.sweep().catch(report);
    }
  }
}
