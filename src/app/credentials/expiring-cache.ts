import { LRUCache } from 'lru-cache';
import type { Clock } from '../../runtime/clock.ts';

/** An `LRUCache` whose values each last until their own time on the injected clock. */
export class ExpiringCache<T> {
  readonly #clock: Clock;
  readonly #entries: LRUCache<string, { value: T; until: number }>;

  constructor(clock: Clock, capacity: number) {
    this.#clock = clock;
    this.#entries = new LRUCache({ max: capacity });
  }

  get(key: string): T | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.until > this.#clock.now() ? entry.value : undefined;
  }

  set(key: string, value: T, until: number): void {
    const leastUsed = this.#entries.rvalues().next().value;
    if (leastUsed && leastUsed.until <= this.#clock.now()) this.#entries.pop();
    this.#entries.set(key, { value, until });
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }
}
