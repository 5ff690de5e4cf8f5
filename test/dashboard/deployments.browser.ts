import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { deploy, eventually, hot, testResource } from '../api/server.ts';
import { createTestState } from '../support/store.ts';
import { box, follow, launch, openSite, press, reaches, textOf, visitAs } from './browser.ts';

// The dashboard in Keystone mode, as an operator runs it: with restarts, and with several servers.

const browser = await launch();
afterAll(() => browser.close());

const PAUSED = { environment: { resource_registry: { resources: { gate: { hooks: 'pre-create' } } } } };
const GATED = hot({ resources: { gate: { type: 'OS::Neutron::Net' } } });

test('an operation whose trust is gone is parked across a restart; a reader sees that, and a member continues it', async () => {
  await using state = await createTestState('sqlite');
  await using site = await openSite({ state: state.location });
  const stack = await site.demo.start('web', GATED, PAUSED);
  await using member = await visitAs(browser, site, stack);
  await using reader = await visitAs(browser, site, stack, await site.withRole('reader'));
  await reader.page.locator('.heading').getByText('paused on pre-create').waitFor();
  await site.close();
  await member.page.getByText('may be out of date').waitFor();

  const keystone = site.cloud(site.sandbox.credentials('admin')).service('keystone');
  for (const { id } of await keystone.list<{ id: string }>('/OS-TRUST/trusts', 'trusts'))
    await keystone.delete(`/OS-TRUST/trusts/${id}`);
  await using again = await deploy({ state: state.location }, { sandbox: site.sandbox });
  await again.listen({ host: '127.0.0.1', port: Number(new URL(site.url).port) });
  await again.work();
  await again.demo.ask('POST', `${stack}/resources/gate/signal`, { unset_hook: 'pre-create' });
  await expect.poll(textOf(reader.page.locator('.heading'))).toContain('Parked until it gets new credentials');
  expect(await reader.page.locator('.heading').getByRole('button').count()).toBe(0);

  await press(member.page, 'Continue');
  await press(member.page.getByRole('dialog'), 'Continue');
  await reaches(reader.page, 'Create complete');
});

function startPostgres(): string {
  const folder = mkdtempSync(join(tmpdir(), 'brazier-dashboard-'));
  const env = { ...process.env, BRAZIER_POSTGRES_DIR: folder };
  const script = join(import.meta.dirname, '../../scripts/private-postgres.sh');
  onTestFinished(() => {
    execFileSync(script, ['stop'], { env });
    rmSync(folder, { recursive: true, force: true });
  });
  return execFileSync(script, ['start'], { env, encoding: 'utf8' }).trim();
}

test("on PostgreSQL a page follows another server's work, and that server takes the page's approval", async () => {
  await using scratch = await createTestState('sqlite');
  const [flags, { keyFile }] = [{ state: startPostgres() }, scratch];
  await using worker = await deploy(flags, { keyFile });
  const url = await worker.listen({ host: '127.0.0.1', port: 0 });
  await worker.work();
  await using site = await openSite(flags, { keyFile, sandbox: worker.sandbox });
  await using tab = await visitAs(browser, site);
  const { page } = tab;

  const stack = await worker.demo.start('web', hot({ resources: { gate: testResource() } }), PAUSED);
  await follow(page, 'web');
  await box(page, 'gate').getByText('paused on pre-create').click();
  await press(page, 'Let it go on');
  await reaches(page, 'Create complete');

  // As a load balancer would.
  await page.route('**/api/apply', async (route) =>
    route.fulfill({ response: await route.fetch({ url: `${url}/dashboard/api/apply` }) }),
  );
  await press(page, 'Delete');
  await page.getByLabel("Type the stack's name").fill('web');
  await press(page, 'Delete stack');
  await page.getByText('This stack has been deleted').waitFor();
  await eventually(() => worker.lines.some(({ path }) => path === '/dashboard/api/apply'));
  expect((await worker.demo.settled(stack)).stack_status).toBe('DELETE_COMPLETE');
});
