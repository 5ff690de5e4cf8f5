import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { SettingsError } from '../../src/api/config-files.ts';
import { evaluator } from '../../src/api/policy/evaluate.ts';
import { compilePolicy } from '../../src/api/policy/policy-files.ts';
import { parseRule, RuleSyntaxError } from '../../src/api/policy/rule-parser.ts';
import { loadSettings } from '../../src/api/settings.ts';
import { deploy, eventually, hot, testResource } from './server.ts';

const folder = mkdtempSync(join(tmpdir(), 'brazier-policy-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, content: string | object): string {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(folder, name);
}

const settings = await loadSettings({ env: {} });
const compile = (text: string) => compilePolicy([{ name: 'policy.yaml', text }], settings);

const FACTS = {
  credentials: {
    roles: ['Member', 'a:b'],
    project_id: 'p1',
    is_admin: false,
    domain_id: null,
    info: { groups: [{ name: 'ops' }, { name: 'dev' }] },
  },
  target: new Map([
    ['project_id', 'p1'],
    ['role', 'member'],
  ]),
};
const passes = (rule: unknown) => evaluator(compile(JSON.stringify({ it: rule })).rules, FACTS)('it');

describe('the rule language', () => {
  test.each<[unknown, boolean]>([
    ['', true],
    ['@', true],
    ['!', false],
    ['role:member', true],
    ['role:a:b', true],
    ['role:%(role)s', true],
    ['role:%(missing)s', false],
    ['(role:member and project_id:%(project_id)s)', true],
    ['role:member or role:x and role:y', true],
    ['(role:member or role:x) AND role:y', false],
    ['not role:x and not not role:member', true],
    ['not (role:x or role:member)', false],
    ['is_admin:False and domain_id:None', true],
    ["'p1':%(project_id)s and True:True", true],
    ['info.groups.name:dev', true],
    ['constructor.name:Object', false],
    ['rule:deny_stack_user and not rule:missing', true],
    [[], true],
    [[[]], false],
    [[['role:member', 'role:x'], 'project_id:p1'], true],
  ])('%j is %s', (rule, expected) => expect(passes(rule)).toBe(expected));

  test.each([
    ['a: "@"\nb: role:x and', 'policy.yaml:2: the rule "b" cannot be read: expected a check, found the end'],
    ['b: "(role:x"', 'expected "and", "or" or ")", found the end'],
    ['b: role:x role:y', 'expected "and" or "or", found "role:y"'],
    ['b: admin', 'expected a check such as role:member, found "admin"'],
    ['b:', 'a rule must be text in quotes'],
    ['b: https://example.com/%(project_id)s', 'checks that ask another server (https:) are not supported'],
    ['context_is_admin: rule:service:index', 'in a circle: context_is_admin → service:index → context_is_admin'],
    ['- role:x', 'policy.yaml must hold a map of rules'],
  ])('%j is refused', (text, message) => expect(() => compile(text)).toThrow(message));

  test('rules that have no effect are pointed out', () => {
    expect(compile('"stacks:craete": "rule:nobody"\n"resource_types:A::B": "!"').warnings).toEqual([
      'policy.yaml:1: "rule:nobody" names no rule, so it never passes',
      'policy.yaml:1: nothing uses the rule "stacks:craete"; did you mean "stacks:create"?',
    ]);
  });

  test('any text is parsed or refused, and a parsed rule can be evaluated', () => {
    const words = [
      '(',
      ')',
      ' ',
      ' and ',
      ' OR ',
      'not ',
      '@',
      '!',
      'role:',
      'rule:',
      ':',
      '%(',
      ')s',
      '%',
      "'",
      'it',
      '.',
    ];
    const texts = fc.array(fc.oneof(fc.constantFrom(...words), fc.string({ unit: 'grapheme', maxLength: 2 })));
    const property = fc.property(texts, (parts) => {
      try {
        expect(passes(parts.join(''))).toBeTypeOf('boolean');
      } catch (error) {
        expect(error).toBeInstanceOf(SettingsError);
      }
    });
    fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 500) });
  });

  test('a rule means what the same expression means in JavaScript', () => {
    type Term = readonly [text: string, value: boolean];
    const { or } = fc.letrec<Record<'or' | 'and' | 'operand', Term>>((tie) => ({
      or: fc
        .array(tie('and'), { minLength: 1, maxLength: 3 })
        .map((all) => [all.map(([text]) => text).join(' or '), all.some(([, value]) => value)]),
      and: fc
        .array(tie('operand'), { minLength: 1, maxLength: 3 })
        .map((all) => [all.map(([text]) => text).join(' and '), all.every(([, value]) => value)]),
      operand: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom<Term>(['role:member', true], ['role:x', false], ['project_id:%(project_id)s', true]),
        tie('operand').map(([text, value]): Term => [`not ${text}`, !value]),
        tie('or').map(([text, value]): Term => [`(${text})`, value]),
      ),
    }));
    fc.assert(
      fc.property(or, ([text, value]) => passes(text) === value),
      { seed: 1, numRuns: 200 },
    );
  });

  test('huge rules neither overflow the stack nor take exponential time', () => {
    for (const text of ['('.repeat(200_000), 'not '.repeat(50_000)])
      expect(() => parseRule(text)).toThrow(RuleSyntaxError);
    expect(passes(`${'! or '.repeat(20_000)}role:${'%('.repeat(50_000)} or @`)).toBe(true);
    const chain = (length: number) =>
      JSON.stringify(
        Object.fromEntries(Array.from({ length }, (_, at) => [`r${at}`, `rule:r${at + 1} or `.repeat(9).concat('!')])),
      );
    expect(evaluator(compile(chain(19)).rules, FACTS)('r0')).toBe(false);
    expect(() => compile(chain(500))).toThrow('more than 20 rules refer to each other in a row');
  });
});

