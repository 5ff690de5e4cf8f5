import { expect, test } from 'vitest';
import { network, value } from '../engine/support.ts';
import { createWorld, hot } from '../support/world.ts';
import { handMade, keepingObjects, sandboxWorld, volume } from './support.ts';

test('the history lists each revision, and going back reverses moves and forgets imports', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({ a: volume() }), { message: 'first' });
  const before = await world.ids('s');
  const net = await handMade(world, 'network', {});
  await world.up('s', hot({ b: volume() }), { moves: { a: 'b' } });
  await world.stacks.perform('s', 'check');
  await world.stacks.wait('s');
  await world.up('s', hot({ c: volume(), net: network() }), { moves: { b: 'c' }, imports: { net } });

  const back = await world.stacks.proposeRollback('s', { to: 1 });
  expect(back.plan.changes).toMatchObject([
    { path: ['a'], movedFrom: 'c' },
    { path: ['net'], action: 'forget' },
  ]);
  await keepingObjects(world, async () => world.stacks.wait((await back.apply()).id));
  expect(await world.ids('s')).toEqual(before);
  await keepingObjects(world, async () =>
    world.stacks.wait((await (await world.stacks.proposeRollback('s', { to: 2 })).apply()).id),
  );
  expect(await world.ids('s')).toEqual({ b: before.a });

  expect(await world.stacks.history('s')).toMatchObject([
    { revision: 1, operation: 'create', user: 'demo', result: 'complete', counts: { create: 1 }, message: 'first' },
    { revision: 2, operation: 'update', counts: { move: 1 } },
    { revision: 3, counts: { move: 1, import: 1 } },
    { revision: 4, operation: 'rollback', counts: { move: 1, forget: 1 } },
    { revision: 5, operation: 'rollback' },
  ]);
  await expect(world.stacks.proposeRollback('s', { to: 9 })).rejects.toThrow('its revisions are 1 to 5');
});

test('stored sources and their differences show no hidden value', async () => {
  await using world = await sandboxWorld();
  const template = (size: number) =>
    `heat_template_version: 2021-04-16\nparameters:\n  pw: {type: string, hidden: true, default: "de\\x66ault-pw"}\n  n: {type: number}\nresources:\n  v: {type: OS::Heat::Value, properties: {value: ${size}}}\n`;
  await world.up('s', template(1), {
    environment: { parameters: { pw: 'first-pw', n: 1 }, parameter_defaults: { unused: 'unused-pw' } },
  });
  await world.up('s', template(2), { parameters: { pw: 'x', n: 2 } });

  const shown = [await world.stacks.revisionSource('s', 1), await world.stacks.revisionSource('s')];
  const differences = await world.stacks.compareRevisions('s', 1, 2);

  expect(JSON.stringify([shown, differences])).not.toMatch(/ault-pw|first-pw|unused-pw|pw: .?x/);
  expect(shown.map(({ revision, template }) => [revision, /value: (\d)/.exec(template.text)?.[1]])).toEqual([
    [1, '1'],
    [2, '2'],
  ]);
  expect(differences.map(({ file }) => file)).toEqual(['stack.yaml', '(environment)']);
  expect(differences[1]?.patch).toMatch(/^\+ +pw: .*\(changed\)/m);
});

test('the last sources are kept, those of failed updates too, and older ones are dropped', async () => {
  await using world = await createWorld({ sandbox: true, limits: { historySources: 3 } });
  const failing = (n: number) =>
    hot({ v: value(n), bad: { type: 'OS::Heat::TestResource', properties: { fail: true, value: `${n}` } } });
  await world.up('s', hot({ v: value(0) }));
  for (let n = 1; n <= 6; n++) await world.tryUp('s', failing(n));
  const { id } = await world.stacks.get('s');

  expect(await world.store.countDocuments({ kind: 'definition', rootId: id })).toBe(4);
  await expect(world.stacks.revisionSource('s', 3)).rejects.toThrow('only the last 3');
  for (const revision of [1, 5]) expect(await world.stacks.revisionSource('s', revision)).toMatchObject({ revision });
});
