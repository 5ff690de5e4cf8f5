import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { hot, testResource } from '../api/server.ts';
import {
  box,
  field,
  follow,
  launch,
  openSite,
  PASSWORD,
  press,
  reaches,
  SHOP,
  startShop,
  textOf,
  upload,
  visitAs,
} from './browser.ts';

const browser = await launch();
afterAll(() => browser.close());

const about = (page: Page, label: string) => textOf(page.locator('.field', { has: field(page, label) }));

test('a folder becomes a form, a plan and a stack, which a confirmed delete removes whole', async () => {
  await using site = await openSite();
  const before = site.sandbox.inventory();
  await using tab = await visitAs(browser, site);
  const { page } = tab;
  await follow(page, 'New stack');
  await page.getByLabel('Add a folder').setInputFiles(SHOP);

  await expect
    .poll(() => page.locator('legend').allInnerTexts())
    .toEqual(['Environments', 'Servers', 'Database', 'Other parameters', 'The operation']);
  expect(await field(page, 'Flavor').locator('option').allInnerTexts()).toEqual(['m1.tiny', 'm1.small', 'm1.medium']);
  expect(await page.locator('.files .tabs button').allInnerTexts()).toEqual([
    'shop.yaml',
    'parts/database.yaml',
    'staging.yaml',
  ]);
  await page.locator('datalist option[value=fedora]').waitFor({ state: 'attached' });
  expect(await field(page, 'Password').getAttribute('type')).toBe('password');
  await field(page, 'Name').fill('shop');
  await field(page, 'Password').fill(PASSWORD);
  await field(page, 'Web servers').fill('21');
  await expect.poll(about(page, 'Web servers')).toContain('out of range');
  await field(page, 'Web servers').fill('2');

  // Only the cloud knows its images, so this comes with the plan.
  await field(page, 'Image').fill('plan9');
  await press(page, 'Review the plan');
  await expect.poll(about(page, 'Image')).toContain('plan9');
  await press(page, 'Reset Image');
  await press(page, 'Review the plan');
  await expect.poll(textOf(page.getByRole('dialog'))).toContain('13 to create');
  expect(site.sandbox.inventory()).toEqual(before);

  await press(page, 'Create stack');
  await reaches(page, 'Create complete');
  expect(site.sandbox.callsTo('nova.createServer')).toHaveLength(3);
  await follow(page, 'Outputs');
  await page.getByText('10.20.0.').first().waitFor();
  expect(await page.content()).not.toContain(PASSWORD);
  await press(page, 'Reveal');
  await page.getByText(PASSWORD).waitFor();

  await press(page, 'Delete');
  await expect.poll(textOf(page.getByRole('dialog'))).toContain('Data loss');
  await page.getByLabel("Type the stack's name").fill('sho');
  expect(await page.getByRole('button', { name: 'Delete stack' }).isDisabled()).toBe(true);
  await page.keyboard.type('p\n');
  await page.getByText('This stack has been deleted').waitFor();
  expect(site.sandbox.inventory()).toEqual(before);
});

test('a fault is marked on its line, in the nested file that has it', async () => {
  await using site = await openSite();
  await using tab = await visitAs(browser, site);
  const { page } = tab;
  await follow(page, 'New stack');
  await page.getByLabel('Add files').setInputFiles([upload('logo.png', Buffer.from([0x89, 0xff]))]);
  await expect.poll(textOf(page.getByRole('alert'))).toContain('logo.png is not text');
  await page.getByLabel('Add files').setInputFiles([join(SHOP, 'parts/database.yaml'), join(SHOP, 'shop.yaml')]);
  await page.getByText('No errors').waitFor();

  await press(page, 'parts/database.yaml');
  const text = readFileSync(join(SHOP, 'parts/database.yaml'), 'utf8');
  await page.getByLabel('Text of parts/database.yaml').fill(text.replace('admin_pass:', 'admin_pas:'));
  await press(page, 'shop.yaml');
  await expect.poll(textOf(page.getByLabel('Problems'))).toContain('did you mean "admin_pass"');
  await press(page, 'parts/database.yaml:15');
  expect(await page.locator('.cm-lintRange-error').innerText()).toBe('admin_pas');
  await page.keyboard.type('admin_pass');
  await page.getByText('No errors').waitFor();

  await page.getByLabel('Add files').setInputFiles(join(SHOP, 'staging.yaml'));
  await expect.poll(about(page, 'Password')).toContain('from an environment');
});

