import type { ResourceModule } from '../../provider/resource-type.ts';
import { byName, naturalKey, recoveryByName } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { keyFor, neutronClashes } from '../neutron/keys.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';

const label = neutronResource({
  type: 'OS::Neutron::MeteringLabel',
  doc: "A counter of the traffic through a project's routers. For administrators.",
  extensions: ['metering'],
  properties: {
    name: prop.string({ doc: 'Its name; one is generated if none is given.' }),
    description: prop.string({ doc: 'Free text about it.' }),
    shared: prop.boolean({ default: false, doc: "Whether it counts on every project's routers." }),
  },
  attributes: {
    name: { type: 'string', doc: 'Its name.' },
    description: { type: 'string', doc: 'Its description.' },
    shared: { type: 'string', doc: 'Whether it is shared.' },
  },
  api: { path: '/metering/metering-labels', key: 'metering_label', marker: byName, deletesAtOnce: true },
  override: recoveryByName,
});

const rule = neutronResource({
  type: 'OS::Neutron::MeteringRule',
  doc: 'Says which traffic a metering label counts. For administrators.',
  extensions: ['metering'],
  properties: {
    metering_label_id: prop.string({ required: true, doc: 'Id of the label.' }),
    remote_ip_prefix: prop.string({ required: true, doc: 'The CIDR that the traffic matches.' }),
    direction: prop.string({
      default: 'ingress',
      constraints: [must.oneOf('ingress', 'egress')],
      doc: 'The direction of the traffic.',
    }),
    excluded: prop.boolean({ default: false, doc: 'True leaves this traffic out of the count.' }),
  },
  attributes: {
    metering_label_id: { type: 'string', doc: 'Its label.' },
    remote_ip_prefix: { type: 'string', doc: 'Its CIDR.' },
    direction: { type: 'string', doc: 'Its direction.' },
    excluded: { type: 'string', doc: 'Whether it leaves traffic out.' },
  },
  // Neutron refuses two rules of one kind whose ranges overlap.
  ordering: {
    holds: ({ metering_label_id: id, direction, excluded, remote_ip_prefix }) =>
      keyFor('cidr', id && `${id}/${direction}/${excluded}`, remote_ip_prefix),
    clashes: neutronClashes,
  },
  api: {
    path: '/metering/metering-label-rules',
    key: 'metering_label_rule',
    marker: naturalKey('metering_label_id', 'direction', 'remote_ip_prefix', 'excluded'),
    deletesAtOnce: true,
  },
});

export default { types: [label, rule] } satisfies ResourceModule;
