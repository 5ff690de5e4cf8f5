import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { systemClock as clock } from '../../../src/runtime/clock.ts';
import type { Store } from '../../../src/store/contracts/store.ts';
import { copyState, rotateKey } from '../../../src/store/maintenance.ts';
import { BACKENDS, createTestState } from '../../support/store.ts';
import { document, event, ids, instance, LEASE, leasedRoot, stack } from '../records.ts';

async function fill(store: Store): Promise<void> {
  const body = { password: 'hunter2' };
  await store.commit(await leasedRoot(store, 'root', { body, unfinished: true }), {
    instances: Array.from({ length: 1_100 }, (_, number) => instance(`i${number}`, { body })),
    events: [event('first'), event('second')],
    documents: [document('d', { body })],
    reserve: ['volume'],
  });
  await store.post('root', body);
}

function contents(store: Store): Promise<unknown[]> {
  return Promise.all([
    store.listStacks({}),
    store.listInstances({}),
    store.listEvents({ rootId: 'root' }),
    store.listDocuments({ kind: 'config' }),
    store.inbox('root'),
    store.signingKey(),
  ]);
}

describe.each(BACKENDS)('on %s', (backend) => {
  test('a SQLite state in use is copied whole, and work carries on in the copy', async () => {
    await using source = await createTestState('sqlite');
    await using target = await createTestState(backend);
    const original = await source.open(clock);
    await fill(original);

    const { counts } = await copyState({ location: source.location, env: target.env, clock }, target.location);

    const copy = await target.open(clock, { keyFile: source.keyFile });
    expect(counts).toMatchObject({ stacks: 1, instances: 1_100, events: 2 });
    expect(await contents(copy)).toEqual(await contents(original));
    expect(await copy.listUnleasedWork()).toEqual(['root']);
    await expect(copy.createRoot(stack('rival'), { reserve: ['volume'] })).rejects.toMatchObject({ rootId: 'root' });
    const lease = (await copy.acquire('root', LEASE)) ?? expect.unreachable();
    await copy.commit(lease, { events: [event('third')] });
    expect(await ids(copy.listEvents({ rootId: 'root' }))).toEqual(['first', 'second', 'third']);
  });

  test('a backup restores into an empty state, and never over stacks', async () => {
    await using state = await createTestState(backend);
    await using empty = await createTestState(backend);
    const store = await state.open(clock);
    await fill(store);
    const saved = await contents(store);
    const { keyFile } = state;
    const backup = { location: join(state.folder, 'backup.db'), keyFile, env: state.env, clock };
    await copyState({ ...state, clock }, backup.location);
    await store.createRoot(stack('later'));

    await expect(copyState(backup, state.location)).rejects.toThrow('already holds stacks');
    await expect(copyState({ ...backup, key: 'ab'.repeat(32) }, empty.location)).rejects.toThrow('another key');
    await copyState({ ...backup, env: empty.env }, empty.location);

    expect(await store.countStacks({})).toBe(2);
    expect(await contents(await empty.open(clock, { keyFile }))).toEqual(saved);
  });

  test('a state that is not there is neither copied nor made', async () => {
    await using state = await createTestState('sqlite');
    const target = join(state.folder, 'copy.db');
    await expect(copyState({ location: state.location, clock }, target)).rejects.toThrow('There is no state');
    expect([existsSync(state.location), existsSync(target)]).toEqual([false, false]);
  });

  test('after rotation the new key alone reads everything, and a running store follows it', async () => {
    await using state = await createTestState(backend);
    const running = await state.open(clock);
    await fill(running);
    const before = await contents(running);
    const options = { ...state, clock };

    // A bucket's keys are made by the user.
    const madeKey = backend !== 's3';
    if (!madeKey) writeFileSync(state.keyFile, `${'cd'.repeat(32)}\n${readFileSync(state.keyFile)}`);

    expect(await rotateKey(options)).toEqual({ madeKey, reencrypted: 1_104, damaged: 0 });

    const [fresh, retired] = readFileSync(state.keyFile, 'utf8').split('\n');
    expect(await contents(await state.open(clock, { key: fresh }))).toEqual(before);
    await expect(state.open(clock, { key: retired })).rejects.toThrow('another key');
    expect(await contents(running)).toEqual(before);
    await running.putDocument(document('after'));
    expect(await rotateKey(options, { newKey: false })).toEqual({ madeKey: false, reencrypted: 0, damaged: 0 });
  });

  test('keys that are given directly are rotated by putting a new one first', async () => {
    await using state = await createTestState(backend);
    const [old, fresh] = ['ab'.repeat(32), 'cd'.repeat(32)];
    await (await state.open(clock, { key: old })).putDocument(document('d'));

    const rotation = await rotateKey({ ...state, key: `${fresh},${old}`, clock });

    expect(rotation).toEqual({ madeKey: false, reencrypted: 2, damaged: 0 });
    expect(await (await state.open(clock, { key: fresh })).getDocument('config', 'd')).toEqual(document('d'));
  });
});
