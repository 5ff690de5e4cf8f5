import { unlessAborted } from '../runtime/promises.ts';
import type { Guard, PendingRequest } from './cloud.ts';

export function combineGuards(outer: Guard, inner: Guard): Guard {
  const [outerWatch, outerRedact] = [outer.watch, outer.redact];
  return {
    signal:
      outer.signal && inner.signal ? AbortSignal.any([outer.signal, inner.signal]) : (inner.signal ?? outer.signal),
    beforeMutation: async () => {
      await outer.beforeMutation?.();
      await inner.beforeMutation?.();
    },
    watch: outerWatch ? (describe, answer) => watched(inner, describe, outerWatch(describe, answer)) : inner.watch,
    redact: outerRedact ? (text) => outerRedact(inner.redact?.(text) ?? text) : inner.redact,
  };
}

export const watched = <T>(guard: Guard, describe: () => PendingRequest, answer: Promise<T>): Promise<T> =>
  guard.watch?.(describe, answer) ?? answer;

/** Follows the requests of work that several callers wait for, such as a poll, so that each can say what is pending. */
export class RequestTracker {
  readonly #pending = new Set<() => PendingRequest>();

  /** For the guard that the shared work runs under. */
  readonly watch: NonNullable<Guard['watch']> = (describe, answer) => {
    const entry = (): PendingRequest => describe();
    this.#pending.add(entry);
    return answer.finally(() => this.#pending.delete(entry));
  };

  /** The request that has been pending longest. */
  readonly describe = (): PendingRequest => {
    const [oldest] = this.#pending;
    return oldest?.() ?? { what: 'the cloud to answer' };
  };

  /** Waits for the shared work under one caller's guard. Aborting ends that caller's wait, not the work. */
  waitFor<T>(work: Promise<T>, guard: Guard): Promise<T> {
    return watched(guard, this.describe, unlessAborted(work, guard.signal));
  }
}
