import { expect, test } from 'vitest';
import { guestsOf } from '../../src/app/guests/guests.ts';
import { deploy, hot } from './server.ts';

test('a stored address for signals that cannot be read is an error, until a server that listens replaces it', async () => {
  await using server = await deploy();
  const { store } = server.services;
  const id = (await server.demo.create('s', hot())).split('/')[2] as string;
  const root = { id, projectId: server.demo.projectId };
  await store.putDocument({ kind: 'signal-origin', ...root, rootId: id, createdAt: 0, body: { url: 7 } });
  await expect(guestsOf(store, root).origin()).rejects.toThrow('its field url is missing or wrong');

  const url = 'https://brazier.example.org';
  await guestsOf(store, root, { url: () => url }).origin();
  expect((await store.getDocument('signal-origin', id))?.body).toEqual({ url });
  expect(await guestsOf(store, root).origin()).toBe(url);
});
