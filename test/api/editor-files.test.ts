import { describe, expect, test } from 'vitest';
import { FileAdder } from '../../src/api/dashboard/editor/add-files.ts';
import { HiddenValues } from '../../src/api/dashboard/editor/hidden-values.ts';
import type { DraftFile } from '../../src/api/dashboard/protocol.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';

const HEAD = 'heat_template_version: 2021-04-16\n';
const nests = (type: string) => `${HEAD}resources: {part: {type: "${type}"}}\n`;
const reads = (file: string) => `${HEAD}outputs: {text: {value: {get_file: "${file}"}}}\n`;
const BLANK: DraftFile[] = [{ name: 'template.yaml', role: 'template', text: '' }];

/** The first file is the template. */
const draftOf = (texts: Record<string, string>): DraftFile[] =>
  Object.entries(texts).map(([name, text], at) => ({ name, text, role: at === 0 ? 'template' : 'file' }));

/** Plays the page's part. Returns the new draft, and the paths whose contents the server asked for. */
async function add(contents: Record<string, string | Buffer>, draft = BLANK, stored: DraftFile[] = []) {
  const sent: string[] = [];
  for (;;) {
    const picked = Object.entries(contents).map(([path, content]) => ({
      path,
      size: content.length,
      base64: sent.includes(path) ? Buffer.from(content).toString('base64') : undefined,
    }));
    const answer = await new FileAdder(stored, DEFAULT_LIMITS).add(draft, picked);
    if (answer.kind === 'need') sent.push(...answer.paths);
    else {
      const roles = Object.fromEntries(answer.files.map(({ name, role }) => [name, role]));
      const texts = Object.fromEntries(answer.files.map(({ name, text }) => [name, text]));
      return { ...answer, roles, texts, sent };
    }
  }
}

describe('a folder', () => {
  test('gives its root, what that refers to and its environments, and nothing else leaves the browser', async () => {
    const { roles, sent } = await add({
      'app/parts/node.yaml': `${reads('boot me #1.sh')}description: part of main.yaml`,
      'app/parts/boot me #1.sh': 'echo',
      'app/main.yaml': `# brazier up -e env.yaml\n${nests('My::Node')}`,
      'app/env.yaml': 'resource_registry: {"My::Node": parts/node.yaml}',
      'app/compose.yaml': 'services: {}',
      'app/id_rsa': 'private',
      'app/.secrets/clouds.yaml': 'private',
    });
    expect(roles).toEqual({
      'main.yaml': 'template',
      'env.yaml': 'inactive-environment',
      'parts/node.yaml': 'file',
      'parts/boot me #1.sh': 'file',
    });
    expect(sent.join()).not.toMatch(/id_rsa|secrets/);
  });

  test.each([
    ['up -t app/main.yaml', 'app/', 'copy/'],
    ['up -t ../app/main.yaml', '../app/', 'app/'],
    ['up -t main.yaml, with the parent folder picked', '', 'repo/app/'],
    ['up -t /srv/app/main.yaml', '/srv/app/', 'app/'],
  ])('replaces the files of a stack made by %s', async (_, stored, picked) => {
    const files = (prefix: string, script: string) => ({
      [`${prefix}main.yaml`]: nests('parts/node.yaml'),
      [`${prefix}parts/node.yaml`]: reads(script),
      [`${prefix}parts/${script}`]: script,
    });
    const draft = draftOf(files(stored, 'old.sh'));
    const { texts } = await add({ ...files(picked, 'new.sh'), [`${picked}other.yaml`]: HEAD }, draft, draft);
    expect(texts).toEqual(files(stored, 'new.sh'));
  });

  test("replaces the files of a stack made by Heat's client", async () => {
    const node = 'file:///home/a%20b/node.yaml';
    const draft = draftOf({ template: nests(node), [node]: HEAD });
    const { texts } = await add({ 'x/main.yaml': nests('node.yaml'), 'x/node.yaml': `${HEAD}# new` }, draft, draft);
    expect(texts).toEqual({ '/home/a b/main.yaml': nests('node.yaml'), [node]: `${HEAD}# new` });
  });

  test('with several templates names the others, and keeps a template that was typed', async () => {
    const folder = { 'x/a.yaml': HEAD, 'x/b.yaml': reads('b.sh'), 'x/b.sh': '' };
    const { roles, messages } = await add(folder, draftOf({ 'template.yaml': HEAD }));
    expect(roles).toEqual({ 'b.yaml': 'template', 'a.yaml': 'file', 'b.sh': 'file', 'template.yaml': 'file' });
    expect(messages.join()).toMatch(/b.yaml is the template.*Other templates.*a.yaml/);
  });

  test('is decoded as the command line decodes it', async () => {
    const template = Buffer.from(
      `\ufeff${HEAD}outputs: {a: {value: [{get_file: a.bin}, {get_file: b.ps1}]}}`,
      'utf16le',
    );
    const { texts, messages } = await add({
      'x/main.yaml': template,
      'x/a.bin': Buffer.from([0x89, 0xff]),
      'x/b.ps1': '\ufeffone\r\n',
    });
    expect(texts).toMatchObject({ 'a.bin': 'if8=\n', 'b.ps1': '\ufeffone\r\n' });
    expect(texts['main.yaml']).toMatch(/^heat_template_version/);
    expect(messages.join()).toContain('base64');
  });

  test('with no template is refused, and one with a broken template is not', async () => {
    await expect(add({ 'x/notes.yaml': 'a: 1' })).rejects.toThrow('no template');
    expect((await add({ 'x/main.yaml': `${HEAD}resources: [` })).roles).toEqual({ 'main.yaml': 'template' });
  });
});

