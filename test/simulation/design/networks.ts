import { type Attribute, PerMember, type ResourceSpec } from './resource-spec.ts';
import { Numbers, type Writer } from './writer.ts';

export interface Lan {
  readonly network: ResourceSpec;
  readonly subnet: ResourceSpec;
  /** The first three bytes of its addresses. */
  readonly stem: string;
  /** The addresses that resources can ask for. Absent if the subnet's pools cover them. */
  readonly hosts: Numbers | undefined;
  /** Its ports can have floating IPs. */
  readonly exposed: boolean;
}

/** A port with one address, on a network that a router joins to the outside. */
export interface Endpoint {
  readonly port: ResourceSpec | Attribute;
  readonly address: Attribute;
}

/** What the resources of a design may refer to. The lists that are not read-only hold what nothing has claimed yet. */
export interface Shared {
  readonly lans: readonly Lan[];
  readonly macs: Numbers;
  readonly firewall?: ResourceSpec;
  readonly key?: ResourceSpec;
  readonly secret?: ResourceSpec;
  readonly flavors: readonly string[];
  readonly sparePorts: ResourceSpec[];
  readonly spareFloatingIps: ResourceSpec[];
  readonly endpoints: Endpoint[];
}

interface Router {
  readonly spec: ResourceSpec;
  readonly hasGateway: boolean;
}

function addRouter(writer: Writer, id: string): Router {
  const hasGateway = writer.has(`${id} gateway`, 8);
  const external_gateway_info = hasGateway ? { network: 'public' } : undefined;
  const spec = writer.add(id, 'OS::Neutron::Router', { name: writer.label(`${id} name`), external_gateway_info });
  return { spec, hasGateway };
}

function addRoutes(writer: Writer, id: string, router: ResourceSpec, destination: string, stem: string): void {
  const nexthop = `${stem}.${writer.pick(`${id} next hop`, [150, 150, 151])}`;
  const routes = writer
    .some(`${id} routes`, [0, 64])
    .map((start) => ({ destination: `${destination}.${start}/26`, nexthop }));
  if (writer.has(`${id} route set`)) writer.add(`${id}_routes`, 'OS::Neutron::ExtraRouteSet', { router, routes });
  else
    for (const [index, route] of routes.entries())
      writer.add(`${id}_route${index}`, 'OS::Neutron::ExtraRoute', { router_id: router, ...route });
}

function addLan(root: Writer, index: number, routerFor: (id: string) => Router): Lan {
  const id = `lan${index}`;
  const network = root.add(`${id}_net`, 'OS::Neutron::Net', {
    name: root.label(`${id} name`),
    tags: root.pick(`${id} tags`, [undefined, ['a'], ['a', 'b']]),
  });
  const router = root.includes('router', 8, id) ? routerFor(id) : undefined;
  const writer = root.includes('nested', 2, id) ? root.nest(`${id}_plumbing`) : root;
  const stem = `10.${root.has('ranges exchanged', 2) ? 2 - index : 1 + index}.${root.pick(`${id} range`, [0, 0, 0, 4])}`;
  const gateway_ip = root.pick(`${id} gateway`, [undefined, undefined, undefined, `${stem}.254`]);
  const pool = root.pick(`${id} pool`, [undefined, [200, 239], [10, 99], [10, 99], [10, 99], [10, 99], [10, 99]]);
  const subnet = writer.add(`${id}_subnet`, 'OS::Neutron::Subnet', {
    network,
    name: root.label(`${id} subnet name`),
    cidr: `${stem}.0/${root.pick(`${id} length`, [24, 24, 24, 23])}`,
    gateway_ip,
    allocation_pools: pool && [{ start: `${stem}.${pool[0]}`, end: `${stem}.${pool[1]}` }],
    dns_nameservers: root.pick(`${id} dns`, [undefined, ['192.0.2.53']]),
  });
  const hosts = pool?.[0] === 10 ? new Numbers() : undefined;
  if (!router) return { network, subnet, stem, hosts, exposed: false };

  const fixed_ips = [{ subnet, ip_address: gateway_ip ?? `${stem}.1` }];
  const port = root.has(`${id} by port`, 2) && writer.add(`${id}_uplink`, 'OS::Neutron::Port', { network, fixed_ips });
  if (port) port.disposable = true;
  writer.add(`${id}_interface`, 'OS::Neutron::RouterInterface', {
    router: router.spec,
    ...(port ? { port } : { subnet }),
  });
  if (root.includes('routes', 7, id)) addRoutes(root, id, router.spec, `172.16.${index}`, stem);
  return { network, subnet, stem, hosts, exposed: router.hasGateway };
}

