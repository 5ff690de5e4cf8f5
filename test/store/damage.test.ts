import { existsSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import type { JsonObject } from '../../src/runtime/json.ts';
import { openStore } from '../../src/store/open.ts';
import { connect } from '../../src/store/sql/connect.ts';
import { createIfMissing } from '../../src/store/sql/state-file.ts';
import { Terminal, template } from '../cli/terminal.ts';

const value = (text: string) => ({ type: 'OS::Heat::Value', properties: { value: text } });

async function userWithStacks(...names: string[]) {
  const terminal = new Terminal({ 'stack.yaml': template({ first: value('a'), second: value('b') }) });
  Object.assign(terminal.env, { BRAZIER_STATE: 'state.db' });
  for (const name of names) await terminal.ok(`up ${name} -t stack.yaml`);
  const file = join(terminal.folder, 'state.db');
  return Object.assign(terminal, { file, sql: (text: string) => new Sqlite(file).exec(text).close() });
}

/** Changes a stack's record as another version of Brazier might: it still decrypts. */
async function rewriteStack(location: string, name: string, change: (body: JsonObject) => JsonObject): Promise<void> {
  const store = await openStore({ location, clock });
  const [record = expect.unreachable()] = await store.listStacks({ names: [name] });
  const lease = (await store.acquire(record.id, 1)) ?? expect.unreachable();
  await store.commit(lease, { stacks: [{ ...record, body: change(record.body) }] });
  await store.close();
}

const CUTS: Record<string, (file: string) => void> = {
  'cut to 0 bytes': (file) => truncateSync(file, 0),
  'cut to 1 byte': (file) => truncateSync(file, 1),
  'cut to its first page': (file) => truncateSync(file, 4096),
  'cut by a few bytes': (file) => truncateSync(file, statSync(file).size - 100),
  'filled with zeros': (file) => writeFileSync(file, Buffer.alloc(statSync(file).size)),
  'replaced by a database without tables': (file) => {
    rmSync(file);
    new Sqlite(file).exec('vacuum').close();
  },
};

test.each(Object.keys(CUTS))('a state %s is refused and left as it is', async (how) => {
  using user = await userWithStacks('web');
  CUTS[how]?.(user.file);
  const before = readFileSync(user.file);

  for (const command of ['up web -t stack.yaml', 'list', 'state backup copy.db', 'state verify']) {
    const refusal = { status: 2, stderr: expect.stringMatching(/state\.db (has been emptied|is damaged).*restore/) };
    expect(await user.run(command)).toMatchObject(refusal);
  }
  expect(readFileSync(user.file).equals(before)).toBe(true);
  expect(existsSync(join(user.folder, 'copy.db'))).toBe(false);
});

test('an emptied state is refused wherever its key is, and a backup can be restored into it', async () => {
  using user = await userWithStacks('web');
  await user.ok('state backup monday.db');
  truncateSync(user.file, 0);

  const env = { BRAZIER_KEY: readFileSync(`${user.file}.key`, 'utf8') };
  expect((await user.run('list', { env })).stderr).toContain('has been emptied');
  await user.ok('state restore monday.db');
  expect(await user.json('list')).toMatchObject([{ stack_name: 'web' }]);
});

test.each([
  { killed: 'before it made its file', begin: () => undefined },
  { killed: 'when its file was still empty', begin: createIfMissing },
  {
    killed: 'before it wrote a record',
    begin: async (location: string) => (await connect({ location, clock })).close(),
  },
])('a first run with a key that was killed $killed can be repeated', async ({ begin }) => {
  using user = await userWithStacks();
  user.write('state.db.key', 'ab'.repeat(32));
  await begin(user.file);

  await user.ok('up web -t stack.yaml');
  truncateSync(user.file, 0);
  expect((await user.run('list')).stderr).toContain('has been emptied');
});

test('a state that has lost its signing key is not given a new one', async () => {
  using user = await userWithStacks('web');
  user.sql('delete from secrets');
  expect(await user.run('list')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('signing key is missing'),
  });
});

test('verify and backup name each damaged record, and the backup is still made', async () => {
  using user = await userWithStacks('good', 'bad', 'worse');
  expect(await user.json('state verify')).toMatchObject({ stacks: 3, resources: 6, damaged: [] });
  const ofWorse = "root_id = (select id from stacks where name = 'worse')";
  user.sql(`
    update stacks set body = cast(substr(body, 1, 40) as blob) where name = 'bad';
    update instances set body = 'text' where name = 'second' and ${ofWorse};
    update documents set body = zeroblob(60) where ${ofWorse};
    update events set properties = '{' where sequence = (select max(sequence) from events where ${ofWorse})`);

  for (const command of [
    'state verify',
    'state backup copy.db',
    'state verify --state copy.db --key-file state.db.key',
  ]) {
    const { status, stdout } = await user.run(`${command} -f json`);
    expect(status).toBe(1);
    expect(JSON.parse(stdout).damaged).toMatchObject([
      { kind: 'stack', stack_name: 'bad' },
      { kind: 'resource', stack_name: 'worse', problem: expect.stringContaining('resource second') },
      { kind: 'document', stack_name: 'worse', id: expect.stringMatching(/^definition /) },
      { kind: 'document', stack_name: 'worse', id: expect.stringMatching(/^operation /) },
      { kind: 'event', stack_name: 'worse' },
    ]);
  }
  expect((await user.run('state verify')).stdout).toContain('bad: The record of stack bad is damaged');
  expect(await user.run('state rotate-key')).toMatchObject({ status: 1, stderr: expect.stringContaining('4 records') });
  await user.ok('show good');
});

test('one bad stack is named by list, and the others are listed, changed and deleted as usual', async () => {
  using user = await userWithStacks('good', 'bad', 'newer');
  await rewriteStack(user.file, 'newer', (body) => ({ ...body, v: 99 }));
  user.sql(`
    update stacks set body = zeroblob(60) where name = 'bad';
    update documents set kind = 'uncertain-create', body = zeroblob(60)
      where root_id = (select id from stacks where name = 'bad')`);

  const { stdout, stderr } = await user.ok('list -f json');

  expect(JSON.parse(stdout)).toMatchObject([
    { stack_name: 'newer', stack_status: 'CREATE_COMPLETE', damage: expect.stringContaining('Upgrade Brazier') },
    { stack_name: 'bad', damage: expect.stringContaining('The record of stack bad is damaged') },
    { stack_name: 'good', revision: 1 },
  ]);
  expect(stderr).toMatch(/warning: The record of stack bad is damaged.*state verify/s);
  expect(await user.run('up bad -t stack.yaml')).toMatchObject({ status: 1, stderr: expect.stringMatching(/damaged/) });
  for (const command of ['up good -t stack.yaml --tags a', 'up fresh -t stack.yaml', 'down good --yes'])
    await user.ok(command);
});

test('verify names a record that decrypts but cannot be used, and a source that is missing', async () => {
  using user = await userWithStacks('malformed', 'bare');
  await rewriteStack(user.file, 'malformed', (body) => ({ ...body, path: 7 }));
  user.sql("delete from documents where kind = 'definition' and root_id = (select id from stacks where name = 'bare')");

  const { status, stdout } = await user.run('state verify -f json');

  expect(status).toBe(1);
  expect(JSON.parse(stdout).damaged).toMatchObject([
    { stack_name: 'malformed', problem: expect.stringContaining('its field path') },
    { stack_name: 'bare', problem: expect.stringMatching(/definition .* is missing/) },
  ]);
});
