import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { type Changes, type LeaseToken, type Store, StoreError } from '../../src/store/contracts/store.ts';
import { BucketBackend } from '../../src/store/s3/bucket-backend.ts';
import { MemoryBucket } from '../support/bucket.ts';
import { openMemoryBucketStore, openTestStore } from '../support/store.ts';
import { hot, World } from '../support/world.ts';
import { document, event, ids, instance, LEASE, leasedRoot, stack } from './records.ts';

/** Several processes' connections to one bucket, in virtual time. */
function sharedBucket() {
  const clock = new VirtualClock();
  const { objects } = new MemoryBucket();
  const connect = async () => {
    const bucket = new MemoryBucket(objects);
    return { bucket, store: await openMemoryBucketStore(clock, bucket) };
  };
  return { clock, objects, connect };
}

function worldOn(clock: VirtualClock, store: Store): World {
  const sandbox = new Sandbox({ clock, random: seededRandom(2) });
  const config = cloudConfigFromEntry(sandbox.credentials());
  return new World({ clock, random: seededRandom(1), config, transport: sandbox.transport, sandbox }, store, {});
}

test.each([1, 2, 3])('twenty racing runners make one stack, and never two owners (seed %i)', async (seed) => {
  const { clock, connect } = sharedBucket();
  const random = seededRandom(seed);
  const created: string[] = [];
  const committed: number[] = [];
  const run = async (_: unknown, number: number): Promise<void> => {
    const { bucket, store } = await connect();
    // Now and then a runner freezes for longer than its lease, between any two requests.
    bucket.onRequest = () => clock.sleep(random.below(30) === 0 ? LEASE + 1_000 : random.below(100));
    await store.createRoot(stack(`root-${number}`, { name: 'web' })).then(
      () => created.push(`root-${number}`),
      (error: Error) => expect(error.name).toBe('NameTakenError'),
    );
    const [{ id: rootId } = expect.unreachable()] = await store.listStacks({
      names: ['web'],
      scope: { projectId: 'demo' },
    });
    let lease: LeaseToken | undefined;
    for (; !lease; await clock.sleep(250)) lease = await store.acquire(rootId, LEASE);
    const count = (await store.listEvents({ rootId })).length;
    await store.commit(lease, { events: [event(String(count), { rootId })] }).then(
      () => committed.push(count),
      (error: Error) => expect(error.name).toBe('LeaseLostError'),
    );
    await store.release(lease);
  };

  await Promise.all(Array.from({ length: 20 }, run));

  // Two owners at once would have counted the same number of events.
  const inOrder = committed.map((_, index) => String(index));
  expect(created).toHaveLength(1);
  expect(committed.length).toBeGreaterThan(10);
  expect(await ids((await connect()).store.listEvents({ rootId: created[0] as string }))).toEqual(inOrder);
});

test.each(['killed', 'frozen'])(
  'a create that is %s before any request leaves each key with one owner',
  async (fate) => {
    const create = (store: Store, id: string, name: string) =>
      store.createRoot(stack(id, { name }), { reserve: ['volume', 'port'] }).catch(() => undefined);
    for (const rivalName of ['web', 'other']) {
      for (let before = 0, isReached = true; isReached; before++) {
        const { clock, connect } = sharedBucket();
        const [first, rival] = [await connect(), await connect()];
        let requests = 0;
        first.bucket.onRequest = async () => {
          const number = requests++;
          if (fate === 'killed' && number >= before) throw new StoreError('killed');
          if (number === before) await clock.sleep(60_000);
        };

        await Promise.all([
          create(first.store, 'first', 'web'),
          clock.sleep(1).then(() => create(rival.store, 'rival', rivalName)),
        ]);

        isReached = requests > before;
        expect(await ids(rival.store.listStacks({}))).toEqual([isReached ? 'rival' : 'first']);
      }
    }
  },
);

test('large random commits read back from another process as they do from SQLite, also after purging', async () => {
  const { clock, objects, connect } = sharedBucket();
  const random = seededRandom(1);
  const [writer, reader, sqlite] = [await connect(), await connect(), await openTestStore(clock, 'sqlite')];
  const leases = [await leasedRoot(writer.store), await leasedRoot(sqlite)] as const;
  const some = <T>(make: (id: string) => T): T[] =>
    [...new Set(Array.from({ length: random.below(12) }, () => `n${random.below(60)}`))].map(make);
  const body = () => ({ text: 'x'.repeat(random.below(2) * random.below(20_000)) });
  const everything = async (store: Store) => [
    await store.listStacks({ rootId: 'root', includeNested: true, includeDeleted: true }),
    await store.listStacks({ names: ['n1', 'n2', 'n3'], scope: { projectId: 'demo' }, includeNested: true }),
    await store.getStack('n4'),
    await store.listInstances({ rootId: 'root' }),
    await store.listDocuments({ kind: 'config', key: 'k1' }),
    await store.getDocument('config', 'n5'),
    await store.listEvents({ rootId: 'root' }),
    await store.listEvents({ rootId: 'root', afterSequence: 70, limit: 30 }),
    await store.listEvents({ rootId: 'root', direction: 'desc', limit: 50, resourceNames: ['n6', 'n7'] }),
  ];

  for (let round = 0; round < 40; round++) {
    const changes: Changes = {
      stacks: some((id) => stack(id, { rootId: 'root', parentId: 'root', deletedAt: random.below(3) || undefined })),
      instances: some((id) => instance(id, { stackId: id, body: body() })),
      removedInstances: some(String),
      documents: some((id) => document(id, { rootId: 'root', key: `k${random.below(3)}`, body: body() })),
      removedDocuments: some((id) => ({ kind: 'config', id })),
      events: some((id) => event(round + id, { stackId: id, resourceName: id, time: round, properties: body() })),
    };
    await Promise.all([writer.store.commit(leases[0], changes), sqlite.commit(leases[1], changes)]);
    if (round % 8 === 7) expect(await everything(reader.store)).toEqual(await everything(sqlite));
  }
  for (const part of ['segments', 'documents', 'events']) expect([...objects.keys()].join()).toContain(`/${part}/`);

  const cutoffs = { deletedStacks: 2, events: 15 };
  expect(await reader.store.purge(cutoffs)).toEqual(await sqlite.purge(cutoffs));
  expect(await everything(reader.store)).toEqual(await everything(sqlite));

  await writer.store.commit(leases[0], { stacks: [stack('root', { deletedAt: 1 })] });
  await writer.store.post('root', {});
  await reader.store.purge(cutoffs);
  expect([...objects.keys()].filter((key) => key.includes('root'))).toEqual([]);
  await expect(writer.store.commit(leases[0], {})).rejects.toThrow('taken over');
  await sqlite.close();
});

