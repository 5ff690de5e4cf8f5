import type { FloatingIp } from '../../openstack/neutron.ts';
import { NOVA, novaApi } from '../../openstack/nova.ts';
import { availabilityZones } from '../../openstack/zones.ts';
import {
  type Discover,
  type LiveObject,
  type LiveProperties,
  type LiveValue,
  link,
  type ProjectReader,
  pick,
  type Row,
} from '../../provider/discovery.ts';
import { withoutLabels } from '../../provider/labels.ts';
import { type VolumeRow, volumesOf } from '../cinder/discover.ts';
import { PortMap, type PortRow, type ServerRow, serversOf } from '../neutron/discover/addresses.ts';
import { securityGroupsOf } from '../neutron/discover/ports.ts';
import { groupLinks } from '../neutron/discover/security-groups.ts';

type GroupRow = Row & { readonly members: readonly string[]; readonly policies?: readonly string[] };

/** What a server's description needs besides the server. */
interface Related {
  readonly map: PortMap;
  readonly floatingIps: readonly FloatingIp[];
  readonly volumes: readonly VolumeRow[];
  readonly groups: readonly GroupRow[];
  readonly hasSeveralZones: boolean;
  groupLink(id: string): LiveValue;
}

function networkEntry(port: PortRow, { map, floatingIps }: Related): LiveProperties {
  if (!map.inline.has(port.id)) return { port: link('neutron.port', port.id) };
  const [address] = map.chosenAddresses(port);
  const subnets = map.networks.get(port.network_id)?.subnets as readonly string[] | undefined;
  const fixed_ip = address && map.isPinned(address.subnet_id) ? address.ip_address : undefined;
  const hasChoice = !fixed_ip && port.fixed_ips.length === 1 && (subnets?.length ?? 0) > 1;
  return {
    network: link('neutron.network', port.network_id),
    subnet: hasChoice ? link('neutron.subnet', address?.subnet_id) : undefined,
    fixed_ip,
    floating_ip: link('neutron.floatingip', floatingIps.find(({ port_id }) => port_id === port.id)?.id),
  };
}

function networking(server: ServerRow, related: Related): LiveProperties {
  // Nova lists addresses in the order of the interfaces.
  const macs = Object.values(server.addresses).flatMap((list) => list.map((each) => each['OS-EXT-IPS-MAC:mac_addr']));
  const position = ({ mac_address }: PortRow): number => macs.indexOf(String(mac_address)) >>> 0;
  const ports = related.map.ofDevice(server.id).toSorted((a, b) => position(a) - position(b));
  const [first] = ports;
  return {
    networks: first ? ports.map((port) => networkEntry(port, related)) : [{ allocate_network: 'none' }],
    security_groups: first && related.map.inline.has(first.id) ? securityGroupsOf(first, related.groupLink) : undefined,
  };
}

/** The server, and an attachment for each volume that is neither its boot volume nor deleted with it. */
function describeServer(row: ServerRow, related: Related): LiveObject[] {
  const self = link('nova.server', row.id);
  const disks = row['os-extended-volumes:volumes_attached']
    .map((disk) => {
      const attachments = related.volumes.find(({ id }) => id === disk.id)?.attachments;
      return { ...disk, device: attachments?.find(({ server_id }) => server_id === row.id)?.device ?? '' };
    })
    .sort((a, b) => a.device.length - b.device.length || a.device.localeCompare(b.device));
  const boot = row.image ? undefined : disks[0];
  const mapped = disks.filter((disk) => disk === boot || disk.delete_on_termination);
  const attached = disks.filter((disk) => !mapped.includes(disk));
  const server: LiveObject = {
    type: 'OS::Nova::Server',
    noun: 'server',
    kind: 'nova.server',
    id: row.id,
    row,
    skip: /^(ERROR|BUILD|UNKNOWN|.*DELETED)$/.test(row.status) ? `it is in the state ${row.status}` : undefined,
    properties: {
      name: row.name,
      image: row.image && link('glance.image', row.image.id),
      flavor: link('nova.flavor', row.flavor.id),
      key_name: link('nova.keypair', row.key_name, { optional: true }),
      availability_zone: related.hasSeveralZones ? row['OS-EXT-AZ:availability_zone'] : undefined,
      block_device_mapping_v2: mapped.map((disk) => ({
        volume_id: link('cinder.volume', disk.id),
        boot_index: disk === boot ? 0 : -1,
        delete_on_termination: disk.delete_on_termination || undefined,
      })),
      ...networking(row, related),
      scheduler_hints: {
        group: link('nova.server_group', related.groups.find(({ members }) => members.includes(row.id))?.id),
      },
      config_drive: row.config_drive ? true : undefined,
      ...pick(withoutLabels(row), 'metadata', 'tags'),
    },
  };
  const attachments = attached.map(
    ({ id, device }): LiveObject => ({
      type: 'OS::Cinder::VolumeAttachment',
      noun: 'volume attachment',
      suffix: [link('cinder.volume', id), 'attachment'],
      id,
      partOf: self,
      properties: {
        instance_uuid: self,
        volume_id: link('cinder.volume', id),
        mountpoint: attached.length > 1 ? device : undefined,
      },
    }),
  );
  return [server, ...attachments];
}

const serverGroup = (row: GroupRow): LiveObject => ({
  type: 'OS::Nova::ServerGroup',
  noun: 'server group',
  kind: 'nova.server_group',
  id: row.id,
  row,
  properties: { name: row.name, policies: row.policies ?? [row.policy], rules: row.rules },
});

const keyPair = ({ name }: { name: string }): LiveObject => ({
  type: 'OS::Nova::KeyPair',
  noun: 'key pair',
  kind: 'nova.keypair',
  id: name,
  row: { name },
  skip: 'a key pair belongs to its user, and not to the project',
});

async function serverGroupsOf(project: ProjectReader): Promise<readonly GroupRow[]> {
  const microversion = await novaApi(project.cloud).firstSupported(NOVA.groupRules, NOVA.softPolicies);
  return project.list<GroupRow>('nova', '/os-server-groups', { key: 'server_groups', microversion });
}

export const discoverNova: Discover = async (project) => {
  if (!(await project.cloud.has('nova'))) return [];
  const [servers, keys, groups, map, floatingIps, volumes, groupLink, zones] = await Promise.all([
    serversOf(project),
    project.list<{ keypair: { name: string } }>('nova', '/os-keypairs', { key: 'keypairs' }),
    serverGroupsOf(project),
    PortMap.of(project),
    project.own<FloatingIp>('neutron', '/floatingips'),
    volumesOf(project),
    groupLinks(project),
    availabilityZones(project.cloud),
  ]);
  const related = { map, floatingIps, volumes, groups, groupLink, hasSeveralZones: zones.length > 1 };
  return [
    ...keys.map(({ keypair }) => keyPair(keypair)),
    ...groups.map(serverGroup),
    ...servers.flatMap((row) => describeServer(row, related)),
  ];
};
