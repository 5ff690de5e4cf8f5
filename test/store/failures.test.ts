import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { StoreError } from '../../src/store/contracts/store.ts';
import { openStore } from '../../src/store/open.ts';
import { hasDied, newProcessIdentity } from '../../src/store/rows/process-identity.ts';
import { connect } from '../../src/store/sql/connect.ts';
import { createTestState, TEST_POSTGRES, type TestState } from '../support/store.ts';
import { document, event, ids, instance, LEASE, leasedRoot, stack } from './records.ts';

const storeError = (words: RegExp) => ({ name: 'StoreError', message: expect.stringMatching(words) });

function startWorker(state: TestState, rootId: string, shellSetup = ''): ChildProcessWithoutNullStreams {
  const node = [process.execPath, '--import', 'tsx', join(import.meta.dirname, 'worker-process.ts')];
  return spawn('sh', ['-c', `${shellSetup} exec "$@"`, 'sh', ...node, state.location, state.keyFile, rootId], {
    env: { ...process.env, ...state.env },
  });
}

async function outputOf(child: ChildProcessWithoutNullStreams): Promise<string[]> {
  let text = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (text += chunk));
  await once(child, 'close');
  return text.trim().split('\n');
}

test('processes that start at once share a new state, and a killed worker is taken over at once', async () => {
  await using state = await createTestState();
  const workers = ['a', 'b'].map((rootId) => startWorker(state, rootId));
  const outputs = workers.map(outputOf);
  await Promise.all(workers.map((worker) => once(worker.stdout, 'data')));
  const store = await state.open(clock);
  const whileAlive = await store.acquire('a', LEASE);

  for (const worker of workers) worker.kill('SIGKILL');
  const acknowledged = (await Promise.all(outputs)).flat().map((line) => line.replace('committed ', ''));

  expect(whileAlive).toBeUndefined();
  expect(await store.isLeased('b')).toBe(false);
  expect(await store.acquire('a', LEASE)).toEqual({ rootId: 'a', epoch: 2 });
  expect(await ids(store.listInstances({}))).toEqual(expect.arrayContaining(acknowledged));
  expect(await ids(store.listEvents({ rootId: 'a' }))).toEqual(await ids(store.listInstances({ rootId: 'a' })));
});

test('a reused process id is not the holder, and a holder elsewhere is never presumed dead', () => {
  const holder = (change: object): string => JSON.stringify({ ...JSON.parse(newProcessIdentity()), ...change });
  expect(hasDied(holder({}))).toBe(false);
  expect(hasDied(holder({ started: 'earlier' }))).toBe(true);
  expect(hasDied(holder({ started: 'earlier', place: 'another machine' }))).toBe(false);
});

test('a full disk is a clear error that keeps exactly what was acknowledged', async () => {
  await using state = await createTestState('sqlite');
  const store = await state.open(clock);
  const lines = await outputOf(startWorker(state, 'a', 'export TSX_DISABLE_CACHE=1; ulimit -f 1000;'));

  expect(lines.pop()).toMatch(/^StoreError: .* disk is full .* free some space/);
  expect(lines.length).toBeGreaterThan(0);
  expect(await ids(store.listInstances({}))).toEqual(lines.map((line) => line.replace('committed ', '')));
});

test('a locked state can be opened and read, and a write says that it is locked', async () => {
  await using state = await createTestState('sqlite');
  await (await state.open(clock)).createRoot(stack('root'));
  const other = new Sqlite(state.location).exec('begin immediate');

  const store = await state.open(clock, { patienceMilliseconds: 10 });
  expect(await ids(store.listStacks({}))).toEqual(['root']);
  await expect(store.putDocument(document('d'))).rejects.toMatchObject(storeError(/locked by another process/));

  const patient = (await state.open(clock)).putDocument(document('d'));
  await clock.sleep(1);
  other.close();
  await patient;
  expect(await store.getDocument('config', 'd')).toBeDefined();
});

test('files are private to the user, and hold no body in the clear', async () => {
  await using state = await createTestState('sqlite');
  await (await state.open(clock)).close();
  chmodSync(state.location, 0o644);
  const store = await state.open(clock, { keyFile: undefined });
  const body = { password: 'hunter2' };
  const lease = await leasedRoot(store, 'root', { body });
  await store.commit(lease, { instances: [instance('i', { body })], documents: [document('d', { body })] });
  await store.post('root', body);

  const files = readdirSync(state.folder).sort();
  expect(files).toEqual(['state.db', 'state.db-shm', 'state.db-wal', 'state.db.key']);
  for (const path of files.map((file) => join(state.folder, file))) {
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(readFileSync(path).includes('hunter2')).toBe(false);
  }
});

test('a missing, wrong or malformed key is refused, and no new one is made', async () => {
  await using state = await createTestState();
  const first = await state.open(clock);
  const key = readFileSync(state.keyFile, 'utf8');
  rmSync(state.keyFile);

  await expect(state.open(clock)).rejects.toMatchObject(storeError(/key file .* is missing/));
  expect(existsSync(state.keyFile)).toBe(false);
  await expect(state.open(clock, { key: 'ab'.repeat(32) })).rejects.toMatchObject(storeError(/another key/));
  await expect(state.open(clock, { key: 'secret' })).rejects.toMatchObject(storeError(/32 bytes/));
  expect(await (await state.open(clock, { key })).signingKey()).toEqual(await first.signingKey());
});

test('a tampered record and a newer format are refused', async () => {
  await using state = await createTestState(TEST_POSTGRES ? 'postgres' : 'sqlite');
  const store = await state.open(clock);
  await store.createRoot(stack('root'), { events: [event('e')] });
  const database = await connect({ location: state.location, clock });
  await database.write(async (sql) => {
    const { body } = await sql.selectFrom('stacks').select('body').executeTakeFirstOrThrow();
    body.writeUInt8(body.readUInt8(18) ^ 1, 18);
    await sql.updateTable('stacks').set({ body }).execute();
    await sql.insertInto('brazier_format').values({ version: 99 }).execute();
  });
  await database.close();

  await expect(store.getStack('root')).rejects.toMatchObject(storeError(/damaged/));
  await expect(state.open(clock)).rejects.toMatchObject(storeError(/format 99, written by a newer Brazier/));
});

test('what is not a state is refused and left as it was', async () => {
  await using state = await createTestState('sqlite');
  const [text, foreign] = [join(state.folder, 'notes.txt'), join(state.folder, 'foreign.db')];
  writeFileSync(text, 'not a database\n'.repeat(100));
  new Sqlite(foreign).exec('create table theirs (x)').close();
  const before = [readFileSync(text), readFileSync(foreign)];
  const open = (location: string) => openStore({ location, clock });

  await expect(open(text)).rejects.toMatchObject(storeError(/damaged or is not a Brazier state/));
  await expect(open(foreign)).rejects.toMatchObject(storeError(/another program's database/));
  await expect(open(state.folder)).rejects.toMatchObject(storeError(/must be a file/));
  await expect(open(join(text, 'state.db'))).rejects.toThrow(StoreError);
  await expect(open('mysql://127.0.0.1/brazier')).rejects.toMatchObject(storeError(/not a mysql:\/\/ URL/));
  expect([readFileSync(text), readFileSync(foreign)]).toEqual(before);
  expect(readdirSync(state.folder).sort()).toEqual(['foreign.db', 'notes.txt']);
});
