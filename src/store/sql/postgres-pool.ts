import type { PostgresPool, PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { errorCode, errorText, StoreError } from '../contracts/errors.ts';
import { withExplicitSslMode } from './postgres-url.ts';

const NETWORK_CODES = /^(ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|EAI_AGAIN|ENOENT)/;
/** Connection lost, deadlock, too many clients, shutting down or starting, idle too long, a standby. */
const TEMPORARY_STATES = /^(08|40001|40P01|53300|57P0[123]|25P03|25006)/;
/** Connection errors for which the driver sets no code. */
const TEMPORARY_MESSAGES = /Connection terminated|not queryable|timeout exceeded|timeout expired|Query read timeout/;

export function isTemporary(error: unknown): boolean {
  // ENOENT is a socket that is not there yet, unless it is a certificate's file that could not be opened.
  if (error instanceof StoreError || Object(error).syscall === 'open') return false;
  const code = errorCode(error);
  return (
    NETWORK_CODES.test(code) || TEMPORARY_STATES.test(code) || (!code && TEMPORARY_MESSAGES.test(errorText(error)))
  );
}

export function connectionSettings(url: string): pg.ClientConfig {
  return {
    connectionString: withExplicitSslMode(url),
    application_name: 'brazier',
    keepAlive: true,
    connectionTimeoutMillis: 10_000,
    query_timeout: 120_000,
    types: {
      getTypeParser: (type, format) =>
        type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type, format),
    },
  };
}

/** PostgreSQL's text cannot hold NUL. */
function storable(value: unknown): unknown {
  if (typeof value === 'string') return value.replaceAll('\0', '\uFFFD');
  return Array.isArray(value) ? value.map(storable) : value;
}

function guard(client: pg.PoolClient): PostgresPoolClient {
  let broken: unknown;
  const query = async (text: string, parameters: readonly unknown[]): Promise<pg.QueryResult | undefined> => {
    if (broken) throw broken;
    try {
      const results: pg.QueryResult | pg.QueryResult[] = await client.query(text, parameters.map(storable));
      return Array.isArray(results) ? results.at(-1) : results;
    } catch (error) {
      if (isTemporary(error)) broken = error;
      throw error;
    }
  };
  // Kysely's type also has an overload for cursors, which are not used.
  return {
    query: query as unknown as PostgresPoolClient['query'],
    release: () => client.release(broken !== undefined),
  };
}

/** A pool that survives restarts of the server: a connection that failed is discarded. */
export function createPool(url: string): PostgresPool {
  const pool = new pg.Pool({ ...connectionSettings(url), max: 6, allowExitOnIdle: true });
  // A lost connection is reported by the next query on it; without a listener, the event would end the process.
  const ignore = (): void => {};
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  return { connect: async () => guard(await pool.connect()), end: () => pool.end() };
}
