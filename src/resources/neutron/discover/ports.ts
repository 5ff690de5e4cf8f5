import type { FloatingIp } from '../../../openstack/neutron.ts';
import {
  attribute,
  type LiveObject,
  type LiveValue,
  link,
  type ProjectReader,
  pick,
  type Row,
  verbatim,
} from '../../../provider/discovery.ts';
import { withoutLabels } from '../../../provider/labels.ts';
import { isMadeByNova, PortMap, type PortRow } from './addresses.ts';
import { AUTOMATIC, commonProperties, isAtGateway, isRouterPort } from './networks.ts';
import { groupLinks } from './security-groups.ts';

const KIND = 'neutron.port';

/** The security groups of a port, or nothing if they are what it would get anyway. */
export function securityGroupsOf(port: PortRow, groupLink: (id: string) => LiveValue): LiveValue {
  const groups = (port.security_groups ?? []).map(groupLink);
  if (groups.length === 0) return port.port_security_enabled ? verbatim([]) : undefined;
  return groups.length === 1 && groups[0] === 'default' ? undefined : groups;
}

function port(row: PortRow, map: PortMap, groupLink: (id: string) => LiveValue): LiveObject {
  const server = map.servers.get(row.device_id);
  const ofRouter = isRouterPort(row);
  const addresses = map.chosenAddresses(row);
  const subnets = map.networks.get(row.network_id)?.subnets as readonly string[] | undefined;
  const fixed_ips = addresses.map(({ subnet_id, ip_address }) => ({
    subnet: link('neutron.subnet', subnet_id),
    ip_address: ofRouter || map.isPinned(subnet_id) ? ip_address : undefined,
  }));
  const isPlain = subnets?.length === 1 && fixed_ips.length === 1 && !fixed_ips[0]?.ip_address;
  const security = {
    security_groups: securityGroupsOf(row, groupLink),
    port_security_enabled: map.overridesSecurity(row) ? row.port_security_enabled : undefined,
  };
  return {
    type: 'OS::Neutron::Port',
    noun: 'port',
    kind: KIND,
    id: row.id,
    row,
    inline: map.inline.has(row.id),
    partOf: link(ofRouter ? 'neutron.router' : 'nova.server', server || ofRouter ? row.device_id : undefined),
    properties: {
      name: row.name,
      network: link('neutron.network', row.network_id),
      fixed_ips: isPlain ? undefined : fixed_ips,
      no_fixed_ips: row.fixed_ips.length === 0 && subnets?.length !== 0,
      ...(!ofRouter && security),
      allowed_address_pairs: row.allowed_address_pairs?.map((pair: { ip_address: string; mac_address?: string }) => ({
        ip_address: pair.ip_address,
        mac_address: pair.mac_address === row.mac_address ? undefined : pair.mac_address,
      })),
      // Nova sets the DNS name of a server's ports.
      dns_name: server ? undefined : row.dns_name,
      'binding:vnic_type': row['binding:vnic_type'],
      qos_policy: link('neutron.qos_policy', row.qos_policy_id),
      ...commonProperties(row),
    },
    notes:
      server && isMadeByNova(row, server)
        ? [
            'Nova made this port and deletes it once it is detached: when you replace the server, mark the port unhealthy too',
          ]
        : [],
  };
}

function floatingIp(row: Row & FloatingIp, map: PortMap, balancers: readonly Row[]): LiveObject {
  const { id, port_id, floating_ip_address: address } = row;
  const target = map.ports.find((each) => each.id === port_id);
  const balancer = balancers.find(({ vip_port_id }) => vip_port_id === port_id);
  // An inline port has no `get_resource`, so its server's `networks` names the floating IP instead.
  const server = target && map.inline.has(target.id) ? link('nova.server', target.device_id) : undefined;
  const ofBalancer = balancer && attribute('octavia.loadbalancer', balancer.id, ['vip_port_id'], String(port_id));
  return {
    type: 'OS::Neutron::FloatingIP',
    noun: 'floating IP',
    kind: 'neutron.floatingip',
    id,
    row: { ...row, alias: address },
    partOf: server ?? link('octavia.loadbalancer', balancer?.id) ?? link(KIND, port_id),
    properties: {
      floating_network: link('neutron.network', row.floating_network_id),
      port_id: server ? undefined : (ofBalancer ?? link(KIND, port_id)),
      fixed_ip_address:
        !server && target && target.fixed_ips.length > 1 ? map.addressLink(String(row.fixed_ip_address)) : undefined,
      ...pick(row, 'dns_name', 'dns_domain'),
      value_specs: { description: withoutLabels(row).description || undefined },
    },
    output: { attribute: 'floating_ip_address', description: 'The public address.' },
  };
}

async function portForwards(
  project: ProjectReader,
  { id, port_forwardings }: Row,
  map: PortMap,
): Promise<LiveObject[]> {
  if (!Array.isArray(port_forwardings) || port_forwardings.length === 0) return [];
  const floating_ip = link('neutron.floatingip', id);
  return (await project.list('neutron', `/floatingips/${id}/port_forwardings`)).map((row) => ({
    type: 'OS::Neutron::FloatingIPPortForward',
    noun: 'port forward',
    suffix: ['forward', row.external_port],
    id: row.id,
    partOf: floating_ip,
    skip: row.external_port ? undefined : 'it forwards a range of ports, which this type cannot say',
    properties: {
      floating_ip,
      ...pick(row, 'protocol', 'external_port'),
      internal_port: link(KIND, row.internal_port_id),
      internal_ip_address: map.addressLink(String(row.internal_ip_address)),
      internal_port_number: row.internal_port,
    },
  }));
}

const trunk = (row: Row & { sub_ports: readonly Row[] }): LiveObject => ({
  type: 'OS::Neutron::Trunk',
  noun: 'trunk',
  id: row.id,
  row,
  partOf: link(KIND, row.port_id),
  properties: {
    ...pick(withoutLabels(row), 'name', 'description'),
    port: link(KIND, row.port_id),
    sub_ports: row.sub_ports.map((each: Row) => ({
      port: link(KIND, each.port_id),
      ...pick(each, 'segmentation_type', 'segmentation_id'),
    })),
    admin_state_up: row.admin_state_up ? undefined : false,
  },
});

export async function discoverPorts(project: ProjectReader): Promise<LiveObject[]> {
  const [map, groupLink, subnets, floatingIps, trunks, balancers] = await Promise.all([
    PortMap.of(project),
    groupLinks(project),
    project.list('neutron', '/subnets'),
    project.own<FloatingIp>('neutron', '/floatingips'),
    project.own<{ sub_ports: readonly Row[] }>('neutron', '/trunks'),
    project.own('octavia', '/lbaas/loadbalancers'),
  ]);
  const isAutomatic = (row: PortRow): boolean =>
    (!isRouterPort(row) && /^(network:|octavia|manila)/i.test(row.device_owner)) ||
    balancers.some(({ vip_port_id }) => vip_port_id === row.id);
  const ports = map.ports.filter((row) => !isRouterPort(row) || !isAtGateway(row, subnets));
  const forwards = await Promise.all(floatingIps.map((row) => portForwards(project, row, map)));
  return [
    ...ports.map((row) => ({ ...port(row, map, groupLink), skip: isAutomatic(row) ? AUTOMATIC : undefined })),
    ...trunks.map(trunk),
    ...floatingIps.map((row) => floatingIp(row, map, balancers)),
    ...forwards.flat(),
  ];
}
