import { defineResource, type LeafType, type TypeSchema } from '../../provider/resource-type.ts';

function placeholder(schema: Pick<TypeSchema, 'type' | 'doc' | 'support' | 'successor'>): LeafType {
  return defineResource({
    ...schema,
    local: true,
    acceptsAnything: true,
    properties: {},
    create: ({ random }) => random.uuid(),
    otherAttribute: () => null,
  });
}

export const none = placeholder({
  type: 'OS::Heat::None',
  doc: 'Creates nothing, takes any properties and answers null for any attribute. Map a type to it to switch that off.',
});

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

/** Types whose service or API is gone. Old templates still load, as they do on Heat. */
export const retiredTypes: readonly LeafType[] = SUCCESSORS.map(([type, successor]) =>
  placeholder({ type, successor, support: 'HIDDEN', doc: 'Retired: it is accepted, but creates nothing.' }),
);
