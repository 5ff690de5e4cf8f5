import { isDeepStrictEqual } from 'node:util';
import { DISK } from './design/compute.ts';
import type { Live, LiveCloud } from './live-cloud.ts';

// What each type's properties mean, said once more and straight from what the services show.

interface Route {
  readonly destination: string;
  readonly nexthop: string;
}

interface Interface {
  readonly port?: string;
  readonly subnet?: string;
  readonly network?: string;
  readonly fixed_ip?: string;
  readonly floating_ip?: string;
}

/** The properties that the generator uses, with ids and values in place of references. */
export interface Given {
  readonly [property: string]: unknown;
  readonly rules?: Given[];
  readonly routes?: Route[];
  readonly sub_ports?: Given[];
  readonly fixed_ips?: { subnet?: string; ip_address?: string }[];
  readonly networks?: Interface[];
  readonly block_device_mapping_v2?: Given[];
}

export interface Reading {
  /** Each with what the cloud has and what the template says; the latter is undefined where it says nothing. */
  readonly facts: Record<string, readonly [live: unknown, wanted: unknown]>;
  /** The further objects that this resource accounts for. */
  readonly parts?: readonly Live[];
}

export interface Subject {
  readonly cloud: LiveCloud;
  readonly live: Live;
  readonly given: Given;
  /** The resources of the stack that have this type, and this object's id as that property. */
  users(type: string, property: string): { id: string; given: Given }[];
  all(type: string): Given[];
}

type Reader = (subject: Subject) => Reading;

const sorted = (items: unknown, spell: (item: Given) => unknown = String): string[] =>
  (items as Given[]).map((item) => String(spell(item))).sort();

/** Facts for the fields that have their property's name, or that are given as `property:field`. */
function same({ live, given }: Subject, names: string): Reading['facts'] {
  const pairs = names.split(' ').map((name) => name.split(':') as [string, string?]);
  return Object.fromEntries(pairs.map(([property, field = property]) => [property, [live[field], given[property]]]));
}

const plain =
  (names: string): Reader =>
  (subject) => ({ facts: same(subject, names) });

const network: Reader = (subject) => ({
  facts: { ...same(subject, 'name'), tags: [sorted(subject.live.tags), subject.given.tags ?? []] },
});

const subnet: Reader = (subject) => ({
  facts: {
    ...same(subject, 'name network:network_id cidr allocation_pools'),
    gateway: [subject.live.gateway_ip, subject.given.gateway_ip ?? String(subject.given.cidr).replace(/0\/\d+$/, '1')],
    dns: [subject.live.dns_nameservers, subject.given.dns_nameservers ?? []],
  },
});

const router: Reader = (subject) => {
  const { cloud, live, given, users } = subject;
  const interfaces = cloud.where('ports', { device_id: live.id }).filter((port) => /interface/.test(port.device_owner));
  const joined = users('OS::Neutron::RouterInterface', 'router').map(({ given: { subnet, port } }) =>
    subnet ? `${subnet} ${cloud.get(subnet)?.gateway_ip}` : port,
  );
  const routes = [
    ...users('OS::Neutron::ExtraRouteSet', 'router').flatMap((each) => each.given.routes),
    ...users('OS::Neutron::ExtraRoute', 'router_id').map((each) => each.given),
  ];
  const spellRoute = ({ destination, nexthop }: Given): string => `${destination} via ${nexthop}`;
  const spellInterface = ({ id, fixed_ips: [address] }: Live): string =>
    joined.includes(id) ? id : `${address?.subnet_id} ${address?.ip_address}`;
  const facts: Reading['facts'] = {
    ...same(subject, 'name'),
    gateway: [Boolean(live.external_gateway_info), Boolean(given.external_gateway_info)],
    interfaces: [interfaces.map(spellInterface).sort(), sorted(joined)],
    routes: [sorted(live.routes, spellRoute), sorted(routes, spellRoute)],
  };
  return { facts, parts: interfaces };
};

