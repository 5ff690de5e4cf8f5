import { httpError } from './api-error.ts';

const MAX_WAITING = 1000;

/** Lets only a few of each project's costly requests run at once, so that one project cannot crowd out the others. */
export class ProjectLimiter {
  readonly #width: number;
  readonly #lanes = new Map<string, { running: number; waiting: (() => void)[] }>();

  constructor(width: number) {
    this.#width = width;
  }

  async run<T>(projectId: string, work: () => Promise<T>): Promise<T> {
    const lane = this.#lanes.get(projectId) ?? { running: 0, waiting: [] };
    this.#lanes.set(projectId, lane);
    if (lane.waiting.length >= MAX_WAITING)
      throw httpError(429, 'Too many requests of this project are waiting.', { 'retry-after': '5' });
    if (lane.running < this.#width) lane.running++;
    else await new Promise<void>((admit) => lane.waiting.push(admit));
    try {
      return await work();
    } finally {
      const next = lane.waiting.shift();
      // `setImmediate` lets the event loop read other projects' requests first.
      if (next) setImmediate(next);
      else if (--lane.running === 0) this.#lanes.delete(projectId);
    }
  }
}
