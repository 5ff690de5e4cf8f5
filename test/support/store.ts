import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Clock } from '../../src/runtime/clock.ts';
import type { Store } from '../../src/store/contracts/store.ts';
import { keySource } from '../../src/store/crypto/keys.ts';
import { openStore, type StoreOptions, storeOn } from '../../src/store/open.ts';
import { BucketBackend } from '../../src/store/s3/bucket-backend.ts';
import { MemoryBucket, s3Variables, serveBucket, TEST_BUCKET } from './bucket.ts';

/** When set, the tests keep their state on this PostgreSQL server instead of in SQLite. */
export const TEST_POSTGRES: string | undefined = process.env.BRAZIER_TEST_POSTGRES || undefined;
/** When set, the tests keep their state on this S3 server, or with `memory` in a bucket in their own process. */
export const TEST_S3: string | undefined = process.env.BRAZIER_TEST_S3 || undefined;

export type TestBackend = 'sqlite' | 'postgres' | 's3';

export const TEST_BACKEND: TestBackend = TEST_POSTGRES ? 'postgres' : TEST_S3 ? 's3' : 'sqlite';
/** For the tests that every back end must pass: the one that was asked for, or else those that need only Node. */
export const BACKENDS: readonly TestBackend[] = TEST_BACKEND === 'sqlite' ? ['sqlite', 's3'] : [TEST_BACKEND];

export const TEST_KEY = 'ab'.repeat(32);

/** An empty state that several stores or processes can share. */
export interface TestState extends AsyncDisposable {
  readonly location: string;
  readonly keyFile: string;
  /** The variables that a process needs to reach the state. */
  readonly env: Record<string, string>;
  /** A scratch folder, removed with the state. */
  readonly folder: string;
  /** The store is closed with the state. */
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

interface Place {
  readonly location: string;
  readonly env?: Record<string, string>;
  remove?(): unknown;
}

async function createPlace(backend: TestBackend, folder: string): Promise<Place> {
  const name = `test_${randomBytes(8).toString('hex')}`;
  if (backend === 'sqlite') return { location: join(folder, 'state.db') };
  if (backend === 'postgres') {
    const server = TEST_POSTGRES as string;
    await runOnPostgres(server, `create schema ${name}`);
    return {
      location: `${server}${server.includes('?') ? '&' : '?'}options=-c%20search_path%3D${name}`,
      remove: () => runOnPostgres(server, `drop schema ${name} cascade`),
    };
  }
  writeFileSync(join(folder, 'state.db.key'), randomBytes(32).toString('base64'));
  const served = TEST_S3 && TEST_S3 !== 'memory' ? undefined : await serveBucket();
  const env = s3Variables(served?.endpoint ?? (TEST_S3 as string));
  return { location: `s3://${TEST_BUCKET}/${name}`, env, remove: served?.[Symbol.dispose] };
}

/** A fresh file, PostgreSQL schema or prefix in a bucket. */
export async function createTestState(backend: TestBackend = TEST_BACKEND): Promise<TestState> {
  const folder = mkdtempSync(join(tmpdir(), 'brazier-test-'));
  const { location, env = {}, remove } = await createPlace(backend, folder);
  const keyFile = join(folder, 'state.db.key');
  const stores: Store[] = [];
  return {
    location,
    keyFile,
    env,
    folder,
    async open(clock, options) {
      const store = await openStore({ location, keyFile, env, clock, ...options });
      stores.push(store);
      return store;
    },
    async [Symbol.asyncDispose]() {
      for (const store of stores) await store.close();
      await remove?.();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export function openMemoryBucketStore(clock: Clock, bucket = new MemoryBucket()): Promise<Store> {
  return storeOn(new BucketBackend(bucket, clock), keySource(bucket.name, { key: TEST_KEY }));
}

/** An empty store, of which nothing is left once it is closed. */
export async function openTestStore(clock: Clock, backend: TestBackend = TEST_BACKEND): Promise<Store> {
  if (backend === 'sqlite') return openStore({ location: ':memory:', clock });
  if (backend === 's3' && (TEST_S3 ?? 'memory') === 'memory') return openMemoryBucketStore(clock);
  const state = await clock.during(createTestState(backend));
  const store = await openStore({ ...state, clock });
  const close = store.close.bind(store);
  let closed: Promise<void> | undefined;
  store.close = () => {
    closed ??= close().then(() => clock.during(Promise.resolve(state[Symbol.asyncDispose]())));
    return closed;
  };
  return store;
}
