import type { ResourceModule } from '../provider/resource-type.ts';
import { placeholder } from './heat/placeholders.ts';

const family = (prefix: string, names: string): [string, undefined][] =>
  names.split(' ').map((name) => [`${prefix}::${name}`, undefined]);

const SUCCESSORS: readonly (readonly [retired: string, successor: string | undefined])[] = [
  ['OS::Aodh::CombinationAlarm', 'OS::Aodh::CompositeAlarm'],
  ['OS::Designate::Domain', 'OS::Designate::Zone'],
  ['OS::Designate::Record', 'OS::Designate::RecordSet'],
  ['OS::Glance::Image', 'OS::Glance::WebImage'],
  ['OS::Heat::HARestarter', undefined],
  ['OS::Magnum::Bay', 'OS::Magnum::Cluster'],
  ...['HealthMonitor', 'LoadBalancer', 'Pool', 'PoolMember'].map(
    (name) => [`OS::Neutron::${name}`, `OS::Octavia::${name}`] as const,
  ),
  ...['HealthMonitor', 'L7Policy', 'L7Rule', 'Listener', 'LoadBalancer', 'Pool', 'PoolMember'].map(
    (name) => [`OS::Neutron::LBaaS::${name}`, `OS::Octavia::${name}`] as const,
  ),
  ...family('OS::Monasca', 'AlarmDefinition Notification'),
  ...family('OS::Sahara', 'Cluster ClusterTemplate DataSource ImageRegistry Job JobBinary NodeGroupTemplate'),
  ['OS::Senlin::Cluster', 'OS::Heat::AutoScalingGroup'],
  ...family('OS::Senlin', 'Node Policy Profile Receiver'),
  ...family('OS::Vitrage', 'Template'),
];

const FIREWALL_V1 = 'version 1 of the firewall API, which it needs, was removed in OpenStack Stein';

/** Types that Heat still offers, but that no maintained release of OpenStack can serve. */
const WITHOUT_API: Readonly<Record<string, string>> = {
  'OS::Neutron::Firewall': FIREWALL_V1,
  'OS::Neutron::FirewallPolicy': FIREWALL_V1,
  'OS::Neutron::FirewallRule': FIREWALL_V1,
  'OS::Neutron::NetworkGateway':
    "its API was removed with VMware's NSX-mh plug-in; OS::Neutron::L2Gateway does the same job",
};

/** Types whose service or API is gone. Those that Heat accepts are accepted, so that old templates still load. */
export default {
  types: SUCCESSORS.map(([type, successor]) =>
    placeholder({ type, successor, support: 'HIDDEN', doc: 'Retired: it is accepted, but creates nothing.' }),
  ),
  unsupported: WITHOUT_API,
} satisfies ResourceModule;