const port: Reader = (subject) => {
  const { cloud, live, given } = subject;
  const [[wanted], [address]] = [given.fixed_ips ?? [], live.fixed_ips];
  const groups = sorted(live.security_groups, (id) => (cloud.get(id)?.name === 'default' ? 'default' : id));
  const facts: Reading['facts'] = {
    ...same(subject, 'name network:network_id mac_address'),
    addresses: [live.fixed_ips.length, 1],
    subnet: [address?.subnet_id, wanted?.subnet],
    address: [address?.ip_address, wanted?.ip_address],
    groups: [groups, given.security_groups ?? ['default']],
  };
  return { facts };
};

const trunk: Reader = (subject) => {
  const spell = ({ port, port_id, segmentation_id }: Given): string => `${port ?? port_id} ${segmentation_id}`;
  const subPorts = [sorted(subject.live.sub_ports, spell), sorted(subject.given.sub_ports, spell)] as const;
  return { facts: { ...same(subject, 'name port:port_id'), subPorts } };
};

const floatingIp: Reader = ({ cloud, live, given, users, all }) => {
  const [link] = users('OS::Neutron::FloatingIPAssociation', 'floatingip_id');
  const isOnServer = all('OS::Nova::Server').some(({ networks }) =>
    networks?.some((nic) => nic.floating_ip === live.id),
  );
  const reached = cloud.get(live.port_id)?.fixed_ips.some(({ ip_address }) => ip_address === live.fixed_ip_address);
  const facts: Reading['facts'] = {
    port: [live.port_id, isOnServer ? undefined : (given.port_id ?? link?.given.port_id ?? null)],
    'whether its port has its fixed address': [reached, live.port_id ? true : undefined],
  };
  return { facts };
};

const securityGroup: Reader = (subject) => {
  const { cloud, live, given, users } = subject;
  const rules = cloud.where('security_group_rules', { security_group_id: live.id });
  const separate = users('OS::Neutron::SecurityGroupRule', 'security_group').map((each) => each.given);
  const open = rules.filter(({ direction }) => direction === 'ingress');
  const spell = ({ port_range_min, remote_ip_prefix }: Given): string => `${port_range_min} ${remote_ip_prefix ?? ''}`;
  const facts: Reading['facts'] = {
    ...same(subject, 'name description'),
    ingress: [sorted(open, spell), sorted([...(given.rules ?? []), ...separate], spell)],
    egress: [rules.length - open.length, 2],
  };
  return { facts, parts: rules };
};

/** Whether a server's port is what this entry of its `networks` asks for. */
function fits(cloud: LiveCloud, nic: Live, wanted: Interface): boolean {
  if (wanted.port) return nic.id === wanted.port;
  const [address] = nic.fixed_ips;
  return (
    [nic.network_id, cloud.get(nic.network_id)?.name].includes(wanted.network) &&
    nic.fixed_ips.length === 1 &&
    (wanted.subnet ?? address?.subnet_id) === address?.subnet_id &&
    (wanted.fixed_ip ?? address?.ip_address) === address?.ip_address &&
    (!wanted.floating_ip || cloud.get(wanted.floating_ip)?.port_id === nic.id)
  );
}

const server: Reader = (subject) => {
  const { cloud, live, given, users } = subject;
  const nics = cloud.where('ports', { device_id: live.id });
  const { networks = [], block_device_mapping_v2: mapped = [] } = given;
  const isWired = [networks, networks.toReversed()].some((wanted) =>
    wanted.every((entry, index) => nics[index] && fits(cloud, nics[index], entry)),
  );
  const attached = users('OS::Cinder::VolumeAttachment', 'instance_uuid').map((each) => each.given);
  const facts: Reading['facts'] = {
    ...same(subject, 'name'),
    status: [live.status, 'ACTIVE'],
    flavor: [(live.flavor as Live).original_name, given.flavor],
    image: [cloud.get((live.image as Live).id)?.name, given.image],
    key: [live.key_name, given.key_name ?? null],
    metadata: [live.metadata, given.metadata ?? {}],
    interfaces: [nics.length, networks.length],
    wiring: [nics.map(({ id, fixed_ips }) => ({ id, fixed_ips })), isWired ? undefined : networks],
    disks: [
      sorted(live['os-extended-volumes:volumes_attached'], ({ id }) => id),
      sorted([...attached, ...mapped], ({ volume_id }) => volume_id),
    ],
  };
  return { facts, parts: nics };
};

