import { symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

/** A template that shows each of its parameters as an output. */
function echo(parameters: Record<string, object>): object {
  const outputs = Object.keys(parameters).map((name) => [name, { value: { get_param: name } }]);
  return template({}, { parameters, outputs: Object.fromEntries(outputs) });
}

const text = { type: 'string', default: 'default' };

describe('parameters', () => {
  const main = echo({
    pw: { ...text, hidden: true },
    v: text,
    n: { type: 'number', default: 0 },
    b: { type: 'boolean', default: false },
    list: { type: 'comma_delimited_list', default: [] },
  });

  test.each(['pw=ab;qqq=zzz', 'v=1;pw=ab;qqq=zzz', 'pww=ab;qqq=zzz', 'pw=ab;qqq'])(
    'no part of a hidden value is shown when %s is split',
    async (flag) => {
      using user = new Terminal({ 'main.json': main });
      const { status, stdout, stderr } = await user.run(`up s -t main.json --parameter ${flag}`);
      expect(status).toBe(2);
      expect(stdout + stderr).not.toMatch(/qqq|zzz/);
    },
  );

  test('a misspelled name before any hidden value is still shown', async () => {
    using user = new Terminal({ 'main.json': main });
    expect((await user.run('validate main.json --parameter v=1;lisst=2')).stdout).toContain('(lisst) was not defined');
  });

  test.each(['v', 'n', 'b'])('%s takes one value', async (name) => {
    using user = new Terminal({ 'main.json': main });
    const result = await user.run(`up s -t main.json --parameter ${name}=1 --parameter ${name}=0`);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(`'${name}' is given 2 times`) });
  });

  test('values come from repeated flags, from variables, and from files without their byte order mark', async () => {
    using user = new Terminal({ 'main.json': main, utf8: '\ufeffcafé\r\n' });
    writeFileSync(join(user.folder, 'utf16'), '\ufeff12', 'utf16le');
    const flags = '--parameter list=a --parameter list=b --parameter-file v=utf8 --parameter-file n=utf16';
    await user.ok(`up s -t main.json ${flags} --parameter-env pw=PASSWORD`, { env: { PASSWORD: 'a;b=c\n' } });
    expect(await user.json('outputs s')).toEqual({ list: ['a', 'b'], v: 'café\r\n', n: 12, pw: 'a;b=c\n', b: false });
  });

  test('an empty variable is used with a warning, since a pipeline gives that for a missing secret', async () => {
    using user = new Terminal({ 'main.json': template({}, { parameters: { pw: { type: 'string', hidden: true } } }) });
    const { stderr } = await user.ok('plan s -t main.json --parameter-env pw=PASSWORD', { env: { PASSWORD: '' } });
    expect(stderr).toContain('a variable for "pw" that is empty');
  });

  test('a variable that is not set is refused without its name, which may be the secret', async () => {
    using user = new Terminal({ 'main.json': main });
    const { status, stderr } = await user.run('up s -t main.json --parameter-env pw=hunter2');
    expect([status, stderr.includes('"pw" that is not set'), stderr.includes('hunter2')]).toEqual([2, true, false]);
  });
});

describe('--existing', () => {
  test('drops a stored value whose parameter is gone, but refuses a new unknown one', async () => {
    using user = new Terminal({
      'old.json': echo({ a: text, b: text }),
      'new.json': echo({ a: text }),
      'env.yaml': 'parameters: {a: one, b: two}',
    });
    await user.ok('up s -t old.json -e env.yaml');
    await user.ok('up s --existing -t new.json');
    expect(await user.json('outputs s')).toEqual({ a: 'one' });
    expect((await user.run('up s --existing --parameter b=x')).stderr).toContain('(b) was not defined');
  });

  test('keeps what an environment of the same name no longer lists', async () => {
    const outputs = { all: { value: [{ get_param: 'a' }, { get_param: 'b' }, { get_attr: ['part', 'c'] }] } };
    using user = new Terminal({
      'main.json': template({ part: { type: 'My::Part' } }, { parameters: { a: text, b: text }, outputs }),
      'lib/part.yaml': echo({ c: text }),
      'env/env.yaml': {
        parameters: { a: 'one', b: 'two' },
        parameter_defaults: { c: 'three' },
        resource_registry: { 'My::Part': '../lib/part.yaml' },
      },
    });
    await user.ok('up s -t main.json -e env/env.yaml');
    user.write('env/env.yaml', 'parameters: {a: new}');
    await user.ok('up s --existing -e env/env.yaml');
    expect(await user.json('outputs s')).toEqual({ all: ['new', 'two', 'three'] });
  });
});

