import { fixedAddress, type Lan, type Shared } from './networks.ts';
import { type Attribute, PerMember, type ResourceSpec } from './resource-spec.ts';
import { Numbers, type Writer } from './writer.ts';

function addBackEnds(writer: Writer, id: string, pool: ResourceSpec, { endpoints }: Shared): void {
  const [endpoint] = endpoints;
  if (endpoint && writer.has(`${id} member`, 4))
    writer.add(`${id}_member`, 'OS::Octavia::PoolMember', { pool, address: endpoint.address, protocol_port: 81 });
  if (writer.includes('list', 6, id)) {
    const addresses = writer.some(`${id} back ends`, ['192.0.2.1', '192.0.2.2', '192.0.2.3']);
    writer
      .group(`${id}_members`, addresses.length)
      .add('member', 'OS::Octavia::PoolMember', { pool, address: new PerMember(addresses), protocol_port: 80 });
  }
  if (!writer.has(`${id} monitored`, 3)) return;
  const type = writer.pick(`${id} check`, ['TCP', 'HTTP']);
  writer.add(`${id}_monitor`, 'OS::Octavia::HealthMonitor', { pool, type, delay: 5, timeout: 3, max_retries: 2 });
}

/** Either a pool names its listener, or the listener names its pool. */
function addListener(writer: Writer, id: string, loadbalancer: ResourceSpec, ports: Numbers, shared: Shared): void {
  const addPool = (name: string, place: object): ResourceSpec =>
    writer.add(name, 'OS::Octavia::Pool', {
      protocol: 'HTTP',
      lb_algorithm: writer.pick(`${name} algorithm`, ['ROUND_ROBIN', 'SOURCE_IP']),
      ...place,
    });
  const default_pool = writer.has(`${id} names pool`, 4) ? addPool(`${id}_pool`, { loadbalancer }) : undefined;
  const listener = writer.add(id, 'OS::Octavia::Listener', {
    loadbalancer,
    protocol: 'HTTP',
    protocol_port: 80 + ports.take(writer.pick(`${id} port`, [0, 1])),
    default_pool,
  });
  addBackEnds(writer, id, default_pool ?? addPool(`${id}_pool`, { listener }), shared);
  if (!writer.has(`${id} policy`, 2)) return;
  const redirect_pool = addPool(`${id}_other_pool`, { loadbalancer });
  const policy = { listener, action: 'REDIRECT_TO_POOL', redirect_pool };
  writer.add(`${id}_policy`, 'OS::Octavia::L7Policy', policy).disposable = true;
}

export function addLoadBalancer(writer: Writer, lan: Lan, shared: Shared): void {
  const vip_address = fixedAddress(writer, 'balancer', lan);
  const balancer = writer.add('balancer', 'OS::Octavia::LoadBalancer', { vip_subnet: lan.subnet, vip_address });
  // Another resource may ask for the address that Neutron chose for it.
  balancer.disposable = !lan.hosts;
  const ports = new Numbers();
  for (const [index, tenths] of [9, 3].entries())
    if (writer.has(`listener${index}`, tenths)) addListener(writer, `listener${index}`, balancer, ports, shared);
  if (lan.exposed)
    shared.endpoints.push({ port: balancer.attribute('vip_port_id'), address: balancer.attribute('vip_address') });
}

/** Record sets may exchange their names, and spell them in full or not. */
export function addZone(writer: Writer, stack: string, addresses: readonly Attribute[]): void {
  const domain = `${stack}.${writer.pick('domain', ['example', 'example', 'example', 'test'])}.org.`;
  const zone = writer.add('zone', 'OS::Designate::Zone', { name: domain, email: 'admin@example.org' });
  const names = new Numbers();
  for (const id of writer.some('record sets', ['record0', 'record1'])) {
    const label = ['www', 'api', 'mail'][names.take(writer.pick(`${id} label`, [0, 1, 2]))];
    const isAlias = writer.has(`${id} alias`, 3);
    writer.add(id, 'OS::Designate::RecordSet', {
      zone,
      name: writer.pick(`${id} spelling`, [label, `${label}.${domain}`]),
      type: isAlias ? 'CNAME' : 'A',
      records: [isAlias ? 'example.org.' : writer.pick(`${id} address`, [...addresses, '192.0.2.80'])],
    });
  }
}
