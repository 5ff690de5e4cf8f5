import type { PendingRequest } from '../../openstack/cloud.ts';
import { CloudError, isOutage } from '../../openstack/errors.ts';
import { Pending, type WaitOptions } from '../../provider/context.ts';
import type { Instance, Wait } from '../state/instance.ts';
import { logStackEvent } from './events.ts';
import type { StackReader } from './stack-reader.ts';
import { type StopScope, WaitTimedOut } from './stop.ts';

/**
 * Each pause is a share of the time waited so far, so that the end of a wait is noticed in proportion to its length.
 */
const POLL = { shortest: 100, longest: 5_000, share: 1 / 16 };
const RETRY = { shortest: 200, longest: 10_000, share: 1 / 4 };
/** A wait is stored once it has lasted this long, and again now and then to update its count of attempts. */
const STORE_AFTER = 250;
const STORE_AGAIN_AFTER = 10_000;
/** A 500 that is returned for this long is taken to be caused by the request, not by an outage. */
const LASTING_SERVER_ERROR = 10 * 60_000;
/** Outside an operation a user is waiting for the answer, so outages are retried only this long. */
const READER_PATIENCE = 5_000;
/** A request that has been pending this long is shown as a wait, and shown again at this interval. */
const SLOW_REQUEST = 3_000;
/** A wait for the cloud that no resource's status can show gets an event after this long. */
const ANNOUNCE_AFTER = 9_000;

/** Describes a wait that is going on. It gives `undefined` while there is nothing to say yet. */
type DescribeWait = () => Wait | undefined;

/** All the waiting of one step: backoff, cancellation, and the reason that the user sees. */
export class Waiter {
  readonly #run: StackReader;
  readonly #scope: StopScope;
  /** The instance whose status shows the wait. */
  readonly #shown: Instance | undefined;
  /** The polls and retries that are going on, outermost first. */
  readonly #active: DescribeWait[] = [];
  #storedAt = 0;
  /** Is told of each error that leads to a retry. */
  onRetry: ((error: unknown) => void) | undefined;

  constructor(run: StackReader, scope: StopScope, shown?: Instance) {
    this.#run = run;
    this.#scope = scope;
    this.#shown = shown;
  }

  /** The innermost poll or retry that is going on. */
  get current(): Wait | undefined {
    return this.#active.findLast((describe) => describe())?.();
  }

  until<T>(what: string, probe: () => Promise<T | Pending | false | undefined>, options?: WaitOptions): Promise<T> {
    const since = this.#now();
    let wait: Wait = { what, attempts: 0, since };
    return this.#within(
      () => wait,
      async () => {
        for (let attempts = 1; ; attempts++) {
          const answer = await probe().catch((error: unknown) => {
            if (this.#scope.reason || !isOutage(error)) throw error;
            return new Pending(error.message);
          });
          if (!(answer instanceof Pending) && answer !== false && answer !== undefined) return answer;
          wait = { what, detail: answer instanceof Pending ? answer.detail : undefined, attempts, since };
          this.#show(wait, this.#now() - since + (options?.pace ?? 0));
          await this.#pause(Math.max(options?.pace ?? 0, this.#backoff(POLL, since)));
        }
      },
    );
  }

