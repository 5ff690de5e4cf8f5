import { Piscina } from 'piscina';
import type { Tasks, ThreadMessage } from './protocol.ts';

const IDLE_MILLISECONDS = 15_000;

export interface ThreadOptions {
  /** Read whenever the thread starts. */
  workerData(): object;
  onMessage(message: ThreadMessage): void;
  onError(error: unknown): void;
  /** Default: as much as Node gives the process. */
  readonly heapMegabytes?: number;
}

/** One worker thread that runs many tasks at once. It starts with its first task, and ends when it has long had none. */
export class Thread {
  readonly #options: ThreadOptions;
  /** Those that are closing, and still deliver events. */
  readonly #retired = new Set<Piscina>();
  #pool: Piscina | undefined;
  #users = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(options: ThreadOptions) {
    this.#options = options;
  }

  get isStarted(): boolean {
    return this.#pool !== undefined;
  }

  /** Milliseconds that the thread has spent computing since it started. */
  get busyTime(): number {
    return this.#pool?.threads[0]?.performance.eventLoopUtilization().active ?? 0;
  }

  /** Starts the thread if need be, and keeps it until the returned function is called. */
  hold(): () => void {
    this.#pool ??= this.#start();
    this.#users++;
    clearTimeout(this.#idleTimer);
    return () => {
      if (--this.#users === 0) this.#idleTimer = setTimeout(() => this.#retire(true), IDLE_MILLISECONDS).unref();
    };
  }

  async run<Name extends keyof Tasks>(
    name: Name,
    ...input: Parameters<Tasks[Name]>
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    const release = this.hold();
    try {
      return await this.#pool?.run([name, ...input]);
    } finally {
      release();
    }
  }

  /** Ends the thread in the middle of whatever it does. Its tasks reject, and the next task starts a new one. */
  async kill(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    await pool?.destroy();
  }

  /** Lets the thread release its stacks and close the state, for `milliseconds` at most. */
  async close(milliseconds: number): Promise<void> {
    const destroyAll = (): Promise<unknown> => Promise.all(Array.from(this.#retired, (pool) => pool.destroy()));
    const deadline = setTimeout(destroyAll, milliseconds);
    await this.#retire(false);
    clearTimeout(deadline);
    await destroyAll();
  }

  #start(): Piscina {
    const { workerData, onMessage, onError, heapMegabytes } = this.#options;
    const pool = new Piscina({
      filename: new URL('./server-thread.js', import.meta.url).href,
      workerData: workerData(),
      minThreads: 1,
      maxThreads: 1,
      concurrentTasksPerWorker: Number.MAX_SAFE_INTEGER,
      // Otherwise the thread blocks between tasks, and its timers and connections stand still.
      atomics: 'disabled',
      recordTiming: false,
      resourceLimits: heapMegabytes ? { maxOldGenerationSizeMb: heapMegabytes } : undefined,
    });
    return pool.on('message', onMessage).on('error', onError);
  }

  async #retire(deliver: boolean): Promise<void> {
    const pool = this.#pool;
    if (!pool) return;
    this.#pool = undefined;
    this.#retired.add(pool);
    await pool.run(['close', { deliver }]).catch(this.#options.onError);
    await pool.destroy();
    this.#retired.delete(pool);
  }
}
