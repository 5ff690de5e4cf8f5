import { describe, expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

const value = (given: unknown) => ({ type: 'OS::Heat::Value', properties: { value: given } });
const volume = { type: 'OS::Cinder::Volume', properties: { size: 1, name: 'data' } };

test('a plan shows changes to the stack itself, and --detailed-exitcode counts them', async () => {
  const parameters = {
    size: { type: 'number', default: 1 },
    secret: { type: 'string', hidden: true, default: 'hunter2' },
  };
  const stack = (output: unknown) => template({ r: value(1) }, { parameters, outputs: { out: { value: output } } });
  using terminal = new Terminal({ 'a.yaml': stack({ get_param: 'size' }), 'b.yaml': stack('fixed') });
  const plan = (flags: string) => terminal.run(`plan s --detailed-exitcode ${flags}`);
  expect((await plan('-t a.yaml')).status).toBe(3);
  await terminal.ok('up s -t a.yaml --timeout 10');

  expect(await plan('-t a.yaml --timeout 10')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/Plan for s: no resource changes.\n$/),
  });
  for (const [flags, shown] of [
    ['-t a.yaml --parameter size=2', 'parameters.size: 1 → 2\n  outputs.out: 1 → 2'],
    ['-t a.yaml --parameter secret=swordfish', 'parameters.secret: "******" → "******"'],
    ['-t b.yaml', 'outputs.out: 1 → "fixed"'],
    ['-t a.yaml --timeout 5 --tags a', 'tags: (unset) → ["a"]\n  timeout: 10 → 5'],
    ['--destroy', '1 to delete'],
  ] as const)
    expect(await plan(flags)).toMatchObject({ status: 3, stdout: expect.stringContaining(shown) });

  expect(await terminal.json('plan s -t b.yaml')).toMatchObject({
    changes: [{ action: 'keep' }],
    stack_changes: [{ property: 'outputs.out', before: 1, after: 'fixed' }],
  });
  expect((await terminal.ok('plan s -t a.yaml --parameter secret=swordfish -f json')).stdout).not.toMatch(
    /hunter2|swordfish/,
  );
  expect((await terminal.ok('up s -t b.yaml')).stderr).toContain('no resource changes. Changes to 1 output.');
});

test('a big integer in a new resource is shown exactly', async () => {
  const resources = 'resources: {r: {type: OS::Heat::Value, properties: {value: [12345678901234567891]}}}';
  using terminal = new Terminal({ 'a.yaml': `heat_template_version: 2021-04-16\n${resources}` });
  expect((await terminal.ok('plan s -t a.yaml --properties')).stdout).toContain('value: [12345678901234567891]');
});

test("a plan in Markdown gives users' text no meaning", async () => {
  const hostile = '</pre><img src=x> | `code` [link](x) **bold** @all _x_\n\n/merge\n```\n';
  using terminal = new Terminal({
    'a.yaml': template({ db_data: volume, '<b>|@team': value('one\n') }),
    'b.yaml': template({ '<b>|@team': value(hostile) }),
  });
  await terminal.ok('up s -t a.yaml');

  const { stdout } = await terminal.ok('plan s -t b.yaml -f markdown');

  expect(stdout).toContain('1 to update, 1 to delete. **Data loss in 1 resource.**');
  expect(stdout).toContain(
    '| <code>db_data</code> | <code>OS::Cinder::Volume</code> | will be deleted | **data loss** |',
  );
  const quoted = Array.from(stdout.matchAll(/<(code|pre)>(.*?)<\/\1>/gs), ([, , text]) => text).join('\n');
  expect(quoted).not.toMatch(/[<>|`[\]*@]|\b_|^\//m);
  const decoded = quoted.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
  expect(decoded).toContain(`+ ${hostile.split('\n')[0]}`);
  expect(stdout.match(/<\/?pre>/g)).toEqual(['<pre>', '</pre>']);
});

describe('drift and check', () => {
  test('say what they did not compare, and a stopped server is only a note', async () => {
    const properties = { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }], user_data: 'echo' };
    using terminal = new Terminal({ 'a.yaml': template({ web: { type: 'OS::Nova::Server', properties } }) });
    await terminal.ok('up s -t a.yaml');
    const { web } = await terminal.ids('s');
    await terminal.onCloud((cloud) => cloud.service('nova').post(`/servers/${web}/action`, { 'os-stop': null }));
    await terminal.clock.sleep(60_000);

    expect((await terminal.ok('drift s')).stdout).toMatch(
      /Not compared\n {2}web {2}user_data\n\nnote: web: the server is stopped/,
    );
    expect(await terminal.json('drift s')).toEqual([]);
    expect(await terminal.json('drift s --all')).toMatchObject([{ kind: 'none', notCompared: ['user_data'] }]);
    expect((await terminal.ok('check s')).stderr).toMatch(/the server is stopped[\s\S]*Properties were not compared/);
  });

  test('fail for a missing external object, which a repair cannot bring back', async () => {
    using terminal = new Terminal({ 'owner.yaml': template({ data: volume }) });
    await terminal.ok('up owner -t owner.yaml');
    const external = { type: 'OS::Cinder::Volume', external_id: (await terminal.ids('owner')).data };
    terminal.write('a.yaml', template({ external, own: volume }));
    await terminal.ok('up s -t a.yaml');
    await terminal.ok('check s');
    await terminal.ok('down owner --yes');
    const { own } = await terminal.ids('s');
    await terminal.onCloud((cloud) => cloud.service('cinder').put(`/volumes/${own}`, { volume: { name: 'other' } }));

    expect(await terminal.run('drift s --repair')).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('Still missing'),
    });
    expect(await terminal.run('drift s --repair')).toMatchObject({
      status: 3,
      stdout: expect.stringContaining('Drift in 1 resource'),
    });
    expect((await terminal.ok('plan s --existing --refresh')).stdout).toMatch(
      /external object .* of external no longer exists/,
    );
    expect(await terminal.run('check s')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('it no longer exists'),
    });
    await terminal.ok('down s --yes');
  });
});