  retry<T>(what: string, isRetryable: (error: unknown) => boolean, call: () => Promise<T>): Promise<T> {
    let wait: Wait | undefined;
    return this.#within(
      () => wait,
      async () => {
        for (let attempts = 1; ; attempts++) {
          try {
            return await call();
          } catch (error) {
            if (error instanceof WaitTimedOut) throw error;
            this.#scope.throwIfStopped();
            if (!isRetryable(error)) throw error;
            this.onRetry?.(error);
            wait = { what, detail: (error as Error).message, attempts, since: wait?.since ?? this.#now() };
            this.#show(wait);
            this.#announce(wait);
            await this.#pause(this.#backoff(RETRY, wait.since) * (0.75 + this.#run.services.random.fraction() / 2));
          }
        }
      },
    );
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

  sleepUntil(what: string, time: number): Promise<void> {
    const wait = { what, attempts: 1, since: this.#now() };
    return this.#within(
      () => wait,
      async () => {
        while (this.#now() < time) {
          this.#show(wait, time - wait.since);
          await this.#pause(time - this.#now());
        }
      },
    );
  }

  /** Shows a wait for work that another step is doing. `detail` says how that work is going. */
  during<T>(what: string, work: Promise<T>, detail?: () => string | undefined): Promise<T> {
    const wait = { what, attempts: 1, since: this.#now() };
    this.#show(wait, STORE_AFTER);
    let atStop: string | undefined;
    // The other step may be stopped too, and has nothing to say once it has unwound.
    const forget = this.#scope.onStop(() => {
      atStop = detail?.();
    });
    return this.#within(
      () => ({ ...wait, detail: atStop }),
      () => this.#scope.race(work).finally(forget),
    );
  }

  /** Waits for the cloud's answer to a request, and shows that as a wait if it is slow to come. */
  async watch<T>(describe: () => PendingRequest, answer: Promise<T>): Promise<T> {
    if (!this.#run.operation) return answer;
    const since = this.#now();
    const answered = new AbortController();
    let wasShown = false;
    const showWhileSlow = async (): Promise<never> => {
      for (;;) {
        await this.#run.services.clock.sleep(SLOW_REQUEST, answered.signal);
        if (answered.signal.aborted) throw answered.signal.reason;
        const wait = this.#waitFor(describe(), since);
        this.#show(wait);
        this.#announce(wait);
        wasShown = true;
      }
    };
    showWhileSlow().catch(() => undefined);
    // A request that is aborted can no longer be described, so that is done at the moment of the stop.
    let atStop: Wait | undefined;
    const forget = this.#scope.onStop(() => {
      const { current } = this;
      atStop = !wasShown && current?.detail ? current : this.#waitFor(describe(), since);
    });
    try {
      return await answer;
    } catch (error) {
      throw this.#explained(error, atStop);
    } finally {
      forget();
      answered.abort(null);
      if (wasShown && !this.current) this.#shown?.setWaiting(undefined);
    }
  }

  /** As `watch`, for work that is shared with other steps and so is not aborted with this one. */
  watchShared<T>(describe: () => PendingRequest, work: Promise<T>): Promise<T> {
    return this.watch(describe, this.#scope.race(work));
  }

  /** A request that is part of a poll or a retry is shown as a detail of that wait. */
  #waitFor({ what, lastAnswer }: PendingRequest, since: number): Wait {
    const outer = this.current;
    if (!outer) return { what, detail: lastAnswer, attempts: 1, since };
    return { ...outer, detail: [lastAnswer ?? outer.detail, `now waiting for ${what}`].filter(Boolean).join('; ') };
  }

  async #within<T>(describe: DescribeWait, work: () => Promise<T>): Promise<T> {
    this.#active.push(describe);
    try {
      const result = await work();
      if (describe()) this.#shown?.setWaiting(undefined);
      return result;
    } catch (error) {
      throw this.#explained(error, describe());
    } finally {
      this.#active.splice(this.#active.indexOf(describe), 1);
    }
  }

  /** Adds the wait to a time-out. An inner wait that has done so already knows more. */
  #explained(error: unknown, wait: Wait | undefined): unknown {
    const stop = this.#scope.reason;
    return wait && stop?.why === 'timeout' && !(error instanceof WaitTimedOut) ? new WaitTimedOut(stop, wait) : error;
  }

  #now(): number {
    return this.#run.services.clock.now();
  }

  #backoff({ shortest, longest, share }: typeof POLL, since: number): number {
    return Math.min(longest, Math.max(shortest, (this.#now() - since) * share));
  }

  #show(wait: Wait, lasting = this.#now() - wait.since): void {
    const instance = this.#shown;
    if (!instance || !this.#run.operation || lasting < STORE_AFTER) return;
    const redact = (text: string): string => this.#run.secrets.redact(text, instance);
    const waiting = { ...wait, what: redact(wait.what), detail: wait.detail && redact(wait.detail) };
    const same = instance.waiting?.what === waiting.what && instance.waiting.detail === waiting.detail;
    if (same && this.#now() - this.#storedAt < Math.min(STORE_AGAIN_AFTER, lasting / 2)) return;
    this.#storedAt = this.#now();
    instance.setWaiting(waiting);
  }

  /** Look-ups and attribute reads happen before a resource is in progress, so the stack reports them, each once. */
  #announce({ what, detail, since }: Wait): void {
    const run = this.#run;
    if (!run.operation || this.#now() - since < ANNOUNCE_AFTER || run.announcedWaits.has(what)) return;
    if (this.#scope.reason || this.#shown?.stepIs('running', run.operationId)) return;
    run.announcedWaits.add(what);
    const reason = `Still waiting for ${what}${detail ? `: ${detail}` : ''}`;
    logStackEvent(run, run.tree.root, run.secrets.redact(reason, this.#shown));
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
