import { existsSync, rmSync } from 'node:fs';
import { sql as raw } from 'kysely';
import { StoreSettingError } from './contracts/errors.ts';
import { isPostgresUrl } from './contracts/location.ts';
import { keySource } from './crypto/keys.ts';
import type { StoreOptions } from './open.ts';
import { ENCRYPTED_TABLES, TABLES, type TableName } from './rows/rows.ts';
import { connect } from './sql/connect.ts';
import type { Database, Sql } from './sql/database.ts';
import { insertRows } from './sql/insert-rows.ts';
import { selectRows } from './sql/queries.ts';
import { unlock } from './sql/unlock.ts';

const PAGE_ROWS = 1_000;

export type RowCounts = Record<TableName, number>;

async function using<T>(options: StoreOptions, work: (database: Database) => Promise<T>): Promise<T> {
  const database = await connect(options);
  try {
    return await work(database);
  } finally {
    await database.close();
  }
}

function requireState(location: string): void {
  if (!isPostgresUrl(location) && !existsSync(location))
    throw new StoreSettingError(`There is no state at ${location}.`);
}

async function pageAfter<Row>(sql: Sql, table: TableName, last: number): Promise<(Row & { sequence: number })[]> {
  return (await selectRows<Row>({ table, where: [raw`sequence > ${last}`], limit: PAGE_ROWS }).execute(sql)).rows;
}

async function copyTables(from: Sql, target: Database, to: Sql): Promise<RowCounts> {
  for (const table of ['stacks', 'documents'] as const) {
    if (await to.selectFrom(table).select('id').limit(1).executeTakeFirst()) {
      throw new StoreSettingError(
        `${target.name} already holds ${table}, and is never overwritten. Name an empty state.`,
      );
    }
  }
  const counts: RowCounts = { secrets: 0, stacks: 0, instances: 0, documents: 0, inbox: 0, events: 0, reservations: 0 };
  for (const table of TABLES) {
    await to.deleteFrom(table).execute();
    let last = 0;
    for (let rows = await pageAfter(from, table, last); rows.length > 0; rows = await pageAfter(from, table, last)) {
      await insertRows(target, to, table, rows);
      counts[table] += rows.length;
      last = rows.at(-1)?.sequence ?? last;
    }
    if (target.kind === 'postgres') {
      await raw`select setval(pg_get_serial_sequence(${table}, 'sequence'), ${last + 1}, false)`.execute(to);
    }
  }
  return counts;
}

/**
 * Copies one instant of a state, which may be in use, into an empty one: all of it or nothing. This is also backup and
 * restore. Records stay encrypted and no key is copied, so the copy opens with the keys that open the source.
 */
export async function copyState(source: StoreOptions, location: string): Promise<RowCounts> {
  requireState(source.location);
  const keys = keySource(source.location, source);
  const isNewFile = !isPostgresUrl(location) && !existsSync(location);
  return using(source, async (from) => {
    await unlock(from, keys);
    try {
      return await using({ ...source, location }, (to) =>
        from.snapshot((reading) => to.exclusively((writing) => copyTables(reading, to, writing))),
      );
    } catch (error) {
      if (isNewFile && existsSync(location)) rmSync(location);
      throw error;
    }
  });
}

export interface Rotation {
  /** False when the keys were given directly, or when only re-encryption was asked for. */
  readonly madeKey: boolean;
  readonly reencrypted: number;
}

/**
 * Puts a new key at the head of the key file, and encrypts every record with the first key. The old keys stay, so it is
 * safe to interrupt, and safe beside running workers.
 */
export function rotateKey(options: StoreOptions, { newKey = true }: { newKey?: boolean } = {}): Promise<Rotation> {
  requireState(options.location);
  const keys = keySource(options.location, options);
  return using(options, async (database) => {
    const { cipher } = await unlock(database, keys);
    const madeKey = newKey && keys.addKey();
    cipher.reload();
    let reencrypted = 0;
    for (const table of ENCRYPTED_TABLES) {
      for (let last: number | undefined = 0; last !== undefined; ) {
        const after: number = last;
        const rows = await database.read((sql) => pageAfter<{ body: Buffer }>(sql, table, after));
        const stale = rows.filter(({ body }) => !cipher.usesNewestKey(body));
        await database.write(async (sql) => {
          for (const { sequence, body } of stale) {
            // A record that a worker has written meanwhile is left as the worker wrote it.
            const update = sql.updateTable(table).set({ body: cipher.encrypt(cipher.decrypt(body)) });
            await update.where('sequence', '=', sequence).where('body', '=', body).execute();
          }
        });
        reencrypted += stale.length;
        last = rows.at(-1)?.sequence;
      }
    }
    return { madeKey, reencrypted };
  });
}
