import type { FloatingIp } from '../../openstack/neutron.ts';
import {
  attribute,
  type Discover,
  type LiveObject,
  link,
  type ProjectReader,
  pick,
  type Row,
  setting,
} from '../../provider/discovery.ts';
import { withoutLabels } from '../../provider/labels.ts';

const KIND = 'designate.zone';
const USUAL_TTL = 3600;

const whyUnusable = ({ status, action }: Row): string | undefined =>
  status === 'ERROR' || action === 'DELETE' ? `it is in the state ${status}` : undefined;

async function describeZone(project: ProjectReader, zone: Row): Promise<LiveObject[]> {
  const [recordSets, floatingIps] = await Promise.all([
    zone.type === 'SECONDARY'
      ? []
      : project.list<{ name: string; records: string[] }>('designate', `/zones/${zone.id}/recordsets`),
    project.own<FloatingIp>('neutron', '/floatingips'),
  ]);
  const zoneName = setting(
    'zone_name',
    String(zone.name),
    'A DNS zone can exist only once, so a copy needs another name.',
  );
  const recordSet = (row: (typeof recordSets)[number]): LiveObject => {
    const label = row.name.slice(0, -String(zone.name).length - 1);
    return {
      type: 'OS::Designate::RecordSet',
      noun: 'record set',
      suffix: [label.replace('*', 'wildcard') || 'apex', row.type, 'record'],
      id: row.id,
      // Several record sets have one name, so a resource is named after the label and the type.
      row: { ...row, name: undefined, alias: row.name },
      partOf: link(KIND, zone.id),
      inline: row.type === 'SOA' || (row.type === 'NS' && !label),
      skip: whyUnusable(row),
      properties: {
        zone: link(KIND, zone.id),
        name: label || zoneName,
        type: row.type,
        records: row.records.map((record: string) => {
          const ip = floatingIps.find(({ floating_ip_address }) => floating_ip_address === record);
          return ip ? attribute('neutron.floatingip', ip.id, ['floating_ip_address'], record) : record;
        }),
        ...pick(withoutLabels(row), 'ttl', 'description'),
      },
    };
  };
  const described: LiveObject = {
    type: 'OS::Designate::Zone',
    noun: 'zone',
    kind: KIND,
    id: zone.id,
    row: zone,
    skip: whyUnusable(zone),
    properties: {
      name: zoneName,
      ...pick(withoutLabels(zone), 'type', 'description'),
      ...(zone.type === 'SECONDARY'
        ? { primaries: zone.masters }
        : { email: zone.email, ttl: zone.ttl === USUAL_TTL ? undefined : zone.ttl }),
    },
  };
  return [described, ...recordSets.map(recordSet)];
}

export const discoverDesignate: Discover = async (project) => {
  const zones = (await project.list('designate', '/zones')).filter(
    ({ project_id }) => project_id === project.projectId,
  );
  return (await Promise.all(zones.map((zone) => describeZone(project, zone)))).flat();
};
