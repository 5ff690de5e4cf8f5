import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { VirtualClock } from '../../../src/runtime/virtual-clock.ts';
import { NameTakenError, type StackQuery, type Store } from '../../../src/store/contracts/store.ts';
import { BACKENDS, openTestStore } from '../../support/store.ts';
import { document, event, ids, instance, leasedRoot, stack } from '../records.ts';

describe.each(BACKENDS)('on %s', (backend) => {
  let store: Store;
  beforeEach(async () => {
    store = await openTestStore(new VirtualClock(), backend);
  });
  afterEach(() => store.close());

  const find = (query: StackQuery): Promise<string[]> => ids(store.listStacks({ direction: 'asc', ...query }));

  test('records come back as they were written', async () => {
    const body = JSON.parse('{"__proto__": {"a": 1}, "text": "é\\u0000\\ud800😀", "list": [1.5, null]}');
    const root = stack('root', { tags: ['a,b', 'new\nline'], updatedAt: 2_000_000_000_000, unfinished: true, body });
    const changes = {
      instances: [instance('i', { physicalId: 'p'.repeat(20_000), body })],
      events: [event('e', { physicalId: 'p', properties: body })],
      documents: [document('d', { rootId: 'root', key: 'k', body })],
    };
    await store.createRoot(root, changes);

    expect(await store.getStack('root')).toEqual(root);
    expect(await store.listInstances({ physicalId: 'p'.repeat(20_000) })).toEqual(changes.instances);
    expect(await store.listEvents({ rootId: 'root' })).toEqual([
      { ...changes.events[0], sequence: expect.any(Number) },
    ]);
    expect(await store.getDocument('config', 'd')).toEqual(changes.documents[0]);
    expect(await store.getStack('no\0such')).toBeUndefined();
  });

  test('a name is taken only by a living root of the same cloud, region and project', async () => {
    const lease = await leasedRoot(store, 'first', { name: 'web' });
    const twin = store.createRoot(stack('twin', { name: 'web' }), { instances: [instance('i')] });
    await expect(twin).rejects.toThrow(NameTakenError);
    expect(await store.listInstances({})).toEqual([]);

    await store.createRoot(stack('other-project', { name: 'web', projectId: 'other' }));
    await store.createRoot(stack('other-region', { name: 'web', region: 'two' }));
    await store.commit(lease, { stacks: [stack('first', { name: 'web', deletedAt: 5 })] });
    await store.createRoot(stack('second', { name: 'web' }));

    expect(await find({ names: ['web'], scope: { projectId: 'demo', region: 'one' } })).toEqual(['second']);
  });

  test('stacks are filtered by every field', async () => {
    const child = stack('child', { rootId: 'a', parentId: 'a' });
    await store.createRoot(stack('a', { tags: ['x', 'y'], status: 'FAILED' }), { stacks: [child] });
    await store.createRoot(stack('b', { tags: ['x'], action: 'UPDATE', userName: 'eve' }));
    await store.createRoot(stack('c', { tags: ['xy', '%'] }));
    await store.createRoot(stack('gone', { deletedAt: 1 }));

    expect(await find({})).toEqual(['a', 'b', 'c']);
    expect(await find({ includeDeleted: true, includeNested: true })).toEqual(['a', 'child', 'b', 'c', 'gone']);
    expect(await find({ rootId: 'a', includeNested: true, scope: { projectId: 'demo' } })).toEqual(['a', 'child']);
    expect(await find({ ids: ['a'], scope: { projectId: 'other' } })).toEqual([]);
    expect(await find({ parentIds: ['a'] })).toEqual(['child']);
    expect(await find({ ids: [] })).toEqual([]);
    expect(await find({ statuses: ['FAILED', 'IN_PROGRESS'] })).toEqual(['a']);
    expect(await find({ actions: ['UPDATE'], userNames: ['eve'] })).toEqual(['b']);
    expect(await find({ tags: { all: ['x', 'y'] } })).toEqual(['a']);
    expect(await find({ tags: { any: ['y', '%'] } })).toEqual(['a', 'c']);
    expect(await find({ tags: { notAll: ['x', 'y'] } })).toEqual(['b', 'c']);
    expect(await find({ tags: { notAny: ['x', 'y'] } })).toEqual(['c']);
    expect(await store.countStacks({ tags: { any: ['x'] }, limit: 1 })).toBe(2);
  });

  test('pages of stacks join up in every order, ties included', async () => {
    const names = ['b', 'B', 'a', 'd', 'c'];
    for (const [at, name] of names.entries()) {
      await store.createRoot(stack(name, { createdAt: at >> 1, updatedAt: at % 2 ? 9 - at : undefined }));
    }
    const paged = async (query: StackQuery, marker?: string): Promise<string[]> => {
      const page = await ids(store.listStacks({ ...query, marker, limit: 2 }));
      return page.length === 0 ? [] : [...page, ...(await paged(query, page.at(-1)))];
    };

    expect(await paged({})).toEqual(names.toReversed());
    expect(await paged({ sort: ['name'], direction: 'asc' })).toEqual(['B', 'a', 'b', 'c', 'd']);
    expect(await paged({ sort: ['status', 'updatedAt'], direction: 'asc' })).toEqual(['b', 'a', 'c', 'd', 'B']);
  });

  test('events are filtered, sorted and paged within their root', async () => {
    const events = [
      event('1', { resourceType: 'B' }),
      event('2', { resourceType: 'A', stackId: 'child', status: 'FAILED' }),
      event('3', { resourceType: 'B', resourceName: 'db', action: 'DELETE' }),
      event('4', { rootId: 'elsewhere' }),
    ];
    await store.createRoot(stack('root'), { events });
    const list = (query: object): Promise<string[]> => ids(store.listEvents({ rootId: 'root', ...query }));
    const [first] = await store.listEvents({ rootId: 'root', limit: 1 });

    expect(await list({ afterSequence: first?.sequence })).toEqual(['2', '3']);
    expect(await list({ stackIds: ['root'], direction: 'desc' })).toEqual(['3', '1']);
    expect(await list({ sort: 'resourceType', marker: '2', limit: 1 })).toEqual(['1']);
    expect(await list({ statuses: ['FAILED'], resourceTypes: ['A'] })).toEqual(['2']);
    expect(await list({ resourceNames: ['db'], actions: ['DELETE'], ids: ['3', '4'] })).toEqual(['3']);
  });

  test('documents are found by kind, project, root and key, oldest first', async () => {
    await store.putDocument(document('new', { createdAt: 9, key: 'server' }));
    await store.putDocument(document('old', { rootId: 'root' }));
    await store.putDocument(document('old', { kind: 'snapshot', projectId: 'other' }));

    expect(await ids(store.listDocuments({ kind: 'config' }))).toEqual(['old', 'new']);
    expect(await ids(store.listDocuments({ kind: 'config', marker: 'old' }))).toEqual(['new']);
    expect(await ids(store.listDocuments({ kind: 'config', key: 'server' }))).toEqual(['new']);
    expect(await ids(store.listDocuments({ kind: 'config', rootId: 'root' }))).toEqual(['old']);
    expect(await store.countDocuments({ kind: 'snapshot', projectId: 'demo' })).toBe(0);

    await store.deleteDocument('config', 'old');
    expect(await store.getDocument('config', 'old')).toBeUndefined();
    expect(await store.getDocument('snapshot', 'old')).toBeDefined();
  });

  test('a list of values may be longer than the limit on SQL parameters', async () => {
    await store.createRoot(stack('root'), { instances: [instance('i', { stackId: 's69999' })] });
    const stackIds = Array.from({ length: 70_000 }, (_, number) => `s${number}`);
    expect(await ids(store.listInstances({ stackIds }))).toEqual(['i']);
  });

  test('purging removes old deleted stacks with all that is theirs, and old events', async () => {
    const own = (rootId: string) => ({
      instances: [instance(`${rootId}-i`, { rootId, stackId: rootId })],
      events: [event(`${rootId}-e`, { rootId, stackId: rootId, time: 50 })],
      documents: [document(`${rootId}-d`, { rootId })],
    });
    await store.createRoot(stack('old', { deletedAt: 10 }), own('old'));
    await store.createRoot(stack('recent', { deletedAt: 30 }), own('recent'));
    await store.createRoot(stack('alive'), {
      ...own('alive'),
      stacks: [stack('child', { rootId: 'alive', parentId: 'alive', deletedAt: 10 })],
    });
    await store.post('old', {});

    expect(await store.purge({ deletedStacks: 20 })).toEqual({ stacks: 2, events: 1 });
    expect(await find({ includeDeleted: true, includeNested: true })).toEqual(['recent', 'alive']);
    expect(await ids(store.listInstances({}))).toEqual(['recent-i', 'alive-i']);
    expect(await ids(store.listDocuments({ kind: 'config' }))).toEqual(['recent-d', 'alive-d']);
    expect(await store.listUnleasedWork()).toEqual([]);
    expect(await store.purge({ events: 50 })).toEqual({ stacks: 0, events: 0 });
    expect(await store.purge({ events: 51 })).toEqual({ stacks: 0, events: 2 });
  });
});
