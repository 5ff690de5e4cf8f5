import { performance } from 'node:perf_hooks';
import { httpError } from './api-error.ts';

const MOST_WAITING = 1000;
const LONGEST_REST_MILLISECONDS = 2000;

/** Lets only a few of each project's costly requests run at once, so that one project cannot crowd out the others. */
export class ProjectLimiter {
  readonly #width: number;
  readonly #rests: boolean;
  readonly #lanes = new Map<string, { running: number; waiting: (() => void)[] }>();

  /** With `rests`, a request keeps its place afterwards for as long again as the process was busy during it. */
  constructor(width: number, { rests = false } = {}) {
    this.#width = width;
    this.#rests = rests;
  }

  async pass<T>(projectId: string, work: () => Promise<T>): Promise<T> {
    const lane = this.#lanes.get(projectId) ?? { running: 0, waiting: [] };
    this.#lanes.set(projectId, lane);
    if (lane.waiting.length >= MOST_WAITING)
      throw httpError(429, 'Too many requests of this project are waiting.', { 'retry-after': '5' });
    if (lane.running < this.#width) lane.running++;
    else await new Promise<void>((admit) => lane.waiting.push(admit));
    const leave = (): void => {
      const next = lane.waiting.shift();
      // After the event loop has looked at its sockets, where other projects' requests are.
      if (next) setImmediate(next);
      else if (--lane.running === 0) this.#lanes.delete(projectId);
    };
    const start = performance.eventLoopUtilization();
    try {
      return await work();
    } finally {
      const busy = performance.eventLoopUtilization(start).active;
      if (this.#rests) setTimeout(leave, Math.min(busy, LONGEST_REST_MILLISECONDS));
      else leave();
    }
  }
}
