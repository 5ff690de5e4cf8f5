import { describe, expect, test } from 'vitest';
import { renderDrift } from '../../src/cli/render/drift.ts';
import { renderPlan } from '../../src/cli/render/plan.ts';
import { displayable } from '../../src/cli/render/text.ts';
import { changesAnything } from '../../src/engine/index.ts';
import { createWorld, hot, sourceOf, type UpOptions, type World } from '../support/world.ts';

const ref = (name: string) => ({ get_resource: name });
const value = (given: unknown, rest = {}) => ({ type: 'OS::Heat::Value', properties: { value: given }, ...rest });
const volume = (properties = {}, rest = {}) => ({
  type: 'OS::Cinder::Volume',
  properties: { size: 1, ...properties },
  ...rest,
});
const server = (properties = {}) => ({
  type: 'OS::Nova::Server',
  properties: { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }], ...properties },
});

async function planText(world: World, template: string | object, options?: UpOptions): Promise<string> {
  const proposal = await world.stacks.propose('s', sourceOf(template, options), options);
  const { changes, stackChanges } = proposal.plan;
  const text = displayable(renderPlan('s', changes, { stackChanges }), false);
  expect(changesAnything(proposal), text).toBe(text !== 'Plan for s: no resource changes.');
  return text;
}

const driftText = async (world: World): Promise<string> =>
  displayable(renderDrift('s', await world.stacks.drift('s', { all: true })), false);

/** The plan for going from one template to another, which leaves nothing to plan once it is applied. */
async function planBetween(before: string | object, after: string | object, options?: UpOptions): Promise<string> {
  await using world = await createWorld({ sandbox: true });
  await world.up('s', before);
  const text = await planText(world, after, options);
  await world.up('s', after, options);
  expect(await planText(world, after, options)).toBe('Plan for s: no resource changes.');
  return text;
}

describe('a plan shows what touches no object', () => {
  const group = (rest = {}) => ({ type: 'OS::Heat::ResourceGroup', properties: { resource_def: value(1) }, ...rest });
  const rolling = (max_batch_size: number) => ({ update_policy: { rolling_update: { max_batch_size } } });

  test.each([
    [
      volume({}, { deletion_policy: 'Retain' }),
      volume(),
      'deletion_policy: "Retain" → "Delete"  from now on, removing it',
    ],
    [group(rolling(1)), group(rolling(2)), 'max_batch_size: 1 → 2'],
    [value(1, { metadata: { a: 1 } }), value(1, { metadata: { a: 2 } }), 'metadata:\n        a: 1 → 2'],
    [value(1), value(1, { depends_on: 'other' }), 'depends_on: (unset) → ["other"]'],
  ])('in a resource: %#', async (before, after, shown) => {
    expect(await planBetween(hot({ r: before, other: value(0) }), hot({ r: after, other: value(0) }))).toContain(shown);
  });

  test('an external resource that is added', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('owner', hot({ data: volume() }));
    await world.up('s', hot({}));
    const { data } = await world.ids('owner');

    const text = await planText(world, hot({ data: { type: 'OS::Cinder::Volume', external_id: data } }));

    expect(text).toMatch(new RegExp(`\\* data .* does not manage\\n +external_id: \\(unset\\) → "${data}"`));
  });
});

describe('a diff', () => {
  test('shows every changed line of a script, and no other', async () => {
    const script = (...edited: number[]) =>
      Array.from({ length: 40 }, (_, at) => `echo ${at + 1}${edited.includes(at + 1) ? ' again' : ''}\n`).join('');

    const text = await planBetween(hot({ r: value(script()) }), hot({ r: value(script(1, 30)) }));

    expect(
      text
        .split('\n')
        .slice(2, 8)
        .map((line) => line.trim()),
    ).toEqual(['@@ line 1', '- echo 1', '+ echo 1 again', '@@ line 30', '- echo 30', '+ echo 30 again']);
  });

  test.each([
    ['12345678901234567890', '12345678901234567891', 'value: 12345678901234567890 → 12345678901234567891'],
    ['1', '1.0', 'value: 1 → 1.0'],
    ['[a, b, c, d]', '[b, c, d, e]', '- "a"\n        + "e"\n\n'],
    ['"a\\nb\\n"', '"a\\r\\nb\\n"', '- a\n        + "a\\r"'],
    [`${'x'.repeat(200)}1`, `${'x'.repeat(200)}2`, `+ ${'x'.repeat(200)}2`],
  ])('is exact: %#', async (before, after, shown) => {
    const template = (text: string) =>
      `heat_template_version: 2021-04-16\nresources:\n  r: {type: OS::Heat::Value, properties: {value: ${text}}}`;
    expect(await planBetween(template(before), template(after))).toContain(shown);
  });

  test('names flavors that the template gives by id', async () => {
    const text = await planBetween(hot({ r: server({ flavor: '2' }) }), hot({ r: server({ flavor: '3' }) }));
    expect(text).toContain('flavor: "m1.small" → "m1.medium"');
  });

  test('tells two networks of one name apart by id', async () => {
    const net = { type: 'OS::Neutron::Net', properties: { name: 'twin' } };
    const on = (name: string) =>
      hot({ a: net, b: net, port: { type: 'OS::Neutron::Port', properties: { network: ref(name) } } });
    expect(await planBetween(on('a'), on('b'))).toMatch(/network: "twin" \([\w-]{36}\) → "twin" \([\w-]{36}\)/);
  });
});

