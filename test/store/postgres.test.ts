import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, test, vi } from 'vitest';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { openStore } from '../../src/store/open.ts';
import { withExplicitSslMode } from '../../src/store/sql/postgres-url.ts';
import { createTestState, TEST_KEY, TEST_POSTGRES } from '../support/store.ts';
import { event, ids, leasedRoot } from './records.ts';

/** Stands between a store and its server, to lose connections at chosen moments. */
async function startRelay(location: string) {
  const target = new URL(location);
  const sockets = new Set<Socket>();
  const dropAll = (): void => {
    for (const socket of sockets) socket.destroy();
  };
  const faults = { down: false, losesCommit: undefined as 'request' | 'reply' | undefined };
  const server = createServer((client) => {
    if (faults.down) return void client.destroy();
    const upstream = connect(Number(target.port || 5432), target.hostname);
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => socket.destroy()));
    upstream.pipe(client);
    client.on('end', () => upstream.end());
    client.on('data', (chunk) => {
      const lost = chunk.includes('commit\0') ? faults.losesCommit : undefined;
      if (!lost) return void upstream.write(chunk);
      faults.losesCommit = undefined;
      upstream.unpipe(client).end(lost === 'reply' ? chunk : '');
      client.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relayed = new URL(location);
  relayed.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const dispose = (): void => {
    dropAll();
    server.close();
  };
  return { location: relayed.href, faults, dropAll, [Symbol.dispose]: dispose };
}

test('an unreachable server is named without its password', async () => {
  using relay = await startRelay('postgres://brazier:hunter2@127.0.0.1/state');
  relay.faults.down = true;
  const opening = openStore({ location: relay.location, key: 'ab'.repeat(32), clock, patienceMilliseconds: 0 });
  await expect(opening).rejects.toThrow(/^The state postgres:\/\/brazier@127.0.0.1:\d+\/state cannot be reached/);
  await expect(openStore({ location: relay.location, clock })).rejects.toThrow('needs a key');
});

test('every sslmode of libpq but "disable" verifies the certificate, and a misspelled one is refused', async () => {
  const url = (mode: string): string => `postgres://127.0.0.1/state?sslmode=${mode}&application_name=x`;
  for (const mode of ['allow', 'prefer', 'require', 'verify-ca'])
    expect(withExplicitSslMode(url(mode))).toBe(url('verify-full'));
  for (const mode of ['disable', 'no-verify']) expect(withExplicitSslMode(url(mode))).toBe(url(mode));
  await expect(openStore({ location: url('required'), key: TEST_KEY, clock })).rejects.toThrow('no sslmode "required"');
});

if (TEST_POSTGRES) {
  test.each(['request', 'reply'] as const)('a write happens once when the %s of its COMMIT is lost', async (lost) => {
    await using state = await createTestState();
    using relay = await startRelay(state.location);
    const store = await state.open(clock, { location: relay.location });
    const lease = await leasedRoot(store);

    relay.faults.losesCommit = lost;
    const [id] = await Promise.all([store.post('root', {}), store.commit(lease, { events: [event('once')] })]);

    expect(relay.faults.losesCommit).toBeUndefined();
    expect(await ids(store.listEvents({ rootId: 'root' }))).toEqual(['once']);
    expect(await store.inbox('root')).toEqual([{ id, body: {} }]);
  });

  test('writes and notices carry on when the server comes back', async () => {
    await using state = await createTestState();
    using relay = await startRelay(state.location);
    const [store, other] = [await state.open(clock, { location: relay.location }), await state.open(clock)];
    const lease = await leasedRoot(store);
    const heard: string[] = [];
    store.subscribe((_, what) => heard.push(what));

    relay.faults.down = true;
    relay.dropAll();
    const written = store.commit(lease, { events: [event('waited')] });
    await expect(store.ping()).rejects.toThrow('cannot be reached');
    relay.faults.down = false;
    await written;

    expect(await ids(other.listEvents({ rootId: 'root' }))).toEqual(['waited']);
    await vi.waitFor(async () => {
      await other.post('root', {});
      expect(heard).toContain('inbox');
    }, 20_000);
  });
}
