import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { withStoredProgress } from './faults/progress.ts';
import type { Change } from './kit/database.ts';
import type { CloudState } from './kit/index.ts';
import { type PendingTransition, pendingTransitions } from './kit/schedule.ts';
import type { Storage } from './sandbox.ts';

const FORMAT = 1;
const LOCK_WAIT = 30_000;
/** The length of the change log. A process that is further behind than this reloads every record. */
const CHANGES_KEPT = 5000;

const SCHEMA = `
  CREATE TABLE records (position INTEGER PRIMARY KEY, kind TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (kind, id));
  CREATE TABLE changes (serial INTEGER PRIMARY KEY, kind TEXT NOT NULL, id TEXT NOT NULL);
  PRAGMA user_version = ${FORMAT};`;

const QUERIES = {
  latest: 'SELECT coalesce(max(serial), 0) AS serial FROM changes',
  everything: 'SELECT kind, id, data FROM records ORDER BY position',
  since: 'SELECT kind, id, data FROM changes LEFT JOIN records USING (kind, id) WHERE serial > ? ORDER BY serial',
  put: 'INSERT INTO records (kind, id, data) VALUES (?, ?, ?) ON CONFLICT (kind, id) DO UPDATE SET data = excluded.data',
  remove: 'DELETE FROM records WHERE kind = ? AND id = ?',
  logChange: 'INSERT INTO changes (serial, kind, id) VALUES (?, ?, ?)',
  trimLog: 'DELETE FROM changes WHERE serial <= ?',
  begin: 'BEGIN IMMEDIATE',
  commit: 'COMMIT',
  rollback: 'ROLLBACK',
};

interface StoredRecord {
  readonly kind: string;
  readonly id: string;
  readonly data: string | null;
}

/** The sandbox's file cannot be read or written. */
export class SandboxFileError extends Error {
  override readonly name = 'SandboxFileError';

  constructor(file: string, cause: unknown) {
    super(`cannot use the sandbox file ${file}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

/** SQLite does not wait for a lock when it changes the journal's mode, which two first uses may both try. */
function switchToWriteAheadLog(sqlite: Sqlite.Database): void {
  for (let tries = 1; ; tries++) {
    try {
      sqlite.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (tries === 200 || (error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

function openDatabase(file: string): Sqlite.Database {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // SQLite gives its journal the permissions of the file that it finds.
  closeSync(openSync(file, 'a', 0o600));
  const sqlite = new Sqlite(file, { timeout: LOCK_WAIT });
  const prepare = sqlite.transaction(() => {
    const empty = sqlite.prepare('SELECT 1 FROM sqlite_schema').get() === undefined;
    if (empty) sqlite.exec(SCHEMA);
    const ours = sqlite.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'records'").get() !== undefined;
    if (!ours || sqlite.pragma('user_version', { simple: true }) !== FORMAT) {
      throw new Error('it was not made by this version of the sandbox');
    }
  });
  try {
    prepare.immediate();
    switchToWriteAheadLog(sqlite);
    // Survives a killed process but not a power cut, which is enough for a simulated cloud.
    sqlite.pragma('synchronous = NORMAL');
  } catch (error) {
    sqlite.close();
    throw error;
  }
  return sqlite;
}

function load(cloud: CloudState, records: readonly StoredRecord[]): void {
  const pending = pendingTransitions(cloud);
  for (const { kind, id, data } of records) {
    const row = data === null ? undefined : JSON.parse(data);
    cloud.database.table(kind).restore(id, row);
    if (row && kind === pending.spec.kind) cloud.schedule.add(row as PendingTransition);
  }
}

/** A SQLite file that several processes share. Each request is one transaction, committed before it is answered. */
export class FileStorage implements Storage {
  readonly #file: string;
  readonly #sqlite: Sqlite.Database;
  readonly #sql: Record<keyof typeof QUERIES, Sqlite.Statement>;
  /** The serial number of the last change that has been loaded into memory. */
  #serial = Number.NEGATIVE_INFINITY;

  constructor(file: string) {
    this.#file = file;
    this.#sqlite = this.#withFileErrors(() => openDatabase(file));
    const prepared = Object.entries(QUERIES).map(([name, text]) => [name, this.#sqlite.prepare(text)]);
    this.#sql = Object.fromEntries(prepared);
  }

  transaction<T>(cloud: CloudState, work: () => T): T {
    this.#withFileErrors(() => this.#sql.begin.run());
    try {
      this.#withFileErrors(() => this.#refresh(cloud));
      const result = withStoredProgress(cloud, work);
      this.#withFileErrors(() => this.#commit(cloud.database.takeChanges()));
      return result;
    } catch (error) {
      // Memory may now be ahead of the file, so the next transaction starts from the file again.
      cloud.database.takeChanges();
      this.#serial = Number.NEGATIVE_INFINITY;
      if (this.#sqlite.inTransaction) this.#sql.rollback.run();
      throw error;
    }
  }

  close(): void {
    this.#sqlite.close();
  }

  #refresh(cloud: CloudState): void {
    const { serial } = this.#sql.latest.get() as { serial: number };
    if (serial - this.#serial > CHANGES_KEPT) {
      for (const table of cloud.database.tables()) for (const { id } of table.all()) table.restore(id, undefined);
      load(cloud, this.#sql.everything.all() as StoredRecord[]);
    } else if (serial > this.#serial) {
      load(cloud, this.#sql.since.all(this.#serial) as StoredRecord[]);
    }
    this.#serial = serial;
  }

  #commit(changes: readonly Change[]): void {
    for (const { table, id } of changes) {
      const row = table.get(id);
      if (row) this.#sql.put.run(table.spec.kind, id, JSON.stringify(row));
      else this.#sql.remove.run(table.spec.kind, id);
      this.#sql.logChange.run(++this.#serial, table.spec.kind, id);
    }
    if (changes.length > 0) this.#sql.trimLog.run(this.#serial - CHANGES_KEPT);
    this.#sql.commit.run();
  }

  #withFileErrors<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw new SandboxFileError(this.#file, error);
    }
  }
}
