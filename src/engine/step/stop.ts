import { Stopped } from '../../provider/stopped.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { Wait } from '../state/instance.ts';
import type { Failure } from '../state/stack-state.ts';

/** A resource's failure, on its way up through the stacks above it. */
export class StepFailure extends Error {
  override readonly name = 'StepFailure';
  readonly failure: Failure;
  readonly action: string;
  readonly timedOut: boolean;

  constructor(failure: Failure, action: string, timedOut = false) {
    super(failure.message);
    this.failure = failure;
    this.action = action;
    this.timedOut = timedOut;
  }

  /** The message, with the resource's path relative to a stack that is this many levels below the root. */
  describe(depth: number): string {
    const names = this.failure.path.slice(depth).map((name) => `resources.${name}`);
    return [this.failure.kind, names.join('.'), this.message].filter(Boolean).join(': ');
  }
}

/** A time-out that has interrupted a wait. Its message names the wait and the cloud's last answer. */
export class WaitTimedOut extends Stopped {
  constructor(timeout: Stopped, { what, detail }: Pick<Wait, 'what' | 'detail'>) {
    super('timeout', `${timeout.message} while waiting for ${what}${detail ? `: ${detail}` : ''}`);
  }
}

/** Stops a set of steps together. It replaces `AbortSignal`, which is slow with tens of thousands of listeners. */
export class StopScope {
  reason: Stopped | undefined;
  readonly #listeners = new Set<(reason: Stopped) => void>();

  stop(reason: Stopped): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.#listeners) listener(reason);
  }

  /** Stops the scope after a delay. Returns a function that cancels the timer. */
  stopAfter(clock: Clock, milliseconds: number, reason: Stopped): () => void {
    const timer = new AbortController();
    clock.sleep(milliseconds, timer.signal).then(
      () => this.stop(reason),
      () => undefined,
    );
    return () => timer.abort();
  }

  /** Returns a function that removes the listener. */
  onStop(listener: (reason: Stopped) => void): () => void {
    if (this.reason) listener(this.reason);
    else this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Rejects when the scope stops. The work itself goes on, for others who wait for it. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const forget = this.onStop(reject);
      work.then(resolve, reject).finally(forget);
    });
  }

  throwIfStopped(): void {
    if (this.reason) throw this.reason;
  }
}

/** Throws the most informative of these errors: a resource's own failure rather than the stops that it caused. */
export function throwFirst(errors: readonly unknown[]): void {
  if (errors.length === 0) return;
  const failure = errors.find((error) => !(error instanceof Stopped));
  throw failure ?? errors.find((error) => error instanceof WaitTimedOut) ?? errors[0];
}

export const stoppedAfterFailure = (): Stopped => new Stopped('failure', 'stopped because another resource failed');
