import { expect, test } from 'vitest';
import { collectSource } from '../../src/app/source-loader/collect-source.ts';
import { validate } from '../../src/app/validate.ts';
import type { Diagnostic } from '../../src/template/diagnostics/diagnostic.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { createWorld, sourceOf, type UpOptions } from '../support/world.ts';
import { HEAD } from './evaluate.ts';

const told = ({ span, severity, code, help }: Diagnostic): string =>
  [`${span?.file}:${span?.line}`, severity, code, /"(.*)"\?$/.exec(help ?? '')?.[1]].filter(Boolean).join(' ');

const check = async (text: string, options?: UpOptions): Promise<string[]> =>
  (await validate(sourceOf(HEAD + text, options))).diagnostics.map(told);

const DISK = `${HEAD}parameters:
  size: {type: number}
  name: {type: string, default: disk}
resources:
  disk:
    type: OS::Cinder::Volume
    properties: {size: {get_param: size}, name: {get_param: nmae}}
outputs:
  id: {value: {get_resource: disk}}
`;

test('each mistake is told once, where it was made, and nothing that follows from it', async () => {
  const text = `resources:
  net: {type: OS::Neutron::Network}
  port: {type: OS::Neutron::Port, properties: {netwrok: {get_resource: net}}}
  small: {type: OS::Cinder::Volume, properties: {size: 0}}
  stray: {type: OS::Cinder::Volume, propertes: {size: 1}}
  a: {type: OS::Heat::Value, properties: {value: {get_attr: [b, vaule]}}}
  b: {type: OS::Heat::Value, properties: {value: {get_attr: [a, valeu]}}}
  unsized: {type: disk.yaml}
  disks:
    type: OS::Heat::ResourceGroup
    properties: {count: 30, resource_def: {type: disk.yaml, properties: {sise: 1}}}
  subnets:
    type: OS::Heat::ResourceGroup
    properties: {count: 30, resource_def: {type: OS::Neutron::Subnet, properties: {network: n, cidr: 10.0.%index%.0/99}}}
  rolled: {type: OS::Heat::Value, properties: {value: 1}, update_policy: {rolling_update: {}}}
  broken: {type: broken.yaml, properties: {anything: 1}}
outputs:
  ids: {value: {get_attr: [disks, idd]}}
  other: {value: [{get_attr: [broken, any]}, {get_attr: [net, any]}]}
`;
  expect(await check(text, { files: { 'disk.yaml': DISK, 'broken.yaml': `${HEAD}resources:\n\tx: 1` } })).toEqual([
    'stack.yaml:3 error unknown-type OS::Neutron::Net',
    'stack.yaml:4 error unknown-property network',
    'stack.yaml:5 error constraint-violated',
    'stack.yaml:6 error unknown-key properties',
    'stack.yaml:7 error dependency-cycle',
    'stack.yaml:7 error unknown-attribute value',
    'stack.yaml:8 error unknown-attribute value',
    'stack.yaml:9 error missing-property',
    'stack.yaml:12 error unknown-property size',
    'stack.yaml:15 error constraint-violated',
    'stack.yaml:16 error unknown-property',
    'stack.yaml:19 error unknown-attribute id',
    'broken.yaml:3 error yaml-syntax',
    'disk.yaml:8 error unknown-parameter name',
  ]);
});

test('a fault that comes of an empty default only warns, until that value is used', async () => {
  const sized = (usual: number): string => `parameters: {size: {type: number, default: ${usual}}}
resources: {disk: {type: OS::Cinder::Volume, properties: {size: {get_param: size}}}}`;
  expect(await check(sized(0))).toEqual(['stack.yaml:3 warning constraint-violated']);
  expect(await check(sized(-1))).toEqual(['stack.yaml:3 error constraint-violated']);
  expect(await check(sized(0), { parameters: { size: 0 } })).toEqual(['stack.yaml:3 error constraint-violated']);
  await using world = await createWorld({ sandbox: true });
  await expect(world.start('s', HEAD + sized(0))).rejects.toThrow('out of range');
});

