import { expect, test, vi } from 'vitest';
import { SHARED_VALUE } from '../../src/store/contracts/shared-values.ts';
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

test('a large value that every member has is stored once, and goes when nothing has it', async () => {
  await using world = await createWorld({ sandbox: true });
  const member = hot({ inner: value({ get_param: 'given' }) }, { parameters: { given: { type: 'json' } } });
  const files = { 'member.yaml': member };
  const template = (peers: readonly string[]): object =>
    hot({ members: group(12, { type: 'member.yaml', properties: { given: { own: '%index%', peers, SCRIPT } } }) });
  const { id: rootId } = await world.up('s', template(PEERS), { files });
  const stored = async (): Promise<string[]> =>
    (await world.store.listDocuments({ kind: SHARED_VALUE, rootId })).map(({ body }) =>
      String(body.value).slice(0, 10),
    );
  expect((await stored()).sort()).toEqual(['echo hello', 'l,10.0.0.0']);
  const definitions = JSON.stringify(await world.store.listDocuments({ kind: 'child-definition', rootId }));
  expect(definitions.length).toBeLessThan(12 * SCRIPT.length * 2);

  const { changes } = await world.plan('s', template(PEERS), { files });
  expect(changes.filter(({ action }) => action !== 'keep')).toEqual([]);
  const peers = PEERS.toReversed();
  await world.up('s', template(peers), { files });
  expect((await stored()).sort()).toEqual(['echo hello', 'l,10.0.0.1']);
  const inner = (await world.stacks.resources('s', { nestedDepth: 2 })).find(
    ({ path }) => path.join() === 'members,11,inner',
  );
  const { properties } = await world.stacks.resource(inner?.stack_id as string, 'inner');
  expect(properties).toEqual({ value: { own: '11', peers, SCRIPT } });
  await world.down('s');
  expect(await stored()).toEqual([]);
});

test('what a batch of a rolling update writes does not grow with the group', async () => {
  const written = async (count: number): Promise<number> => {
    await using world = await createWorld({ sandbox: true });
    const template = (version: string): object =>
      hot({ group: { ...group(count, value(version)), update_policy: { rolling_update: { max_batch_size: 2 } } } });
    await world.up('s', template('old'));
    const commit = vi.spyOn(world.store, 'commit');
    await world.up('s', template('new'));
    return JSON.stringify(commit.mock.calls).length;
  };
  expect((await written(100)) / (await written(10))).toBeLessThan(10);
});
