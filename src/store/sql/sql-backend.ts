import { sql as raw } from 'kysely';
import type { Clock } from '../../runtime/clock.ts';
import { notEmptyError, StoreSettingError } from '../contracts/errors.ts';
import type { Store } from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import {
  type Backend,
  type OnDamage,
  type Reencrypt,
  type RowBatch,
  type RowVisitor,
  SIGNING_SECRET,
} from '../rows/backend.ts';
import { ENCRYPTED_TABLES, type Rows, type Sequenced, TABLES, type TableName } from '../rows/rows.ts';
import type { Database, Sql, Work } from './database.ts';
import { insertRows } from './insert-rows.ts';
import { selectRows } from './queries.ts';
import { SqlStore } from './sql-store.ts';

const PAGE_ROWS = 1_000;

async function* pagesOf<Row>(
  table: TableName,
  read: <T>(work: Work<T>) => Promise<T>,
): AsyncGenerator<Sequenced<Row>[]> {
  for (let last: number | undefined = 0; last !== undefined; ) {
    const page = selectRows<Row>({ table, where: [raw`sequence > ${last}`], limit: PAGE_ROWS });
    const rows: Sequenced<Row>[] = (await read((sql) => page.execute(sql))).rows;
    if (rows.length > 0) yield rows;
    last = rows.at(-1)?.sequence;
  }
}

async function hasRows(sql: Sql, table: 'stacks' | 'documents'): Promise<boolean> {
  return (await sql.selectFrom(table).select('id').limit(1).executeTakeFirst()) !== undefined;
}

export class SqlBackend implements Backend {
  readonly name: string;
  readonly #database: Database;
  readonly #clock: Clock;

  constructor(database: Database, clock: Clock) {
    this.name = database.name;
    this.#database = database;
    this.#clock = clock;
  }

  readSecret(): Promise<Buffer | undefined> {
    return this.#database.read(async (sql) => {
      // The secret is written before any stack, so in this order a new state is never mistaken for a damaged one.
      const isUsed = await hasRows(sql, 'stacks');
      const row = await sql.selectFrom('secrets').select('body').where('name', '=', SIGNING_SECRET).executeTakeFirst();
      if (row || !isUsed) return row?.body;
      throw new StoreSettingError(`The state ${this.name} is damaged: its signing key is missing. Restore a backup.`);
    });
  }

  async initialize(secret: Buffer): Promise<boolean> {
    const inserted = await this.#database.exclusively((sql) =>
      sql
        .insertInto('secrets')
        .values({ name: SIGNING_SECRET, body: secret })
        .onConflict((conflict) => conflict.doNothing())
        .returning('name')
        .execute(),
    );
    return inserted.length > 0;
  }

  openStore(cipher: RecordCipher, signingKey: Uint8Array): Store {
    return new SqlStore(this.#database, this.#clock, cipher, signingKey);
  }

  readAll(visit: RowVisitor, onDamage: OnDamage): Promise<void> {
    return this.#database.snapshot(async (sql) => {
      for (const problem of await this.#database.checkIntegrity(sql)) onDamage(problem);
      for (const table of TABLES) {
        for await (const rows of pagesOf<Rows[TableName]>(table, (work) => work(sql)))
          await visit({ table, rows } as RowBatch);
      }
    });
  }

  fill(source: (write: RowVisitor) => Promise<void>): Promise<void> {
    return this.#database.exclusively(async (sql) => {
      for (const table of ['stacks', 'documents'] as const) {
        if (await hasRows(sql, table)) throw notEmptyError(this.name, table);
      }
      for (const table of TABLES) await sql.deleteFrom(table).execute();
      await source(({ table, rows }) => insertRows(this.#database, sql, table, rows));
      for (const table of this.#database.kind === 'postgres' ? TABLES : []) {
        await raw`select setval(pg_get_serial_sequence(${table}, 'sequence'), coalesce(max(sequence), 0) + 1, false)
          from ${raw.table(table)}`.execute(sql);
      }
    });
  }

  async reencryptAll(reencrypt: Reencrypt): Promise<void> {
    for (const table of ENCRYPTED_TABLES) {
      for await (const rows of pagesOf<{ body: Buffer }>(table, (work) => this.#database.read(work))) {
        const updates = rows.map(({ sequence, body }) => ({ sequence, before: body, after: reencrypt(body) }));
        await this.#database.write(async (sql) => {
          for (const { sequence, before, after } of updates) {
            // A record that a worker has written meanwhile is left as the worker wrote it.
            const unchanged = sql.updateTable(table).where('sequence', '=', sequence).where('body', '=', before);
            if (after) await unchanged.set({ body: after }).execute();
          }
        });
      }
    }
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}