test('a TemplateURL that cannot be fetched is a warning, and refuses only the stack', async () => {
  const text = `${HEAD}resources: {s: {type: AWS::CloudFormation::Stack, properties: {TemplateURL: "http://127.0.0.1/t"}}}`;
  const read = () => Promise.reject(new Error('offline'));
  const { value: source, diagnostics } = await collectSource({
    template: { name: 't', text },
    read,
    limits: DEFAULT_LIMITS,
  });
  expect(diagnostics.map(told)).toEqual(['t:2 warning missing-file']);
  expect(source && (await validate(source)).diagnostics).toEqual([]);
  await using world = await createWorld({ sandbox: true });
  await expect(world.start('s', text)).rejects.toThrow('Could not fetch');
});

test.each([
  ['OS::Neutron::SecurityGroup', 'rules: [{protocol: tcp, port_range_min: 8080, port_range_max: 80}]'],
  ['OS::Neutron::SecurityGroup', 'rules: [{protocol: {get_param: p}, port_range_min: 8080, port_range_max: 80}]'],
  ['OS::Neutron::SecurityGroupRule', 'security_group: g, port_range_min: 8080, port_range_max: 80'],
  [
    'AWS::EC2::SecurityGroup',
    'GroupDescription: d, SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 8080, ToPort: 80}]',
  ],
])('a reversed port range is refused, and an ICMP type above its code is not: %s', async (type, properties) => {
  const text = `parameters: {p: {type: string}}\noutputs: {o: {value: {get_param: p}}}
resources: {r: {type: "${type}", properties: {${properties}}}}`;
  expect(await check(text)).toEqual(['stack.yaml:4 error invalid-property']);
  const icmp = text.replace('tcp', 'icmp').replace('group: g', 'group: g, protocol: icmp');
  expect(await check(icmp.replace('8080', '8').replace('80', '0'))).toEqual([]);
});

test.each([
  ['OS::Neutron::Port', 'network: n, fixed_ips: [{subnet: SUBNET, ip_address: ADDRESS}]'],
  ['OS::Nova::Server', 'image: i, flavor: f, networks: [{subnet: SUBNET, fixed_ip: ADDRESS}]'],
  ['AWS::EC2::NetworkInterface', 'SubnetId: SUBNET, PrivateIpAddress: ADDRESS'],
])('a fixed address outside its subnet is refused: %s', async (type, properties) => {
  const withAddress = (address: string): string => `resources:
  subnet: {type: OS::Neutron::Subnet, properties: {network: n, cidr: 10.1.0.0/24}}
  r: {type: "${type}", properties: {${properties.replace('SUBNET', '{get_resource: subnet}').replace('ADDRESS', address)}}}`;
  expect(await check(withAddress('10.1.1.5'))).toEqual(['stack.yaml:4 error invalid-property']);
  expect(await check(withAddress('10.1.0.5'))).toEqual([]);
});

test('a fault in a nested template names the resources that lead to it', async () => {
  const files = {
    'tier.yaml': `${HEAD}parameters: {size: {type: number}}
resources: {data: {type: disk.yaml, properties: {size: {get_param: size}}}}`,
    'disk.yaml': `${HEAD}parameters: {size: {type: number}}
resources: {disk: {type: OS::Cinder::Volume, properties: {size: {get_param: size}, image: nowhere}}}`,
  };
  const tiers = (size: number): string => `${HEAD}resources:
  web: {type: tier.yaml, properties: {size: 1}}
  db: {type: tier.yaml, properties: {size: ${size}}}`;
  const { diagnostics } = await validate(sourceOf(tiers(0), { files }));
  expect(diagnostics).toMatchObject([{ code: 'constraint-violated', resources: ['db', 'data'] }]);

  await using world = await createWorld({ sandbox: true });
  await expect(world.plan('s', tiers(1), { files })).rejects.toMatchObject({
    diagnostics: [{ message: expect.stringContaining('nowhere'), resources: ['web', 'data'] }],
  });
});
