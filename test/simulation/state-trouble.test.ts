import { readFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { keySource } from '../../src/store/crypto/keys.ts';
import { storeOn } from '../../src/store/open.ts';
import { connect } from '../../src/store/sql/connect.ts';
import type { Database } from '../../src/store/sql/database.ts';
import { SqlBackend } from '../../src/store/sql/sql-backend.ts';
import { createTestState } from '../support/store.ts';
import { World } from '../support/world.ts';

const EXAMPLE = readFileSync(new URL('example.yaml', import.meta.url), 'utf8');

/** Makes SQLite itself refuse to write, and returns how to end that. */
type Trouble = (database: Database) => Promise<() => unknown>;

const fillDisk: Trouble = async (database) => {
  const limit = (pages: number) => database.read((on) => sql.raw(`pragma max_page_count = ${pages}`).execute(on));
  // SQLite raises this to the pages that the file has already.
  await limit(1);
  return () => limit(1_000_000);
};

const lock: Trouble = async ({ name }) => {
  const other = new Sqlite(name).exec('begin immediate');
  return () => other.close();
};

test.each([
  { what: 'a full disk', trouble: fillDisk, at: 'neutron.createNetwork', words: /disk is full.* free some space/ },
  { what: 'a full disk', trouble: fillDisk, at: 'neutron.createPort', words: /disk is full.* free some space/ },
  { what: 'a lock', trouble: lock, at: 'nova.createServer', words: /locked by another process.* try again/ },
])(
  '$what that comes during $at is a clear error, and the same command then finishes',
  async ({ trouble, at, words }) => {
    await using state = await createTestState('sqlite');
    const clock = new VirtualClock();
    const database = await connect({ location: state.location, clock, patienceMilliseconds: 0 });
    const store = await storeOn(new SqlBackend(database, clock), keySource(state.location, state));
    const sandbox = new Sandbox({ clock, random: seededRandom(2) });
    const before = sandbox.inventory();
    let relieve: (() => unknown) | undefined;
    const transport: Transport = async (request) => {
      const reply = await sandbox.transport(request);
      if (!relieve && sandbox.callsTo(at).length > 0) {
        relieve = () => undefined;
        relieve = await trouble(database);
      }
      return reply;
    };
    const config = cloudConfigFromEntry(sandbox.credentials());
    const around = { clock, random: seededRandom(1), config, transport, sandbox };
    await using world = new World(around, store, {});

    await expect(world.up('example', EXAMPLE)).rejects.toMatchObject({
      name: 'StoreError',
      message: expect.stringMatching(words),
    });
    await relieve?.();
    expect(await world.stacks.get('example')).toMatchObject({ stack_status: 'CREATE_IN_PROGRESS' });

    await world.up('example', EXAMPLE);
    const creates = sandbox.callsTo('*.create*').map(({ name }) => name);
    expect(creates).toEqual([...new Set(creates)]);
    await world.down('example');
    expect(sandbox.inventory()).toEqual(before);
  },
);