test('an update makes no more requests after other stacks and a long history have piled up', async () => {
  const { clock, connect } = sharedBucket();
  const valued = (value: number) => hot({ value: { type: 'OS::Heat::Value', properties: { value } } });
  const { store, bucket } = await connect();
  await using world = worldOn(clock, store);
  const requestsOfUpdate = async (value: number): Promise<number> => {
    let requests = 0;
    bucket.onRequest = (method) => (requests += method === 'DELETE' ? 0 : 1);
    await world.up('web', valued(value));
    return requests;
  };
  await world.up('web', valued(0));
  const atFirst = await requestsOfUpdate(1);

  for (let number = 2; number < 20; number++) {
    await world.up(`other-${number}`, valued(number));
    await world.up('web', valued(number));
  }

  // One more request may archive events.
  expect(await requestsOfUpdate(99)).toBeLessThanOrEqual(atFirst + 1);
});

test('with 50 ms to the bucket, the server example waits less than 2 s longer than on SQLite', async () => {
  const example = readFileSync(new URL('../../examples/server-with-volume.yaml', import.meta.url), 'utf8');
  const virtualTimeOf = async (open: (clock: VirtualClock) => Promise<Store>): Promise<number> => {
    const clock = new VirtualClock();
    const start = clock.now();
    await using world = worldOn(clock, await open(clock));
    await world.up('demo', example);
    return clock.now() - start;
  };
  const bucket = new MemoryBucket();

  const inBucket = await virtualTimeOf((clock) => {
    bucket.onRequest = () => clock.sleep(50);
    return openMemoryBucketStore(clock, bucket);
  });

  expect(inBucket - (await virtualTimeOf((clock) => openTestStore(clock, 'sqlite')))).toBeLessThan(2_000);
});

test('a damaged object is named, and the other stacks are still listed and worked on', async () => {
  const { clock, objects, connect } = sharedBucket();
  const { store: writer, bucket } = await connect();
  for (const id of ['good', 'bad']) await writer.createRoot(stack(id, { unfinished: true }));
  await bucket.put('heads/bad', objects.get('heads/bad')?.body.subarray(0, -9) as Buffer);
  const { store } = await connect();
  const problems: string[] = [];

  await new BucketBackend(bucket, clock).readAll(
    () => undefined,
    (problem) => problems.push(problem),
  );

  expect(problems).toEqual(['The object s3://memory/heads/bad is damaged.']);
  expect(await store.listStacks({ includeDamaged: true })).toMatchObject([
    { id: 'good' },
    { id: 'bad', damage: expect.stringContaining('damaged') },
  ]);
  expect(await store.listUnleasedWork()).toEqual(['good']);
  await expect(store.createRoot(stack('again', { name: 'bad' }))).rejects.toThrow('heads/bad is damaged');
  await bucket.delete('brazier-state');
  await expect(connect()).rejects.toThrow('brazier-state is missing');
});

test('a copy that was interrupted cannot be opened, and can be run again', async () => {
  const source = sharedBucket();
  const { store, bucket } = await source.connect();
  for (const id of ['a', 'b']) await store.createRoot(stack(id));
  const target = sharedBucket();
  const copy = (failingKey?: string): Promise<void> => {
    const to = new MemoryBucket(target.objects);
    to.onRequest = (_, key) => key === failingKey && Promise.reject(new StoreError('killed'));
    const from = new BucketBackend(bucket, source.clock);
    return new BucketBackend(to, target.clock).fill((write) => from.readAll(write, expect.unreachable));
  };

  await expect(copy('heads/b')).rejects.toThrow('killed');
  await expect(target.connect()).rejects.toThrow('has not finished');
  await copy();

  const copied = (await target.connect()).store;
  expect(await ids(copied.listStacks({}))).toEqual(['b', 'a']);
  await expect(copied.createRoot(stack('again', { name: 'a' }))).rejects.toThrow('already exists');
});
