import { expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

const main = template(
  {
    random: { type: 'OS::Heat::RandomString', properties: { length: 12, character_sequences: [{ sequence: 'Z' }] } },
    value: { type: 'OS::Heat::Value', properties: { value: { get_param: 'pw' } } },
  },
  {
    parameters: { pw: { type: 'string', hidden: true } },
    outputs: {
      both: { value: { open: 'visible', url: { list_join: [':', ['admin', { get_param: 'pw' }]] } } },
      passed: { value: { get_attr: ['value', 'value'] } },
      random: { value: { get_attr: ['random', 'value'] } },
    },
  },
);

test('under --mask-secrets no command prints a secret, in either format', async () => {
  using user = new Terminal({ 'main.json': main });
  await user.ok('up s -t main.json --parameter pw=hunter1');
  await user.ok('snapshot create s');
  const commands = [
    'plan s -t main.json --parameter pw=hunter2',
    'up s -t main.json --parameter pw=hunter2',
    'show s',
    'show s value',
    'show s random --with-attr value',
    'outputs s',
    'outputs s passed',
    'events s',
    'snapshot list s',
  ];
  for (const format of ['json', 'table']) {
    for (const command of commands) {
      const { stdout, stderr } = await user.ok(`${command} -f ${format} --mask-secrets`);
      expect(stdout + stderr, command).not.toMatch(/hunter|ZZZ/);
    }
  }
  expect(await user.json('outputs s both --mask-secrets')).toEqual({ open: 'visible', url: '******' });
  expect(await user.json('outputs s both')).toEqual({ open: 'visible', url: 'admin:hunter2' });
});

test.each([
  ['show absent -f json', { kind: 'stack-not-found', message: expect.stringContaining('absent') }],
  [
    'up s -t main.json -f json',
    { kind: 'template', diagnostics: [{ severity: 'error', span: { file: 'main.json' } }] },
  ],
  ['list -f json --os-cloud absent', { kind: 'credentials' }],
  ['list -f json --delted', { kind: 'usage', message: expect.stringContaining('--deleted') }],
  ['up -f json', { kind: 'usage' }],
])('with -f json a refusal is JSON too: %s', async (command, error) => {
  using user = new Terminal({ 'main.json': main });
  const { status, stdout, stderr } = await user.run(command);
  expect([status, JSON.parse(stdout), stderr]).toMatchObject([2, { error }, expect.stringContaining('error')]);
});

test('under --mask-secrets abandon prints nothing and keeps the stack, unless a file takes the real secrets', async () => {
  using user = new Terminal({ 'main.json': main });
  await user.ok('up s -t main.json --parameter pw=hunter1');
  const outputs = await user.json('outputs s');
  expect(await user.run('abandon s --yes --mask-secrets')).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('--output-file'),
  });
  const { stdout, stderr } = await user.ok('abandon s --yes --mask-secrets -o s.json');
  expect(stdout + stderr).not.toContain('hunter1');
  await user.ok('adopt s --adopt-file s.json');
  expect(await user.json('outputs s')).toEqual(outputs);
});

test('no error is written where the data of `abandon` is expected', async () => {
  using user = new Terminal();
  expect(await user.run('abandon absent --yes')).toMatchObject({ status: 2, stdout: '' });
});
