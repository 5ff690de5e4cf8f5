import { CloudError, isOutage } from '../../openstack/errors.ts';
import { Pending, type WaitOptions } from '../../provider/context.ts';
import { redact } from '../source/secrets.ts';
import type { Instance, Wait } from '../state/instance.ts';
import type { StackReader } from './stack-reader.ts';
import type { StopScope } from './stop.ts';

/**
 * Each pause is a share of the time waited so far, so that the end of a wait is noticed in proportion to its length.
 */
const POLL = { shortest: 50, longest: 5_000, share: 1 / 8 };
const RETRY = { shortest: 200, longest: 10_000, share: 1 / 4 };
/** A wait is stored once it has lasted this long, and again now and then to update its count of attempts. */
const STORE_AFTER = 250;
const STORE_AGAIN_AFTER = 10_000;
/** A 500 that is returned for this long is taken to be caused by the request, not by an outage. */
const LASTING_SERVER_ERROR = 10 * 60_000;
/** Outside an operation a user is waiting for the answer, so outages are retried only this long. */
const READER_PATIENCE = 5_000;

/** All the waiting of one step: backoff, cancellation, and the reason that the user sees. */
export class Waiter {
  readonly #run: StackReader;
  readonly #scope: StopScope;
  /** The instance whose status shows the wait. */
  readonly #shown: Instance | undefined;
  #storedAt = 0;
  /** The wait that is going on, or the one that was interrupted by a stop. */
  current: Wait | undefined;

  constructor(run: StackReader, scope: StopScope, shown?: Instance) {
    this.#run = run;
    this.#scope = scope;
    this.#shown = shown;
  }

  async until<T>(
    what: string,
    probe: () => Promise<T | Pending | false | undefined>,
    options?: WaitOptions,
  ): Promise<T> {
    const since = this.#now();
    this.current = { what, attempts: 0, since };
    for (let attempts = 1; ; attempts++) {
      const answer = await probe().catch((error: unknown) => {
        if (this.#scope.reason || !isOutage(error)) throw error;
        return new Pending(error.message);
      });
      if (!(answer instanceof Pending) && answer !== false && answer !== undefined) return this.#done(answer);
      const detail = answer instanceof Pending ? answer.detail : undefined;
      this.#show({ what, detail, attempts, since }, this.#now() - since + (options?.pace ?? 0));
      await this.#pause(Math.max(options?.pace ?? 0, this.#backoff(POLL, since)));
    }
  }

  async retry<T>(what: string, isRetryable: (error: unknown) => boolean, call: () => Promise<T>): Promise<T> {
    let since: number | undefined;
    for (let attempts = 1; ; attempts++) {
      try {
        const result = await call();
        return since === undefined ? result : this.#done(result);
      } catch (error) {
        this.#scope.throwIfStopped();
        if (!isRetryable(error)) throw error;
        since ??= this.#now();
        this.#show({ what, detail: (error as Error).message, attempts, since });
        await this.#pause(this.#backoff(RETRY, since) * (0.75 + this.#run.services.random.fraction() / 2));
      }
    }
  }

  /** Runs a handler again after each outage, just as it would be run again after a crash. */
  retryOutages<T>(work: () => Promise<T>): Promise<T> {
    let first: number | undefined;
    const isRetryable = (error: unknown): boolean => {
      if (!isOutage(error)) return false;
      first ??= this.#now();
      if (!this.#run.operation) return this.#now() - first < READER_PATIENCE;
      return !(error instanceof CloudError && error.status === 500 && this.#now() - first > LASTING_SERVER_ERROR);
    };
    return this.retry('the cloud to answer', isRetryable, work);
  }

  async sleepUntil(what: string, time: number): Promise<void> {
    const since = this.#now();
    while (this.#now() < time) {
      this.#show({ what, attempts: 1, since }, time - since);
      await this.#pause(time - this.#now());
    }
    this.#done(undefined);
  }

  /** Shows a wait for as long as `work` is pending. */
  async during<T>(what: string, work: Promise<T>): Promise<T> {
    this.#show({ what, attempts: 1, since: this.#now() }, STORE_AFTER);
    const result = await work;
    return this.#done(result);
  }

  #now(): number {
    return this.#run.services.clock.now();
  }

  #backoff({ shortest, longest, share }: typeof POLL, since: number): number {
    return Math.min(longest, Math.max(shortest, (this.#now() - since) * share));
  }

  #show(wait: Wait, lasting = this.#now() - wait.since): void {
    this.current = wait;
    const instance = this.#shown;
    if (!instance || !this.#run.operation || lasting < STORE_AFTER) return;
    const secrets = this.#run.secrets.list(instance);
    const waiting = { ...wait, what: redact(wait.what, secrets), detail: wait.detail && redact(wait.detail, secrets) };
    const same = instance.waiting?.what === waiting.what && instance.waiting.detail === waiting.detail;
    if (same && this.#now() - this.#storedAt < Math.min(STORE_AGAIN_AFTER, lasting / 2)) return;
    this.#storedAt = this.#now();
    instance.setWaiting(waiting);
  }

  #done<T>(result: T): T {
    this.current = undefined;
    this.#shown?.setWaiting(undefined);
    return result;
  }

  async #pause(milliseconds: number): Promise<void> {
    const early = new AbortController();
    const wake = (): void => early.abort(null);
    this.#run.wakers.add(wake);
    const forget = this.#scope.onStop(wake);
    await this.#run.services.clock.sleep(milliseconds, early.signal).catch(() => undefined);
    forget();
    this.#run.wakers.delete(wake);
    this.#scope.throwIfStopped();
  }
}
