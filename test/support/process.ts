import type { Clock } from '../../src/runtime/clock.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { type Store, StoreError } from '../../src/store/contracts/store.ts';

const WRITES = new Set(['commit', 'createRoot', 'post', 'putDocument', 'deleteDocument']);

/** `before commit`, `after commit`, or a request that has had its effect: `POST /compute/v2.1/servers`. */
export type CrashPoint = string;

/** Wraps a worker's clock, store and transport. Once it is killed, nothing that it does reaches the store or the cloud. */
export class KillableWorker {
  dead = false;
  readonly #diesAt: (point: CrashPoint) => boolean;
  #frozen: Promise<void> | undefined;

  constructor(diesAt: (point: CrashPoint) => boolean) {
    this.#diesAt = diesAt;
  }

  /** Simulates a paused machine: no timer fires and no reply arrives until `thaw` resolves. */
  freezeUntil(thaw: Promise<void>): void {
    this.#frozen ??= thaw.then(() => {
      this.#frozen = undefined;
    });
  }

  clock(real: Clock): Clock {
    return {
      now: () => real.now(),
      monotonic: real.monotonic?.bind(real),
      during: (work) => real.during(work),
      sleep: (milliseconds, signal) => real.sleep(milliseconds, signal).then(() => this.#frozen),
    };
  }

  #checkAlive(point?: CrashPoint): void {
    if (!this.dead && point !== undefined) this.dead = this.#diesAt(point);
    if (this.dead) throw new StoreError('the worker was killed');
  }

  store(real: Store): Store {
    return new Proxy(real, {
      get: (_, name: keyof Store) => {
        const method = (real[name] as (...args: unknown[]) => unknown)?.bind(real);
        if (!method || name === 'subscribe') return method;
        return async (...args: unknown[]) => {
          this.#checkAlive(WRITES.has(name) ? 'before commit' : undefined);
          const result = await method(...args);
          if (this.#frozen) await this.#frozen;
          this.#checkAlive(WRITES.has(name) ? 'after commit' : undefined);
          return result;
        };
      },
    });
  }

  transport(real: Transport): Transport {
    return async (request) => {
      this.#checkAlive();
      const reply = await real(request).finally(() => this.#frozen);
      const { pathname } = new URL(request.url);
      const mutating = !['GET', 'HEAD'].includes(request.method) && !pathname.endsWith('/auth/tokens');
      this.#checkAlive(mutating ? `${request.method} ${pathname}` : undefined);
      return reply;
    };
  }
}
