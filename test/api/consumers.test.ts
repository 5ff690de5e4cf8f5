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

test('a snapshot says its action', async () => {
  const path = await demo.create('copied', hot());
  expect(await demo.ask('POST', `${path}/snapshots`, { name: 'one' })).toMatchObject({ action: 'CREATE' });
});