test("a policy file governs Heat's routes, the dashboard's and resource types, over the roles of the settings", async () => {
  const policy_file = write('policy.yaml', {
    builder: 'role:builder and project_id:%(project_id)s',
    'stacks:create': 'rule:builder',
    'stacks:delete': '!',
    'stacks:update_no_change': '@',
    'stacks:update_patch': '!',
    'actions:action': '!',
    'actions:check': '@',
    'stacks:global_index': 'role:auditor',
    'resource_types:OS::Neutron::*': 'role:network',
    'resource_types:OS::Nova::Flavor': '',
  });
  await using server = await deploy({ policy_file, member_roles: 'member,builder', reader_roles: 'auditor' });
  const [builder, auditor] = [await server.withRole('builder'), await server.withRole('auditor')];
  const template = hot({ resources: { one: testResource() } });
  await expect(server.demo.start('no', template)).rejects.toThrow('not authorized to use stacks:create');
  const path = await builder.create('web', template);
  const stack = path.split('/')[2];
  const status = async (...request: Parameters<typeof builder.send>) => (await builder.send(...request)).status;

  expect(await status('DELETE', path)).toBe(403);
  expect(await status('POST', '/dashboard/api/plan', { kind: 'delete', stack })).toBe(403);
  expect(await status('POST', `/dashboard/api/stacks/${stack}/action`, { action: 'suspend', revision: 1 })).toBe(403);
  expect(await status('POST', `${path}/actions`, { suspend: null })).toBe(403);
  expect((await builder.change('POST', path, { check: null }, '/actions')).stack_status).toBe('CHECK_COMPLETE');
  expect(await status('PATCH', path, { template })).toBe(403);
  expect(await status('PATCH', path, { files: {}, parameters: {}, environment: {} })).toBe(202);

  const files = [{ name: 'main.yaml', role: 'template', text: JSON.stringify(template) }];
  const planned = await builder.ask('POST', '/dashboard/api/plan', { kind: 'change', name: 'theirs', files });
  expect((await server.demo.send('POST', '/dashboard/api/apply', planned.plan.approval)).status).toBe(403);

  const group = { type: 'OS::Heat::ResourceGroup', properties: { resource_def: { type: 'OS::Quantum::Net' } } };
  await expect(builder.start('net', hot({ resources: { group } }))).rejects.toThrow('resource_types:OS::Neutron::Net');
  const { resource_types } = await builder.get('resource_types?name=OS::N');
  expect(resource_types).toContain('OS::Nova::Flavor');
  expect(resource_types).not.toContain('OS::Neutron::Net');

  expect((await auditor.get('stacks?global_tenant=true')).stacks).toMatchObject([{ project: builder.projectId }]);
  expect(await status('GET', 'stacks?global_tenant=true')).toBe(403);
});

test('a changed policy applies without a restart, and a faulty one leaves it as it was', async () => {
  const policy_dirs = join(folder, 'policy.d');
  mkdirSync(policy_dirs);
  write('policy.d/00-defaults.yaml', '\ufeff# nothing yet\r\n"stacks:index": "@"\r\n');
  await using server = await deploy({ policy_dirs });
  write('policy.d/10-closed.yaml', '"stacks:index": "!"');
  expect((await server.demo.send('GET', 'stacks')).status).toBe(200);
  await server.work();
  await eventually(async () => (await server.demo.send('GET', 'stacks')).status === 403);
  write('policy.d/10-closed.yaml', '"stacks:index": "(@"');
  await eventually(() => server.lines.some(({ msg }) => /10-closed.yaml:1: .*stays as it was/.test(String(msg))));
  expect((await server.demo.send('GET', 'stacks')).status).toBe(403);
  await expect(deploy({ policy_dirs })).rejects.toThrow(SettingsError);
  await expect(deploy({ policy_file: join(folder, 'none.yaml') })).rejects.toThrow('cannot read the policy file');
});
