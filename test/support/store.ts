import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Clock } from '../../src/runtime/clock.ts';
import type { Store } from '../../src/store/contracts/store.ts';
import { openStore, type StoreOptions } from '../../src/store/open.ts';

/** When set, the tests keep their state on this PostgreSQL server instead of in SQLite. */
export const TEST_POSTGRES: string | undefined = process.env.BRAZIER_TEST_POSTGRES || undefined;

/** An empty state that several stores or processes can share. */
export interface TestState extends AsyncDisposable {
  readonly location: string;
  readonly keyFile: string;
  /** A scratch folder, removed with the state. */
  readonly folder: string;
  /** Opens a store, which is closed when the state is disposed of. */
  open(clock: Clock, options?: Partial<StoreOptions>): Promise<Store>;
}

export async function runOnPostgres(url: string, statement: string): Promise<unknown[]> {
  const { default: pg } = await import('pg');
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}

/** A fresh schema on the test server if there is one, otherwise a fresh file. */
export async function createTestState(server: string | false = TEST_POSTGRES ?? false): Promise<TestState> {
  const folder = mkdtempSync(join(tmpdir(), 'brazier-test-'));
  const schema = `test_${randomBytes(8).toString('hex')}`;
  let location = join(folder, 'state.db');
  if (server) {
    await runOnPostgres(server, `create schema ${schema}`);
    location = `${server}${server.includes('?') ? '&' : '?'}options=-c%20search_path%3D${schema}`;
  }
  const keyFile = join(folder, 'state.db.key');
  const stores: Store[] = [];
  return {
    location,
    keyFile,
    folder,
    async open(clock, options) {
      const store = await openStore({ location, keyFile, clock, ...options });
      stores.push(store);
      return store;
    },
    async [Symbol.asyncDispose]() {
      for (const store of stores) await store.close();
      if (server) await runOnPostgres(server, `drop schema ${schema} cascade`);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** An empty store whose data is removed when it is closed. */
export async function openTestStore(clock: Clock): Promise<Store> {
  if (!TEST_POSTGRES) return openStore({ location: ':memory:', clock });
  const state = await clock.during(createTestState());
  const store = await openStore({ location: state.location, keyFile: state.keyFile, clock });
  const close = store.close.bind(store);
  let closed: Promise<void> | undefined;
  store.close = () => {
    closed ??= close().then(() => clock.during(Promise.resolve(state[Symbol.asyncDispose]())));
    return closed;
  };
  return store;
}
