import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Client, type Deployment, deploy, eventually, hot, testResource } from './server.ts';

// What Magnum, Horizon and Kubernetes' autoscaler read from Heat.

let server: Deployment;
let demo: Client;
beforeAll(async () => {
  server = await deploy();
  demo = server.demo;
});
afterAll(() => server.close());

const outputsIn = ({ outputs }: { outputs: Record<string, unknown>[] }) =>
  Object.fromEntries(outputs.map((each) => [each.output_key, each.output_value]));

const group = (resource_def: object, count = 2) => ({
  type: 'OS::Heat::ResourceGroup',
  properties: { count, resource_def },
});

const pausing = (resources: object) => ({ environment: { resource_registry: { resources } } });

describe("a group's own stack", () => {
  const node = hot({
    resources: { server: testResource({ value: 'address' }) },
    outputs: {
      'OS::stack_id': { value: { get_resource: 'server' } },
      ip: { value: { get_attr: ['server', 'output'] } },
    },
  });
  const cluster = hot({
    resources: { nodes: group({ type: 'node.yaml' }) },
    outputs: {
      ips: { value: { get_attr: ['nodes', 'ip'] } },
      first: { value: { get_attr: ['nodes', 'resource.0.ip'] } },
    },
  });
  const files = { 'node.yaml': JSON.stringify(node) };

  async function nested(path: string, name: string): Promise<string> {
    const { links } = await eventually(async () => {
      const { resource } = (await demo.send('GET', `${path}/resources/${name}`)).body;
      return resource.links.length > 2 && resource;
    });
    return new URL(links.at(-1).href).pathname;
  }

  test('has refs_map, and each attribute that the parent reads', async () => {
    const nodes = await nested(await demo.create('whole', cluster, { files }), 'nodes');
    const ids = [];
    for (const name of ['0', '1'])
      ids.push((await demo.get(`${await nested(nodes, name)}/resources/server`)).resource.physical_resource_id);

    expect(outputsIn((await demo.get(nodes)).stack)).toEqual({
      refs_map: { 0: ids[0], 1: ids[1] },
      ip: ['address', 'address'],
      'resource.0.ip': 'address',
    });
  });

  test("has a name in place of a member's id until that is known", async () => {
    const paused = pausing({ nodes: { '*': { server: { hooks: 'pre-create' } } } });
    const nodes = await nested(await demo.start('paused', cluster, { files, ...paused }), 'nodes');
    for (const name of ['0', '1']) {
      const member = await nested(nodes, name);
      await eventually(async () => JSON.stringify(await demo.get(`${member}/events`)).includes('paused'));
    }
    expect(outputsIn((await demo.get(nodes)).stack).refs_map).toEqual({ 0: 'server', 1: 'server' });
  });
});

test("a member's own fault is reported before the outputs that it breaks", async () => {
  const member = hot({ resources: { random: { type: 'OS::Heat::RandomString', properties: { length: 'BAD' } } } });
  const template = hot({
    resources: { group: group({ type: 'member.yaml' }) },
    outputs: {
      one: { value: { get_attr: ['group', 'resource.0.value'] } },
      all: { value: { get_attr: ['group', 'value'] } },
    },
  });
  const request = { template, files: { 'member.yaml': JSON.stringify(member) } };
  for (const [path, more] of [
    ['stacks', { stack_name: 'faulty' }],
    ['validate', {}],
  ] as const) {
    const { status, body } = await demo.send('POST', path, { ...request, ...more });
    expect([status, body.error.message.split('\n')[0]]).toEqual([
      400,
      expect.stringMatching(/BAD.* is not an integer/),
    ]);
  }
});

describe('what is not created yet', () => {
  const template = hot({
    parameters: { role: { type: 'string', default: 'web' } },
    resources: {
      first: testResource({ value: 'a' }),
      second: { ...testResource(), metadata: { role: { get_param: 'role' }, after: { get_resource: 'first' } } },
    },
    outputs: { role: { value: { get_param: 'role' } }, later: { value: { get_attr: ['first', 'output'] } } },
  });
  const metadata = { role: 'web', after: 'first' };

  test('has outputs and metadata in a preview', async () => {
    const { stack } = await demo.ask('POST', 'stacks/preview', { stack_name: 'preview', template });
    expect(outputsIn(stack)).toEqual({ role: 'web', later: null });
    expect(stack.resources).toMatchObject([{ metadata: {} }, { metadata }]);
  });

  test('has its metadata while it waits for its turn', async () => {
    const path = await demo.start('waiting', template, pausing({ first: { hooks: 'pre-create' } }));
    expect(await demo.get(`${path}/resources/second/metadata`)).toEqual({ metadata });
  });
});

test('the first event of a resource has its physical name', async () => {
  const path = await demo.create('named', hot({ resources: { net: { type: 'OS::Neutron::Net' } } }));
  const { events } = await demo.get(`${path}/resources/net/events?sort_dir=asc`);
  const { resource } = await demo.get(`${path}/resources/net`);
  expect(events).toMatchObject([
    { physical_resource_id: resource.attributes.name },
    { physical_resource_id: resource.physical_resource_id },
  ]);
});

test('a deployment has no physical id until it has run', async () => {
  const template = (value: string) =>
    hot({
      resources: {
        deployment: {
          type: 'OS::Heat::SoftwareDeployment',
          properties: {
            server: 'elsewhere',
            actions: ['UPDATE'],
            signal_transport: 'NO_SIGNAL',
            input_values: { value },
          },
        },
      },
    });
  const idNow = async () => (await demo.get(`${path}/resources/deployment`)).resource.physical_resource_id;
  const path = await demo.create('upgrade', template('one'));
  expect(await idNow()).toBe('');
  await demo.change('PUT', path, { template: template('two') });
  expect((await demo.get(`software_deployments/${await idNow()}`)).software_deployment.action).toBe('UPDATE');
});

test('a snapshot says its action', async () => {
  const path = await demo.create('copied', hot());
  expect(await demo.ask('POST', `${path}/snapshots`, { name: 'one' })).toMatchObject({ action: 'CREATE' });
});

test('a check of a failed stack fails the failed resource, and goes on to the rest', async () => {
  const resources = (fail: boolean) => ({
    good: testResource(),
    bad: { ...testResource({ fail }), depends_on: 'good' },
    after: { ...testResource(), depends_on: 'bad' },
  });
  const statuses = async () =>
    (await demo.get(`${path}/resources`)).resources.map((each: Record<string, string>) => each.resource_status);
  const path = await demo.start('failed', hot({ resources: resources(true) }));
  await demo.settled(path);

  expect(await demo.change('POST', path, { check: null }, '/actions')).toMatchObject({
    stack_status: 'CHECK_FAILED',
    stack_status_reason: expect.stringContaining('resources.bad: its creation failed'),
  });
  expect(await statuses()).toEqual(['CHECK_COMPLETE', 'CHECK_FAILED', 'INIT_COMPLETE']);
  await demo.change('PUT', path, { template: hot({ resources: resources(false) }) });
  expect(await statuses()).toEqual(['CHECK_COMPLETE', 'CREATE_COMPLETE', 'CREATE_COMPLETE']);
});