describe('--files-root', () => {
  const reading = (name: string): object => template({}, { outputs: { text: { value: { get_file: name } } } });

  function checkout(main: object): Terminal {
    const user = new Terminal({ 'repo/main.json': main, 'repo/lib/a.sh': 'inside', 'repo-keys/key': 'TOP-SECRET' });
    symlinkSync('../repo-keys/key', join(user.folder, 'repo/link.yaml'));
    symlinkSync('../repo-keys', join(user.folder, 'repo/folder'));
    symlinkSync('lib/a.sh', join(user.folder, 'repo/near'));
    return user;
  }

  test.each([
    ['a path that climbs out', reading('../repo-keys/key'), 'outside'],
    ['a file that is not there, in the same words', reading('/no/such/file'), 'outside'],
    ['a link to a file', reading('link.yaml'), 'outside'],
    ['a link to a folder', reading('folder/key'), 'outside'],
    ['a nested template that is a link', template({ a: { type: 'link.yaml' } }), 'outside'],
    ['a URL', reading('http://127.0.0.1:1/key'), 'URLs are not read'],
    [
      'a TemplateURL',
      template({ a: { type: 'AWS::CloudFormation::Stack', properties: { TemplateURL: 'http://127.0.0.1:1/t' } } }),
      'URLs are not read',
    ],
  ])('refuses %s', async (_, main, says) => {
    using user = checkout(main);
    const { status, stdout } = await user.run('validate repo/main.json --files-root repo');
    expect([status, stdout.includes('TOP-SECRET')]).toEqual([2, false]);
    expect(stdout).toContain(says);
  });

  test.each(['repo/link.yaml', 'repo/main.json -e repo/link.yaml', 'repo/main.json --parameter-file v=link.yaml'])(
    'refuses a link that the command itself names: %s',
    async (inputs) => {
      using user = checkout(echo({ v: text }));
      expect((await user.run(`validate ${inputs} --files-root repo`)).stdout).toContain('outside');
    },
  );

  test("allows links that stay inside, and the user's own files elsewhere", async () => {
    using user = checkout({ ...reading('near'), parameters: { v: text } });
    await user.ok('up s -t repo/main.json --files-root repo --parameter-file v=../repo-keys/key');
    expect(await user.json('outputs s')).toEqual({ text: 'inside' });
  });
});

test.each([
  ['an empty environment file', '-e given', '', 'note[empty-file]: given is empty'],
  ['an empty parameter file', '--parameter-file v=given', '', 'note[empty-file]: given is empty'],
  ['a key without a value', '-e given', 'parameters:\n  v:\n', '"v" is listed without a value, so its default'],
  ['a script with Windows line ends', '--parameter-file v=given', '#!/bin/sh\r\nls\r\n', 'warning[script-format]'],
  ['a number that is none', '--parameter n=NaN', '', "warning[not-finite]: Parameter 'n' is nan"],
  ['the same in a range', '--parameter small=NaN', '', 'nan is out of range'],
  ['pasted sandbox settings', '--faults given', 'settings:\n  images:\u00a0[a]\n  zones: [b]', 'non-breaking'],
])('%s is pointed out', async (_, flags, given, says) => {
  const n = { type: 'number', default: 1 };
  const small = { ...n, constraints: [{ range: { max: 5 } }] };
  using user = new Terminal({ 'main.json': echo({ v: text, n, small }), given });
  const { stdout, stderr } = await user.run(`plan s -t main.json ${flags}`);
  expect(stdout + stderr).toContain(says);
});

describe('validate', () => {
  const HEAD = 'heat_template_version: 2021-04-16\n';
  const noted = `${HEAD}parameters: {v: {type: string, default: 1.10}}\noutputs: {v: {value: {get_param: v}}}\n`;

  test('shows notes, as plan does, and they do not fail --strict', async () => {
    using user = new Terminal({ 'main.yaml': noted });
    for (const command of ['validate main.yaml --strict', 'plan s -t main.yaml'])
      expect((await user.ok(command)).stdout).toContain('note[unquoted-value]: 1.10 is not quoted');
    const notes = [{ code: 'unquoted-value' }];
    expect(await user.json('validate main.yaml')).toMatchObject([{ valid: true, diagnostics: [], notes }]);
    expect(await user.json('plan s -t main.yaml')).toMatchObject({ warnings: [], notes });
  });

  test("on GitHub, annotations name files from the repository's root, wherever the command runs", async () => {
    using user = new Terminal({ 'main.yaml': noted });
    const env = { GITHUB_WORKSPACE: dirname(user.folder) };
    const file = `${basename(user.folder)}/main.yaml`;
    expect((await user.ok('validate main.yaml -f github', { env })).stdout).toContain(`::notice file=${file},line=2`);
    expect((await user.ok('validate main.yaml -f sarif', { env })).stdout).toContain(`"uri": "${file}"`);
  });

  test("annotates lines for GitHub and in SARIF, and a template's text cannot start a command", async () => {
    using user = new Terminal({ 'a, b.yaml': `${noted}"x\\n::stop-commands::%0A": 1\n` });
    const github = await user.run(['validate', 'a, b.yaml', '-f', 'github']);
    expect(github.status).toBe(2);
    expect(github.stdout.split('\n').filter((line) => line.startsWith('::'))).toEqual([
      expect.stringMatching(/^::error file=a%2C b.yaml,line=4,col=1,.*title=unknown-key::.*x%0A::stop-commands::%250A/),
      expect.stringMatching(/^::notice file=a%2C b.yaml,line=2,col=41,endColumn=44,title=unquoted-value::1.10/),
    ]);
    const { runs } = JSON.parse((await user.run(['validate', 'a, b.yaml', '-f', 'sarif'])).stdout);
    const physicalLocation = {
      artifactLocation: { uri: 'a%2C%20b.yaml' },
      region: { startLine: 2, startColumn: 41, endColumn: 45 },
    };
    expect(runs[0].results).toMatchObject([
      { ruleId: 'unknown-key', level: 'error' },
      { ruleId: 'unquoted-value', level: 'note', locations: [{ physicalLocation }] },
    ]);
  });
});
