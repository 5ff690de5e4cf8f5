import { StoreSettingError } from '../contracts/errors.ts';
import { DEFAULT_PATIENCE_MILLISECONDS, isPostgresUrl, type LocationOptions } from '../contracts/location.ts';
import type { Database } from './database.ts';
import { migrate } from './migrations.ts';

async function openDatabase({ location, clock, patienceMilliseconds }: LocationOptions): Promise<Database> {
  const patience = patienceMilliseconds ?? DEFAULT_PATIENCE_MILLISECONDS;
  if (isPostgresUrl(location)) {
    const { openPostgres } = await clock.during(import('./postgres.ts'));
    return openPostgres(location, clock, patience);
  }
  const scheme = /^([a-z][a-z0-9+]*):\/\//i.exec(location)?.[1];
  if (scheme || location === '') {
    const given = scheme ? `a ${scheme}:// URL` : 'an empty name';
    throw new StoreSettingError(`The state must be a file or a postgres:// URL, not ${given}.`);
  }
  const { openSqlite } = await clock.during(import('./sqlite.ts'));
  return openSqlite(location, clock, patience);
}

/** Opens the database, making or upgrading its tables if need be. */
export async function connect(options: LocationOptions): Promise<Database> {
  const database = await openDatabase(options);
  try {
    await migrate(database);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
