import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

const EXAMPLES = join(import.meta.dirname, '../../examples');

test('every example has a test, and they pass', async () => {
  using user = new Terminal();
  const { stdout } = await user.ok(['test', EXAMPLES]);
  const examples = readdirSync(EXAMPLES).filter((name) => name.endsWith('.yaml'));
  expect(stdout.match(/[\w-]+(?=\.test\.yaml)/g)?.map((name) => `${name}.yaml`)).toEqual(examples);
});

const disk = (rest: object = {}): object =>
  template(
    { disk: { type: 'OS::Cinder::Volume', properties: { size: { get_param: 'size' } }, ...rest } },
    { parameters: { size: { type: 'number', default: 1 } }, outputs: { size: { value: { get_param: 'size' } } } },
  );

test('a failure shows expected beside actual, skips the later steps, and is written as JUnit XML', async () => {
  using user = new Terminal({
    'app/stack.json': disk(),
    'app/a.test.yaml': `template: stack.json
steps:
  - name: "<one> & \\e"
    parameters: {size: 2}
    expect: {outputs: {size: 3, other: 1}, plan: {disk: keep}, properties: {disk: {size: 4}}, kept: [disk]}
  - {}`,
    'app/b.test.yaml': 'template: stack.json\nsteps: [{expect: {outputs: {size: 1.0}}}]',
  });
  const { status, stdout } = await user.run('test --junit out/report.xml');
  expect(status).toBe(1);
  expect(stdout).toMatch(/the output size \(app\/a.test.yaml:5:30\)\n +expected: 3\n +actual: +2\n/);
  expect(stdout.match(/actual: +.*/g)?.map((line) => line.slice(10))).toEqual([
    '"create"',
    'before this step: no such resource; there are: none',
    '2',
    'no such output; there are: size',
    '2',
  ]);
  expect(stdout).toContain('1 of 2 tests failed');
  const xml = readFileSync(join(user.folder, 'out/report.xml'), 'utf8');
  expect(xml).toContain('<testsuites tests="5" failures="1" errors="0" skipped="1">');
  expect(xml).toContain('name="step 1: &#60;one&#62; &#38; \ufffd"');
  expect(readdirSync(user.folder)).toEqual(['app', 'out']);
});

const FAULT = { kind: 'fail-volume' };

