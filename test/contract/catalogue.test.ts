import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REFERENCE, typeReference } from '../../scripts/type-reference.ts';
import { loadTypes } from '../../src/app/load-types.ts';
import { validate } from '../../src/app/validate.ts';
import { nameOfService } from '../../src/openstack/cloud.ts';
import { CUSTOM_CONSTRAINT_NAMES } from '../../src/template/schema/custom-constraints.ts';
import { createWorld, hot, sourceOf, type World } from '../support/world.ts';
import { ref } from './fixture.ts';
import { heatTypes } from './heat-schemas.ts';
import { lookupKinds, registeredTypes, registry } from './registered.ts';

const net = { type: 'OS::Neutron::Net' };
const mutations = ({ sandbox }: World): string[] =>
  sandbox.calls.filter(({ method, path }) => method !== 'GET' && !path.includes('/auth/')).map(({ name }) => name);
const diagnose = async (resources: object) => (await validate(sourceOf(hot(resources)))).diagnostics;

test("each of Heat's types is either built or refused by name, and the refusal says why", () => {
  const supported = Object.keys(heatTypes).filter((name) => heatTypes[name]?.support_status === 'SUPPORTED');
  expect(supported).toHaveLength(159);
  expect([...registry.unsupported.values()].filter((reason) => !reason)).toEqual([]);
  expect([...registeredTypes.map(({ type }) => type), ...registry.unsupported.keys()].sort()).toEqual(
    Object.keys(heatTypes).sort(),
  );
});

test('a template that names a type loads it, and no other service', async () => {
  for (const { type } of registeredTypes) {
    expect((await loadTypes([], sourceOf(hot({ one: { type } })))).find(type), type).toBeDefined();
  }
  const few = await loadTypes([], sourceOf(hot({ zone: { type: 'OS::Designate::Zone' } })));
  expect(few.names()).toEqual(['OS::Designate::RecordSet', 'OS::Designate::Zone']);
});

test('validate also finds a type whose name is computed', async () => {
  const resource_def = { type: { list_join: ['::', ['OS', 'Neutron', 'Net']] } };
  expect(await diagnose({ nets: { type: 'OS::Heat::ResourceGroup', properties: { resource_def } } })).toEqual([]);
});

test('the type reference is up to date', () => {
  expect(readFileSync(REFERENCE, 'utf8') === typeReference(registry), 'run "npm run docs:types"').toBe(true);
});

test('an unsupported type is refused by name before anything is created', async () => {
  await using world = await createWorld({ sandbox: true });
  for (const type of registry.unsupported.keys()) {
    await expect(world.start('s', hot({ net, other: { type } }))).rejects.toMatchObject({
      diagnostics: [{ message: expect.stringMatching(new RegExp(`${type}.* not support`)) }],
    });
  }
  expect(mutations(world)).toEqual([]);
});

test('a retired type takes anything, with a warning that names its successor', async () => {
  const retired = registeredTypes.filter(({ support, acceptsAnything }) => support === 'HIDDEN' && acceptsAnything);
  const resources = retired.map(({ type }, index) => [`r${index}`, { type, properties: { any: 1 } }]);
  expect(await diagnose(Object.fromEntries(resources))).toMatchObject(
    retired.map(({ type, successor }) => ({
      severity: 'warning',
      message: `${type} is retired, and creates nothing`,
      ...(successor && { help: `use ${successor}` }),
    })),
  );
  expect(retired.length).toBeGreaterThan(30);
});

test('an old name that still works warns of its successor', async () => {
  expect(await diagnose({ ip: { type: 'OS::Nova::FloatingIP' } })).toMatchObject([
    { severity: 'warning', help: 'use OS::Neutron::FloatingIP' },
  ]);
  const old = registeredTypes.filter(({ support, acceptsAnything }) => support === 'HIDDEN' && !acceptsAnything);
  expect(old.filter(({ successor = '' }) => !registry.find(successor))).toEqual([]);
});

test('the Quantum and Ceilometer names make what their successors do', async () => {
  await using world = await createWorld({ sandbox: true });
  const watched = {
    metric: 'cpu',
    resource_id: 'x',
    resource_type: 'instance',
    threshold: 1,
    aggregation_method: 'mean',
  };
  await world.up(
    's',
    hot({
      net: { type: 'OS::Quantum::Net' },
      subnet: { type: 'OS::Quantum::Subnet', properties: { network_id: ref('net'), cidr: '10.9.0.0/24' } },
      alarm: { type: 'OS::Ceilometer::GnocchiResourcesAlarm', properties: watched },
    }),
  );
  expect(mutations(world).sort()).toEqual(['aodh.createAlarm', 'neutron.createNetwork', 'neutron.createSubnet']);
});

test.each([
  [{ missingServices: ['swift'] }, { type: 'OS::Swift::Container' }, /swift is not available.*OS::Swift::Container/],
  [{ missingExtensions: ['qos'] }, { type: 'OS::Neutron::QoSPolicy' }, /OS::Neutron::QoSPolicy.*no extension qos/],
])('a cloud with %j says what a type lacks, and nothing is created', async (settings, other, message) => {
  await using world = await createWorld({ sandbox: true });
  world.sandbox.faults.configure(settings);
  await expect(world.start('s', hot({ net, other }))).rejects.toThrow(message);
  expect(mutations(world)).toEqual([]);
});

const constrained = (kinds: readonly string[]): object => {
  const parameters = kinds.map((kind) => [kind, { type: 'string', constraints: [{ custom_constraint: kind }] }]);
  const outputs = { all: { value: kinds.map((kind) => ({ get_param: kind })) } };
  return hot({ net }, { parameters: Object.fromEntries(parameters), outputs });
};

test('each custom constraint of a supported service refuses a parameter that names nothing', async () => {
  await using world = await createWorld({ sandbox: true, user: 'admin' });
  const services = new Set(registeredTypes.flatMap(({ service }) => (service ? nameOfService(service) : [])));
  const ofUnsupportedTypes = /lbaas/;
  const kinds = CUSTOM_CONSTRAINT_NAMES.filter(
    (kind) => services.has(kind.split('.')[0] ?? '') && !ofUnsupportedTypes.test(kind),
  );
  expect(kinds.filter((kind) => !lookupKinds.has(kind))).toEqual([]);

  const parameters = Object.fromEntries(kinds.map((kind) => [kind, kind === 'zaqar.queue' ? 'no name' : 'nothing']));
  await expect(world.start('s', constrained(kinds), { parameters })).rejects.toMatchObject({
    diagnostics: kinds.map((kind) => ({ code: 'unknown-name', message: expect.stringContaining(kind) })),
  });
  expect(mutations(world)).toEqual([]);
});

test('custom constraints pass names that exist, and warn where they cannot be checked', async () => {
  await using world = await createWorld({ sandbox: true });
  const parameters = {
    'nova.flavor': 'm1.tiny',
    'glance.image': 'cirros',
    'neutron.network': 'private',
    'neutron.subnet': 'private-subnet',
    'neutron.router': 'private-router',
    'neutron.security_group': 'default',
    'cinder.vtype': '__DEFAULT__',
    'trove.flavor': 'm1.tiny',
    'zaqar.queue': 'any',
    'neutron.lbaas.pool': 'any',
  };
  const { warnings } = await world.plan('s', constrained(Object.keys(parameters)), { parameters });
  expect(warnings).toMatchObject([
    { code: 'unchecked-constraint', message: expect.stringContaining('neutron.lbaas.pool') },
  ]);
});
