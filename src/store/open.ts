import { connect } from './connect.ts';
import type { DatabaseOptions } from './database.ts';
import { type KeyOptions, keySource } from './keys.ts';
import { SqlStore } from './sql-store.ts';
import type { Store } from './store.ts';
import { unlock } from './vault.ts';

export interface StoreOptions extends DatabaseOptions, KeyOptions {}

/** Opens a state, making it if there is none. Each store that is opened is one holder of claims. */
export async function openStore(options: StoreOptions): Promise<Store> {
  const keys = keySource(options.location, options);
  const database = await connect(options);
  try {
    const { vault, signingKey } = await unlock(database, keys);
    return new SqlStore(database, options.clock, vault, signingKey);
  } catch (error) {
    await database.close();
    throw error;
  }
}
