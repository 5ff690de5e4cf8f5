import type { Traffic } from '../../../openstack/neutron.ts';
import type { Draft } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import { canonicalAddress, IP_PROTOCOLS } from '../../../runtime/ip.ts';

const portNumber = [must.range(0, 65535)];
const protocolNumbers = Array.from({ length: 256 }, (_, number) => String(number));

export const protocolOptions = {
  constraints: [must.oneOf(...protocolNumbers, ...IP_PROTOCOLS.keys())],
  doc: 'Name or number of the IP protocol.',
};

/** What a rule inside a group and a rule of its own have in common. */
export const trafficProperties = {
  description: prop.string({ doc: 'Free text about the rule.' }),
  direction: prop.string({
    default: 'ingress',
    constraints: [must.oneOf('ingress', 'egress')],
    doc: 'To the port, or from it.',
  }),
  ethertype: prop.string({ default: 'IPv4', constraints: [must.oneOf('IPv4', 'IPv6')], doc: 'IP version.' }),
  port_range_min: prop.integer({ constraints: portNumber, doc: 'Lowest port, or the ICMP type.' }),
  port_range_max: prop.integer({ constraints: portNumber, doc: 'Highest port, or the ICMP code.' }),
  remote_ip_prefix: prop.string({ constraints: [must.be('net_cidr')], doc: 'CIDR of the other end; by default any.' }),
};

const [ICMP, ICMP_V6] = [1, 58];

function protocolNumber({ protocol, ethertype }: Draft<Traffic>): number | undefined {
  if (!protocol) return undefined;
  const number = IP_PROTOCOLS.get(protocol.toLowerCase()) ?? Number(protocol);
  return number === ICMP && ethertype === 'IPv6' ? ICMP_V6 : number;
}

const HIGHEST_ICMP_TYPE = 255;

/** ICMP's "ports" are a type and a code, which need not be in order. The protocol may not be known yet. */
export function hasReversedPorts(rule: Draft<Traffic>): boolean {
  const { port_range_min: min, port_range_max: max } = rule;
  const number = protocolNumber(rule);
  const mayBeIcmp = number === undefined ? (min ?? 0) <= HIGHEST_ICMP_TYPE : [ICMP, ICMP_V6].includes(number);
  return !mayBeIcmp && (min ?? 0) > (max ?? Number.POSITIVE_INFINITY);
}

/** A rule's canonical form, which is equal for all the spellings that Neutron treats as duplicates. */
export function identityOf(rule: Draft<Traffic>): string {
  const { port_range_min: min, port_range_max: max, remote_ip_prefix: prefix } = rule;
  const ports = min === 1 && max === 65535 ? [null, null] : [min, max];
  const remote = prefix && !prefix.endsWith('/0') ? canonicalAddress(prefix) : '';
  return [
    rule.direction,
    rule.ethertype,
    protocolNumber(rule),
    ...ports,
    remote,
    rule.remote_group_id,
    rule.remote_address_group_id,
  ].join();
}

/** The fields of a rule that are set and can be sent in a create request. */
export function trafficOf(rule: Traffic): Traffic {
  const { direction, ethertype, port_range_min, port_range_max } = rule;
  const texts = (
    ['protocol', 'remote_ip_prefix', 'remote_group_id', 'remote_address_group_id', 'description'] as const
  ).map((field) => [field, rule[field] || null]);
  const entries = [...Object.entries({ port_range_min, port_range_max }), ...texts];
  return { direction, ethertype, ...Object.fromEntries(entries.filter(([, value]) => (value ?? null) !== null)) };
}
