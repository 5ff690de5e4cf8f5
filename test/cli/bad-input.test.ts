import { expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

const server = (properties: object) =>
  template({
    network: { type: 'OS::Neutron::Net', properties: { name: 'made' } },
    server: {
      type: 'OS::Nova::Server',
      properties: { flavor: 'm1.tiny', networks: [{ network: 'private' }], ...properties },
    },
  });

const FILES = {
  'good.json': server({ image: 'cirros' }),
  'no-image.json': server({ image: 'windows' }),
  'typo.json': server({ imag: 'cirros' }),
  'broken.yaml': 'heat_template_version: [',
  'faults.yaml': 'faults: [{kind: explode}]',
  'empty.mjs': 'export const nothing = 1;',
  'throws.mjs': 'throw new Error("no thanks");',
};

test.each([
  ['upp s', /unknown command 'upp'\n.*Did you mean up/],
  ['up', /missing required argument 'name'/],
  ['up s', /-t FILE/],
  ['up s -t missing.yaml', /missing\.yaml/],
  ['up s -t broken.yaml', /broken\.yaml:\d+:\d+: error/],
  ['up s -t typo.json', /did you mean "image"/],
  ['up s -t no-image.json', /windows/],
  ['up s -t good.json --parameter colour=red', /colour/],
  ['up s -t good.json --parameter colour', /key=value/],
  ['up s -t good.json --timeout soon', /whole number/],
  ['up s -t good.json --limit resources=1', /resources/i],
  ['up s -t good.json --limit size=1', /no limit "size".*file-bytes/],
  ['up s -t good.json --faults faults.yaml', /faults\.yaml: fault 1/],
  ['up s -t good.json --os-cloud nowhere', /nowhere/],
  ['up s -t good.json --state good.json', /not a Brazier state/],
  ['up s -t good.json --plugin absent', /neither a file nor a package/],
  ['up s -t good.json --plugin empty.mjs', /must export "types"/],
  ['up s -t good.json --plugin throws.mjs', /cannot be loaded: no thanks/],
  ['up 9/lives -t good.json', /9\/lives/],
  ['list -f xml', /table, json/],
  ['show nothing', /nothing/],
  ['down nothing --yes', /nothing/],
  ['signal s r --data {', /--data is not JSON/],
  ['adopt s --adopt-file broken.yaml', /not JSON/],
  ['graph', /either a stack, or a template/],
  ['types OS::Nova::Servr', /Did you mean OS::Nova::Server/],
  ['sandbox --listen nowhere', /HOST:PORT/],
  ['completion csh', /bash, zsh, fish/],
  ['state restore missing.db', /no state at/],
])('"%s" is refused with status 2 and one clear message', async (command, message) => {
  using user = new Terminal(FILES);
  const { status, stdout, stderr } = await user.run(command);

  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n +at .*:\d+\)?\n|may be a bug/);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(await user.json('list')).toEqual([]);
});

test('with no cloud configured it says so, and mentions the sandbox', async () => {
  using user = new Terminal(FILES);
  expect(await user.run('up s -t good.json', { env: { OS_CLOUD: undefined } })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^error: No cloud is configured.*--os-cloud sandbox\n$/),
  });
});

test('control characters from a template never reach the terminal, and JSON keeps them as escapes', async () => {
  const nasty = 'a\u001b]0;owned\u0007\u009b2J\u202e\r';
  const hostile = template(
    { [nasty]: { type: 'OS::Heat::Value', properties: { value: nasty } } },
    { description: nasty, outputs: { [nasty]: { value: nasty } } },
  );
  const text = JSON.stringify(hostile).replace(
    /[\u009b\u202e]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  using user = new Terminal({ 'hostile.json': text });
  const plainTerminal = { typed: '', env: { TERM: 'dumb' } };

  const commands = ['plan s -t hostile.json --properties', 'up s -t hostile.json', 'show s', 'resources s', 'events s'];
  for (const command of [...commands, 'outputs s', 'graph s', 'show s -f json', `show ${nasty}`, nasty]) {
    const { stdout, stderr } = await user.run(command, plainTerminal);
    expect(stdout + stderr).toContain('owned');
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
  expect(await user.json('outputs s')).toEqual({ [nasty]: nasty });
});

test('colour needs a terminal without NO_COLOR', async () => {
  using user = new Terminal(FILES);
  const validate = async (circumstances: object): Promise<string> =>
    (await user.run('validate typo.json', circumstances)).stdout;
  expect(await validate({ typed: '' })).toContain('\x1b[31merror[');
  expect(await validate({ typed: '', env: { NO_COLOR: '1' } })).toBe(await validate({}));
  expect(await validate({})).not.toContain('\x1b');
});

test('--debug shows requests but no secret', async () => {
  const secretive = template(
    { net: { type: 'OS::Neutron::Net', properties: { name: { get_param: 'secret' } } } },
    { parameters: { secret: { type: 'string', hidden: true } } },
  );
  using user = new Terminal({ 'net.json': secretive });
  const { stderr } = await user.ok('up s -t net.json --parameter secret=hunter2 --debug');
  expect(stderr).toMatch(/POST .*\/networks/);
  expect(stderr).not.toMatch(/hunter2|"password": ?"sandbox"/);
});
