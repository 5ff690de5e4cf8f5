import { expect, test } from 'vitest';
import { createWorld, hot } from '../support/world.ts';

const value = (given: unknown): object => ({ type: 'OS::Heat::Value', properties: { value: given } });
const group = (count: number, resource_def: object): object => ({
  type: 'OS::Heat::ResourceGroup',
  properties: { count, resource_def },
});
const outputsOf = (values: Record<string, unknown[]>): object => ({
  outputs: Object.fromEntries(Object.entries(values).map(([name, path]) => [name, { value: { get_attr: path } }])),
});

test("an index after an attribute selects from each member's value, and a nested group passes it on", async () => {
  await using world = await createWorld({ sandbox: true });
  const lists = group(2, value(['a%index%', ['b%index%']]));
  const outputs = outputsOf({
    first: ['lists', 'value', 0],
    last: ['lists', 'value', -1, 0],
    beyond: ['lists', 'value', 2],
    byName: ['lists', 'attributes', 'value', 0],
    nested: ['groups', 'value', 1],
  });
  await world.up('s', hot({ lists, groups: group(1, group(2, value(['x', 'y']))) }, outputs));
  expect(await world.outputs('s')).toEqual({
    first: ['a0', 'a1'],
    last: ['b0', 'b1'],
    beyond: [null, null],
    byName: { 0: 'a0', 1: 'a1' },
    nested: [['y', 'y']],
  });
});

const PEERS = Array.from({ length: 200 }, (_, index) => `10.0.0.${index}`);
const SCRIPT = 'echo hello\n'.repeat(300);

test('events store a large value that they repeat once, and still show it', async () => {
  await using world = await createWorld({ sandbox: true });
  const { id } = await world.up('s', hot({ members: group(12, value({ own: '%index%', PEERS, scripts: [SCRIPT] })) }));
  const stored = JSON.stringify(await world.store.listEvents({ rootId: id }));
  expect([stored.split('10.0.0.199').length - 1, stored.split(JSON.stringify(SCRIPT)).length - 1]).toEqual([1, 1]);
  const events = await world.stacks.events('s', { nestedDepth: 1, resourceNames: ['7'] });
  const properties = { value: { own: '7', PEERS, scripts: [SCRIPT] } };
  expect(events.map(({ resource_properties }) => resource_properties)).toEqual([properties, properties]);
});
