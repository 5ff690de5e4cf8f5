import { afterAll, expect, test } from 'vitest';
import { hot } from '../api/server.ts';
import { box, follow, launch, openSite, press, reaches, textOf, upload, visitAs } from './browser.ts';

const browser = await launch();
afterAll(() => browser.close());

const network = (name: string) => ({ type: 'OS::Neutron::Net', properties: { name } });

test('the history names each author, shows what changed without secrets, and goes back', async () => {
  await using site = await openSite();
  const template = (name: string) =>
    hot({ parameters: { key: { type: 'string', hidden: true } }, resources: { net: network(name) } });
  const stack = await site.demo.create('web', template('first'), { parameters: { key: 'hunter2' } });
  const colleague = await site.withRole('member');
  await colleague.change('PUT', stack, { template: template('second'), parameters: { key: 'hunter3' } });
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await follow(page, 'History');
  await expect.poll(textOf(page.locator('tbody'))).toMatch(/2 update\s+member-\w+.*1 to update.*1 create\s+demo/s);

  await press(page, 'Differences');
  const dialog = page.getByRole('dialog');
  await expect.poll(async () => (await dialog.locator('ins').allInnerTexts()).join()).toMatch(/second.*\(changed\)/s);
  expect(await dialog.innerText()).not.toContain('hunter');
  await page.keyboard.press('Escape');

  await press(page, 'Go back to this');
  await expect.poll(textOf(dialog)).toMatch(/second → first/);
  await press(page, 'Roll back stack');
  await reaches(page, 'Rollback complete');
  await expect.poll(textOf(page.locator('tbody'))).toMatch(/^3 rollback\s+demo/);
  expect((await site.demo.get(`${stack}/resources/net`)).resource.attributes.name).toBe('first');
});

test('a plan offers the move that keeps a renamed resource, and shows an import', async () => {
  await using site = await openSite();
  const stack = await site.demo.create('web', hot({ resources: { old: network('kept') } }));
  const idOf = async (name: string) =>
    (await site.demo.get(`${stack}/resources/${name}`)).resource.physical_resource_id;
  const kept = await idOf('old');
  const neutron = site.cloud(site.sandbox.credentials('demo')).service('neutron');
  const { network: found } = await neutron.post<{ network: { id: string } }>('/networks', {
    network: { name: 'found' },
  });
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await follow(page, 'Update');
  const template = hot({ resources: { fresh: network('kept'), taken: network('found') } });
  await page
    .getByLabel('Add files')
    .setInputFiles([
      upload('template', JSON.stringify(template)),
      upload('imports.yaml', `imports:\n  taken: ${found.id}\n`),
    ]);
  await page.getByText('imports.yaml').first().waitFor();
  await press(page, 'Review the plan');
  const summary = textOf(page.locator('.summary'));
  await expect.poll(summary).toMatch(/1 to delete\s+1 to create\s+1 to import/);
  await page.getByLabel('Move old to fresh').click();
  await expect.poll(summary).toMatch(/^1 to move\s+1 to import/);
  expect(await page.getByLabel('Planned changes').innerText()).toMatch(
    new RegExp(`Moved from old.*takes in ${found.id}`, 's'),
  );
  await press(page, 'Update stack');
  await reaches(page, 'Update complete');
  expect([await idOf('fresh'), await idOf('taken')]).toEqual([kept, found.id]);
});

test('a protected resource is marked, and a plan that destroys it cannot be approved', async () => {
  await using site = await openSite();
  const stack = await site.demo.create('web', hot({ resources: { net: network('kept') } }));
  await using tab = await visitAs(browser, site, stack);
  const { page } = tab;
  await box(page, 'net').click();
  const panel = page.getByRole('complementary');
  await press(panel, 'Protect');
  await panel.getByText('Protected: it cannot be deleted').waitFor();
  await press(page, 'Delete');
  await expect.poll(textOf(page.getByRole('dialog'))).toContain('net is protected');
  expect(await page.getByRole('button', { name: 'Delete stack' }).isDisabled()).toBe(true);
  await press(page, 'Back');

  await follow(page, 'Update');
  await page.getByLabel('Add files').setInputFiles([upload('template', JSON.stringify(hot()))]);
  await page.getByText('Replaced template').waitFor();
  await press(page, 'Review the plan');
  await expect.poll(textOf(page.getByRole('dialog'))).toMatch(/Not allowed: .*protected.*cannot be applied/s);
  expect(await page.getByRole('button', { name: 'Update stack' }).isDisabled()).toBe(true);
  await press(page, 'Back');
  await page.goBack();

  await press(panel, 'Unprotect');
  await panel.getByRole('button', { name: 'Protect', exact: true }).waitFor();
  await press(page.locator('.heading'), 'Protect');
  await page.locator('.heading .tag', { hasText: 'protected' }).waitFor();
});
