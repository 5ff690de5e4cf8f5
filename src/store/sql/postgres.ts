import { type Expression, Kysely, PostgresDialect, type RawBuilder, type SqlBool, sql } from 'kysely';
import { type Clock, systemClock } from '../../runtime/clock.ts';
import { systemRandom } from '../../runtime/random.ts';
import { errorCode, errorText, isCertificateError, StoreError, StoreSettingError } from '../contracts/errors.ts';
import { FIRST_CONTACT_MILLISECONDS } from '../contracts/location.ts';
import type { ChangeListener } from '../contracts/store.ts';
import type { Database, Notice, Sql, Work } from './database.ts';
import { migrate } from './migrations.ts';
import { listenToChannel } from './postgres-notices.ts';
import { createPool, isTemporary } from './postgres-pool.ts';
import { withoutPassword } from './postgres-url.ts';
import type { Tables } from './tables.ts';

const RETRY_MILLISECONDS = 250;
/** Classes of SQLSTATE that are caused by a statement or its data, not by the server. */
const STATEMENT_FAULTS = /^(21|22|23|54)/;

function explain(error: unknown, name: string): unknown {
  const code = errorCode(error);
  const fail = (message: string): StoreError => new StoreError(message, { cause: error });
  if (isTemporary(error) || code === 'ENOTFOUND') {
    return fail(`The state ${name} cannot be reached (${errorText(error)}). Check that PostgreSQL is running there.`);
  }
  if (code === '53100') {
    return fail(`The state ${name} cannot be written: its disk is full. What was recorded is whole: free some space.`);
  }
  if (isCertificateError(error)) {
    return new StoreSettingError(
      `The certificate of the state ${name} cannot be verified (${errorText(error)}). ` +
        'Name its authority with sslrootcert=FILE in the URL. To encrypt without verifying, use sslmode=no-verify.',
    );
  }
  if (!code || STATEMENT_FAULTS.test(code)) return error;
  return new StoreSettingError(`The state ${name} cannot be used: ${errorText(error)}.`);
}

class PostgresDatabase implements Database {
  readonly kind = 'postgres';
  readonly name: string;
  readonly #url: string;
  readonly #sql: Sql;
  readonly #clock: Clock;
  readonly #patience: number;
  readonly #writer = systemRandom.hex(24);
  readonly #closing = new AbortController();
  #channel = '';
  #writes = 0;
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(url: string, clock: Clock, patience: number) {
    this.name = withoutPassword(url);
    this.#url = url;
    this.#clock = clock;
    this.#patience = patience;
    this.#sql = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: createPool(url) }) });
  }

