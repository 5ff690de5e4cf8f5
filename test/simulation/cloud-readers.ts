import { isDeepStrictEqual } from 'node:util';
import { volumes } from '../../src/sandbox/cinder/tables.ts';
import type { CloudState } from '../../src/sandbox/kit/index.ts';
import * as neutron from '../../src/sandbox/neutron/tables.ts';
import { keyPairs, servers } from '../../src/sandbox/nova/tables.ts';
import { DISK } from './generate.ts';

// What each type's properties mean, said once more and straight from the sandbox's records.

/** The properties that the generator uses, with ids and values in place of references. */
export interface Given {
  readonly [property: string]: unknown;
  readonly name?: string;
  readonly rules?: { port_range_min: number }[];
  readonly fixed_ips?: { subnet: string; ip_address?: string }[];
  readonly networks?: { port?: string; subnet?: string; network?: string; fixed_ip?: string }[];
  readonly block_device_mapping_v2?: { volume_id: string }[];
}

export interface Reading {
  /** Each with what the cloud has and what the template says; the latter is undefined where it says nothing. */
  readonly facts: Record<string, readonly [live: unknown, wanted: unknown]>;
  /** The ids of the records that this resource accounts for. */
  readonly records: readonly string[];
}

/** The other resources of the stack with this type. */
type Siblings = (type: string) => { id: string; given: Given }[];
type Reader = (cloud: CloudState, id: string, given: Given, siblings: Siblings) => Reading;

const ids = (rows: readonly { id: string }[]): string[] => rows.map(({ id }) => id);

const portsOf = (cloud: CloudState, device: string, owner: string) =>
  neutron
    .ports(cloud)
    .where('device_id', device)
    .filter(({ device_owner }) => device_owner.includes(owner));

const nameOf = (cloud: CloudState, kind: string, id: string | null | undefined): unknown =>
  (cloud.database.table(kind).get(id ?? '') as { name?: string } | undefined)?.name;

const network: Reader = (cloud, id, given) => {
  const live = neutron.networks(cloud).require(id);
  const dhcp = neutron
    .ports(cloud)
    .where('network_id', id)
    .filter(({ device_owner }) => device_owner === 'network:dhcp');
  return {
    facts: { name: [live.name, given.name], tags: [live.tags.toSorted(), given.tags ?? []] },
    records: [id, ...ids(dhcp), ...ids(neutron.segments(cloud).where('network_id', id))],
  };
};

const subnet: Reader = (cloud, id, given) => {
  const live = neutron.subnets(cloud).require(id);
  const facts: Reading['facts'] = {
    name: [live.name, given.name],
    network: [live.network_id, given.network],
    cidr: [live.cidr, given.cidr],
    dns: [Reflect.get(live, 'dns_nameservers'), given.dns_nameservers ?? []],
  };
  return { facts, records: [id] };
};

const router: Reader = (cloud, id, given) => {
  const gateways = portsOf(cloud, id, 'gateway');
  return {
    facts: { name: [neutron.routers(cloud).require(id).name, given.name], gateways: [gateways.length, 1] },
    records: [id, ...ids(gateways)],
  };
};

const routerInterface: Reader = (cloud, _id, given) => {
  const interfaces = portsOf(cloud, String(given.router), 'interface');
  return {
    facts: { subnets: [interfaces.map((port) => port.fixed_ips[0]?.subnet_id), [given.subnet]] },
    records: ids(interfaces),
  };
};

const port: Reader = (cloud, id, given) => {
  const live = neutron.ports(cloud).require(id);
  const [wanted] = given.fixed_ips ?? [];
  const groups = live.security_groups.map((group) =>
    nameOf(cloud, 'neutron.security_group', group) === 'default' ? 'default' : group,
  );
  const facts: Reading['facts'] = {
    name: [live.name, given.name],
    subnets: [live.fixed_ips.map(({ subnet_id }) => subnet_id), [wanted?.subnet]],
    address: [live.fixed_ips[0]?.ip_address, wanted?.ip_address],
    groups: [groups, given.security_groups ?? ['default']],
  };
  return { facts, records: [id] };
};

const floatingIp: Reader = (cloud, id, given, siblings) => {
  const link = siblings('OS::Neutron::FloatingIPAssociation').find((each) => each.given.floatingip_id === id);
  return {
    facts: { port: [neutron.floatingIps(cloud).require(id).port_id, given.port_id ?? link?.given.port_id ?? null] },
    records: [id, ...ids(portsOf(cloud, id, 'floatingip'))],
  };
};

