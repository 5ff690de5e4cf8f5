import { expect, test } from 'vitest';
import { Client, hot, startServer } from '../api/server.ts';
import { field, follow, launch, press, reaches, textOf, upload, visit } from './browser.ts';

const SECRET = 'a-secret-for-this-test';

// OS_CLOUD names the cloud.
test.runIf(process.env.BRAZIER_TEST_CLOUD === 'real')(
  'on a real cloud, a stack is created, drifts and is repaired',
  { timeout: 600_000 },
  async () => {
    await using browser = await launch();
    await using server = await startServer({ secret: SECRET }, { env: process.env });
    const url = await server.listen({ host: '127.0.0.1', port: 0 });
    const { cloud } = server.mode;
    const client = new Client(server, (await cloud.identity()).projectId, { 'x-auth-token': SECRET });
    await using tab = await visit(browser, `${url}/dashboard/#secret=${SECRET}`);
    const { page } = tab;
    page.setDefaultTimeout(180_000);
    const resources = {
      net: { type: 'OS::Neutron::Net', properties: { name: 'dashboard-check' } },
      volume: { type: 'OS::Cinder::Volume', properties: { size: 1 } },
    };
    await follow(page, 'New stack');
    await page.getByLabel('Add files').setInputFiles([upload('main.yaml', JSON.stringify(hot({ resources })))]);
    await page.getByText('main.yaml').first().waitFor();
    await field(page, 'Name').fill('dashboard-check');
    await press(page, 'Review the plan');
    await press(page, 'Create stack');
    await reaches(page, 'Create');

    const path = `stacks/dashboard-check/${(await client.get('stacks')).stacks[0].id}`;
    try {
      await reaches(page, 'Create complete');
      const network = `/networks/${(await client.get(`${path}/resources/net`)).resource.physical_resource_id}`;
      await cloud.service('neutron').put(network, { network: { name: 'renamed' } });
      await follow(page, 'Drift');
      await expect.poll(textOf(page.locator('.changes'))).toContain('dashboard-check → renamed');
      await press(page, 'Repair');
      await press(page, 'Repair stack');
      await reaches(page, 'Update complete');
      await page.getByText('No drift').waitFor();
      expect(await cloud.service('neutron').get(network)).toMatchObject({ network: { name: 'dashboard-check' } });
    } finally {
      await client.ask('DELETE', path);
      await reaches(page, 'Delete complete');
    }
  },
);
