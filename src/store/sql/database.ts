import type { Expression, Kysely, SqlBool } from 'kysely';
import type { Clock } from '../../runtime/clock.ts';
import { type ChangeListener, StoreError } from '../contracts/store.ts';
import type { Tables } from './tables.ts';

export type Sql = Kysely<Tables>;
/** It may be run again after a lost connection, so it has no effect outside the database. */
export type Work<T> = (sql: Sql) => Promise<T>;
export type Notice = Readonly<Parameters<ChangeListener>>;

/** All that differs between SQLite and PostgreSQL. Trouble with the database comes out as a `StoreError`. */
export interface Database {
  readonly kind: 'sqlite' | 'postgres';
  /** For messages: it holds no password. */
  readonly name: string;
  read<T>(work: Work<T>): Promise<T>;
  /** Reads that all see one instant. Run only once. */
  snapshot<T>(work: Work<T>): Promise<T>;
  /** One durable transaction, applied exactly once. Other processes hear the notices, where the database can tell them. */
  write<T>(work: Work<T>, notices?: readonly Notice[]): Promise<T>;
  /** A transaction that no other process's `exclusively` overlaps; it works before there are tables. */
  exclusively<T>(work: Work<T>): Promise<T>;
  /** Waits for other transactions that have locked this name, and locks it until this one ends. */
  lock(sql: Sql, name: string): Promise<void>;
  hasTable(sql: Sql, name: string): Promise<boolean>;
  /** A test for membership that takes any number of values. */
  oneOf(column: string, values: readonly (string | number)[]): Expression<SqlBool>;
  /** Starts to pass on the notices of other processes. */
  listen(listener: ChangeListener): void;
  close(): Promise<void>;
}

export interface DatabaseOptions {
  /** A file's path, `:memory:` or a `postgres://` URL. */
  readonly location: string;
  readonly clock: Clock;
  /** How long a locked or unreachable database is waited for. Default: 30 seconds. */
  readonly patienceMilliseconds?: number;
}

/** The location or the key that was given is at fault, not the database. */
export class StoreSettingError extends StoreError {}

export const IN_MEMORY = ':memory:';

export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//.test(location);
}

export function errorCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message || errorCode(error) : String(error);
}
