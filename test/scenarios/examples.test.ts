import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { loadSource } from '../../src/app/source-loader/load-source.ts';
import type { Json } from '../../src/runtime/json.ts';
import type { World } from '../support/world.ts';
import { accepted, expectEnd, sandboxScenario, scenario } from './kit.ts';

const FOLDER = join(import.meta.dirname, '../../examples');

const address = expect.stringMatching(/^\d+\.\d+\.\d+\.\d+$/);
const OUTPUTS: Record<string, object> = {
  'hello.yaml': { address },
  'server-with-volume.yaml': { address },
  'public-server.yaml': { address, private_key: expect.stringContaining('PRIVATE KEY') },
  'database.yaml': { url: expect.stringMatching(/^postgresql:\/\/app:\w{24}@[\d.]+\/app$/) },
  'cluster.yaml': { addresses: [address, address, address] },
  'load-balancer.yaml': { url: expect.stringMatching(/^http:\/\/[\d.]+$/) },
};

async function up(world: World, file: string, parameters?: Record<string, Json>): Promise<void> {
  const proposal = await world.stacks.propose('s', await loadSource({ template: join(FOLDER, file), parameters }));
  expect(proposal.plan.warnings).toEqual([]);
  await proposal.apply();
  await expectEnd(world, 's', `${proposal.action.toUpperCase()}_COMPLETE`);
}

for (const file of readdirSync(FOLDER).filter((name) => name.endsWith('.yaml'))) {
  scenario(`examples/${file} goes up without parameters, has no drift, and goes down`, async (world) => {
    await up(world, file);
    expect(await world.outputs('s')).toMatchObject(OUTPUTS[file] ?? { listedAbove: true });
    expect(await world.drift('s')).toEqual([]);
  });
}

sandboxScenario('the cluster takes a new flavor one node at a time, and keeps its addresses', async (world) => {
  await up(world, 'cluster.yaml', { count: 2 });
  const before = await world.outputs('s');
  await up(world, 'cluster.yaml', { count: 2, flavor: 'm1.small' });

  const node = ['nova.resizeServer', 'nova.confirmResize'];
  expect(accepted(world, ...node)).toEqual([...node, ...node]);
  expect(await world.outputs('s')).toEqual(before);
});

sandboxScenario('the load balancer loses a member before its server goes', async (world) => {
  await up(world, 'load-balancer.yaml');
  await up(world, 'load-balancer.yaml', { count: 1 });
  expect(accepted(world, 'octavia.delete*', 'nova.deleteServer')).toEqual([
    'octavia.deleteMember',
    'nova.deleteServer',
  ]);
});
