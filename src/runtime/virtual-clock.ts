import { abortableSleep, type Clock } from './clock.ts';

interface Timer {
  readonly at: number;
  readonly wake: () => void;
}

/** A clock that jumps to the next timer whenever nothing else can run. Equal times fire in the order they were set. */
export class VirtualClock implements Clock {
  #now: number;
  #wallOffset = 0;
  /** Latest first, so that the next timer is popped from the end. */
  readonly #timers: Timer[] = [];
  #realWork = 0;
  #scheduled = false;

  constructor(start: number = Date.UTC(2030, 0, 1)) {
    this.#now = start;
  }

  now(): number {
    return this.#now + this.#wallOffset;
  }

  monotonic(): number {
    return this.#now;
  }

  /** Sets the time forward or back, as an operator or NTP does. Sleeps and `monotonic` are not affected. */
  step(milliseconds: number): void {
    this.#wallOffset += milliseconds;
  }

  sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
    return abortableSleep((wake) => {
      const timer = { at: this.#now + Math.max(0, Math.ceil(milliseconds)), wake };
      this.#timers.splice(this.#firstDueBy(timer.at), 0, timer);
      this.#schedule();
      return () => {
        this.#timers.splice(this.#timers.indexOf(timer, this.#firstDueBy(timer.at)), 1);
      };
    }, signal);
  }

  /** Time stands still until `work` settles; zero-length sleeps still end. */
  async during<T>(work: Promise<T>): Promise<T> {
    this.#realWork++;
    try {
      return await work;
    } finally {
      this.#realWork--;
      this.#schedule();
    }
  }

  #firstDueBy(time: number): number {
    let low = 0;
    let high = this.#timers.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#timers[middle] as Timer).at > time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      const next = this.#timers.at(-1);
      if (!next || (this.#realWork > 0 && next.at > this.#now)) return;
      this.#timers.pop();
      this.#now = next.at;
      next.wake();
      this.#schedule();
    });
  }
}
