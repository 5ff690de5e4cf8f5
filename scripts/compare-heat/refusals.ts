import type { Scenario } from './session.ts';
import { group, hot, outputOf, outputs, P, parameter, test } from './templates.ts';

const one = (resource: object, more: object = {}): object => ({ template: hot({ a: resource }, more) });
const given = (definition: object, p: unknown): object => ({
  template: hot({}, parameter(definition)),
  parameters: { p },
});
const nested = (inner: unknown, properties: object = {}): object => ({
  ...one({ type: 'inner.yaml', properties }),
  files: { 'inner.yaml': typeof inner === 'string' ? inner : JSON.stringify(inner) },
});
const server = (properties: object): object =>
  one({
    type: 'OS::Nova::Server',
    properties: { image: 'cirros', flavor: 'm1.tiny', networks: [{ network: 'private' }], ...properties },
  });

const REQUESTS: Record<string, object> = {
  'no-template': {},
  'bad-yaml': { template: 'a: [' },
  'not-a-map': { template: '- a' },
  'no-version': { template: { resources: {} } },
  'bad-version': { template: { heat_template_version: '2001-01-01' } },
  'bad-section': { template: hot({}, { colours: {} }) },
  'bad-name': { stack_name: '1 x', template: hot({}) },
  'bad-timeout': { template: hot({}), timeout_mins: 'x' },
  'bad-rollback': { template: hot({}), disable_rollback: 'x' },
  'bad-tags': { template: hot({}), tags: 'x'.repeat(81) },
  'bad-environment': { template: hot({}), environment: { colours: {} } },
  'bad-hook': { ...one(test()), environment: { resource_registry: { resources: { a: { hooks: 'x' } } } } },
  'missing-parameter': { template: hot({}, parameter()) },
  'unknown-parameter': { template: hot({}), parameters: { p: 1 } },
  'parameter-type': { template: hot({}, parameter({ type: 'colour' })) },
  'parameter-key': { template: hot({}, parameter({ colour: 1 })) },
  'bad-default': { template: hot({}, parameter({ type: 'number', default: 'x' })) },
  'not-a-number': given({ type: 'number' }, 'x'),
  'not-json': given({ type: 'json' }, '{'),
  'not-boolean': given({ type: 'boolean' }, 'x'),
  'out-of-range': given({ type: 'number', constraints: [{ range: { max: 1 } }] }, 2),
  'not-allowed': given({ constraints: [{ allowed_values: ['a'] }] }, 'b'),
  'too-short': given({ constraints: [{ length: { min: 2 } }] }, 'b'),
  'no-match': given({ constraints: [{ allowed_pattern: 'a+', description: 'Only a' }] }, 'b'),
  'no-flavor': given({ constraints: [{ custom_constraint: 'nova.flavor' }] }, 'none'),
  'bad-groups': { template: hot({}, { parameter_groups: [{ parameters: ['p'] }] }) },
  'no-type': one({}),
  'unknown-type': one({ type: 'OS::No::Such' }),
  'admin-type': one({ type: 'OS::Keystone::Role' }),
  'resource-key': one(test({}, { colour: 1 })),
  'unknown-property': one(test({ colour: 1 })),
  'property-type': one(test({ wait_secs: 'x' })),
  'missing-property': one({ type: 'OS::Neutron::Subnet' }),
  'property-constraint': one({ type: 'OS::Heat::RandomString', properties: { length: 0 } }),
  'deletion-policy': one(test({}, { deletion_policy: 'x' })),
  'snapshot-policy': one(test({}, { deletion_policy: 'Snapshot' })),
  'unknown-dependency': one(test({}, { depends_on: 'b' })),
  'unknown-reference': one(test({ value: { get_resource: 'b' } })),
  'unknown-get-attr': one(test({ value: outputOf('b') })),
  'unknown-attribute': one(test(), outputs({ o: { get_attr: ['a', 'x'] } })),
  'undeclared-parameter': one(test({ value: P })),
  'missing-file': one(test({ value: { get_file: 'x' } })),
  'bad-function': one(test({ value: { list_join: 'x' } })),
  'old-function': one(test({ value: { 'Fn::Join': ['', []] } })),
  'unknown-condition': one(test({}, { condition: 'x' })),
  'output-key': { template: hot({}, { outputs: { o: { colour: 1 } } }) },
  cycle: { template: hot({ a: test({}, { depends_on: 'b' }), b: test({}, { depends_on: 'a' }) }) },
  'unknown-image': server({ image: 'none' }),
  conflict: server({
    block_device_mapping: [{ device_name: 'a', volume_size: 1 }],
    block_device_mapping_v2: [{ image: 'cirros' }],
  }),
  'nested-missing': one({ type: 'none.yaml' }),
  'nested-yaml': nested('a: ['),
  'nested-property': nested(hot({}), { p: 1 }),
  'nested-required': nested(hot({}, parameter())),
  'nested-inside': nested(hot({ b: test({ colour: 1 }) })),
  'nested-itself': nested(hot({ b: { type: 'inner.yaml' } })),
  'group-type': one(group(1, { type: 'OS::No::Such' })),
  'group-member': one(group(1, test({ colour: 1 }))),
  'group-empty': one(group(0, test({ colour: 1 }))),
  'group-count': one(group(-1, test())),
};

/** Faulty requests, each as a validation and as a create. */
export const REFUSALS: Record<string, Scenario> = Object.fromEntries(
  Object.entries(REQUESTS).map(([name, request]): [string, Scenario] => [
    name,
    async (s) => {
      await s.ask('validate', 'POST', 'validate', request, () => null);
      await s.create(undefined, request);
    },
  ]),
);
