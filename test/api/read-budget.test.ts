import { afterAll, expect, test } from 'vitest';
import { governedStacks } from '../../src/api/auth/governed-stacks.ts';
import { ReadBudgetError, withReadBudget } from '../../src/api/threads/read-budget.ts';
import { chargeWork } from '../../src/runtime/work-budget.ts';
import { matchesPattern } from '../../src/template/regex/pattern.ts';
import { deploy, hot } from './server.ts';

// What the main thread gives up on. `test/threads` has a real server answer such requests on its worker threads.

const server = await deploy();
afterAll(() => server.close());
const { demo, services } = server;
const stacks = governedStacks(services, await services.authenticator.authenticate(demo.headers));

const value = (held: unknown): object => ({ type: 'OS::Heat::Value', properties: { value: held } });
const numbers = Array.from({ length: 200 }, (_, index) => String(index));
const pairs = { repeat: { for_each: { '%a%': numbers, '%b%': numbers }, template: 'host-%a%-%b%' } };

test('an ordinary stack is read within the budget', async () => {
  const resources = Object.fromEntries(numbers.slice(0, 50).map((name) => [`r${name}`, value(name)]));
  await demo.create('plain', hot({ resources, outputs: { o: { value: { get_attr: ['r1', 'value'] } } } }));
  await withReadBudget(() => stacks.show('plain'));
  await withReadBudget(() => stacks.resources('plain'));
  await withReadBudget(() => stacks.events('plain'));
});

test.each([
  ['repeat', { outputs: { o: { value: pairs } } }],
  ['yaql', { outputs: { o: { value: { yaql: { expression: 'range(30000).sum()', data: {} } } } } }],
])('a small template that is costly to show exceeds the budget, and can still be shown: %s', async (name, sections) => {
  await demo.create(name, hot(sections));
  await expect(withReadBudget(() => stacks.show(name))).rejects.toThrow(ReadBudgetError);
  expect(JSON.stringify(await stacks.show(name))).not.toMatch(/"output_error":"/);
});

test('one large resource exceeds the budget', async () => {
  await demo.create('large', hot({ resources: { a: value(pairs) } }));
  await expect(withReadBudget(() => stacks.resources('large'))).rejects.toThrow(ReadBudgetError);
});

test('patterns that need backtracking count against the budget', async () => {
  const matchAll = async () =>
    numbers.map((each) => matchesPattern('(?!(b+)+c).*', 'a'.repeat(40) + each, services.limits));
  await expect(withReadBudget(matchAll)).rejects.toThrow(ReadBudgetError);
});

test('events exceed the budget by the large value that they all refer to', async () => {
  const resource_def = value('x'.repeat(20_000));
  const group = { type: 'OS::Heat::ResourceGroup', properties: { count: 40, resource_def } };
  await demo.create('repeated', hot({ resources: { group } }));
  await expect(withReadBudget(() => stacks.events('repeated', { nestedDepth: 1 }))).rejects.toThrow(ReadBudgetError);
});

test('a few large documents exceed the budget', async () => {
  const config = { name: 'large', config: 'x'.repeat(150_000) };
  const list = () => services.store.listDocuments({ kind: 'software-config' });
  await demo.ask('POST', 'software_configs', config);
  expect(await withReadBudget(list)).toHaveLength(1);
  for (let more = 0; more < 2; more++) await demo.ask('POST', 'software_configs', config);
  await expect(withReadBudget(list)).rejects.toThrow(ReadBudgetError);
});

test('a request that has sent a signal is never given up, which would send it twice', async () => {
  await demo.create('signalled', hot({ resources: { handle: { type: 'OS::Heat::WaitConditionHandle' } } }));
  await withReadBudget(async () => {
    await stacks.signal('signalled', 'handle', { status: 'SUCCESS' });
    expect(() => chargeWork(1e9)).not.toThrow();
  });
});
