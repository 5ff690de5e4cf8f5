import type { PurgeCutoffs, Purged } from '../contracts/store.ts';
import type { Database, Sql, Work } from './database.ts';

// Small transactions, so that running operations are not kept waiting.
const STACKS_AT_ONCE = 200;
const EVENTS_AT_ONCE = 10_000;

async function purgeSomeStacks(database: Database, sql: Sql, before: number): Promise<Purged> {
  const stacks = await sql
    .selectFrom('stacks')
    .select(['id', 'root_id'])
    .where('deleted_at', '<', before)
    .where('unfinished', '=', 0)
    .limit(STACKS_AT_ONCE)
    .execute();
  const ids = stacks.map(({ id }) => id);
  const roots = stacks.filter(({ id, root_id }) => id === root_id).map(({ id }) => id);
  const ofRoots = database.oneOf('root_id', roots);
  const purged = { stacks: 0, events: 0 };
  const count = async (table: keyof Purged, ...where: ReturnType<Database['oneOf']>[]): Promise<void> => {
    const { numDeletedRows } = await sql
      .deleteFrom(table)
      .where((is) => is.and(where))
      .executeTakeFirstOrThrow();
    purged[table] += Number(numDeletedRows);
  };
  await count('stacks', ofRoots);
  await count('events', ofRoots);
  for (const table of ['instances', 'documents', 'inbox', 'reservations', 'claims'] as const) {
    await sql.deleteFrom(table).where(ofRoots).execute();
  }
  // What is left are nested stacks that were deleted from a root that still exists.
  await count('stacks', database.oneOf('id', ids));
  await count(
    'events',
    database.oneOf(
      'root_id',
      stacks.map(({ root_id }) => root_id),
    ),
    database.oneOf('stack_id', ids),
  );
  await sql.deleteFrom('instances').where(database.oneOf('stack_id', ids)).execute();
  return purged;
}

async function purgeSomeEvents(sql: Sql, before: number): Promise<Purged> {
  const old = sql.selectFrom('events').select('sequence').where('time', '<', before).limit(EVENTS_AT_ONCE);
  const { numDeletedRows } = await sql.deleteFrom('events').where('sequence', 'in', old).executeTakeFirstOrThrow();
  return { stacks: 0, events: Number(numDeletedRows) };
}

export async function purge(
  database: Database,
  write: (work: Work<Purged>) => Promise<Purged>,
  { deletedStacks, events }: PurgeCutoffs,
): Promise<Purged> {
  const total = { stacks: 0, events: 0 };
  const repeat = async (work: Work<Purged>): Promise<void> => {
    for (let some = await write(work); some.stacks + some.events > 0; some = await write(work)) {
      total.stacks += some.stacks;
      total.events += some.events;
    }
  };
  if (deletedStacks !== undefined) await repeat((sql) => purgeSomeStacks(database, sql, Math.ceil(deletedStacks)));
  if (events !== undefined) await repeat((sql) => purgeSomeEvents(sql, Math.ceil(events)));
  return total;
}
