import { describe, expect, test } from 'vitest';
import { VirtualClock } from '../../../src/runtime/virtual-clock.ts';
import { NameTakenError, ReservedError, StackLimitError } from '../../../src/store/contracts/store.ts';
import { BACKENDS, createTestState } from '../../support/store.ts';
import { ids, instance, leasedRoot, stack } from '../records.ts';

describe.each(BACKENDS)('on %s', (backend) => {
  test('racing creates never pass the limit, which counts only live roots of the project', async () => {
    await using state = await createTestState(backend);
    const clock = new VirtualClock();
    const store = await state.open(clock);
    await store.createRoot(stack('elsewhere', { projectId: 'other' }));
    await store.createRoot(stack('deleted', { deletedAt: 1 }));
    await store.createRoot(stack('first'), { stacks: [stack('nested', { rootId: 'first', parentId: 'first' })] });
    const rivals = await Promise.all([1, 2, 3, 4].map(() => state.open(clock)));

    const outcomes = await Promise.allSettled(
      rivals.map((rival, n) =>
        rival.createRoot(
          stack(`s${n}`),
          { instances: [instance(`i${n}`, { rootId: `s${n}`, stackId: `s${n}` })] },
          { maxStacks: 3 },
        ),
      ),
    );

    const refusal = { status: 'rejected', reason: expect.any(StackLimitError) };
    expect(outcomes.filter(({ status }) => status === 'rejected')).toEqual([refusal, refusal]);
    expect(await store.countStacks({ scope: { projectId: 'demo' } })).toBe(3);
    expect(await store.listInstances({})).toHaveLength(2);
    await expect(store.createRoot(stack('again', { name: 'first' }), {}, { maxStacks: 3 })).rejects.toThrow(
      NameTakenError,
    );
  });

  test('one of several racing roots gets a key', async () => {
    await using state = await createTestState(backend);
    const clock = new VirtualClock();
    const rivals = await Promise.all([1, 2, 3, 4].map(() => state.open(clock)));

    const outcomes = await Promise.allSettled(
      rivals.map((rival, n) => rival.createRoot(stack(`s${n}`), { reserve: [`own${n}`, 'volume'] })),
    );

    const stored = await ids((await state.open(clock)).listStacks({}));
    expect(stored).toHaveLength(1);
    const refusal = { reason: { name: 'ReservedError', key: 'volume', rootId: stored[0] } };
    expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([refusal, refusal, refusal]);
  });

  test('a commit that wants a reserved key writes nothing and fails alone', async () => {
    await using state = await createTestState(backend);
    const store = await state.open(new VirtualClock());
    const [owner, rival] = [await leasedRoot(store), await leasedRoot(store, 'rival')];
    await store.commit(owner, { reserve: ['volume'] });
    await store.commit(rival, { reserve: ['port'] });

    const outcomes = await Promise.allSettled([
      store.commit(rival, {
        releaseReservations: true,
        reserve: ['free', 'volume'],
        instances: [instance('refused', { rootId: 'rival' })],
      }),
      store.commit(owner, { reserve: ['volume', 'volume'], instances: [instance('kept')] }),
    ]);

    expect(outcomes).toMatchObject([{ reason: { key: 'volume', rootId: 'root' } }, { status: 'fulfilled' }]);
    expect(await ids(store.listInstances({}))).toEqual(['kept']);
    await store.commit(owner, { reserve: ['free'] });
    await expect(store.commit(owner, { reserve: ['port'] })).rejects.toThrow(ReservedError);
  });

  test('a key is free again once it is released or its root is purged', async () => {
    await using state = await createTestState(backend);
    const store = await state.open(new VirtualClock());
    const [owner, rival] = [await leasedRoot(store), await leasedRoot(store, 'rival')];
    await store.createRoot(stack('deleted', { deletedAt: 1 }), { reserve: ['purged'] });
    await store.commit(owner, { reserve: ['released', 'kept'] });

    await store.commit(owner, { releaseReservations: true, reserve: ['kept'] });
    await store.purge({ deletedStacks: 2 });

    await store.commit(rival, { reserve: ['released', 'purged'] });
    await expect(store.commit(rival, { reserve: ['kept'] })).rejects.toThrow(ReservedError);
  });

  test('instances are found by several physical ids at once', async () => {
    await using state = await createTestState(backend);
    const store = await state.open(new VirtualClock());
    await store.createRoot(stack('root'), { instances: ['a', 'b', 'c'].map((id) => instance(id, { physicalId: id })) });

    expect(await ids(store.listInstances({ physicalIds: ['c', 'a', 'unknown'] }))).toEqual(['a', 'c']);
    expect(await ids(store.listInstances({ physicalIds: ['c', 'a'], limit: 1 }))).toEqual(['a']);
    expect(await store.listInstances({ physicalIds: [] })).toEqual([]);
  });
});
