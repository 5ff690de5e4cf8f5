import type { Clock } from '../../runtime/clock.ts';
import { StoreError } from '../contracts/errors.ts';
import { type Changes, LeaseLostError, type LeaseToken } from '../contracts/store.ts';
import type { Database, Notice, Sql, Work } from './database.ts';

export interface Commit {
  readonly lease: LeaseToken;
  readonly changes: Changes;
}

/** Writes several commits, and returns for each whether its lease was still valid. */
export type CommitWriter = (sql: Sql, commits: readonly Commit[]) => Promise<boolean[]>;

interface Pending {
  readonly job: Commit | Work<unknown>;
  readonly notice?: Notice;
  /** The root whose rows the job may lock. */
  readonly rootId: string;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Lets writes that arrive together share one transaction, and so one wait for the disk. A root's writes keep their order. */
export class GroupCommit {
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #writeCommits: CommitWriter;
  readonly #announce: (notice: Notice) => void;
  #queue: Pending[] = [];
  #draining: Promise<void> | undefined;

  constructor(database: Database, clock: Clock, writeCommits: CommitWriter, announce: (notice: Notice) => void) {
    this.#database = database;
    this.#clock = clock;
    this.#writeCommits = writeCommits;
    this.#announce = announce;
  }

  async commit(commit: Commit): Promise<void> {
    const { rootId } = commit.lease;
    if (!(await this.#enqueue(commit, [rootId, 'state']))) {
      throw new LeaseLostError(`Another worker has taken over stack ${rootId}.`);
    }
  }

  run<T>(work: Work<T>, notice?: Notice, rootId?: string): Promise<T> {
    return this.#enqueue(work, notice, rootId) as Promise<T>;
  }

  /** Resolves when nothing is left to write. */
  async idle(): Promise<void> {
    await this.#draining;
  }

  #enqueue(job: Pending['job'], notice?: Notice, rootId = notice?.[0] ?? ''): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ job, notice, rootId, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await this.#clock.sleep(0);
      const batch = this.#queue;
      this.#queue = [];
      // Processes that lock leases in the same order cannot deadlock. SQLite has one writer anyway.
      if (this.#database.kind === 'postgres')
        batch.sort((a, b) => Number(a.rootId > b.rootId) - Number(a.rootId < b.rootId));
      await this.#write(batch);
    }
    this.#draining = undefined;
  }

  async #write(batch: readonly Pending[]): Promise<void> {
    const notices = new Map<string, Notice>();
    for (const { notice } of batch) if (notice) notices.set(notice.join(), notice);
    try {
      const results = await this.#database.write((sql) => this.#apply(sql, batch), [...notices.values()]);
      for (const [index, pending] of batch.entries()) pending.resolve(results[index]);
    } catch (error) {
      if (error instanceof StoreError || batch.length === 1) {
        for (const pending of batch) pending.reject(error);
      } else {
        // The database works, so one of the writes caused the error. Each is repeated alone, so that only that one fails.
        for (const pending of batch) await this.#write([pending]);
      }
      return;
    }
    for (const notice of notices.values()) queueMicrotask(() => this.#announce(notice));
  }

  async #apply(sql: Sql, batch: readonly Pending[]): Promise<unknown[]> {
    const results: unknown[][] = [];
    let commits: Commit[] = [];
    const flush = async (): Promise<void> => {
      if (commits.length > 0) results.push(await this.#writeCommits(sql, commits));
      commits = [];
    };
    for (const { job } of batch) {
      if (typeof job === 'function') {
        await flush();
        results.push([await job(sql)]);
      } else {
        commits.push(job);
      }
    }
    await flush();
    return results.flat();
  }
}
