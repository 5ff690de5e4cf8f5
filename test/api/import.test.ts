import { expect, test } from 'vitest';
import { nodeTransport } from '../../src/openstack/http/node-transport.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { listenSandbox } from '../../src/sandbox/listen.ts';
import { Terminal } from '../cli/terminal.ts';
import { deploy, hot, testResource } from './server.ts';

// A Brazier server stands in for Heat: it is read through the same API.

const member = hot({
  resources: { net: { type: 'OS::Neutron::Net', properties: { name: { get_param: 'OS::stack_name' } } } },
});
const template = hot({
  parameters: { password: { type: 'string', hidden: true }, count: { type: 'number', default: 2 } },
  resources: {
    secret: { type: 'OS::Heat::RandomString' },
    key: { type: 'OS::Nova::KeyPair', properties: { name: 'key', save_private_key: true } },
    config: { type: 'OS::Heat::SoftwareConfig', properties: { config: { get_param: 'password' } } },
    handle: { type: 'OS::Heat::WaitConditionHandle' },
    server: {
      type: 'OS::Nova::Server',
      properties: {
        image: 'cirros',
        flavor: 'm1.tiny',
        networks: [{ subnet: 'private-subnet' }],
        metadata: { stack: { get_param: 'OS::stack_id' } },
      },
    },
    group: {
      type: 'OS::Heat::ResourceGroup',
      properties: {
        count: { get_param: 'count' },
        removal_policies: [{ resource_list: ['0'] }],
        resource_def: { type: 'member.yaml' },
      },
    },
  },
  outputs: Object.fromEntries(
    [
      ['secret', 'value'],
      ['key', 'private_key'],
      ['config', 'config'],
      ['group', 'refs'],
    ].map((path) => [path[0], { value: { get_attr: path } }]),
  ),
});

async function cloudWithHeat() {
  const heat = await deploy();
  const cloud = await listenSandbox(heat.sandbox);
  const url = await heat.listen({ host: '127.0.0.1', port: 0 });
  heat.sandbox.register({ type: 'orchestration', name: 'heat', url: `${url}/v1/%(project_id)s` });
  const terminal = new Terminal(
    {
      '.config/openstack/clouds.yaml': { clouds: { mine: heat.sandbox.credentials('demo', cloud.url) } },
    },
    systemClock,
  );
  terminal.env.OS_CLOUD = 'mine';
  return {
    heat,
    heatUrl: url,
    terminal,
    async [Symbol.asyncDispose]() {
      terminal[Symbol.dispose]();
      await Promise.all([heat.close(), cloud.close()]);
    },
  };
}

test('an imported stack is as it was, with nothing to do, and can then be changed and deleted', async () => {
  await using both = await cloudWithHeat();
  const { heat, terminal } = both;
  const empty = heat.sandbox.inventory();
  const path = await heat.demo.create('web', template, {
    parameters: { password: 'hunter2', count: 2 },
    files: { 'member.yaml': JSON.stringify(member) },
  });
  const { stack } = await heat.demo.get(path);
  const calls = heat.sandbox.calls.length;

  expect(await terminal.run('import web')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--parameter password=VALUE'),
  });
  const dry = await terminal.ok('import web --dry-run', { typed: 'hunter2\n' });
  expect(dry.stdout).toMatch(/can be imported: 10 resources.*handle: signal URLs/s);
  expect(dry.stdout + dry.stderr).not.toContain('hunter2');
  expect(await terminal.json('list')).toEqual([]);

  await terminal.ok('import web --dry-run --parameter password=a;b');
  terminal.write('env.yaml', 'parameters: {password: hunter2, count: 5}\nresource_registry: {My::Type: gone.yaml}');
  expect(await terminal.json('import --all -e env.yaml')).toMatchObject([
    { stack_name: 'web', drift: [], differing_parameters: ['count'] },
  ]);
  const mutations = heat.sandbox.calls
    .slice(calls)
    .filter(({ method, path }) => method !== 'GET' && !path.includes('/auth/'));
  expect(mutations).toEqual([]);
  const shown = stack.outputs.map(({ output_key, output_value }) => [output_key, output_value]);
  expect(await terminal.json('outputs web')).toEqual(Object.fromEntries(shown));
  expect((await terminal.ok('plan web --existing')).stdout).toContain('no resource changes');
  expect(await terminal.json('import --all')).toEqual([]);

  await terminal.ok('up web --existing --parameter count=1 --yes');
  await terminal.ok('down web --yes');
  expect(heat.sandbox.inventory().filter(({ kind }) => kind !== 'keystone.trust')).toEqual(empty);
});

test('a stack that cannot be taken over whole leaves nothing here, and nothing is deleted', async () => {
  await using both = await cloudWithHeat();
  const { heat, terminal } = both;
  await heat.demo.settled(await heat.demo.start('failed', hot({ resources: { bad: testResource({ fail: true }) } })));
  const net = { type: 'OS::Neutron::Net' };
  const path = await heat.demo.create('holed', hot({ resources: { kept: net, lost: net } }));
  const { resource } = await heat.demo.get(`${path}/resources/lost`);
  await heat.cloud(heat.sandbox.credentials()).service('neutron').delete(`/networks/${resource.physical_resource_id}`);
  const before = heat.sandbox.inventory();

  const { status, stderr } = await terminal.run('import --all');
  expect(status).toBe(2);
  expect(stderr).toContain('its resource bad is CREATE_FAILED');
  expect(stderr).toMatch(/lost: .* could not be found; nothing was imported/);
  expect([await terminal.json('list'), heat.sandbox.inventory()]).toEqual([[], before]);
});

test("a tenant imports through a server, which keeps Heat's ids once Heat has confirmed them", async () => {
  await using both = await cloudWithHeat();
  const { heat, terminal } = both;
  const { sandbox } = heat;
  const transport: Transport = (request) =>
    (request.url.startsWith(both.heatUrl) ? nodeTransport({}, {}) : sandbox.transport)(request);
  await using server = await deploy({}, { sandbox, transport });
  Object.assign(terminal.env, { BRAZIER_SERVER: await server.listen({ host: '127.0.0.1', port: 0 }) });
  const nested = hot({ resources: { inner: { type: 'member.yaml' } } });
  await heat.demo.create('web', nested, { files: { 'member.yaml': JSON.stringify(member) } });
  const idsIn = async ({ demo }: typeof heat): Promise<string[]> =>
    (await demo.get('stacks?show_nested=true')).stacks.map(({ id }: { id: string }) => id).sort();

  expect(await terminal.json('import web')).toMatchObject({ drift: [] });

  expect(await idsIn(heat)).toHaveLength(2);
  expect(await idsIn(server)).toEqual(await idsIn(heat));
});
