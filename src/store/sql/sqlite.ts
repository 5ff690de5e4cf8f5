import Sqlite from 'better-sqlite3';
import { CompiledQuery, type Expression, Kysely, type SqlBool, SqliteDialect, sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../../runtime/clock.ts';
import { errorCode, errorText, StoreError, StoreSettingError } from '../contracts/errors.ts';
import { IN_MEMORY } from '../contracts/location.ts';
import type { Database, Sql, Work } from './database.ts';
import { migrate } from './migrations.ts';
import { createIfMissing, finishCreation, isTruncated, keepPrivate, truncatedError } from './state-file.ts';
import type { Tables } from './tables.ts';

/** "BRZR", in the file's header. */
const APPLICATION_ID = 0x42525a52;
/** SQLite blocks the thread while it waits for a lock, so it waits briefly and is asked again. */
const LOCK_WAIT_MILLISECONDS = 50;
const CACHED_STATEMENTS = 400;

function explain(error: unknown, path: string): unknown {
  const code = errorCode(error);
  const fail = (message: string): StoreError => new StoreError(message, { cause: error });
  if (code.startsWith('SQLITE_BUSY')) {
    return fail(`The state ${path} is locked by another process. Nothing was lost: let it finish, then try again.`);
  }
  if (/^(SQLITE_FULL|SQLITE_IOERR|ENOSPC|EDQUOT|EFBIG)/.test(code)) {
    return fail(
      `The state ${path} cannot be written: its disk is full or failing (${errorText(error)}). ` +
        'What was recorded is whole: free some space, then run the command again.',
    );
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return new StoreSettingError(
      `${path} is damaged or is not a Brazier state (${errorText(error)}). Check the path, or restore a backup.`,
    );
  }
  if (/^(SQLITE_(CANTOPEN|READONLY|PERM)|E[A-Z]+$)/.test(code)) {
    return new StoreSettingError(
      `The state ${path} cannot be used (${errorText(error)}). Check the path and its permissions.`,
    );
  }
  return error;
}

class SqliteDatabase implements Database {
  readonly kind = 'sqlite';
  readonly name: string;
  readonly #handle: Sqlite.Database;
  readonly #sql: Sql;
  readonly #clock: Clock;
  readonly #patience: number;
  readonly #statements = new LRUCache<string, Sqlite.Statement>({
    max: CACHED_STATEMENTS,
    memoMethod: (text) => this.#handle.prepare(text),
  });

  constructor(path: string, clock: Clock, patience: number) {
    this.name = path;
    this.#clock = clock;
    this.#patience = patience;
    this.#handle = new Sqlite(path, { timeout: LOCK_WAIT_MILLISECONDS });
    const database = { prepare: (text: string) => this.#statements.memo(text), close: () => this.#handle.close() };
    this.#sql = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
  }

  /** Refuses another program's database before anything in it is changed. */
  configure(mustHaveTables: boolean): Promise<void> {
    return this.#withRetry(async () => {
      const { id, tables } = this.#handle
        .prepare(
          'select application_id as id, (select count(*) from sqlite_schema) as tables from pragma_application_id',
        )
        .get() as { id: number; tables: number };
      if (id !== APPLICATION_ID && tables > 0) {
        throw new StoreSettingError(`${this.name} is another program's database, not a Brazier state. Check the path.`);
      }
      if (mustHaveTables && tables === 0) throw truncatedError(this.name);
      keepPrivate(this.name);
      this.#handle.exec('pragma journal_mode = WAL; pragma synchronous = FULL; pragma fullfsync = ON');
      if (id !== APPLICATION_ID) this.#handle.exec(`pragma application_id = ${APPLICATION_ID}`);
    });
  }

  read<T>(work: Work<T>): Promise<T> {
    return this.#withRetry(() => work(this.#sql));
  }

  snapshot<T>(work: Work<T>): Promise<T> {
    return this.#withRetry(() => this.#transaction('begin', work));
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.#withRetry(() => this.#transaction('begin immediate', work));
  }

  exclusively<T>(work: Work<T>): Promise<T> {
    return this.write(work);
  }

  /** A write transaction already has the whole file to itself. */
  async lock(): Promise<void> {}

  async checkIntegrity(on: Sql): Promise<string[]> {
    const { rows } = await sql<{ integrity_check: string }>`pragma integrity_check`.execute(on);
    const problems = rows
      .flatMap((row) => row.integrity_check.split('\n'))
      .filter((line) => !/^(ok$|\*\*\*)/.test(line));
    return problems.map((problem) => `SQLite finds the file damaged: ${problem}.`);
  }

  async hasTable(on: Sql, name: string): Promise<boolean> {
    return (await sql`select 1 from sqlite_schema where name = ${name}`.execute(on)).rows.length > 0;
  }

  oneOf(column: string, values: readonly (string | number)[]): Expression<SqlBool> {
    if (values.length === 1) return sql`${sql.ref(column)} = ${values[0]}`;
    return sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`;
  }

  /** SQLite cannot tell other processes of a change: they poll. */
  listen(): void {}

  async close(): Promise<void> {
    this.#handle.close();
  }

  #transaction<T>(begin: string, work: Work<T>): Promise<T> {
    return this.#sql.connection().execute(async (connection) => {
      await connection.executeQuery(CompiledQuery.raw(begin));
      try {
        const result = await work(connection);
        this.#statements.memo('commit').run();
        return result;
      } finally {
        if (this.#handle.inTransaction) this.#handle.exec('rollback');
      }
    });
  }

  async #withRetry<T>(attempt: () => Promise<T>): Promise<T> {
    // Another process holds a lock in real time, whatever the injected clock says.
    const started = performance.now();
    for (;;) {
      if (!this.#handle.open) throw new StoreError(`The state ${this.name} has been closed.`);
      try {
        return await attempt();
      } catch (error) {
        const locked = errorCode(error).startsWith('SQLITE_BUSY');
        if (!locked || performance.now() - started >= this.#patience) throw explain(error, this.name);
      }
      await this.#clock.sleep(0);
    }
  }
}

/** With `refuseEmptied`, a file that exists and holds no tables is refused, unless Brazier has just made it. */
export async function openSqlite(
  path: string,
  clock: Clock,
  patience: number,
  refuseEmptied: boolean,
): Promise<Database> {
  let database: SqliteDatabase | undefined;
  try {
    const isBeingCreated = path !== IN_MEMORY && createIfMissing(path);
    const mustHaveTables = refuseEmptied && path !== IN_MEMORY && !isBeingCreated;
    // Checked before SQLite opens the file, because SQLite deletes the write-ahead log of an empty one.
    if (mustHaveTables && isTruncated(path)) throw truncatedError(path);
    database = new SqliteDatabase(path, clock, patience);
    if (path !== IN_MEMORY) await database.configure(mustHaveTables);
    await migrate(database);
    if (isBeingCreated) finishCreation(path);
    return database;
  } catch (error) {
    await database?.close();
    throw explain(error, path);
  }
}
