import { type Clock, steadyClock } from '../runtime/clock.ts';
import type { Cloud, Guard, PollSource } from './cloud.ts';
import { CloudError, isOutage } from './errors.ts';
import { RequestTracker, watched } from './guard.ts';

interface Waiter<T> {
  readonly id: string;
  readonly redact: Guard['redact'];
  resolve(observed: T | undefined): void;
  reject(error: unknown): void;
}

/** The cloud is left alone for this many times as long as it took to answer, so polling takes a third of it at most. */
const REST_FACTOR = 2;
const LONGEST_REST = 5000;
/** Waiters come at their own times. Each further one makes a longer pause worth while, to gather them in one list. */
const GATHERING_PER_WAITER = 250;
const LONGEST_GATHERING = 500;
const WAITER_MEMORY = 10_000;

/** Answers all who wait for one kind of object, with one poll in flight at a time. */
export class Poller<T> {
  readonly #clock: Clock;
  readonly #cloud: Cloud;
  readonly #source: PollSource<T>;
  readonly #waiters = new Set<Waiter<T>>();
  readonly #lastAsked = new Map<string, number>();
  readonly #requests = new RequestTracker();
  #running: AbortController | undefined;
  #restUntil = 0;
  #lastDuration = 0;

  constructor(clock: Clock, cloud: Cloud, source: PollSource<T>) {
    this.#clock = steadyClock(clock);
    this.#cloud = cloud;
    this.#source = source;
  }

  async observe(id: string, guard: Guard): Promise<T | undefined> {
    const { signal, redact } = guard;
    signal?.throwIfAborted();
    let waiter!: Waiter<T>;
    const answer = new Promise<T | undefined>((resolve, reject) => {
      waiter = { id, redact, resolve, reject };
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
    try {
      await this.#clock.sleep(this.#restUntil - this.#clock.now(), running.signal);
      const started = this.#clock.now();
      const batch = [...this.#waiters];
      const redact = (text: string): string =>
        batch.reduce((masked, waiter) => waiter.redact?.(masked) ?? masked, text);
      await this.#answer(batch, this.#cloud.guarded({ signal: running.signal, watch: this.#requests.watch, redact }));
      this.#restUntil = this.#clock.now() + this.#restAfter(this.#clock.now() - started);
    } catch (error) {
      if (!running.signal.aborted) throw error;
    } finally {
      this.#running = undefined;
      if (this.#waiters.size > 0) void this.#run();
    }
  }

  async #answer(batch: readonly Waiter<T>[], cloud: Cloud): Promise<void> {
    const ids = [...new Set(batch.map((waiter) => waiter.id))];
    const listed = ids.length > 1 ? this.#list(cloud, ids) : Promise.resolve(undefined);
    const answers = new Map(ids.map((id) => [id, listed.then((all) => all?.get(id) ?? this.#source.one(cloud, id))]));
    const deliver = async (waiter: Waiter<T>): Promise<void> => {
      await answers.get(waiter.id)?.then(waiter.resolve, waiter.reject);
      this.#waiters.delete(waiter);
    };
    await Promise.all(batch.map(deliver));
  }

  /** A list that is refused (a filter, a policy) leaves each object to be read by its id. */
  async #list(cloud: Cloud, ids: readonly string[]): Promise<ReadonlyMap<string, T> | undefined> {
    try {
      return await this.#source.many(cloud, ids);
    } catch (error) {
      if (error instanceof CloudError && !isOutage(error)) return undefined;
      throw error;
    }
  }

  #restAfter(duration: number): number {
    const forgetBefore = this.#clock.now() - WAITER_MEMORY;
    for (const [id, time] of this.#lastAsked) if (time < forgetBefore) this.#lastAsked.delete(id);
    const gathering = Math.min(LONGEST_GATHERING, GATHERING_PER_WAITER * (this.#lastAsked.size - 1));
    // One slow answer says little: it may just have queued behind the creates that it asks about.
    const usual = Math.min(duration, this.#lastDuration);
    this.#lastDuration = duration;
    return Math.max(gathering, Math.min(LONGEST_REST, REST_FACTOR * usual));
  }
}
