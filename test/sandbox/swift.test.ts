import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { ACCOUNTS } from '../../src/sandbox/kit/index.ts';
import { newSandbox, rawClient, signIn } from './raw-client.ts';

const ACCOUNT = `/v1/AUTH_${ACCOUNTS.demo.projectId}`;
const BOX = `/swift${ACCOUNT}/box` as const;

async function withBox(headers?: Record<string, string>) {
  const { sandbox, clock } = newSandbox();
  const demo = await signIn(sandbox);
  await demo(`PUT ${BOX}`, undefined, headers);
  return { sandbox, clock, demo, anyone: rawClient(sandbox) };
}

test('a temporary URL allows one method on one object until it expires', async () => {
  const { clock, demo, anyone } = await withBox();
  await demo(`POST /swift${ACCOUNT}`, undefined, { 'x-account-meta-temp-url-key': 'key' });
  const expires = clock.now() / 1000 + 60;
  const signature = createHmac('sha256', 'key').update(`PUT\n${expires}\n${ACCOUNT}/box/a b`).digest('hex');
  const query = `?temp_url_sig=${signature}&temp_url_expires=${expires}`;

  expect((await anyone(`PUT ${BOX}/a%20b${query}`, { status: 'SUCCESS' })).status).toBe(201);
  expect((await demo(`GET ${BOX}/a%20b`)).body).toBe('{"status":"SUCCESS"}');
  expect((await anyone(`GET ${BOX}/a%20b${query}`)).status).toBe(401);
  expect((await anyone(`PUT ${BOX}/other${query}`, 1)).status).toBe(401);
  await clock.sleep(60_000);
  expect((await anyone(`PUT ${BOX}/a%20b${query}`, 1)).status).toBe(401);
});

test('a versioned container keeps what is overwritten, and a delete brings it back', async () => {
  const { demo } = await withBox({ 'x-versions-location': 'box' });
  for (const version of [1, 2, 3]) await demo(`PUT ${BOX}/handle`, version);

  expect((await demo(`GET ${BOX}`)).body).toMatch(/^(006handle\/\d{10}\.\d{5}\n){2}handle\n$/);
  await demo(`DELETE ${BOX}/handle`);
  expect((await demo(`GET ${BOX}/handle`)).body).toBe('2');
  expect((await demo(`DELETE ${BOX}`)).status).toBe(409);
});

test('listings take a prefix, a delimiter, a marker and a limit', async () => {
  const { demo } = await withBox();
  for (const name of ['b/2', 'a', 'b/1', 'b/c/3', 'd']) await demo(`PUT ${BOX}/${name}`, 0);

  expect((await demo(`GET ${BOX}?delimiter=/`)).body).toBe('a\nb/\nd\n');
  expect((await demo(`GET ${BOX}?prefix=b/&marker=b/1&limit=1`)).body).toBe('b/2\n');
  expect(JSON.parse((await demo(`GET ${BOX}?format=json&prefix=d`)).body)).toMatchObject([{ name: 'd', bytes: 1 }]);
});

test('only the access lists let strangers in', async () => {
  const { sandbox, demo, anyone } = await withBox();
  const other = await signIn(sandbox, 'other');
  await demo(`PUT ${BOX}/page`, 0);
  expect([(await anyone(`GET ${BOX}/page`)).status, (await other(`GET ${BOX}/page`)).status]).toEqual([401, 403]);

  await demo(`POST ${BOX}`, undefined, { 'x-container-read': '.referrer: *', 'x-container-write': '*:*' });
  expect((await anyone(`GET ${BOX}/page`)).status).toBe(200);
  expect((await anyone(`GET ${BOX}`)).status).toBe(401);
  expect([(await anyone(`PUT ${BOX}/new`, 0)).status, (await other(`PUT ${BOX}/new`, 0)).status]).toEqual([401, 201]);
});
