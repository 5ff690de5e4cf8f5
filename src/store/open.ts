import type { LocationOptions } from './contracts/location.ts';
import type { Store } from './contracts/store.ts';
import { type KeyOptions, keySource } from './crypto/keys.ts';
import { connect } from './sql/connect.ts';
import { SqlStore } from './sql/sql-store.ts';
import { unlock } from './sql/unlock.ts';

export interface StoreOptions extends LocationOptions, KeyOptions {}

/** Opens a state, making it if there is none. Each open store acquires leases under an identity of its own. */
export async function openStore(options: StoreOptions): Promise<Store> {
  const keys = keySource(options.location, options);
  const database = await connect(options);
  try {
    const { cipher, signingKey } = await unlock(database, keys);
    return new SqlStore(database, options.clock, cipher, signingKey);
  } catch (error) {
    await database.close();
    throw error;
  }
}
