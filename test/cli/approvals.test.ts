import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

const volume = { type: 'OS::Cinder::Volume', properties: { size: 1 } };
const slow = { type: 'OS::Heat::TestResource', properties: { value: { get_param: 'v' }, wait_secs: 100 } };
const FILES = {
  'none.yaml': template({}),
  'one.yaml': template({ data: volume }),
  'two.yaml': template({ data: volume, hotfix: volume }),
  'slow.yaml': template({ slow }, { parameters: { v: { type: 'string', hidden: true } } }),
};

test('a prompt that was left open shows the new plan and asks again', async () => {
  using terminal = new Terminal(FILES);
  await terminal.ok('up s -t one.yaml');
  const answers = [() => terminal.ok('up s -t two.yaml').then(() => 'y'), async () => 'n'];

  const { status, stderr } = await terminal.run('up s -t none.yaml', { answers });

  expect(status).toBe(1);
  expect(stderr).toMatch(/destroys 1 resource.*revision 2: update by demo.*hotfix.*destroys 2 resources/s);
  expect(Object.keys(await terminal.ids('s'))).toEqual(['data', 'hotfix']);
});

test('an overtaken command fails and says by whom, and the other says what it takes over', async () => {
  using terminal = new Terminal(FILES);
  await terminal.ok('up s -t none.yaml');
  const first = terminal.run('up s -t slow.yaml --parameter v=a');
  await terminal.clock.sleep(10_000);

  expect(await terminal.run('up s -t slow.yaml --parameter v=b --if-busy fail')).toMatchObject({ status: 2 });
  const declined = await terminal.run('up s -t slow.yaml --parameter v=b', { typed: 'n\n' });
  const second = await terminal.ok('up s -t slow.yaml --parameter v=b --yes');

  expect(declined).toMatchObject({ status: 1, stderr: expect.stringContaining('stops the running update') });
  expect(second.stderr).toContain('Taking over from the update by demo');
  expect(await first).toMatchObject({ status: 1, stderr: expect.stringContaining('superseded by demo') });
});

test('a saved plan is applied exactly, carried on, and refused once it no longer fits', async () => {
  using terminal = new Terminal(FILES);
  await terminal.ok('plan s -t slow.yaml --parameter v=hunter2 --tags a --timeout 7 -o create.plan');
  await terminal.ok('plan s -t one.yaml -o rival.plan');
  const saved = readFileSync(join(terminal.folder, 'create.plan'), 'utf8');
  expect(Buffer.from(saved.slice(saved.indexOf('\n')), 'base64').toString() + saved).not.toMatch(
    /hunter2|TestResource/,
  );
  terminal.write('create.plan', saved.replaceAll('\n', '\r\n'));
  terminal.write('slow.yaml', 'changed since');

  const interruption = new AbortController();
  void terminal.clock.sleep(10_000).then(() => interruption.abort());
  expect(await terminal.run('up s --plan create.plan', { signal: interruption.signal })).toMatchObject({ status: 130 });
  expect(await terminal.json('up s --plan create.plan')).toMatchObject({
    stack_status: 'CREATE_COMPLETE',
    tags: ['a'],
    timeout_mins: 7,
    revision: 1,
  });
  expect((await terminal.ok('up s --plan create.plan')).stderr).toContain('applied to s already');

  await terminal.ok('plan s --destroy -o delete.plan');
  await terminal.ok('up s -t one.yaml --yes');
  terminal.write(
    'damaged.plan',
    saved.replace(/\n(.)/, (_, first) => `\n${first === 'A' ? 'B' : 'A'}`),
  );
  const refusals = {
    'up s --plan rival.plan': 'has created it since',
    'down s --plan delete.plan': 'revision 2: update by demo',
    'up other --plan create.plan': 'not for other',
    'up s --plan damaged.plan': 'cannot be decrypted',
    'up s --plan one.yaml': 'not a saved plan',
    'up s --plan rival.plan -t one.yaml': 'cannot be used with',
  };
  for (const [command, message] of Object.entries(refusals))
    expect(await terminal.run(command), command).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });

  await terminal.ok('plan s --destroy -o delete.plan');
  expect(await terminal.run('up s --plan delete.plan')).toMatchObject({ status: 2 });
  expect(await terminal.json('down s --plan delete.plan')).toMatchObject({ stack_status: 'DELETE_COMPLETE' });
});
