import type { Clock } from './clock.ts';

/** Ends a pause early. A ring that comes between two pauses is not lost: it ends the next one. */
export class Bell {
  readonly #clock: Clock;
  #rung = false;
  #pause: AbortController | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ring(): void {
    this.#rung = true;
    this.#pause?.abort(null);
  }

  async wait(milliseconds: number): Promise<void> {
    this.#pause = new AbortController();
    await this.#clock.sleep(this.#rung ? 0 : milliseconds, this.#pause.signal).catch(() => undefined);
    this.#pause = undefined;
    this.#rung = false;
  }
}