const volume: Reader = (subject) => {
  const { live, given, users } = subject;
  const isAttached = given.name === DISK || users('OS::Cinder::VolumeAttachment', 'volume_id').length > 0;
  const facts: Reading['facts'] = {
    ...same(subject, 'name'),
    description: [live.description || '', given.description ?? ''],
    status: [live.status, isAttached ? 'in-use' : 'available'],
  };
  return { facts };
};

const loadBalancer: Reader = (subject) => {
  const vip = subject.cloud.get(subject.live.vip_port_id);
  const facts: Reading['facts'] = {
    ...same(subject, 'vip_subnet:vip_subnet_id vip_address'),
    status: [subject.live.provisioning_status, 'ACTIVE'],
  };
  return { facts, parts: vip && [vip] };
};

const listener: Reader = (subject) => {
  const { live, given, users } = subject;
  const facts: Reading['facts'] = {
    ...same(subject, 'protocol_port'),
    balancer: [sorted(live.loadbalancers, ({ id }) => id), [given.loadbalancer]],
    pool: [live.default_pool_id, given.default_pool ?? users('OS::Octavia::Pool', 'listener')[0]?.id],
  };
  return { facts };
};

const healthMonitor: Reader = (subject) => ({
  facts: { ...same(subject, 'type'), pools: [sorted(subject.live.pools, ({ id }) => id), [subject.given.pool]] },
});

const zone: Reader = (subject) => {
  const sets = subject.cloud.where('recordsets', { parent: subject.live.id });
  return { facts: same(subject, 'name'), parts: sets.filter(({ type }) => type === 'NS' || type === 'SOA') };
};

const recordSet: Reader = (subject) => {
  const { cloud, live, given } = subject;
  const name = String(given.name).endsWith('.') ? given.name : `${given.name}.${cloud.get(given.zone)?.name}`;
  return { facts: { ...same(subject, 'zone:parent type records'), name: [live.name, name] } };
};

/** Interfaces, routes, associations and attachments are read from the objects that they join. */
export const READERS: Readonly<Record<string, Reader>> = {
  'OS::Neutron::Net': network,
  'OS::Neutron::Subnet': subnet,
  'OS::Neutron::Router': router,
  'OS::Neutron::Port': port,
  'OS::Neutron::Trunk': trunk,
  'OS::Neutron::FloatingIP': floatingIp,
  'OS::Neutron::FloatingIPPortForward': plain(
    'floating_ip:parent external_port internal_port:internal_port_id internal_ip_address',
  ),
  'OS::Neutron::SecurityGroup': securityGroup,
  'OS::Neutron::SecurityGroupRule': plain(
    'security_group:security_group_id description port_range_min remote_ip_prefix',
  ),
  'OS::Nova::Server': server,
  'OS::Nova::KeyPair': plain('name public_key'),
  'OS::Cinder::Volume': volume,
  'OS::Octavia::LoadBalancer': loadBalancer,
  'OS::Octavia::Listener': listener,
  'OS::Octavia::Pool': plain('lb_algorithm'),
  'OS::Octavia::PoolMember': plain('pool:parent address protocol_port'),
  'OS::Octavia::HealthMonitor': healthMonitor,
  'OS::Octavia::L7Policy': plain('listener:listener_id redirect_pool:redirect_pool_id'),
  'OS::Designate::Zone': zone,
  'OS::Designate::RecordSet': recordSet,
};

export const mismatches = ({ facts }: Reading): string[] =>
  Object.entries(facts)
    .filter(([, [live, wanted]]) => wanted !== undefined && !isDeepStrictEqual(live, wanted))
    .map(([fact, [live, wanted]]) => `${fact} is ${JSON.stringify(live)}, not ${JSON.stringify(wanted)}`);
