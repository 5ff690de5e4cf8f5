import { DEFAULT_PATIENCE_MILLISECONDS, isPostgresUrl, type LocationOptions } from '../contracts/location.ts';
import type { Database } from './database.ts';

/** Opens the database, making or upgrading its tables if need be. See `openSqlite` for `refuseEmptied`. */
export async function connect(options: LocationOptions, refuseEmptied = false): Promise<Database> {
  const { location, clock, patienceMilliseconds: patience = DEFAULT_PATIENCE_MILLISECONDS } = options;
  return isPostgresUrl(location)
    ? (await clock.during(import('./postgres.ts'))).openPostgres(location, clock, patience)
    : (await clock.during(import('./sqlite.ts'))).openSqlite(location, clock, patience, refuseEmptied);
}
