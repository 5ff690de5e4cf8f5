import { expect, test } from 'vitest';
import type { Cloud } from '../../src/openstack/cloud.ts';
import { listMessages, postMessage } from '../../src/openstack/zaqar.ts';
import type { JsonObject } from '../../src/runtime/json.ts';
import { createWorld, hot, type World } from '../support/world.ts';

type Access = Record<'user_id' | 'password' | 'project_id' | 'queue_id', string>;

const guestOf = (world: World, { user_id: id, password, project_id }: Access): Cloud =>
  world.connectAs({ kind: 'password', user: { id }, password, scope: { project: { id: project_id } } });

async function attribute<T>(world: World, resource: string, name: string): Promise<T> {
  const { attributes } = await world.stacks.resource('s', resource, { attributes: [name] });
  return JSON.parse(JSON.stringify(attributes))[name];
}

const queuesIn = (world: World): unknown[] => world.sandbox.inventory().filter(({ kind }) => kind === 'zaqar.queue');

test.each([false, true])(
  'a wait condition counts each queued signal once (with lost deletes: %s)',
  async (losesDeletes) => {
    await using world = await createWorld({ stackDomain: true, listening: false, sandbox: true });
    const resources = {
      handle: { type: 'OS::Heat::WaitConditionHandle', properties: { signal_transport: 'ZAQAR_SIGNAL' } },
      wait: {
        type: 'OS::Heat::WaitCondition',
        properties: { handle: { get_resource: 'handle' }, count: 2, timeout: 600 },
      },
    };
    // Without the delete, the same message is read again.
    if (losesDeletes) world.sandbox.faults.add({ kind: 'drop-request', call: 'zaqar.deleteMessage', times: 2 });
    const created = world.up('s', hot(resources));
    await world.clock.sleep(10_000);
    const access: Access = JSON.parse(await attribute(world, 'handle', 'signal'));
    for (const body of [{ data: 'one' }, { unknown: 'key' }, { data: 'two' }]) {
      await postMessage(guestOf(world, access), access.queue_id, body);
      await world.clock.sleep(10_000);
    }
    await created;

    expect(JSON.parse(await attribute(world, 'wait', 'data'))).toEqual({ 1: 'one', 2: 'two' });
    await world.stacks.perform('s', 'suspend');
    await world.stacks.wait('s');
    await world.down('s');
    expect(queuesIn(world)).toEqual([]);
  },
);

test("a server's agent gets its deployments from one queue, and sends outputs to another", async () => {
  await using world = await createWorld({ stackDomain: true, listening: false, sandbox: true });
  const server = {
    image: 'cirros',
    flavor: 'm1.tiny',
    user_data_format: 'SOFTWARE_CONFIG',
    software_config_transport: 'ZAQAR_MESSAGE',
  };
  const resources = {
    server: { type: 'OS::Nova::Server', properties: { ...server, networks: [{ network: 'private' }] } },
    config: { type: 'OS::Heat::SoftwareConfig', properties: { config: 'true', outputs: [{ name: 'result' }] } },
    deployment: {
      type: 'OS::Heat::SoftwareDeployment',
      properties: {
        server: { get_resource: 'server' },
        config: { get_resource: 'config' },
        signal_transport: 'ZAQAR_SIGNAL',
      },
    },
  };
  const created = world.up(
    's',
    hot(resources, { outputs: { result: { value: { get_attr: ['deployment', 'result'] } } } }),
  );
  await world.clock.sleep(120_000);

  const { zaqar, collectors } = await attribute<{ zaqar: Access; collectors: string[] }>(
    world,
    'server',
    'os_collect_config',
  );
  expect(collectors).toEqual(['ec2', 'zaqar', 'local']);
  const latest = (await listMessages(guestOf(world, zaqar), zaqar.queue_id)).at(-1)?.body as {
    deployments: { inputs: JsonObject[] }[];
  };
  const inputs = latest.deployments[0]?.inputs.map(({ name, value }) => [String(name).replace('deploy_', ''), value]);
  const access: Access = Object.fromEntries(inputs ?? []);
  await postMessage(guestOf(world, access), access.queue_id, { result: 'done', deploy_status_code: 0 });
  await created;

  expect(await world.outputs('s')).toEqual({ result: 'done' });
  await world.down('s');
  expect(queuesIn(world)).toEqual([]);
});
