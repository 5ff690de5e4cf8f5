import { describe, expect, test, vi } from 'vitest';
import { VirtualClock } from '../../../src/runtime/virtual-clock.ts';
import { LeaseLostError, type LeaseToken } from '../../../src/store/contracts/store.ts';
import { BACKENDS, createTestState } from '../../support/store.ts';
import { document, event, ids, instance, LEASE, leasedRoot } from '../records.ts';

describe.each(BACKENDS)('on %s', (backend) => {
  test('one of several rivals gets a root, and the next only when the lease has run out', async () => {
    await using state = await createTestState(backend);
    const clock = new VirtualClock();
    const stores = await Promise.all([1, 2, 3].map(() => state.open(clock)));
    const race = async () => (await Promise.all(stores.map((one) => one.acquire('root', LEASE)))).filter(Boolean);

    expect(await race()).toEqual([{ rootId: 'root', epoch: 1 }]);
    await clock.sleep(LEASE - 1);
    expect(await race()).toEqual([]);
    await clock.sleep(1);
    expect(await race()).toEqual([{ rootId: 'root', epoch: 2 }]);
  });

  test('a worker that was overtaken can neither write, renew nor release, and fails alone', async () => {
    await using state = await createTestState(backend);
    const clock = new VirtualClock();
    const [frozen, rival] = [await state.open(clock), await state.open(clock)];
    const lost = await leasedRoot(frozen);
    const kept = await leasedRoot(frozen, 'other');
    await clock.sleep(LEASE);
    expect(await frozen.renew(kept, LEASE)).toBe(true);
    await rival.acquire('root', LEASE);

    const outcomes = await Promise.allSettled([
      frozen.commit(lost, { instances: [instance('stale')], events: [event('stale')] }),
      frozen.commit(kept, { instances: [instance('fresh', { rootId: 'other' })] }),
    ]);

    expect(outcomes).toMatchObject([{ reason: expect.any(LeaseLostError) }, { status: 'fulfilled' }]);
    expect(await ids(rival.listInstances({}))).toEqual(['fresh']);
    expect(await rival.listEvents({ rootId: 'root' })).toEqual([]);
    expect(await frozen.renew(lost, LEASE)).toBe(false);
    await frozen.release(lost);
    expect(await rival.isLeased('root')).toBe(true);
    expect(await rival.acquire('other', LEASE)).toBeUndefined();
  });

  test.each(['nobody', 'a worker that came and went', 'one whose lease had expired'])(
    'a new worker reads all that was written since the plan was read, by %s',
    async (writer) => {
      await using state = await createTestState(backend);
      const clock = new VirtualClock();
      const [store, other] = [await state.open(clock), await state.open(clock)];
      const first = await leasedRoot(other);
      await other.commit(first, { instances: Array.from({ length: 100 }, (_, index) => instance(`r${index}`)) });
      const hasExpired = writer === 'one whose lease had expired';
      await (hasExpired ? clock.sleep(LEASE) : other.release(first));
      const count = async (): Promise<number> => (await store.listInstances({ rootId: 'root' })).length;
      expect(await count()).toBe(100);
      if (writer !== 'nobody') {
        const lease = hasExpired ? first : ((await other.acquire('root', LEASE)) as LeaseToken);
        await other.commit(lease, { removedInstances: ['r0'] });
        if (!hasExpired) await other.release(lease);
      }
      const lease = (await store.acquire('root', LEASE)) as LeaseToken;
      expect(await count()).toBe(writer === 'nobody' ? 100 : 99);
      await store.commit(lease, { removedInstances: ['r0', 'r1'] });
      expect(await count()).toBe(98);
    },
  );

  test('writes made together apply in their order', async () => {
    await using state = await createTestState(backend);
    const store = await state.open(new VirtualClock());
    const lease = await leasedRoot(store);

    const outcomes = await Promise.allSettled([
      store.commit(lease, { instances: ['a', 'b', 'c'].map((id) => instance(id)), events: [event('1')] }),
      store.commit(lease, { removedInstances: ['b', 'c'], documents: [document('d')], events: [event('2')] }),
      store.commit(lease, { instances: [instance('c'), instance('a', { status: 'FAILED' })] }),
      store.commit(lease, { removedDocuments: [{ kind: 'config', id: 'd' }] }),
      store.release(lease),
      store.commit(lease, { events: [event('too late')] }),
    ]);

    expect(outcomes.map(({ status }) => status === 'fulfilled')).toEqual([true, true, true, true, true, false]);
    expect(await store.listInstances({})).toEqual([instance('a', { status: 'FAILED' }), instance('c')]);
    expect(await ids(store.listEvents({ rootId: 'root' }))).toEqual(['1', '2']);
    expect(await store.countDocuments({ kind: 'config' })).toBe(0);
  });

  test('a faulty write leaves nothing of itself and spares its neighbours', async () => {
    await using state = await createTestState(backend);
    const store = await state.open(new VirtualClock());
    const lease = await leasedRoot(store);

    const outcomes = await Promise.allSettled([
      store.commit(lease, {
        instances: [instance('half')],
        events: [event('bad', { properties: { unstorable: 1n as never } })],
      }),
      store.commit(lease, { instances: [instance('whole')] }),
    ]);

    expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
    expect(await ids(store.listInstances({}))).toEqual(['whole']);
  });

  test('a commit of thousands of records keeps their order', async () => {
    await using state = await createTestState(backend);
    const store = await state.open(new VirtualClock());
    const names = Array.from({ length: 2_345 }, (_, number) => `r${(number * 7919) % 2_345}`);
    await store.commit(await leasedRoot(store), {
      instances: names.map((name) => instance(name)),
      events: names.map((name) => event(name)),
    });
    expect(await ids(store.listInstances({ rootId: 'root' }))).toEqual(names);
    expect(await ids(store.listEvents({ rootId: 'root' }))).toEqual(names);
  });

  test('a root is unleased work while it is unfinished or has messages, and no worker has it', async () => {
    await using state = await createTestState(backend);
    const clock = new VirtualClock();
    const store = await state.open(clock);
    await leasedRoot(store, 'busy', { unfinished: true });
    const idle = await leasedRoot(store, 'idle');
    const first = await store.post('idle', { signal: 1 });
    const second = await store.post('idle', { signal: 2 });
    expect(await store.listUnleasedWork()).toEqual([]);

    await store.commit(idle, { acknowledged: [first] });
    await store.release(idle);
    expect(await store.inbox('idle')).toEqual([{ id: second, body: { signal: 2 } }]);
    expect(await store.listUnleasedWork()).toEqual(['idle']);
    await clock.sleep(LEASE);
    expect(await store.listUnleasedWork()).toEqual(['busy', 'idle']);
  });

  test('subscribers hear of writes and messages, on PostgreSQL those of other stores too', async () => {
    await using state = await createTestState(backend);
    const clock = new VirtualClock();
    const listening = await state.open(clock);
    const writing = backend === 'postgres' ? await state.open(clock) : listening;
    const heard = new Set<string>();
    const stop = listening.subscribe((rootId, what) => heard.add(`${rootId} ${what}`));
    const lease = await leasedRoot(writing);

    await vi.waitFor(async () => {
      await Promise.all([writing.commit(lease, {}), writing.post('root', {})]);
      expect([...heard].sort()).toEqual(['root inbox', 'root state']);
    }, 20_000);
    stop();
    await listening.post('unheard', {});
    expect(heard.size).toBe(2);
  });

  test('closing finishes the writes under way and refuses later ones', async () => {
    await using state = await createTestState(backend);
    const clock = new VirtualClock();
    const store = await state.open(clock);
    await Promise.all([store.putDocument(document('last')), store.close()]);

    await expect(store.putDocument(document('late'))).rejects.toThrow('has been closed');
    await expect(store.ping()).rejects.toThrow('has been closed');
    expect(await ids((await state.open(clock)).listDocuments({ kind: 'config' }))).toEqual(['last']);
  });
});
