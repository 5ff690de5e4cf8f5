import type { Json } from '../../src/runtime/json.ts';
import type { StackSource } from '../../src/template/model/model.ts';
import { ref, resource, server } from '../scenarios/kit.ts';
import { hot } from '../support/world.ts';

// What the corpus's templates expect to find in a cloud, and the values that a user would give them.

const IMAGE_NAMES = /\b(?:(?:F1\d|U10|centos-6\.5)-(?:x86_64|i386)|precise-server)-[\w-]+/g;
const KEY_NAME = 'heat_key';
const PASSWORD = 'Passw0rd';
const PUBLIC_KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA';

const LOAD_BALANCER = {
  balancer: resource('OS::Octavia::LoadBalancer', { vip_subnet: 'private-subnet' }),
  pool: resource('OS::Octavia::Pool', { loadbalancer: ref('balancer'), protocol: 'HTTP', lb_algorithm: 'ROUND_ROBIN' }),
};

const IDENTITIES = {
  role: resource('OS::Keystone::Role', { name: 'corpus-role' }),
  group: resource('OS::Keystone::Group', { name: 'corpus-group', domain: 'default' }),
};

/** A stack of the objects that this source's parameters will name. */
export function groundFor({ template, files }: StackSource, parameters: readonly string[]): object {
  const wants = (pattern: RegExp): boolean => parameters.some((name) => pattern.test(name));
  const images = new Set([template.text, ...files.values()].flatMap((text) => text.match(IMAGE_NAMES) ?? []));
  const image = (name: string) =>
    resource('OS::Glance::WebImage', {
      name,
      disk_format: 'qcow2',
      container_format: 'bare',
      location: 'http://127.0.0.1/never-fetched',
    });
  return hot({
    key: resource('OS::Nova::KeyPair', { name: KEY_NAME }),
    ...Object.fromEntries(Array.from(images, (name) => [name, image(name)])),
    ...(wants(/^(instance_id|external_server_id)$/) && { server: server() }),
    ...(wants(/^security_group(_name)?$/) && { firewall: resource('OS::Neutron::SecurityGroup', { name: 'corpus' }) }),
    ...(wants(/^pool_id$/) && LOAD_BALANCER),
    ...(wants(/^(group_role|user_groups)$/) && IDENTITIES),
  });
}

/** By parameter name. These take the place of defaults too, which name things in their authors' clouds. */
export function valuesOver(ids: Record<string, string>): [RegExp, Json | undefined][] {
  return [
    [/^(key_?name|ssh_key(_name)?|key|keypair)$/i, KEY_NAME],
    [/flavor(_name)?$|^instance_?type$/i, 'm1.small'],
    [/^(?!agent_).*image(_id|_name)?$|^image_/i, 'fedora'],
    [/^(public_?net(work)?(_?id)?|external_network(_id)?)$/i, ids.public],
    [/^((private_|internal_|tenant_)?network|private_net(work)?_id|net_id)$/, ids.private],
    [/^((private_|internal_)?subnet(_id)?|private_sub_network)$/, ids.subnet],
    [/^(instance_id|external_server_id)$/, ids.server],
    [/^security_group(_name)?$/, ids.firewall],
    [/^pool_id$/, ids.pool],
    [/^expiration$/, '2099-01-01T00:00:00'],
    [/^(etcd|docker|boot)_volume_size$/, 1],
  ];
}

/** For parameters without a default; the first that matches counts. */
export const FILLERS: [RegExp, Json][] = [
  [/sa_password$/, `${PASSWORD}!`],
  [/email$/, 'nobody@example.org'],
  [/^public_ssh_key$/, PUBLIC_KEY],
  [/^parent_region_id$/, 'corpus-parent'],
  [/pass(word|\d)?$/i, PASSWORD],
  [/cidr$/, '10.50.0.0/24'],
  [/gateway$/, '10.50.0.1'],
  [/pool_start$/, '10.50.0.10'],
  [/pool_end$/, '10.50.0.99'],
  [/_ip(_address)?$|Ipaddress$|^dns_nameserver$/, '192.0.2.1'],
  [/_url$/, 'http://127.0.0.1/never-fetched'],
  [/^(group|project|user)_domain$|^group_role_domain$/, 'default'],
  [/^(group_role_project|user_default_project)$/, 'demo'],
  [/^group_role$/, 'corpus-role'],
  [/^user_groups$/, 'corpus-group'],
  [/^region$/, 'RegionOne'],
  [/^hosts$|_volume_type$/, ''],
  [/^lengths$/, '8,9'],
  [/^nodes_affinity_policy$/, 'soft-anti-affinity'],
];

export const BY_TYPE: Record<string, Json> = {
  string: 'corpus',
  comma_delimited_list: 'corpus',
  number: 1,
  boolean: true,
  json: {},
};
