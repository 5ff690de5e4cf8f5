import type { Clock } from './clock.ts';

/** Ends a pause early. A ring that comes between two pauses is not lost: it ends the next one. */
export class Wakeup {
  readonly #clock: Clock;
  #notified = false;
  #pause: AbortController | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  notify(): void {
    this.#notified = true;
    this.#pause?.abort(null);
  }

  async wait(milliseconds: number): Promise<void> {
    this.#pause = new AbortController();
    await this.#clock.sleep(this.#notified ? 0 : milliseconds, this.#pause.signal).catch(() => undefined);
    this.#pause = undefined;
    this.#notified = false;
  }
}
