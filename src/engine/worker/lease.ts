import { type Clock, steadyClock } from '../../runtime/clock.ts';
import { LeaseLostError, type LeaseToken, type Store, StoreError } from '../../store/contracts/store.ts';

export const LEASE = 10_000;
const RENEW_EVERY = 2_500;
/**
 * A request to the cloud is sent only with this much of the lease left, so that it cannot outlast the lease by much.
 */
const MARGIN = 2_000;

/**
 * Returns a function that gives the time since `startedAt`, by whichever clock has counted more. The wall clock misses time
 * when it is set back, and the monotonic clock while the machine is suspended.
 */
function startAgeTimer(clock: Clock, startedAt = clock.now()): () => number {
  const steady = steadyClock(clock, Math.max(0, clock.now() - startedAt));
  return () => Math.max(steady.now(), clock.now() - startedAt);
}

/** Renews a root stack's lease, and knows when the lease can no longer be relied on. */
export class Lease {
  readonly token: LeaseToken;
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #lost: (error: Error) => void;
  /** The time since the last successful renewal was asked for. */
  #age: () => number;

  constructor(store: Store, clock: Clock, token: LeaseToken, acquiredAt: number, lost: (error: Error) => void) {
    this.token = token;
    this.#store = store;
    this.#clock = clock;
    this.#lost = lost;
    this.#age = startAgeTimer(clock, acquiredAt);
  }

  /**
   * Renews the lease if that is due. A failure is ignored here, because `check` runs before anything depends on the
   * lease.
   */
  async keep(): Promise<void> {
    if (this.#age() < RENEW_EVERY) return;
    await this.#renew().catch((error: unknown) => {
      if (!(error instanceof StoreError || error instanceof LeaseLostError)) throw error;
    });
  }

  /** Throws unless the lease is valid now. A worker that was frozen finds out here, before it changes the cloud. */
  async check(): Promise<void> {
    while (this.#age() > LEASE - MARGIN) await this.#renew();
  }

  async #renew(): Promise<void> {
    const age = startAgeTimer(this.#clock);
    if (await this.#store.renew(this.token, LEASE)) {
      if (age() <= this.#age()) this.#age = age;
      return;
    }
    const error = new LeaseLostError('another worker has taken this stack over');
    this.#lost(error);
    throw error;
  }
}
