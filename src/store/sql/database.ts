import type { Expression, Kysely, SqlBool } from 'kysely';
import type { ChangeListener } from '../contracts/store.ts';
import type { Tables } from './tables.ts';

export type Sql = Kysely<Tables>;
/** Work may be run again after a lost connection, so it must have no effect outside the database. */
export type Work<T> = (sql: Sql) => Promise<T>;
export type Notice = Readonly<Parameters<ChangeListener>>;

/** Everything that differs between SQLite and PostgreSQL. A failure of the database is thrown as a `StoreError`. */
export interface Database {
  readonly kind: 'sqlite' | 'postgres';
  /** The location without its password, for messages. */
  readonly name: string;
  read<T>(work: Work<T>): Promise<T>;
  /** Runs reads that all see the same instant. They are not retried. */
  snapshot<T>(work: Work<T>): Promise<T>;
  /** One durable transaction, applied exactly once. PostgreSQL sends the notices to other processes. */
  write<T>(work: Work<T>, notices?: readonly Notice[]): Promise<T>;
  /** A transaction that overlaps no other process's `exclusively`. It can be used before the tables exist. */
  exclusively<T>(work: Work<T>): Promise<T>;
  /** Waits for other transactions that have locked this name, and locks it until this one ends. */
  lock(sql: Sql, name: string): Promise<void>;
  /** Describes damage that the database itself can find. */
  checkIntegrity(sql: Sql): Promise<string[]>;
  hasTable(sql: Sql, name: string): Promise<boolean>;
  /** `column IN (values)`, with no limit on the number of values. */
  oneOf(column: string, values: readonly (string | number)[]): Expression<SqlBool>;
  /** Starts to pass on the notices of other processes. */
  listen(listener: ChangeListener): void;
  close(): Promise<void>;
}
