import { createHash } from 'node:crypto';
import { createPostgresBackend, Queue, Worker } from 'bullmq';
import { errorText, StoreSettingError } from '../contracts/errors.ts';
import { withExplicitSslMode } from '../sql/postgres-url.ts';
import type { Dispatcher } from './dispatcher.ts';

const SCHEMA = 'brazier_queue';

/** BullMQ sets the search path itself, and one in the URL would win over it. */
function connectionTo(url: string): { connectionString: string; schema: string; max: number; migrate: true } {
  const connectionString = withExplicitSslMode(url).replace(/(?<=[?&])options=[^&]*search_path[^&]*&?/, '');
  return { connectionString, schema: SCHEMA, max: 2, migrate: true };
}

/** BullMQ on the state's own PostgreSQL. `stateKey` tells apart the states in one database. */
export async function openQueue(
  url: string,
  stateKey: Uint8Array,
  onError: (error: Error) => void,
): Promise<Dispatcher> {
  const name = `stacks-${createHash('sha256').update('queue').update(stateKey).digest('hex').slice(0, 12)}`;
  const connection = connectionTo(url);
  const queue = new Queue(name, { connection }, createPostgresBackend).on('error', onError);
  try {
    await queue.waitUntilReady();
    // A pooler may accept the connection and drop its search path, which only a query shows.
    await queue.getWaitingCount();
  } catch (error) {
    await queue.close().catch(() => undefined);
    throw new StoreSettingError(
      `The queue, in the database's schema ${SCHEMA}, cannot be used: ${errorText(error)}. ` +
        'It cannot go through a pooler such as PgBouncer; the setting "queue" takes a direct postgres:// URL.',
    );
  }
  let worker: { close(force: boolean): Promise<void> } | undefined;
  return {
    async offer(rootId) {
      const deduplication = { id: rootId, keepLastIfActive: true };
      await queue.add(rootId, {}, { deduplication, removeOnComplete: true, removeOnFail: true });
    },
    async serve(take) {
      // A job ends once its stack is handed over, so no stack waits for a slot behind a long one. Taking one job at a
      // time leaves more of them to whichever worker is least busy.
      const options = {
        connection,
        lockDuration: 5_000,
        stalledInterval: 2_000,
        maxStalledCount: 1_000_000,
        runRetryDelay: 1_000,
      };
      const serving = new Worker(name, async (job) => take(job.name), options, createPostgresBackend).on(
        'error',
        onError,
      );
      worker = serving;
      await serving.waitUntilReady();
    },
    async close() {
      await Promise.allSettled([worker?.close(true), queue.close()]);
    },
  };
}
