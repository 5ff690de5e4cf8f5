import { sql as raw } from 'kysely';
import type { Clock } from '../../runtime/clock.ts';
import type { LeaseToken } from '../contracts/store.ts';
import { isLive, newProcessIdentity } from '../rows/process-identity.ts';
import type { Database, Sql } from './database.ts';

/** Acquires, renews and releases leases on root stacks for one open store. */
export class Leases {
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #holder = newProcessIdentity();

  constructor(database: Database, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
  }

  async acquire(sql: Sql, rootId: string, leaseMilliseconds: number): Promise<LeaseToken | undefined> {
    const seen = await sql.selectFrom('claims').selectAll().where('root_id', '=', rootId).executeTakeFirst();
    if (seen && isLive(seen, this.#clock.now())) return undefined;
    const lease = { epoch: (seen?.epoch ?? 0) + 1, holder: this.#holder, expires_at: this.#expiry(leaseMilliseconds) };
    const taken = await sql
      .insertInto('claims')
      .values({ root_id: rootId, ...lease })
      // On PostgreSQL another worker may have acquired or renewed the lease since it was read.
      .onConflict((conflict) =>
        conflict
          .column('root_id')
          .doUpdateSet(lease)
          .where('claims.epoch', '=', seen?.epoch ?? 0)
          .where('claims.expires_at', '=', seen?.expires_at ?? 0),
      )
      .returning('epoch')
      .executeTakeFirst();
    return taken && { rootId, epoch: taken.epoch };
  }

  async renew(sql: Sql, { rootId, epoch }: LeaseToken, leaseMilliseconds: number): Promise<boolean> {
    const { numUpdatedRows } = await sql
      .updateTable('claims')
      .set({ expires_at: this.#expiry(leaseMilliseconds) })
      .where((is) => is.and({ root_id: rootId, epoch }))
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }

  async release(sql: Sql, { rootId, epoch }: LeaseToken): Promise<void> {
    await sql
      .updateTable('claims')
      .set({ holder: null, epoch: epoch + 1 })
      .where((is) => is.and({ root_id: rootId, epoch }))
      .execute();
  }

  /** Returns the roots' epochs, and keeps them from changing until the transaction ends. */
  async lockEpochs(sql: Sql, rootIds: readonly string[]): Promise<Map<string, number>> {
    const rows = await sql
      .selectFrom('claims')
      .select(['root_id', 'epoch'])
      .where(this.#database.oneOf('root_id', rootIds))
      .$if(this.#database.kind === 'postgres', (query) => query.orderBy('root_id').forUpdate())
      .execute();
    return new Map(rows.map((row) => [row.root_id, row.epoch]));
  }

  async isLeased(sql: Sql, rootId: string): Promise<boolean> {
    const row = await sql.selectFrom('claims').selectAll().where('root_id', '=', rootId).executeTakeFirst();
    return row !== undefined && isLive(row, this.#clock.now());
  }

  /** The root's epoch, if its last lease was released. The owner of one that has only expired could still commit. */
  async epochAtRest(sql: Sql, rootId: string): Promise<number | undefined> {
    const row = await sql.selectFrom('claims').selectAll().where('root_id', '=', rootId).executeTakeFirst();
    return row?.holder === null ? row.epoch : undefined;
  }

  async listUnleasedWork(sql: Sql): Promise<string[]> {
    const { rows } = await raw<{ root_id: string; holder: string | null; expires_at: number }>`
      select wanted.root_id, holder, coalesce(expires_at, 0) as expires_at
      from (select root_id from stacks where unfinished = 1 union select root_id from inbox) wanted
      left join claims on claims.root_id = wanted.root_id
      order by wanted.root_id`.execute(sql);
    return rows.filter((row) => !isLive(row, this.#clock.now())).map((row) => row.root_id);
  }

  #expiry(milliseconds: number): number {
    return Math.ceil(this.#clock.now() + milliseconds);
  }
}
