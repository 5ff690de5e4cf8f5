import { expect, test } from 'vitest';
import type { JsonObject } from '../../src/runtime/json.ts';
import { inventoryOf } from '../support/inventory.ts';
import { createWorld, hot, sandboxTest, type World } from '../support/world.ts';
import { Agent, attribute, deployedTo, inputsOf, reaches, viaSwift } from './guest.ts';

const machine = (properties: object = {}) => ({ type: 'OS::Heat::DeployedServer', properties });
const script = {
  type: 'OS::Heat::SoftwareConfig',
  properties: {
    group: 'script',
    config: 'install',
    inputs: [
      { name: 'port', type: 'Number', default: 80 },
      { name: 'disk', replace_on_change: true },
    ],
    outputs: [{ name: 'result' }, { name: 'trouble', error_output: true }],
  },
};
const deploying = (properties: object = {}, around: object = {}, type = 'SoftwareDeployment') =>
  hot({
    server: machine(),
    config: script,
    deployment: {
      type: `OS::Heat::${type}`,
      properties: { server: { get_resource: 'server' }, config: { get_resource: 'config' }, ...properties },
    },
    ...around,
  });
const agentOf = (world: World, stack = 's') => new Agent(world, () => deployedTo(world, stack, 'server'));

async function expectNoRecords(world: World) {
  for (const kind of ['deployment', 'software-config', 'feed'])
    expect(await world.store.listDocuments({ kind })).toEqual([]);
}

test('a deployment runs at each of its actions, and its outputs become attributes', async () => {
  await using world = await createWorld();
  const agent = agentOf(world);
  agent.outputs = { deploy_stdout: 'ok', deploy_status_code: 0, result: { a: 1 }, stray: 1 };
  const actions = ['CREATE', 'UPDATE', 'SUSPEND', 'RESUME', 'DELETE'];
  await agent.during(world.up('s', deploying({ actions, input_values: { extra: true } })));
  expect(inputsOf(agent.ran[0] as never)).toMatchObject({
    port: 80,
    disk: '',
    extra: true,
    deploy_signal_verb: 'POST',
  });
  expect(await attribute(world, 's', 'deployment', 'result')).toEqual({ a: 1 });
  expect(await attribute(world, 's', 'deployment', 'trouble')).toBe(null);
  const { attribute_errors } = await world.stacks.resource('s', 'deployment', { attributes: ['stray'] });
  expect(attribute_errors).toEqual({ stray: expect.stringContaining('is incorrect') });

  await agent.during(world.up('s', deploying({ actions, input_values: { port: 81 } })));
  await agent.during(world.up('s', deploying({ actions, input_values: { port: 81 } })));
  for (const verb of ['suspend', 'resume'] as const)
    await agent.during(world.stacks.perform('s', verb).then(() => world.stacks.wait('s')));
  await agent.during(world.down('s'));
  expect(agent.actions).toEqual(actions);
  await expectNoRecords(world);
});

test('an input with replace_on_change replaces the deployment, and the old one still gets its answer', async () => {
  await using world = await createWorld();
  const agent = agentOf(world);
  const withDisk = (disk: string) => deploying({ actions: ['CREATE', 'UPDATE', 'DELETE'], input_values: { disk } });
  await agent.during(world.up('s', withDisk('vdb')));
  expect((await world.plan('s', withDisk('vdc'))).changes.at(-1)).toMatchObject({ action: 'replace' });
  await agent.during(world.up('s', withDisk('vdc')));
  expect(agent.ran.map(inputsOf).map(({ deploy_action, disk }) => `${deploy_action} ${disk}`)).toEqual([
    'CREATE vdb',
    'CREATE vdc',
    'DELETE vdb',
  ]);
  await agent.during(world.down('s'));
});

test.each<[JsonObject, string]>([
  [{ deploy_status_code: 2 }, 'deploy_status_code : Deployment exited with non-zero status code: 2'],
  [{ trouble: 'no disk' }, 'trouble : no disk'],
])('a failed update is run afresh by the next: %j', async (outputs, reason) => {
  await using world = await createWorld();
  const agent = agentOf(world);
  await agent.during(world.up('s', deploying()));
  const changed = deploying({ input_values: { port: 1 } });
  agent.outputs = outputs;
  expect((await agent.during(world.tryUp('s', changed))).stack_status_reason).toContain(
    `Deployment to server failed: ${reason}`,
  );
  agent.outputs = {};
  await agent.during(world.up('s', changed));
  expect(agent.actions).toEqual(['CREATE', 'UPDATE', 'UPDATE']);
});

sandboxTest('one that timed out shows as failed, and a late answer saves running it again', async () => {
  await using world = await createWorld();
  expect(await world.tryUp('s', deploying(), { timeoutMinutes: 1 })).toMatchObject({ stack_status: 'CREATE_FAILED' });
  expect(await attribute(world, 's', 'deployment', 'show')).toMatchObject({
    status: 'FAILED',
    status_reason: 'Deployment cancelled.',
  });
  const agent = agentOf(world);
  await agent.during(world.clock.sleep(2000));
  await world.up('s', deploying());
  expect(agent.actions).toEqual(['CREATE']);
});

