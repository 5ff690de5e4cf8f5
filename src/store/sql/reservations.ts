import { type Changes, ReservedError } from '../contracts/store.ts';
import { reservationDigest } from '../rows/convert.ts';
import type { Sql } from './database.ts';

const KEYS_PER_STATEMENT = 500;

/** Throws `ReservedError`, on which the caller must roll its transaction back. */
export async function applyReservations(sql: Sql, rootId: string, changes: Changes): Promise<void> {
  if (changes.releaseReservations) await sql.deleteFrom('reservations').where('root_id', '=', rootId).execute();
  const keys = new Map(changes.reserve?.map((key) => [reservationDigest(key), key]));
  // Transactions that lock rows in the same order cannot deadlock.
  const digests = [...keys.keys()].sort();
  for (let start = 0; start < digests.length; start += KEYS_PER_STATEMENT) {
    const owners = await sql
      .insertInto('reservations')
      .values(digests.slice(start, start + KEYS_PER_STATEMENT).map((digest) => ({ digest, root_id: rootId })))
      // The update changes nothing. It is there so that an existing row is returned too.
      .onConflict((conflict) =>
        conflict.column('digest').doUpdateSet((row) => ({ digest: row.ref('excluded.digest') })),
      )
      .returning(['digest', 'root_id'])
      .execute();
    const taken = owners.find((owner) => owner.root_id !== rootId);
    if (taken) throw new ReservedError(keys.get(taken.digest) as string, taken.root_id);
  }
}