test.each([
  ['a leak', { deletion_policy: 'Retain' }, [{}], /expected: nothing\n.*actual: +cinder.volume \(test-disk-/],
  ['an operation that fails', {}, [{ faults: [FAULT] }], /actual: +it fails: .*disk/],
  ['one that should have', {}, [{ expect: { failed: true } }], /actual: +it completes/],
  ['a refusal', {}, [{ parameters: { size: 0 } }], /actual: +it is refused: .*out of range/],
  ['one for another reason', {}, [{ parameters: { size: 0 }, expect: { refused: 'quota' } }], /refused with "quota"/],
  ['a fault that never fires', {}, [{ faults: [{ ...FAULT, target: 'dsik' }] }], /it never did/],
  [
    'a resource that was replaced',
    {},
    [{ faults: [FAULT], expect: { failed: 'disk' } }, { expect: { kept: ['disk'] } }],
    /✓ step 1\n.*✗ step 2\n.*\n.*\n.*it was replaced/,
  ],
])('a test fails on %s', async (_, rest, steps, says) => {
  using user = new Terminal({ 'stack.json': disk(rest), 'a.test.yaml': { template: 'stack.json', steps } });
  expect(await user.run('test a.test.yaml')).toMatchObject({ status: 1, stdout: expect.stringMatching(says) });
});

test('signals reach a wait condition and a scaling policy, and retained objects are no leak', async () => {
  const resources = {
    handle: { type: 'OS::Heat::WaitConditionHandle' },
    wait: { type: 'OS::Heat::WaitCondition', properties: { handle: { get_resource: 'handle' }, timeout: 600 } },
    group: {
      type: 'OS::Heat::AutoScalingGroup',
      properties: { min_size: 1, max_size: 5, resource: { type: 'OS::Heat::RandomString' } },
    },
    grow: {
      type: 'OS::Heat::ScalingPolicy',
      properties: {
        auto_scaling_group_id: { get_resource: 'group' },
        adjustment_type: 'change_in_capacity',
        scaling_adjustment: 1,
        cooldown: 300,
      },
    },
    flavor: { type: 'OS::Nova::Flavor', deletion_policy: 'Retain', properties: { ram: 1, vcpus: 1 } },
  };
  const outputs = {
    size: { value: { get_attr: ['group', 'current_size'] } },
    data: { value: { get_attr: ['wait', 'data'] } },
  };
  using user = new Terminal({
    'stack.json': template(resources, { outputs }),
    'a.test.yaml': `template: stack.json
user: admin
retained: [nova.flavor]
steps:
  - signals: [{resource: handle, data: {status: SUCCESS, data: ready}}]
    expect: {outputs: {size: 1, data: {matches: '.*ready.*'}}}
  - signals: [{resource: grow}, {resource: grow}]
    expect: {outputs: {size: 2}}
  - signals: [{resource: grow, after: 5m}]
    expect: {outputs: {size: 3}}`,
  });
  await user.ok('test');
});

test.each([
  ['template: a.yaml\nsteps: [{expect: {output: {a: 1}}}]', 'did you mean "outputs"?'],
  ['template: a.yaml\nsteps: []', 'at least one step'],
  ['steps: [{}]', 'needs a "template"'],
  ['template: a.yaml\nsteps: [{expect: {plan: {a: replaced}}}]', 'did you mean "replace"?'],
  ['template: a.yaml\nsteps: [{faults: [{kind: fail-booting}]}]', 'fail-booting'],
  ['template: a.yaml\ncloud: absent.yaml\nsteps: [{}]', 'no such file'],
])('a mistake in a test is bad input: %j', async (text, says) => {
  using user = new Terminal({ 'a.test.yaml': text });
  expect(await user.run('test')).toMatchObject({ status: 2, stderr: expect.stringContaining(says) });
});

test('a folder without tests does not pass', async () => {
  using user = new Terminal();
  expect((await user.run('test .')).status).toBe(2);
});

test.each(['template: ../key', 'template: stack.json\ncloud: ../key', undefined])(
  'under --files-root a test cannot read outside: %j',
  async (head) => {
    using user = new Terminal({ key: 'TOP-SECRET: 1', 'repo/stack.json': disk() });
    if (head) user.write('repo/a.test.yaml', `${head}\nsteps: [{}]`);
    else symlinkSync('../key', join(user.folder, 'repo/a.test.yaml'));
    const { stdout, stderr } = await user.run('test repo --files-root repo');
    expect(stdout + stderr).toContain('outside the folder');
    expect(stdout + stderr).not.toContain('TOP-SECRET');
  },
);

test.each([{ template: 'stak.json' }, { template: 'stack.json', environments: ['absent.yaml'] }])(
  'a file that is missing is a mistake in the test, and not the refusal that it expects: %j',
  async (inputs) => {
    const steps = [{ expect: { refused: true } }];
    using user = new Terminal({ 'stack.json': disk(), 'a.test.yaml': { ...inputs, steps } });
    expect(await user.run('test')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('which a.test.yaml names: there is no such file'),
    });
  },
);

test('a failure does not show an output that holds a hidden value', async () => {
  const sections = {
    parameters: { pw: { type: 'string', hidden: true } },
    outputs: { pw: { value: { get_param: 'pw' } } },
  };
  const steps = [{ parameters: { pw: 'hunter2' }, expect: { outputs: { pw: 'wrong' } } }];
  using user = new Terminal({ 'stack.json': template({}, sections), 'a.test.yaml': { template: 'stack.json', steps } });

  expect(await user.run('test')).toMatchObject({ status: 1, stdout: expect.stringMatching(/actual: +"\*{6}"/) });
});
