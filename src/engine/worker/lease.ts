import type { Clock } from '../../runtime/clock.ts';
import { LeaseLostError, type LeaseToken, type Store, StoreError } from '../../store/contracts/store.ts';

export const LEASE = 10_000;
const RENEW_EVERY = 2_500;
/**
 * A request to the cloud is sent only with this much of the lease left, so that it cannot outlast the lease by much.
 */
const MARGIN = 2_000;

/** Renews a root stack's lease, and knows when the lease can no longer be relied on. */
export class Lease {
  readonly token: LeaseToken;
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #lost: (error: Error) => void;
  #renewedAt: number;

  constructor(store: Store, clock: Clock, token: LeaseToken, acquiredAt: number, lost: (error: Error) => void) {
    this.token = token;
    this.#store = store;
    this.#clock = clock;
    this.#lost = lost;
    this.#renewedAt = acquiredAt;
  }

  /**
   * Renews the lease if that is due. A failure is ignored here, because `check` runs before anything depends on the
   * lease.
   */
  async keep(): Promise<void> {
    if (this.#clock.now() - this.#renewedAt < RENEW_EVERY) return;
    await this.#renew().catch((error: unknown) => {
      if (!(error instanceof StoreError || error instanceof LeaseLostError)) throw error;
    });
  }

  /** Throws unless the lease is valid now. A worker that was frozen finds out here, before it changes the cloud. */
  async check(): Promise<void> {
    while (this.#clock.now() > this.#renewedAt + LEASE - MARGIN) await this.#renew();
  }

  async #renew(): Promise<void> {
    const askedAt = this.#clock.now();
    if (await this.#store.renew(this.token, LEASE)) {
      this.#renewedAt = Math.max(this.#renewedAt, askedAt);
      return;
    }
    const error = new LeaseLostError('another worker has taken this stack over');
    this.#lost(error);
    throw error;
  }
}