test('two instances of one resource are told apart by id', async () => {
  await using world = await createWorld({ sandbox: true });
  const template = (zone: string, fail: boolean) =>
    hot({
      r: { type: 'OS::Heat::TestResource', properties: { update_replace_value: zone } },
      last: { type: 'OS::Heat::TestResource', depends_on: 'r', properties: { fail } },
    });
  await world.up('s', template('a', false));
  const { r: first } = await world.ids('s');
  await world.tryUp('s', template('b', true));
  const { r: second } = await world.ids('s');

  const text = await planText(world, template('c', false));

  expect(text).toContain(`± r (${second})`);
  expect(text).toContain(`- r (${first})`);
});

test('a boot volume that the new server takes over is not said to be lost', async () => {
  await using world = await createWorld({ sandbox: true });
  const disks = [{ volume_id: ref('root'), delete_on_termination: true }];
  const booted = (user_data: string) => server({ image: undefined, block_device_mapping_v2: disks, user_data });
  const root = volume({ image: 'cirros' });
  await world.up('s', hot({ root, r: booted('one') }));

  expect(await planText(world, hot({ root, r: booted('two') }))).not.toMatch(/data loss/i);
  expect(await planText(world, hot({ root }))).toContain(
    'data loss: the server is deleted with its delete_on_termination',
  );
});

describe('drift', () => {
  test('marks only the address pair that was removed, in the report and in the repair', async () => {
    await using world = await createWorld({ sandbox: true });
    const pairs = [1, 2, 3].map((last) => ({ ip_address: `10.9.0.${last}` }));
    const template = hot({
      port: { type: 'OS::Neutron::Port', properties: { network: 'private', allowed_address_pairs: pairs } },
    });
    await world.up('s', template);
    const port = { allowed_address_pairs: [pairs[2], pairs[0]] };
    await world.cloud.service('neutron').put(`/ports/${(await world.ids('s')).port}`, { port });

    expect((await driftText(world)).match(/. \{.*/g)).toEqual(['- {"ip_address":"10.9.0.2"}']);
    expect((await planText(world, template, { repair: true })).match(/. \{.*/g)).toEqual([
      '+ {"ip_address":"10.9.0.2"}',
    ]);
  });

  test('names flavors, notes a stopped server, and says what it did not compare', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', hot({ web: server({ user_data: 'echo' }) }));
    const act = async (action: object) => {
      await world.cloud.service('nova').post(`/servers/${(await world.ids('s')).web}/action`, action);
      await world.clock.sleep(60_000);
    };
    await act({ 'os-stop': null });

    expect(await world.drift('s')).toEqual([]);
    expect(await driftText(world)).toMatch(
      /Not compared\n {2}web {2}user_data\n\nnote: web: the server is stopped.*\n\n✓ s has not/,
    );

    await act({ resize: { flavorRef: '3' } });
    await act({ confirmResize: null });
    expect(await driftText(world)).toContain('flavor: "m1.tiny" → "m1.medium"');
    expect(await world.drift('s')).toMatchObject([{ differences: [{ expected: '1', actual: '3' }] }]);
  });

  test('includes an external object that is gone', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('owner', hot({ data: volume() }));
    await world.up('s', hot({ data: { type: 'OS::Cinder::Volume', external_id: (await world.ids('owner')).data } }));
    expect(await world.drift('s')).toEqual([]);

    await world.down('owner');

    expect(await world.drift('s')).toMatchObject([{ path: ['data'], kind: 'deleted', external: true }]);
  });
});

test('a plan shows what steps aside, its downtime, and what a rollback can undo', async () => {
  const ranged = (cidr: string) =>
    hot({
      net: { type: 'OS::Neutron::Net' },
      subnet: { type: 'OS::Neutron::Subnet', properties: { network: ref('net'), cidr } },
      port: { type: 'OS::Neutron::Port', properties: { network: ref('net') } },
    });
  const text = await planBetween(ranged('10.9.0.0/24'), ranged('10.9.0.0/23'));

  expect(text).toContain('it will be deleted first for its replacement');
  expect(text).toMatch(
    /it will step aside for subnet; a rollback can undo that\s+! downtime: the port is without its address/,
  );
});
