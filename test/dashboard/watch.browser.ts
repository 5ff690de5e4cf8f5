import type { Page } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { hot, testResource } from '../api/server.ts';
import { box, follow, launch, openSite, PASSWORD, press, reaches, startShop, textOf, visitAs } from './browser.ts';

const browser = await launch();
afterAll(() => browser.close());

const panel = (page: Page) => page.getByRole('complementary');
const tone = (page: Page, name: string) => () => box(page, name).getAttribute('data-tone');
const after = (depends_on: string[], properties: object = {}) => ({ ...testResource(properties), depends_on });

test('a stack appears and advances by push, saying what each resource waits for', async () => {
  await using site = await openSite();
  await using tab = await visitAs(browser, site);
  const { page } = tab;
  await page.getByText('No stacks yet').waitFor();
  const resources = {
    gate: testResource(),
    next: after(['gate']),
    endless: after(['next'], { action_wait_secs: { create: -1 } }),
  };
  const environment = { resource_registry: { resources: { gate: { hooks: 'pre-create' } } } };
  const stack = await site.demo.start('web', hot({ resources }), { environment });
  await follow(page, 'web');

  await expect.poll(tone(page, 'gate')).toBe('warning');
  await box(page, 'next').click();
  await expect.poll(textOf(panel(page))).toMatch(/Waiting for\s*gate/);
  await follow(panel(page).getByRole('status'), 'gate');
  await press(page, 'Let it go on');
  await expect.poll(tone(page, 'next')).toBe('done');
  await box(page, 'endless').click();
  await expect.poll(textOf(panel(page))).toContain('Waiting for a create that never ends');
  await press(page, 'Close');

  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));
  await site.demo.ask('PUT', stack, { template: hot({ resources: { gate: testResource() } }) });
  await reaches(page, 'Update complete');
  expect(await page.locator('.item').count()).toBe(1);
  // The browser fetches the tab's icon whenever it likes.
  expect(asked.filter((url) => !url.endsWith('/icon.svg'))).toEqual([]);
});

test('nested stacks open, large groups begin closed, and a resource shows its lines and properties', async () => {
  await using site = await openSite();
  const stack = await startShop(site.demo, 'shop');
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await reaches(page, 'Create complete');
  expect(await page.locator('.arrow').count()).toBe(11);
  expect(await box(page, 'web', '0').count()).toBe(0);
  await press(page, 'Open web, 12 resources');
  await box(page, 'web', '7').click();
  await expect.poll(textOf(panel(page))).toMatch(/shop-web-%index%.*shop-web-7/s);

  await box(page, 'database', 'server').click();
  await expect.poll(textOf(panel(page))).toMatch(/parts\/database.yaml:10.*m1.small.*admin_pass\s+\*{6}/s);
  await page.getByText('Attributes, read from the cloud').click();
  await expect.poll(textOf(panel(page))).toMatch(/first_address\s+10\.20\.0\./);
  expect(await page.content()).not.toContain(PASSWORD);
  await press(page, 'Close');
  await press(page, 'Close database, 3 resources');
  expect(await box(page, 'database', 'server').count()).toBe(0);
});

test('the timeline marks the critical path, and a failure leads to its resource', async () => {
  await using site = await openSite();
  const resources = {
    slow: testResource({ wait_secs: 1.5 }),
    quick: testResource(),
    aside: after(['quick']),
    joint: after(['quick', 'slow']),
    broken: after(['joint'], { fail: true }),
    never: after(['broken']),
  };
  await using tab = await visitAs(browser, site, await site.demo.start('web', hot({ resources })));
  const { page } = tab;
  await reaches(page, 'Create failed');
  await follow(page.getByRole('alert'), 'broken');
  await expect.poll(textOf(panel(page))).toContain('Test Resource failed broken');
  await box(page, 'never').click();
  await expect.poll(textOf(panel(page))).toMatch(/Held back by\s*broken/);

  await follow(page, 'Timeline');
  await expect.poll(() => page.locator('[data-critical=true] a').allInnerTexts()).toEqual(['slow', 'joint', 'broken']);
  expect(await page.locator('.timeline li').count()).toBe(5);
  await follow(page, 'Events');
  await page.getByLabel('Filter events').fill('broken failed');
  await expect.poll(() => page.locator('tbody td:nth-child(2)').allInnerTexts()).toEqual(['web', 'broken']);
});