const securityGroup: Reader = (cloud, id, given, siblings) => {
  const live = neutron.securityGroups(cloud).require(id);
  const rules = neutron.securityGroupRules(cloud).where('security_group_id', id);
  const separate = siblings('OS::Neutron::SecurityGroupRule').map((each) => each.given);
  const open = rules.filter(({ direction }) => direction === 'ingress').map((rule) => rule.port_range_min);
  const facts: Reading['facts'] = {
    name: [live.name, given.name],
    description: [live.description, given.description],
    ingress: [open.sort(), [...(given.rules ?? []), ...separate].map((rule) => rule.port_range_min).sort()],
    egress: [rules.length - open.length, 2],
  };
  return { facts, records: [id, ...ids(rules)] };
};

const securityGroupRule: Reader = (cloud, id, given) => {
  const live = neutron.securityGroupRules(cloud).require(id);
  return {
    facts: {
      group: [live.security_group_id, given.security_group],
      description: [live.description, given.description],
    },
    records: [id],
  };
};

const server: Reader = (cloud, id, given, siblings) => {
  const live = servers(cloud).require(id);
  const nics = portsOf(cloud, id, 'compute');
  const [wanted = {}] = given.networks ?? [];
  const attached = siblings('OS::Cinder::VolumeAttachment').filter((each) => each.given.instance_uuid === id);
  const facts: Reading['facts'] = {
    name: [live.name, given.name],
    state: [live.vm_state, 'active'],
    flavor: [live.flavor.name, given.flavor],
    image: [nameOf(cloud, 'glance.image', live.image_id), given.image],
    key: [live.key_name, given.key_name ?? null],
    metadata: [live.metadata, given.metadata ?? {}],
    interfaces: [nics.length, 1],
    port: [nics[0]?.id, wanted.port],
    address: [nics[0]?.fixed_ips[0]?.ip_address, wanted.fixed_ip],
    subnet: [nics[0]?.fixed_ips[0]?.subnet_id, wanted.subnet],
    network: [nameOf(cloud, 'neutron.network', nics[0]?.network_id) === 'private', wanted.network === 'private'],
    disks: [
      live.disks.map(({ volume_id }) => volume_id).sort(),
      [...attached.map((each) => each.given), ...(given.block_device_mapping_v2 ?? [])]
        .map(({ volume_id }) => volume_id)
        .sort(),
    ],
  };
  return { facts, records: [id, ...ids(nics)] };
};

const volume: Reader = (cloud, id, given, siblings) => {
  const live = volumes(cloud).require(id);
  const attached =
    given.name === DISK || siblings('OS::Cinder::VolumeAttachment').some((each) => each.given.volume_id === id);
  const facts: Reading['facts'] = {
    name: [live.name, given.name],
    description: [live.description || '', given.description ?? ''],
    status: [live.status, attached ? 'in-use' : 'available'],
  };
  return { facts, records: [id] };
};

const keyPair: Reader = (cloud, _id, given) => {
  const live = keyPairs(cloud).where('name', given.name);
  return { facts: { keys: [live.map(({ public_key }) => public_key), [given.public_key]] }, records: ids(live) };
};

/** Associations and attachments are read from the objects that they join. */
export const READERS: Readonly<Record<string, Reader>> = {
  'OS::Neutron::Net': network,
  'OS::Neutron::Subnet': subnet,
  'OS::Neutron::Router': router,
  'OS::Neutron::RouterInterface': routerInterface,
  'OS::Neutron::Port': port,
  'OS::Neutron::FloatingIP': floatingIp,
  'OS::Neutron::SecurityGroup': securityGroup,
  'OS::Neutron::SecurityGroupRule': securityGroupRule,
  'OS::Nova::Server': server,
  'OS::Nova::KeyPair': keyPair,
  'OS::Cinder::Volume': volume,
};

export const mismatches = ({ facts }: Reading): string[] =>
  Object.entries(facts)
    .filter(([, [live, wanted]]) => wanted !== undefined && !isDeepStrictEqual(live, wanted))
    .map(([fact, [live, wanted]]) => `${fact} is ${JSON.stringify(live)}, not ${JSON.stringify(wanted)}`);