test('structured configs get their inputs, and components choose their actions', async () => {
  await using world = await createWorld();
  const agent = agentOf(world);
  const config = {
    type: 'OS::Heat::StructuredConfig',
    properties: { config: { a: [{ get_input: 'x' }, { get_input: 'y' }] } },
  };
  const structured = (more: object) =>
    deploying({ input_values: { x: 1 }, ...more }, { config }, 'StructuredDeployment');
  await agent.during(world.up('s', structured({})));
  expect(agent.ran[0]?.config).toEqual({ a: [1, null] });
  const strict = await world.tryUp('s', structured({ input_values_validate: 'STRICT' }));
  expect(strict.stack_status_reason).toContain('The Parameter (y) was not provided.');

  const component = {
    type: 'OS::Heat::SoftwareComponent',
    properties: { configs: [{ actions: ['DELETE'], tool: 'script', config: 'bye' }] },
  };
  await agent.during(world.up('s', deploying({}, { config: component })));
  await agent.during(world.down('s'));
  expect(agent.ran.slice(1)).toMatchObject([{ group: 'component', config: { configs: [{ config: 'bye' }] } }]);
  expect(agent.actions).toEqual(['CREATE', 'DELETE']);
});

test("a group in another stack deploys in batches, and gives each server's outputs", async () => {
  await using world = await createWorld();
  await world.up('s', hot({ server: machine() }));
  const { server } = await world.ids('s');
  const group = {
    type: 'OS::Heat::SoftwareDeployments',
    update_policy: { batch_create: { max_batch_size: 1 } },
    properties: { config: { get_resource: 'config' }, servers: { a: server, b: server } },
  };
  await world.start('d', hot({ config: script, group }));
  await world.clock.sleep(3000);
  expect(await deployedTo(world, 's', 'server')).toHaveLength(1);
  await agentOf(world).during(world.stacks.wait('d'));
  expect(await attribute(world, 'd', 'group', 'deploy_stdouts')).toEqual({ a: 'done', b: 'done' });
  await world.down('d');
  expect(await deployedTo(world, 's', 'server')).toEqual([]);
});

const throughSwift = (port: number, metadata: object = {}) =>
  deploying(
    { signal_transport: 'TEMP_URL_SIGNAL', input_values: { port } },
    { server: { ...machine({ software_config_transport: 'POLL_TEMP_URL' }), metadata } },
  );

async function feedOf(world: World) {
  const { request } = (await attribute(world, 's', 'server', 'os_collect_config')) as never as {
    request: { metadata_url: string };
  };
  return JSON.parse(await viaSwift(world, 'GET', request.metadata_url));
}

test('through Swift, a server gets its metadata and answers with no listener', async () => {
  await using world = await createWorld({ listening: false });
  const agent = new Agent(world, async () => (await feedOf(world)).deployments);
  await agent.during(world.up('s', throughSwift(1)));
  await agent.during(world.up('s', throughSwift(2, { role: 'web' })));
  expect(agent.actions).toEqual(['CREATE', 'UPDATE']);
  expect(await feedOf(world)).toMatchObject({ role: 'web', deployments: [{ config: 'install' }] });
});

sandboxTest('wherever the worker is killed, the script runs once for each action and nothing is left', async () => {
  async function live(point?: number) {
    await using world = await createWorld({ listening: false });
    const before = await inventoryOf(world.cloud);
    const agent = new Agent(world, async () => (await feedOf(world)).deployments);
    if (point !== undefined) world.crashAt(point);
    await agent.during(world.up('s', throughSwift(1)));
    await agent.during(world.up('s', throughSwift(2)));
    await world.down('s');
    expect(agent.actions, `killed at ${point}`).toEqual(['CREATE', 'UPDATE']);
    expect(await inventoryOf(world.cloud)).toEqual(before);
    await expectNoRecords(world);
    return world.crashPoints.length;
  }
  const points = await live();
  for (let point = 0; point < points; point += Number(process.env.BRAZIER_TEST_STRIDE ?? 23)) await live(point);
});

test("a Nova server's user data tells its agent where to poll, and a change of transport reaches it there", async () => {
  await using world = await createWorld();
  const withTransport = (software_config_transport: string) =>
    hot({
      server: {
        type: 'OS::Nova::Server',
        properties: {
          image: 'cirros',
          flavor: 'm1.tiny',
          networks: [{ network: 'private' }],
          user_data_format: 'SOFTWARE_CONFIG',
          software_config_transport,
        },
      },
    });
  await world.up('s', withTransport('POLL_TEMP_URL'));
  const { request } = (await feedOf(world))['os-collect-config'];
  await world.up('s', withTransport('POLL_SERVER_CFN'));
  expect(JSON.parse(await viaSwift(world, 'GET', request.metadata_url))['os-collect-config']).toMatchObject({
    collectors: ['ec2', 'cfn', 'local'],
    request: { metadata_url: null },
    cfn: { metadata_url: 'http://127.0.0.1:8000/v1/', path: 'server.Metadata' },
  });
});

test('deleting does not wait for a server that is gone', async () => {
  await using world = await createWorld();
  const deployment = { type: 'OS::Heat::SoftwareDeployment', properties: { server: 'absent', actions: ['DELETE'] } };
  await world.up('s', hot({ deployment }));
  await reaches(world, 's', 'deployment', 'CREATE_COMPLETE');
  await world.down('s');
  await expectNoRecords(world);
});