test("a server that fails three boots in a nested template from Heat's client is explained, on a phone too", async () => {
  await using site = await openSite();
  site.sandbox.faults.add({ kind: 'fail-boot', message: 'No valid host was found.' });
  const file = 'file:///home/me/parts/node.yaml';
  const properties = { flavor: 'm1.tiny', image: 'cirros', networks: [{ network: 'private' }], user_data: 'a\nb\n' };
  const node = hot({ resources: { other: testResource(), server: { type: 'OS::Nova::Server', properties } } });
  const files = { [file]: JSON.stringify(node) };
  const stack = await site.demo.start('web', hot({ resources: { node: { type: file } } }), { files });
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await reaches(page, 'Create failed');
  const block = /node.yaml, shown as YAML\s+server:\n {2}type: OS::Nova::Server\n.*user_data: \|\n {6}a\n/s;
  expect(await page.getByRole('alert').innerText()).toMatch(block);
  expect(await box(page, 'node', 'server').innerText()).not.toContain('resources.');
  await press(page, 'Close node, 2 resources');
  expect(await box(page, 'node').locator('small').innerText()).toMatch(/^(?!.*resources\.).*No valid host/);

  await follow(page.getByRole('alert'), 'node / server');
  await expect.poll(textOf(panel(page))).toMatch(block);
  await follow(page, 'Timeline');
  await page.keyboard.press('Escape');
  await panel(page).waitFor({ state: 'detached' });
  const row = page.locator('.timeline li', { hasText: '3 attempts' });
  await row.waitFor();
  expect(await row.getByLabel(/Earlier: Create/).count()).toBe(2);

  await page.setViewportSize({ width: 375, height: 740 });
  expect((await row.locator('.track').boundingBox())?.width).toBeGreaterThan(250);
  await follow(page, 'Resources');
  const status = await page.locator('tbody .status').first().boundingBox();
  expect(status.x + status.width).toBeLessThan(375);
});

test('markup in names, descriptions and outputs is shown as text, and large numbers exactly', async () => {
  await using site = await openSite();
  const markup = '<img src=x><b>bold?&#x41;%';
  const template = JSON.stringify(
    hot({
      description: markup,
      parameters: { given: { type: 'string', label: markup, default: markup, description: markup } },
      resources: {
        [markup]: testResource({ value: markup }),
        '..': testResource({ value: 'dots' }),
        constructor: after([markup]),
      },
      outputs: { [markup]: { value: markup, description: markup }, large: { value: 0 } },
    }),
  ).replace('"value":0', '"value":12345678901234567891');
  await site.demo.create('web', template, { tags: [markup] });
  await using tab = await visitAs(browser, site);
  const { page } = tab;
  const shows = async (selector: string) => {
    await page.locator(selector).getByText(markup, { exact: true }).first().waitFor();
    expect(await page.locator('main img').count()).toBe(0);
  };
  await shows('table');
  await follow(page, 'web');
  await shows('.graph');
  await box(page, '..').click();
  await panel(page).getByText('dots', { exact: true }).waitFor();
  await box(page, markup).click();
  await shows('.panel .values');
  for (const view of ['Resources', 'Timeline', 'Events', 'Outputs']) {
    await follow(page, view);
    await shows(`.view[aria-label=${view}]`);
  }
  await page.getByText('12345678901234567891').waitFor();
  await follow(page, 'Update');
  await shows('.field');
});

async function tabTo(page: Page, name: string | RegExp) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press('Tab');
    const label = await page.evaluate('document.activeElement.ariaLabel ?? document.activeElement.innerText');
    if (typeof name === 'string' ? label === name : name.test(String(label))) return;
  }
  throw new Error(`the Tab key never reached ${name}`);
}

test('the keyboard alone finds a stack, reads a resource and deletes the stack', async () => {
  await using site = await openSite();
  await site.demo.create('other', hot());
  await site.demo.create('web', hot({ resources: { one: testResource(), two: after(['one']) } }));
  await using tab = await visitAs(browser, site);
  const { page } = tab;
  const { keyboard } = page;
  await page.getByRole('table').waitFor();
  await keyboard.type('/we');
  expect(await page.locator('tbody a').allInnerTexts()).toEqual(['web']);
  await tabTo(page, 'web');
  await keyboard.press('Enter');
  await box(page, 'two').waitFor();

  await tabTo(page, /^two/);
  const left = (await box(page, 'two').boundingBox())?.x ?? 0;
  await keyboard.press('ArrowRight');
  await expect.poll(async () => (await box(page, 'two').boundingBox())?.x).toBeLessThan(left);
  await keyboard.press('Enter');
  await panel(page).getByText('Properties').first().waitFor();
  await keyboard.press('Escape');
  await panel(page).waitFor({ state: 'detached' });
  expect(await page.locator(':focus').innerText()).toMatch(/^two/);

  await tabTo(page, 'Delete');
  await keyboard.press('Enter');
  await page.getByText('2 to delete').waitFor();
  await keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await keyboard.press('Enter');
  await page.getByText('2 to delete').waitFor();
  await keyboard.type('web\n');
  await page.getByText('This stack has been deleted').waitFor();
});

test("the theme is the system's until another is chosen, which is remembered", async () => {
  await using site = await openSite();
  await using tab = await visitAs(browser, site);
  const { page } = tab;
  const isDark = async () =>
    Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.documentElement).backgroundColor'))) < 128;
  expect(await isDark()).toBe(false);
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await isDark()).toBe(true);
  await press(page, 'Use the light theme');
  await page.reload();
  await page.getByText('No stacks yet').waitFor();
  expect(await isDark()).toBe(false);
});
