import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

const pair = template({
  first: { type: 'OS::Heat::RandomString' },
  'second "one"': { type: 'OS::Heat::Value', properties: { value: { get_resource: 'first' } } },
});

test('every command has help with examples', async () => {
  using user = new Terminal();
  const below = async (words: string[]): Promise<string[]> =>
    (await user.ok(['complete', '--', ...words, ''])).stdout.split('\n').filter((name) => name && name !== 'help');
  const commands = await below([]);
  expect(commands).toEqual(expect.arrayContaining(['up', 'plan', 'down', 'why', 'state']));

  for (const command of commands) {
    const subcommands = ['state', 'snapshot'].includes(command) ? await below([command]) : [undefined];
    for (const words of subcommands.map((subcommand) => (subcommand ? `${command} ${subcommand}` : command))) {
      expect((await user.ok(`${words} --help`)).stdout).toContain(`Examples:\n  brazier ${words}`);
    }
  }
  expect((await user.ok('--version')).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test('the help lists the server with what is run, not with what writes templates', async () => {
  using user = new Terminal();
  expect((await user.ok('--help')).stdout).toMatch(/^Run and maintain:\n {2}serve .*\n {2}worker /m);
});

test('validate needs no cloud, makes no state, and reports on every file', async () => {
  const faulty = 'heat_template_version: 2021-04-16\nresources:\n  a: {type: OS::Heat::Nome}\n  b: {type: gone.yaml}\n';
  const unused = template({}, { parameters: { spare: { type: 'string' } } });
  using user = new Terminal({ 'pair.json': pair, 'faulty.yaml': faulty, 'unused.json': unused });
  const noCloud = { env: { OS_CLOUD: undefined } };

  const text = await user.run('validate faulty.yaml pair.json', noCloud);
  const json = await user.run('validate faulty.yaml unused.json -f json', noCloud);

  expect(text.status).toBe(2);
  expect(text.stdout).toMatch(/faulty\.yaml:3:13: error.*\n {2}3 \| .*\n.*\^+ did you mean "OS::Heat::None"/);
  expect(text.stdout).toContain('✗ faulty.yaml is not valid: 2 errors\n✓ pair.json is valid: 2 resources\n');
  expect(JSON.parse(json.stdout)).toMatchObject([
    { valid: false },
    { valid: true, diagnostics: [{ severity: 'warning' }] },
  ]);
  expect((await user.run('validate unused.json --strict', noCloud)).status).toBe(2);
  expect(existsSync(join(user.folder, '.local'))).toBe(false);
});

test('a template is drawn in Mermaid and in DOT', async () => {
  using user = new Terminal({ 'pair.json': pair });
  expect((await user.ok('graph -t pair.json')).stdout.split('\n')).toEqual([
    'flowchart LR',
    '  r0["first<br/>OS::Heat::RandomString"]',
    '  r1["second #34;one#34;<br/>OS::Heat::Value"]',
    '  r0 --> r1',
    '',
  ]);
  expect((await user.ok('graph -t pair.json -f dot')).stdout).toContain(
    '  r1 [label="second \\"one\\"\\nOS::Heat::Value"];\n  r0 -> r1;\n}',
  );
});

test("types, a plug-in's among them, are listed, described and run", async () => {
  const plugin = `export const types = [
    { kind: 'leaf', type: 'My::Thing', doc: 'Mine.', properties: {}, attributes: {}, local: true, create: () => 'mine' },
  ];`;
  using user = new Terminal({ 'mine.mjs': plugin, 'mine.json': template({ thing: { type: 'My::Thing' } }) });

  expect(await user.json('types --plugin mine.mjs')).toEqual(expect.arrayContaining(['My::Thing', 'OS::Nova::Server']));
  expect((await user.ok('types OS::Cinder::Volume')).stdout).toMatch(
    /\n {2}size {2}integer, range 1\.\., updates in place\n/,
  );
  expect(await user.json('types OS::Cinder::Volume')).toMatchObject({ properties: { size: { type: 'integer' } } });
  expect(JSON.stringify(await user.json('schema --plugin mine.mjs'))).toContain('My::Thing');
  await user.ok('up s -t mine.json', { env: { BRAZIER_PLUGINS: 'mine.mjs' } });
  expect(await user.ids('s')).toEqual({ thing: 'mine' });
});

test('completion offers commands, flags, their values, types and stack names', async () => {
  using user = new Terminal({ 'pair.json': pair });
  const complete = async (line: string): Promise<string> => (await user.ok(`complete -- ${line}`)).stdout.trim();
  expect(await complete('down w')).toBe('');
  await user.ok('up web -t pair.json');

  expect(await complete('--os-cloud sandbox sna')).toBe('snapshot');
  expect(await complete('snapshot restore w')).toBe('web');
  expect(await complete('up web --ro')).toBe('--rollback');
  expect(await complete('graph -f d')).toBe('dot');
  expect(await complete('up -t w')).toBe('');
  expect(await complete('types OS::Nova::Key')).toBe('OS::Nova::KeyPair');
});

test('the state is backed up, re-encrypted, purged and restored', async () => {
  using user = new Terminal({ 'pair.json': pair });
  await user.ok('up web -t pair.json');
  const ids = await user.ids('web');

  expect(await user.json('state backup backup.db')).toMatchObject({ stacks: 1, resources: 2 });
  expect(await user.json('state rotate-key')).toMatchObject({ new_key: true });
  expect(await user.run('state restore backup.db')).toMatchObject({ status: 2 });
  await user.ok('down web --yes');
  expect(await user.json('state purge')).toEqual({ stacks: 0, events: 0 });
  expect(await user.json('state purge --deleted 0')).toMatchObject({ stacks: 1 });

  expect((await user.run('state restore backup.db --state new.db')).stderr).toMatch(/new\.db\.key is missing/);
  copyFileSync(join(user.folder, '.local/state/brazier/state.db.key'), join(user.folder, 'new.db.key'));
  await user.ok('state restore backup.db --state new.db');
  expect(await user.ids('web --state new.db')).toEqual(ids);
});
