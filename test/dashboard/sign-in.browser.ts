import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Client, hot, serveOnLoopback, startServer, testResource } from '../api/server.ts';
import { enterToken, follow, launch, openSite, press, reaches, textOf, visit, visitAs } from './browser.ts';

const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), 'brazier-dashboard-'));
afterAll(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const SECRET = 'a-secret&of#some=length';

async function personalSite(name: string) {
  const server = await startServer({ os_cloud: 'sandbox', secret: SECRET, state: join(folder, `${name}.db`) }, {});
  const url = await server.listen({ host: '127.0.0.1', port: 0 });
  return { ...server, url, link: `${url}/dashboard/#secret=${encodeURIComponent(SECRET)}` };
}

test("the server's address leads to a sign-in that only its secret passes", async () => {
  await using site = await personalSite('typed');
  await using tab = await visit(browser, site.url);
  const { page } = tab;
  await page.getByLabel('Secret').fill('something else');
  await press(page, 'Sign in');
  await expect.poll(textOf(page.getByRole('alert'))).toContain("not this server's secret");
  await page.getByLabel('Secret').fill(SECRET);
  await page.keyboard.press('Enter');
  await page.getByText('No stacks yet').waitFor();
  expect(await page.context().cookies()).toEqual([]);
});

test('the printed link signs in and leaves the address bar; other tabs sign in and out with it', async () => {
  await using site = await personalSite('linked');
  await using tab = await visit(browser, site.link);
  const { page } = tab;
  await page.getByText('No stacks yet').waitFor();
  expect(page.url()).toBe(`${site.url}/dashboard/#/`);
  expect(JSON.stringify(site.lines)).not.toContain('a-secret');

  const second = await page.context().newPage();
  await second.goto(`${site.url}/dashboard`);
  await second.getByText('No stacks yet').waitFor();
  await press(second, 'Sign out');
  await page.getByLabel('Secret').waitFor();
});

test('a page of another site cannot frame the dashboard or have its requests served', async () => {
  await using site = await personalSite('guarded');
  await using other = await serveOnLoopback((_, response) =>
    response.setHeader('content-type', 'text/html').end(`<iframe src="${site.link}"></iframe>`),
  );
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${other.port}/`);
  await page.evaluate(
    (url) => fetch(url, { method: 'POST', mode: 'no-cors' }).catch(String),
    `${site.url}/dashboard/api/plan`,
  );
  const answers = () =>
    site.lines.filter(({ msg }) => msg === 'request').map(({ path, status }) => `${path} ${status}`);
  await expect.poll(answers).toEqual(['/dashboard/ 403', '/dashboard/api/plan 403']);
  await page.close();
  const rebound = await site.app.inject({ url: '/dashboard/api/sign-in', headers: { host: 'rebound.example' } });
  expect(rebound.statusCode).toBe(403);
});

/** Personal mode with no secret set, as `brazier serve` starts by default. */
async function plainSite(port = 0) {
  const server = await startServer(
    { os_cloud: 'sandbox', state: join(folder, 'restarted.db') },
    { env: { HOME: folder } },
  );
  const url = await server.listen({ host: '127.0.0.1', port });
  const { secret } = await server.mode.clientConfig(url);
  return { ...server, url, secret };
}

test('a lost server is reported and followed again, and the operation that it left is continued', async () => {
  await using site = await plainSite();
  const { projectId } = await site.mode.cloud.identity();
  const owner = new Client(site, projectId, { 'x-auth-token': site.secret });
  const environment = { resource_registry: { resources: { gate: { hooks: 'pre-create' } } } };
  await owner.start('web', hot({ resources: { gate: testResource() } }), { environment });
  await using tab = await visit(browser, `${site.url}/dashboard/#secret=${site.secret}`);
  const { page } = tab;
  await follow(page, 'web');
  await page.locator('.heading').getByText('paused on pre-create').waitFor();
  await site.close();
  await page.getByText('may be out of date').waitFor();

  await using _again = await plainSite(Number(new URL(site.url).port));
  await page.getByText('Nobody is running this operation').waitFor();
  expect(await page.getByText('may be out of date').count()).toBe(0);
  await press(page, 'Continue');
  await press(page.getByRole('dialog'), 'Continue');
  await follow(page.locator('.heading'), 'gate');
  await press(page, 'Let it go on');
  await reaches(page, 'Create complete');
});

test("a Keystone password opens that project's stacks and no other's", async () => {
  await using site = await openSite();
  const foreign = await site.demo.create('of-demo', hot());
  await (await site.client('other')).create('of-other', hot());
  await using tab = await visit(browser, site.url);
  const { page } = tab;
  const password = page.locator('input[type=password]');
  await page.getByLabel('User').fill('other');
  await password.fill('wrong');
  await press(page, 'Sign in');
  await expect.poll(textOf(page.getByRole('alert'))).toContain("no default project: enter the project's name");
  await page.getByLabel('Project').fill('other');
  await password.fill('wrong');
  await press(page, 'Sign in');
  await expect.poll(textOf(page.getByRole('alert'))).toMatch(/Keystone did not accept.*project named "other"/);
  await password.fill('sandbox');
  await press(page, 'Sign in');
  await expect.poll(() => page.locator('tbody a').allInnerTexts()).toEqual(['of-other']);

  await page.goto(`${site.url}/dashboard/#/stacks/${foreign.split('/')[2]}`);
  await expect.poll(textOf(page.getByRole('alert'))).toContain('could not be found');
});

test('a reader is offered no change', async () => {
  await using site = await openSite();
  const stack = await site.demo.create('web', hot({ resources: { one: testResource() } }));
  await using tab = await visitAs(browser, site, stack, await site.withRole('reader'));
  const { page } = tab;
  await reaches(page, 'Create complete');
  expect(await page.locator('.heading').locator('button, .button').count()).toBe(0);
  await follow(page, 'Stacks');
  await page.getByRole('table').waitFor();
  expect(await page.getByText('New stack').count()).toBe(0);
});

test('a token that is revoked leads back to the sign-in, and the draft survives it', async () => {
  await using site = await openSite({ token_cache_seconds: '0' });
  await using tab = await visitAs(browser, site);
  const { page } = tab;
  await follow(page, 'New stack');
  await page.getByLabel('Text of').waitFor();
  const keystone = site.cloud(site.sandbox.credentials('admin')).service('keystone');
  await keystone.delete('/auth/tokens', {
    headers: { 'x-subject-token': site.demo.headers['x-auth-token'] as string },
  });
  await page.getByLabel('Text of').fill('description: hours of work');
  await page.getByText('no longer valid').waitFor();

  await enterToken(page, await site.client('demo'));
  expect(await page.getByLabel('Text of').innerText()).toBe('description: hours of work');
});