  async connect(): Promise<void> {
    // States in different schemas of one database must not receive each other's notices.
    const query = sql<{ channel: string }>`select 'brazier_' || md5(coalesce(current_schema(), '')) as channel`;
    const patience = Math.min(this.#patience, FIRST_CONTACT_MILLISECONDS);
    const { rows } = await this.#withRetry(() => query.execute(this.#sql), patience);
    this.#channel = rows[0]?.channel ?? '';
  }

  read<T>(work: Work<T>): Promise<T> {
    return this.#withRetry(() => work(this.#sql));
  }

  snapshot<T>(work: Work<T>): Promise<T> {
    const begin = sql`begin isolation level repeatable read read only; set local idle_in_transaction_session_timeout = 0`;
    return this.#withRetry(() => this.#transaction(begin, work), 0);
  }

  write<T>(work: Work<T>, notices: readonly Notice[] = []): Promise<T> {
    // One at a time, so that receipts are numbered in order.
    const written = this.#lastWrite.then(() => this.#writeOnce(work, notices));
    this.#lastWrite = written.catch(() => undefined);
    return written;
  }

  exclusively<T>(work: Work<T>): Promise<T> {
    const begin = sql`begin; set local idle_in_transaction_session_timeout = '60s';
      select pg_advisory_xact_lock(hashtext(${sql.lit(this.#channel)}))`;
    return this.#withRetry(() => this.#transaction(begin, work), 0);
  }

  async lock(on: Sql, name: string): Promise<void> {
    await sql`select pg_advisory_xact_lock(hashtext(${this.#channel}), hashtext(${name}))`.execute(on);
  }

  /** PostgreSQL has no such check that an ordinary user may run. */
  async checkIntegrity(): Promise<string[]> {
    return [];
  }

  async hasTable(on: Sql, name: string): Promise<boolean> {
    const query = sql`select 1 from pg_tables where schemaname = current_schema() and tablename = ${name}`;
    return (await query.execute(on)).rows.length > 0;
  }

  oneOf(column: string, values: readonly (string | number)[]): Expression<SqlBool> {
    return values.length === 1 ? sql`${sql.ref(column)} = ${values[0]}` : sql`${sql.ref(column)} = any(${values})`;
  }

  listen(listener: ChangeListener): void {
    const onPayload = (payload: string): void => {
      const [, writer, what, rootId] = /^(\w+) (state|inbox) (.*)$/s.exec(payload) ?? [];
      if (rootId && writer !== this.#writer) listener(rootId, what === 'inbox' ? 'inbox' : 'state');
    };
    void listenToChannel(this.#url, this.#channel, onPayload, this.#closing.signal);
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    if (this.#writes > 0) {
      // A receipt that cannot be removed now does no harm.
      const removed = sql`delete from receipts where writer = ${this.#writer}`.execute(this.#sql);
      await this.#clock.during(removed).catch(() => undefined);
    }
    await this.#clock.during(this.#sql.destroy());
  }

  /**
   * When the connection drops during COMMIT, nobody knows whether it happened. So each transaction also writes its
   * number as a receipt, and a second attempt that finds the receipt returns the first attempt's result.
   */
  #writeOnce<T>(work: Work<T>, notices: readonly Notice[]): Promise<T> {
    // A frozen worker must not keep its row locks, or nobody could take over its stacks. The time-out is set for each
    // transaction, because a pooler such as PgBouncer refuses it for a connection.
    const begin = sql`begin; set local idle_in_transaction_session_timeout = '5s';
      insert into receipts values (${sql.lit(this.#writer)}, ${sql.lit(++this.#writes)})
      on conflict (writer) do update set number = excluded.number where receipts.number < excluded.number returning 1`;
    const payloads = notices.map(([rootId, what]) => `${this.#writer} ${what} ${rootId}`);
    let earlier: { result: T } | undefined;
    return this.#withRetry(() =>
      this.#transaction(begin, async (connection, receipts) => {
        if (earlier && receipts.length === 0) return earlier.result;
        earlier = { result: await work(connection) };
        if (payloads.length > 0) {
          await sql`select pg_notify(${this.#channel}, p) from unnest(${payloads}::text[]) p`.execute(connection);
        }
        return earlier.result;
      }),
    );
  }

  #transaction<T>(begin: RawBuilder<unknown>, work: (on: Sql, began: readonly unknown[]) => Promise<T>): Promise<T> {
    return this.#sql.connection().execute(async (connection) => {
      try {
        const result = await work(connection, (await begin.execute(connection)).rows);
        await sql`commit`.execute(connection);
        return result;
      } catch (error) {
        // If the connection is gone, the server has rolled back by itself.
        await sql`rollback`.execute(connection).catch(() => undefined);
        throw error;
      }
    });
  }

  /** The server restarts in real time, so the waits between attempts are real too. */
  #withRetry<T>(attempt: () => Promise<T>, patience: number = this.#patience): Promise<T> {
    const attempts = async (): Promise<T> => {
      let failingSince: number | undefined;
      for (;;) {
        if (this.#closing.signal.aborted) throw new StoreError(`The state ${this.name} has been closed.`);
        try {
          return await attempt();
        } catch (error) {
          failingSince ??= performance.now();
          if (!isTemporary(error) || performance.now() - failingSince >= patience) throw explain(error, this.name);
        }
        await systemClock.sleep(RETRY_MILLISECONDS);
      }
    };
    return this.#clock.during(attempts());
  }
}

export async function openPostgres(url: string, clock: Clock, patience: number): Promise<Database> {
  const database = new PostgresDatabase(url, clock, patience);
  try {
    await database.connect();
    await migrate(database);
    return database;
  } catch (error) {
    await database.close();
    if (error instanceof StoreError) throw error;
    throw new StoreSettingError(`The state ${database.name} cannot be used: ${errorText(error)}.`);
  }
}
