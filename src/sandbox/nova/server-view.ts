import type { CloudState, Request } from '../kit/index.ts';
import { selfLinks } from '../kit/nova-cinder.ts';
import { floatingIps, networks, ports, securityGroups } from '../neutron/tables.ts';
import { statusOf } from './server-state.ts';
import { HOSTS, type Server, type VmState } from './tables.ts';

const POWER_STATES: Partial<Record<VmState, number>> = { active: 1, resized: 1, paused: 3, stopped: 4, suspended: 7 };

function addressesOf(cloud: CloudState, server: Server): object {
  const byNetwork = new Map<string, object[]>();
  for (const nic of server.nics) {
    const port = nic.state === 'leaving' ? nic.port : ports(cloud).get(nic.port.id);
    if (!port || nic.state === 'arriving') continue;
    const address = (addr: string, type: string): object => ({
      version: addr.includes(':') ? 6 : 4,
      addr,
      'OS-EXT-IPS:type': type,
      'OS-EXT-IPS-MAC:mac_addr': port.mac_address,
    });
    const name = networks(cloud).get(port.network_id)?.name ?? '';
    byNetwork.set(name, [
      ...(byNetwork.get(name) ?? []),
      ...port.fixed_ips.map(({ ip_address }) => address(ip_address, 'fixed')),
      ...floatingIps(cloud)
        .where('port_id', port.id)
        .map((ip) => address(ip.floating_ip_address, 'floating')),
    ]);
  }
  return Object.fromEntries(byNetwork);
}

function groupsOf(cloud: CloudState, server: Server): object[] | undefined {
  const ids = ports(cloud)
    .where('device_id', server.id)
    .flatMap((port) => port.security_groups);
  return ids.length > 0 ? ids.map((id) => ({ name: securityGroups(cloud).get(id)?.name })) : undefined;
}

function flavorOf(request: Request, { flavor }: Server): object {
  const { id, name, vcpus, ram, disk, ephemeral, swap, extra_specs } = flavor;
  if (!request.atLeast('2.47')) return { id, links: selfLinks(request, `/flavors/${id}`) };
  return { original_name: name, vcpus, ram, disk, ephemeral, swap, extra_specs };
}

const forAdministrators = (request: Request, server: Server): object => ({
  'OS-EXT-SRV-ATTR:host': HOSTS[0],
  'OS-EXT-SRV-ATTR:hypervisor_hostname': HOSTS[0],
  'OS-EXT-SRV-ATTR:instance_name': `instance-${server.id.slice(0, 8)}`,
  'OS-EXT-SRV-ATTR:user_data': request.atLeast('2.3') ? server.user_data : undefined,
});

export function serverView(request: Request, server: Server): object {
  const { cloud } = request;
  const { id, name, user_id, metadata, key_name, created, fault } = server;
  const since = <T>(microversion: string, value: T): T | undefined =>
    request.atLeast(microversion) ? value : undefined;
  const status = statusOf(server);
  return {
    id,
    name,
    status,
    tenant_id: server.project_id,
    user_id,
    metadata,
    hostId: server.launched_at ? server.project_id : '',
    image: server.image_id ? { id: server.image_id, links: [] } : '',
    flavor: flavorOf(request, server),
    created,
    updated: created,
    addresses: addressesOf(cloud, server),
    accessIPv4: server.accessIPv4 ?? '',
    accessIPv6: server.accessIPv6 ?? '',
    links: selfLinks(request, `/servers/${id}`),
    key_name,
    config_drive: server.config_drive ? 'True' : '',
    progress: 0,
    security_groups: groupsOf(cloud, server),
    fault: fault && status === 'ERROR' ? { code: 500, message: fault, created } : undefined,
    'OS-DCF:diskConfig': server.disk_config,
    'OS-EXT-AZ:availability_zone': server.availability_zone,
    'OS-SRV-USG:launched_at': server.launched_at,
    'OS-SRV-USG:terminated_at': null,
    'OS-EXT-STS:task_state': server.task_state,
    'OS-EXT-STS:vm_state': server.vm_state,
    'OS-EXT-STS:power_state': POWER_STATES[server.vm_state] ?? 0,
    'os-extended-volumes:volumes_attached': server.disks.map((disk) => ({
      id: disk.volume_id,
      delete_on_termination: since('2.3', disk.delete_on_termination),
    })),
    locked: since('2.9', server.locked || cloud.faults.isActive('lock-server', server)),
    description: since('2.19', server.description ?? null),
    tags: since('2.26', server.tags),
    server_groups: since('2.71', server.group_id ? [server.group_id] : []),
    ...(request.caller.admin && forAdministrators(request, server)),
  };
}
