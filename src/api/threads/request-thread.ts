import { type ApiError, httpError, limitExceeded } from '../http/api-error.ts';
import type { ForwardedReply, ForwardedRequest } from './protocol.ts';
import type { Thread } from './thread.ts';

const METER_MILLISECONDS = 100;

interface Running {
  readonly projectId: string;
  /** Its share of the time that the thread has computed for. */
  spent: number;
  report(spent: number): void;
  /** Why its thread was ended. */
  refusal?: ApiError;
}

const isOutOfMemory = (error: unknown): boolean => Object(error).code === 'ERR_WORKER_OUT_OF_MEMORY';

/** A thread that answers requests, and is ended if one of them computes for longer than its budget. */
export class RequestThread {
  readonly thread: Thread;
  readonly #budgetSeconds: number;
  readonly #running = new Set<Running>();
  /** The thread's `busyTime` when it was last shared out. Undefined while the thread is starting. */
  #metered: number | undefined;

  constructor(thread: Thread, budgetSeconds: number) {
    this.thread = thread;
    this.#budgetSeconds = budgetSeconds;
  }

  get load(): number {
    return this.#running.size;
  }

  serves(projectId: string): boolean {
    return [...this.#running].some((each) => each.projectId === projectId);
  }

  /** `report` is told, as the request goes on, how many milliseconds it has computed for. */
  async answer(projectId: string, request: ForwardedRequest, report: (spent: number) => void): Promise<ForwardedReply> {
    const running: Running = { projectId, spent: 0, report };
    this.#meter();
    this.#running.add(running);
    const timer = setInterval(() => this.#meter(), METER_MILLISECONDS);
    try {
      if (this.#metered === undefined || !this.thread.isStarted) await this.#prepare();
      return await this.thread.run('answer', request);
    } catch (error) {
      this.#metered = undefined;
      if (isOutOfMemory(error)) throw limitExceeded('The request needs more memory than one request may have.');
      throw running.refusal ?? error;
    } finally {
      clearInterval(timer);
      this.#meter();
      this.#running.delete(running);
    }
  }

  async #prepare(): Promise<void> {
    this.#metered = undefined;
    await this.thread.run('prepare').catch((cause: unknown) => {
      throw Object.assign(httpError(503, 'A worker thread could not open the state.'), { cause });
    });
    this.#metered ??= this.thread.busyTime;
  }

  /** The thread cannot say which request it is computing for, so those that it is running pay equal shares. */
  #meter(): void {
    if (this.#metered === undefined) return;
    const busy = this.thread.busyTime;
    const share = Math.max(0, busy - this.#metered) / this.#running.size;
    this.#metered = busy;
    for (const running of this.#running) {
      running.spent += share;
      running.report(running.spent);
    }
    const isOver = ({ spent }: Running): boolean => spent > this.#budgetSeconds * 1000;
    if (![...this.#running].some(isOver)) return;

    for (const running of this.#running) {
      running.refusal = isOver(running)
        ? limitExceeded(`The request took more than ${this.#budgetSeconds} s of computing (max_request_seconds).`)
        : httpError(503, 'Another request took too long, and this one was stopped with it.', { 'retry-after': '1' });
    }
    this.#metered = undefined;
    void this.thread.kill();
  }
}
