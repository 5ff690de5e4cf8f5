import type { Store } from './contracts/store.ts';
import { type KeyOptions, keySource } from './crypto/keys.ts';
import { unlock } from './crypto/record-cipher.ts';
import { connect } from './sql/connect.ts';
import type { DatabaseOptions } from './sql/database.ts';
import { SqlStore } from './sql/sql-store.ts';

export interface StoreOptions extends DatabaseOptions, KeyOptions {}

/** Opens a state, making it if there is none. Each store that is opened is one holder of claims. */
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
