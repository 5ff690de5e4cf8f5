import { performance } from 'node:perf_hooks';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Principal } from '../auth/policy.ts';
import type { Settings } from '../settings.ts';
import { ReadBudgetError, withReadBudget } from '../threads/read-budget.ts';
import type { Threads } from '../threads/threads.ts';
import { ProjectLimiter } from './project-limiter.ts';

const SMALL_BODY_CHARACTERS = 32_768;
/** A small source can still be slow to evaluate. A read that keeps the main thread busy this long has found one. */
const SLOW_READ_MILLISECONDS = 250;

/** A request that has been admitted. */
export interface Job {
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
  readonly principal: Principal;
  /** It may take long whatever the state holds, so only a few run at once for each project. */
  readonly heavy: boolean;
  /** Heavy requests of a project wait their turn with others of the same name. */
  readonly queue?: string;
  /** It changes nothing before its last large read, so it can be given up and answered anew. */
  readonly repeatable: boolean;
  readonly namesStack: boolean;
  readBody(): Promise<string | undefined>;
  /** Answers it on this thread. */
  answer(body: string | undefined): Promise<FastifyReply>;
}

/** Decides when each request is answered, and on which thread, so that no project's requests hold up another's. */
export class Scheduler {
  readonly threads: Threads | undefined;
  readonly #limiter: ProjectLimiter;

  constructor(settings: Settings, threads?: Threads) {
    this.threads = threads;
    this.#limiter = new ProjectLimiter(settings.max_concurrent_requests);
  }

  run(job: Job): Promise<FastifyReply> {
    const { heavy, principal, queue = '' } = job;
    return heavy ? this.#limiter.run(`${principal.projectId} ${queue}`, () => this.#place(job)) : this.#place(job);
  }

  async #place(job: Job): Promise<FastifyReply> {
    const { threads } = this;
    const { projectId } = job.principal;
    const body = await job.readBody();
    if (!threads) return job.answer(body);
    const mayBeSlow =
      job.heavy || (body?.length ?? 0) > SMALL_BODY_CHARACTERS || (job.namesStack && threads.isCostly(projectId));
    if (job.repeatable && !mayBeSlow) {
      const start = performance.eventLoopUtilization();
      try {
        return await withReadBudget(() => job.answer(body));
      } catch (error) {
        if (!(error instanceof ReadBudgetError)) throw error;
      } finally {
        const { active, utilization } = performance.eventLoopUtilization(start);
        if (job.namesStack && active > SLOW_READ_MILLISECONDS && utilization > 0.9) threads.markCostly(projectId);
      }
    }
    return threads.forward(projectId, job.request, body, job.reply);
  }
}
