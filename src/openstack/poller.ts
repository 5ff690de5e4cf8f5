import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { type Clock, steadyClock } from '../runtime/clock.ts';
import type { Cloud, Guard, Identity, PollSource } from './cloud.ts';
import { CloudError, CredentialError, isOutage } from './errors.ts';
import { RequestTracker, watched } from './guard.ts';

interface Waiter<T> {
  readonly id: string;
  /** The waiter's own session, without its guard. */
  readonly cloud: Cloud;
  readonly redact: Guard['redact'];
  resolve(observed: T | undefined): void;
  reject(error: unknown): void;
}

/** The cloud is left alone for this many times as long as it took to answer, so polling takes a third of it at most. */
const REST_FACTOR = 2;
const LONGEST_REST = 5000;
/** Waiters come at their own times, so where there are several, a poll waits this long to gather them in one list. */
const GATHERING = 250;
const WAITER_MEMORY = 10_000;
const POLLERS_KEPT = 1000;

/**
 * The pollers of any number of connections. Sessions of one user with the same roles in one project see the same
 * objects, so they share a poller: on a server each stack has a session of its own.
 */
export class Pollers {
  readonly #clock: Clock;
  readonly #known = new LRUCache<string, Poller<unknown>>({ max: POLLERS_KEPT });

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  for<T>(source: PollSource<T>, { authUrl, region, projectId, userId, roles }: Identity): Poller<T> {
    const key = JSON.stringify([source.key, authUrl, region, projectId, userId, roles.toSorted()]);
    const poller = this.#known.get(key) ?? new Poller<unknown>(this.#clock, source);
    this.#known.set(key, poller);
    return poller as Poller<T>;
  }
}

/** Answers all who wait for one kind of object, with one poll in flight at a time. */
class Poller<T> {
  readonly #clock: Clock;
  readonly #source: PollSource<T>;
  readonly #waiters = new Set<Waiter<T>>();
  readonly #lastAsked = new Map<string, number>();
  readonly #requests = new RequestTracker();
  #running: AbortController | undefined;
  #restUntil = 0;
  #lastDuration = 0;

  constructor(clock: Clock, source: PollSource<T>) {
    this.#clock = steadyClock(clock);
    this.#source = source;
  }

  async observe(cloud: Cloud, id: string, guard: Guard): Promise<T | undefined> {
    const { signal, redact } = guard;
    signal?.throwIfAborted();
    let waiter!: Waiter<T>;
    const answer = new Promise<T | undefined>((resolve, reject) => {
      waiter = { id, cloud, redact, resolve, reject };
    });
    const leave = (): void => waiter.reject(signal?.reason);
    signal?.addEventListener('abort', leave);
    this.#waiters.add(waiter);
    this.#lastAsked.set(id, this.#clock.now());
    if (!this.#running) void this.#run();
    try {
      return await watched(guard, this.#requests.describe, answer);
    } finally {
      signal?.removeEventListener('abort', leave);
      this.#waiters.delete(waiter);
      if (this.#waiters.size === 0 && signal?.aborted) this.#running?.abort(signal.reason);
    }
  }

  async #run(): Promise<void> {
    const running = new AbortController();
    this.#running = running;
    setMaxListeners(0, running.signal);
    try {
      await this.#clock.sleep(this.#restUntil - this.#clock.now(), running.signal);
      const started = this.#clock.now();
      const batch = [...this.#waiters];
      const redact = (text: string): string =>
        batch.reduce((masked, waiter) => waiter.redact?.(masked) ?? masked, text);
      await this.#answer(batch, { signal: running.signal, watch: this.#requests.watch, redact });
      this.#restUntil = this.#clock.now() + this.#restAfter(this.#clock.now() - started);
    } catch (error) {
      if (!running.signal.aborted) throw error;
    } finally {
      this.#running = undefined;
      if (this.#waiters.size > 0) void this.#run();
    }
  }

  async #answer(batch: readonly Waiter<T>[], guard: Guard): Promise<void> {
    const askers = new Map(batch.map(({ id, cloud }) => [id, cloud.guarded(guard)]));
    const [first, second] = askers.values();
    const listed = first && second ? this.#list(first, [...askers.keys()]) : undefined;
    const answer = async (id: string, cloud: Cloud): Promise<T | undefined> =>
      (await listed)?.get(id) ?? this.#source.one(cloud, id);
    const answers = new Map([...askers].map(([id, cloud]) => [id, answer(id, cloud)]));
    const deliver = async (waiter: Waiter<T>): Promise<void> => {
      await answers.get(waiter.id)?.then(waiter.resolve, waiter.reject);
      this.#waiters.delete(waiter);
    };
    await Promise.all(batch.map(deliver));
  }

  /** A list that is refused (a filter, a policy, one waiter's credential) leaves each waiter to read its own object. */
  async #list(cloud: Cloud, ids: readonly string[]): Promise<ReadonlyMap<string, T> | undefined> {
    try {
      return await this.#source.many(cloud, ids);
    } catch (error) {
      if (error instanceof CredentialError || (error instanceof CloudError && !isOutage(error))) return undefined;
      throw error;
    }
  }

  #restAfter(duration: number): number {
    const forgetBefore = this.#clock.now() - WAITER_MEMORY;
    for (const [id, time] of this.#lastAsked) if (time < forgetBefore) this.#lastAsked.delete(id);
    const gathering = this.#lastAsked.size > 1 ? GATHERING : 0;
    // One slow answer says little: it may just have queued behind the creates that it asks about.
    const usual = Math.min(duration, this.#lastDuration);
    this.#lastDuration = duration;
    return Math.max(gathering, Math.min(LONGEST_REST, REST_FACTOR * usual));
  }
}