describe('files picked one by one', () => {
  const files = { 'boot.sh': 'echo', 'node.yaml': reads('scripts/boot.sh'), 'main.yaml': nests('parts/node.yaml') };
  const placed = { 'main.yaml': 'template', 'parts/node.yaml': 'file', 'parts/scripts/boot.sh': 'file' };

  test('go where the templates refer to them', async () => {
    expect((await add(files)).roles).toEqual(placed);
  });

  test.each([
    ['inside out', Object.entries(files)],
    ['outside in', Object.entries(files).reverse()],
  ])('do so when added in turn, %s', async (_, entries) => {
    let draft: readonly DraftFile[] = BLANK;
    for (const entry of entries) draft = (await add(Object.fromEntries([entry]), [...draft])).files;
    expect(Object.fromEntries(draft.map(({ name, role }) => [name, role]))).toEqual(placed);
  });

  test('replace their only namesake, fill a gap first, and are refused if two could be meant', async () => {
    const main = `${HEAD}outputs: {a: {value: [{get_file: a/x.sh}, {get_file: b/x.sh}]}}`;
    const one = draftOf({ main: reads('a/x.sh'), 'a/x.sh': 'old' });
    expect((await add({ 'x.sh': 'new' }, one)).texts['a/x.sh']).toBe('new');
    const { texts, files: both } = await add({ 'x.sh': 'new' }, draftOf({ main, 'a/x.sh': 'old' }));
    expect(texts).toEqual({ main, 'a/x.sh': 'old', 'b/x.sh': 'new' });
    await expect(add({ 'x.sh': '' }, [...both])).rejects.toThrow('2 files are named x.sh');
  });

  test('are environments by their content, unless a template reads them', async () => {
    const { roles } = await add({
      'main.yaml': reads('data.yaml'),
      'data.yaml': 'parameters: {}',
      env: 'parameters: {}',
    });
    expect(roles).toEqual({ 'main.yaml': 'template', 'data.yaml': 'file', env: 'environment' });
  });
});

test("an environment's hidden values are masked, and put back line for line", () => {
  const template = { name: 'main', text: `${HEAD}parameters: {key: {type: string, hidden: true}, n: {type: json}}` };
  const text = '# was hunter1\nparameters:\n  key: |\n    hunter2\n    é\n  n: {b: 1.0, a: 12345678901234567891}\n';
  const environment = { name: 'env', text };
  const source = { template, environments: [environment], files: new Map(), parameters: new Map() };
  const hidden = new HiddenValues(source, DEFAULT_LIMITS);
  const masked = hidden.mask(environment);
  expect(masked).toBe("parameters:\n  key: '******'\n  n:\n    b: 1.0\n    a: 12345678901234567891\n");
  expect(hidden.original({ name: 'env', text: masked })).toBe(environment);

  const errors: string[] = [];
  const edited = { name: 'env', text: 'parameter_defaults: {key: "******", other: \'******\'} # moved' };
  expect(hidden.unmask(edited, ({ message }) => errors.push(message)).text).toBe(
    'parameter_defaults: {key: "hunter2\\né\\n", other: \'******\'} # moved',
  );
  expect(errors).toEqual(['the stack has no value for other']);
});
