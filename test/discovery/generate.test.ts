import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import type { Selection } from '../../src/app/discovery/select.ts';
import { isChanged } from '../../src/engine/index.ts';
import { Terminal } from '../cli/terminal.ts';
import { inventoryOf } from '../support/inventory.ts';
import { createWorld, hot, sourceOf, type World } from '../support/world.ts';
import { ByHand } from './hand-made.ts';
import { withNewState } from './new-state.ts';

const kindsIn = async (world: World): Promise<string[]> =>
  (await inventoryOf(world.cloud)).map((line) => line.split(' ')[0] as string);

const writesSince = (world: World, count: number) =>
  world.sandbox.calls.slice(count).filter(({ method, path }) => method !== 'GET' && !/tokens/.test(path));

test('a project that was built by hand', async () => {
  await using world = await createWorld({ sandbox: true });
  const made = await new ByHand(world.cloud, world.clock).shop();
  const before = world.sandbox.calls.length;

  const { template, imports, resources, skipped } = await world.stacks.generate();

  expect(writesSince(world, before)).toEqual([]);
  expect(template).not.toMatch(/[0-9a-f]{8}-[0-9a-f]{4}/);
  expect(template).toContain('name: "Back Café"');
  expect(template).toContain('address: {get_attr: [web_server, networks, {get_resource: front_network}, 0]}');
  expect(load(template)).toMatchObject({
    parameters: { image: { default: 'cirros' }, db_server_flavor: { default: 'm1.small' } },
    resources: { db_server: { properties: { networks: [{ port: { get_resource: 'db_port' } }] } } },
  });
  expect(resources).toContainEqual(
    expect.objectContaining({ resource_name: 'db_data', physical_resource_id: made.data.id }),
  );
  expect(skipped).toContainEqual(expect.objectContaining({ name: 'default', reason: 'the cloud made it by itself' }));

  const chosen = async (selection: Selection): Promise<string[]> =>
    (await world.stacks.generate(selection)).resources.map(({ resource_name }) => resource_name).sort();
  expect(await chosen({ tags: ['prod'] })).toEqual(['web', 'web_floating_ip']);
  expect(await chosen({ names: ['db-*'] })).toEqual(['db_data']);
  expect(await chosen({ from: [made.db.id] })).toEqual(
    expect.arrayContaining(['db_server', 'db_port', 'back_cafe', 'db_data']),
  );
  expect(await chosen({ from: [made.db.id] })).not.toContain('shop');

  // Without the imports it builds a copy. The other project has a private network of its own, which it keeps.
  await using other = await createWorld({ sandbox: true, seed: 2 });
  const { resources: own } = await other.stacks.generate();
  const empty = await kindsIn(other);
  await other.up('copy', template);
  expect((await kindsIn(other)).length).toBe((await kindsIn(world)).length + empty.length);
  expect((await other.stacks.generate()).resources).toEqual(own);
  expect(await other.drift('copy')).toEqual([]);
  await other.down('copy');
  expect(await kindsIn(other)).toEqual(empty);

  // With the imports it changes nothing but labels.
  const { changes } = await world.plan('shop', template, { environment: imports });
  expect(changes.filter(({ action, importId }) => action !== 'keep' || !importId)).toEqual([]);
  const generatedAt = world.sandbox.calls.length;
  await world.up('shop', template, { environment: imports });
  const bodies = writesSince(world, generatedAt).map(({ body }) => JSON.stringify(body));
  expect(
    bodies.filter((body) => !/^(\{"\w+":)?\{"(description|tags|metadata)":.*brazier-\w{8}:shop:/.test(body)),
  ).toEqual([]);
  expect(await world.drift('shop')).toEqual([]);
  await using lost = await withNewState(world);
  const { matches, missing } = await lost.stacks.planRecovery('shop', sourceOf(template));
  expect(missing).toEqual([]);
  expect(matches).toContainEqual(expect.objectContaining({ physical_resource_id: made.web.id, by: 'label' }));
  expect((await world.plan('shop', template, { environment: imports })).changes.filter(isChanged)).toEqual([]);
  await world.down('shop');
  expect(await kindsIn(world)).toEqual([]);
});

test('what a stack owns is skipped, and named by parameter where it is used', async () => {
  await using world = await createWorld({ sandbox: true });
  const subnet = { type: 'OS::Neutron::Subnet', properties: { network: { get_resource: 'net' }, cidr: '10.5.0.0/24' } };
  await world.up('base', hot({ net: { type: 'OS::Neutron::Net', properties: { name: 'core' } }, subnet }));
  const { net } = await world.ids('base');
  await new ByHand(world.cloud, world.clock).server('app', { networks: [{ uuid: net }] });

  const { template, skipped } = await world.stacks.generate();

  expect(skipped).toContainEqual({ kind: 'network', id: net, name: 'core', reason: 'it belongs to the stack base' });
  expect(template).toContain('- network: {get_param: core_network}');
});

describe('the command', () => {
  test('writes both files, and never overwrites one', async () => {
    using terminal = new Terminal();
    const { stdout } = await terminal.ok('generate -o out/shop');

    expect(stdout).toMatch(/private_subnet +OS::Neutron::Subnet[\s\S]*because the cloud made it by itself/);
    expect(readFileSync(join(terminal.folder, 'out/shop/imports.yaml'), 'utf8')).toMatch(/^imports:\n {2}private: /m);
    await terminal.ok('validate --strict out/shop/stack.yaml');
    expect(await terminal.run('generate -o out/shop')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('exists already'),
    });
  });

  test.each([
    ['--name priv', 'No object of this project is named priv. A name must match whole'],
    ['--tag none', 'No object of this project has the tag none'],
    ['--from 1234', 'No object of this project has the id 1234'],
  ])('writes nothing for %s', async (flags, message) => {
    using terminal = new Terminal();
    expect(await terminal.run(`generate -o out ${flags}`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(join(terminal.folder, 'out'))).toBe(false);
  });
});