/** The networks, which may share a router or have one each. */
export function addLans(writer: Writer): Lan[] {
  const routers = new Map<string, Router>();
  const routerFor = (lan: string): Router => {
    const id = writer.pick(`${lan} router`, ['router0', 'router0', 'router1']);
    const router = routers.get(id) ?? addRouter(writer, id);
    routers.set(id, router);
    return router;
  };
  return writer.indexes('lan', [9, 3]).map((index) => addLan(writer, index, routerFor));
}

export function addFirewall(writer: Writer): ResourceSpec {
  const rule = (port: number) => ({ protocol: 'tcp', port_range_min: port, port_range_max: port });
  // A rule may move between the group's own list and a resource of its own.
  const separate = writer.has('rule', 4) ? writer.pick('rule port', [443, 8080, 8443]) : undefined;
  const inline = writer.some('firewall rules', [22, 80, 443]).filter((port) => port !== separate);
  const security_group = writer.add('firewall', 'OS::Neutron::SecurityGroup', {
    name: writer.label('firewall name'),
    description: writer.label('firewall description'),
    rules: inline.map(rule),
  });
  const description = writer.label('rule description');
  if (separate)
    writer.add('rule', 'OS::Neutron::SecurityGroupRule', { security_group, description, ...rule(separate) });
  if (writer.includes('list', 8, 'rules')) {
    const sources = writer.some('sources', ['192.0.2.1/32', '192.0.2.2/32', '192.0.2.3/32']);
    writer.group('allowed', sources.length).add('rule', 'OS::Neutron::SecurityGroupRule', {
      security_group,
      remote_ip_prefix: new PerMember(sources),
      ...rule(5432),
    });
  }
  return security_group;
}

/** An address that nothing else asks for, or none. */
export const fixedAddress = (writer: Writer, id: string, { stem, hosts }: Lan): string | PerMember | undefined =>
  hosts && writer.has(`${id} fixed`, 6)
    ? writer.exclusive(`${id} host`, hosts, (number) => `${stem}.${200 + number}`)
    : undefined;

/** `endpoints` gets the port if a floating IP can lead to it. */
export function addPort(writer: Writer, id: string, lan: Lan, { firewall, macs, endpoints }: Shared): ResourceSpec {
  const { network, subnet } = lan;
  const ip_address = fixedAddress(writer, id, lan);
  const request = { subnet: writer.has(`${id} names subnet`, 6) ? subnet : undefined, ip_address };
  const port = writer.add(id, 'OS::Neutron::Port', {
    network,
    name: writer.label(`${id} name`),
    fixed_ips: request.subnet || ip_address ? [request] : undefined,
    mac_address: writer.includes('mac', 4, id)
      ? writer.exclusive(`${id} mac`, macs, (number) => `fa:16:3e:00:00:${10 + number}`)
      : undefined,
    security_groups: firewall && writer.has(`${id} guarded`) ? [firewall] : undefined,
  });
  if (lan.exposed) endpoints.push({ port, address: port.attribute('fixed_ips', 0, 'ip_address') });
  return port;
}

export function addTrunk(writer: Writer, { sparePorts }: Shared): void {
  const port = sparePorts.shift();
  const sub_ports = writer.some('sub-ports', [100, 101]).flatMap((segmentation_id) => {
    const subPort = sparePorts.shift();
    return subPort ? { port: subPort, segmentation_type: 'vlan', segmentation_id } : [];
  });
  if (port) writer.add('trunk', 'OS::Neutron::Trunk', { port, sub_ports, name: writer.label('trunk name') });
}

export const addFloatingIp = (writer: Writer, id: string, port_id?: Endpoint['port']): ResourceSpec =>
  writer.add(id, 'OS::Neutron::FloatingIP', { floating_network: 'public', port_id });

/** A floating IP that leads to one of the endpoints in any of the possible ways, or nowhere. */
export function addExposure(writer: Writer, id: string, { endpoints }: Shared): ResourceSpec {
  const way = writer.pick(`${id} way`, ['direct', 'direct', 'direct', 'associated', 'associated', 'forwarded', 'idle']);
  const { port, address } = (way !== 'idle' && writer.claim(`${id} target`, endpoints)) || {};
  const floatingIp = addFloatingIp(writer, id, way === 'direct' ? port : undefined);
  if (port && way === 'associated')
    writer.add(`${id}_link`, 'OS::Neutron::FloatingIPAssociation', { floatingip_id: floatingIp, port_id: port });
  if (port && way === 'forwarded') {
    writer.add(`${id}_forward`, 'OS::Neutron::FloatingIPPortForward', {
      floating_ip: floatingIp,
      protocol: 'tcp',
      external_port: writer.pick(`${id} outer port`, [80, 80, 8080]),
      internal_port: port,
      internal_ip_address: address,
    }).disposable = true;
  }
  return floatingIp;
}
