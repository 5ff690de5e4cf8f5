import type { Clash } from '../../provider/ordering.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { overlaps, parseBlock } from '../../runtime/ip.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import { description, name } from '../neutron/schema.ts';

const prefix = (doc: string) => prop.string({ constraints: [must.be('net_cidr')], doc });
const portNumber = (doc: string) => prop.integer({ constraints: [must.range(1, 65535)], doc });

const matchFields = {
  ethertype: prop.string({ default: 'IPv4', constraints: [must.oneOf('IPv4', 'IPv6')], doc: 'IP version.' }),
  protocol: prop.string({ constraints: [must.oneOf('tcp', 'udp', 'icmp')], doc: 'By default any.' }),
  logical_source_port: prop.idOf('neutron.port', { doc: 'The port that the traffic comes from.' }),
  logical_destination_port: prop.idOf('neutron.port', { doc: 'The port that it goes to.' }),
  source_ip_prefix: prefix('CIDR of its source.'),
  destination_ip_prefix: prefix('CIDR of its destination.'),
  source_port_range_min: portNumber('Lowest TCP or UDP source port.'),
  source_port_range_max: portNumber('Highest source port.'),
  destination_port_range_min: portNumber('Lowest destination port.'),
  destination_port_range_max: portNumber('Highest destination port.'),
};

type Match = Partial<PropsOf<typeof matchFields>>;

const KEY = 'flow-classifier:';

/** Neutron refuses a classifier if a packet could match both it and another. */
const matchSamePacket: Clash = (held, wanted) => {
  const [a, b] = [held, wanted].map((key) => JSON.parse(key.slice(KEY.length))) as [Match, Match];
  const agreeOn = (field: keyof Match): boolean => !a[field] || !b[field] || a[field] === b[field];
  const overlapAt = (end: 'source' | 'destination'): boolean => {
    const [first, second] = [a, b].map((each) => parseBlock(each[`${end}_ip_prefix`] ?? ''));
    const lowest = Math.max(...[a, b].map((each) => each[`${end}_port_range_min`] ?? 1));
    const highest = Math.min(...[a, b].map((each) => each[`${end}_port_range_max`] ?? 65535));
    return agreeOn(`logical_${end}_port`) && lowest <= highest && (!first || !second || overlaps(first, second));
  };
  return agreeOn('ethertype') && agreeOn('protocol') && overlapAt('source') && overlapAt('destination');
};

export const flowClassifier = neutronResource({
  type: 'OS::Neutron::FlowClassifier',
  doc: 'Chooses the traffic that enters a port chain.',
  support: 'UNSUPPORTED',
  extensions: ['flow_classifier'],
  properties: {
    name,
    description,
    ...matchFields,
    l7_parameters: prop.map({ support: 'UNSUPPORTED', doc: 'Conditions on the payload. Neutron knows none so far.' }),
  },
  ordering: {
    holds(given) {
      const fields = (Object.keys(matchFields) as (keyof Match)[]).filter((field) => field in given);
      return fields.every((field) => given[field] !== undefined) ? [KEY + JSON.stringify(given, fields)] : [];
    },
    clashes: { 'flow-classifier': matchSamePacket },
  },
  api: { path: '/sfc/flow_classifiers', key: 'flow_classifier', deletesAtOnce: true },
});