test('an update keeps secrets that the page never sees, and shows what it destroys', async () => {
  await using site = await openSite();
  const stack = await startShop(site.demo, 'shop', { web_count: 2 });
  await site.demo.settled(stack);
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  const answers: Promise<string>[] = [];
  page.on(
    'response',
    (response) => /draft|check|plan/.test(response.url()) && answers.push(response.text().catch(String)),
  );
  await follow(page, 'Update');
  expect(await field(page, 'Web servers').inputValue()).toBe('2');
  expect(await field(page, 'cidr').isDisabled()).toBe(true);
  await field(page, 'Web servers').fill('1');
  await field(page, 'Size in GB').fill('20');
  await press(page, 'Review the plan');

  const change = (path: string) => textOf(page.locator('.changes li', { hasText: path }));
  await expect.poll(change('web / 1')).toMatch(/delete.*Data loss/s);
  await expect.poll(change('database / volume')).toMatch(/update.*size\s*10 → 20/s);
  await press(page, 'Update stack');
  await reaches(page, 'Update complete');
  expect((await site.demo.get(`${stack}/outputs/password`)).output.output_value).toBe(PASSWORD);
  expect(answers.length).toBeGreaterThan(2);
  expect((await Promise.all(answers)).join()).not.toContain(PASSWORD);
});

test('an approval counts only for the plan that was shown', async () => {
  await using site = await openSite();
  const stack = await site.demo.create('web', hot({ resources: { one: testResource() } }));
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await follow(page, 'Update');
  await press(page, 'Review the plan');
  await page.getByText('No resource changes').waitFor();

  await site.demo.change('PUT', stack, {
    template: hot({ resources: { one: testResource(), theirs: testResource() } }),
  });
  await press(page, 'Update stack');
  await expect.poll(textOf(page.getByRole('dialog'))).toMatch(/Nothing was started.*1 to delete/s);
  expect((await site.demo.get(`${stack}/resources`)).resources).toHaveLength(2);
});

test('the question whether to cancel closes when its operation ends, and a plan names what it would supersede', async () => {
  await using site = await openSite();
  const environment = { resource_registry: { resources: { '*': { hooks: 'pre-create' } } } };
  const stack = await site.demo.start('web', hot({ resources: { one: testResource() } }), { environment });
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await expect.poll(textOf(page.locator('.heading'))).toMatch(/paused on pre-create.*Started by demo/s);
  await press(page, 'Cancel operation');
  await page.getByRole('dialog').waitFor();
  await site.demo.change('POST', stack, { unset_hook: 'pre-create' }, '/resources/one/signal');
  await site.demo.ask('PUT', stack, { template: hot({ resources: { two: testResource() } }), environment });
  await reaches(page, 'Update in progress');
  expect(await page.getByRole('dialog').count()).toBe(0);

  await press(page, 'Delete');
  await expect.poll(textOf(page.getByRole('dialog'))).toContain('takes the place of the update that demo started');
});

