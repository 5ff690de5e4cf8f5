import { abortableSleep, type Clock } from '../../runtime/clock.ts';

/** Admits requests to one endpoint: so many at once, none during a rate limit's pause, and fewer for a while after. */
export class AdaptiveLimiter {
  readonly #clock: Clock;
  readonly #widest: number;
  readonly #queue = new Set<() => void>();
  #width: number;
  #inside = 0;
  #closedUntil = 0;

  constructor(clock: Clock, width: number) {
    this.#clock = clock;
    this.#widest = width;
    this.#width = width;
  }

  async through<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    await this.#enter(signal);
    try {
      while (this.#clock.now() < this.#closedUntil)
        await this.#clock.sleep(this.#closedUntil - this.#clock.now(), signal);
      return await work();
    } finally {
      this.#inside--;
      this.#admit();
    }
  }

  slowDown(pause: number): void {
    const now = this.#clock.now();
    if (now >= this.#closedUntil) this.#width = Math.max(1, this.#width / 2);
    this.#closedUntil = Math.max(this.#closedUntil, now + pause);
  }

  speedUp(): void {
    this.#width = Math.min(this.#widest, this.#width + 1 / this.#width);
  }

  #enter(signal: AbortSignal | undefined): Promise<void> {
    return abortableSleep((wake) => {
      this.#queue.add(wake);
      queueMicrotask(() => this.#admit());
      return () => this.#queue.delete(wake);
    }, signal);
  }

  #admit(): void {
    for (const wake of this.#queue) {
      if (this.#inside + 1 > this.#width) return;
      this.#queue.delete(wake);
      this.#inside++;
      wake();
    }
  }
}