test('what cannot work is not offered: suspending nothing, repairing while suspended, retrying a taken name', async () => {
  await using site = await openSite();
  await site.demo.create('empty', hot());
  const stack = await site.demo.create('net', hot({ resources: { net: { type: 'OS::Neutron::Net' } } }));
  const path = `/networks/${(await site.demo.get(`${stack}/resources/net`)).resource.physical_resource_id}`;
  await site
    .cloud(site.sandbox.credentials('demo'))
    .service('neutron')
    .put(path, { network: { admin_state_up: false } });
  await site.demo.change('POST', stack, { suspend: null }, '/actions');
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  const offered = (name: string) => page.getByRole('button', { name, exact: true }).count();
  await follow(page, 'Drift');
  await page.getByText('Resume the stack to repair it').waitFor();
  expect(await offered('Repair')).toBe(0);

  await follow(page, 'Stacks');
  await follow(page, 'empty');
  await reaches(page, 'Create complete');
  expect([await offered('Suspend'), await offered('Delete')]).toEqual([0, 1]);

  await follow(page, 'Stacks');
  await follow(page, 'New stack');
  await field(page, 'Name').fill('empty');
  await page.getByLabel('Text of').fill(JSON.stringify(hot()));
  await press(page, 'Review the plan');
  await expect.poll(textOf(page.getByRole('alert'))).toContain('already exists');
  expect(await offered('Try again')).toBe(0);
});

test('a rule that is added shows as that rule alone', async () => {
  await using site = await openSite();
  const group = (...ports: number[]) => {
    const rules = ports.map((port) => ({ protocol: 'tcp', port_range_min: port, port_range_max: port }));
    return hot({ resources: { group: { type: 'OS::Neutron::SecurityGroup', properties: { rules } } } });
  };
  await using tab = await visitAs(browser, site, await site.demo.create('web', group(22)));
  const { page } = tab;
  await follow(page, 'Update');
  await page.getByLabel('Add files').setInputFiles([upload('template', JSON.stringify(group(22, 443)))]);
  await page.getByText('Replaced template').waitFor();
  await press(page, 'Review the plan');
  await expect.poll(textOf(page.locator('.changes ins'))).toContain('443');
  expect(await page.locator('.changes').innerText()).not.toMatch(/→|22/);
});

test('drift is shown and repaired', async () => {
  await using site = await openSite();
  const stack = await site.demo.create(
    'net',
    hot({ resources: { net: { type: 'OS::Neutron::Net', properties: { name: 'ours' } } } }),
  );
  const path = `/networks/${(await site.demo.get(`${stack}/resources/net`)).resource.physical_resource_id}`;
  const neutron = site.cloud(site.sandbox.credentials('demo')).service('neutron');
  await neutron.put(path, { network: { name: 'theirs' } });
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await follow(page, 'Drift');
  await expect.poll(textOf(page.locator('.changes'))).toMatch(/name\s*ours → theirs/);
  await press(page, 'Repair');
  await press(page, 'Repair stack');
  await page.getByText('No drift').waitFor();
  expect(await neutron.get(path)).toMatchObject({ network: { name: 'ours' } });
});

test('an operation is cancelled and then rolled back, or both at once', async () => {
  await using site = await openSite();
  const stack = await site.demo.create('web', hot({ resources: { one: testResource() } }));
  const template = hot({
    resources: { one: testResource(), stuck: testResource({ action_wait_secs: { create: -1 } }) },
  });
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  const hang = async () => {
    await site.demo.ask('PUT', stack, { template });
    await box(page, 'stuck').getByText('waiting for').waitFor();
    await press(page, 'Cancel operation');
  };

  await hang();
  await press(page, 'Stop');
  await reaches(page, 'Update failed');
  await press(page, 'Roll back');
  await expect.poll(textOf(page.getByRole('dialog'))).toContain('1 to delete');
  await press(page, 'Roll back stack');
  await reaches(page, 'Rollback complete');
  await expect.poll(textOf(page.locator('.heading'))).toMatch(/Rolled back after.*cancel/i);

  await hang();
  await press(page, 'Stop and roll back');
  await reaches(page, 'Rollback complete');
  expect(await page.locator('.item b').allInnerTexts()).toEqual(['one']);

  await press(page, 'Suspend');
  await press(page, 'Suspend stack');
  await page.getByText('1 suspended').waitFor();
  await press(page, 'Resume');
  await press(page, 'Resume stack');
  await reaches(page, 'Resume complete');
});
