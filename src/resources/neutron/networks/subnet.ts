import { neutronApi } from '../../../openstack/neutron.ts';
import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Draft, Presence, Problem } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { formatIp, overlaps, parseBlock } from '../../../runtime/ip.ts';
import { describePort } from '../errors.ts';
import { anySpelling, optionalId, respelled } from '../fields.ts';
import { keyFor, subnetKeys } from '../keys.ts';
import { neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import { blockingPorts } from './net.ts';

const ipv6Modes = [must.oneOf('dhcpv6-stateful', 'dhcpv6-stateless', 'slaac')];
const poolEnd = { required: true, constraints: [must.be('ip_addr')] } as const;

const properties = {
  network: common.idOf('neutron.network', { required: true, doc: 'Network that it belongs to.' }),
  network_id: common.formerly('network', 'neutron.network'),
  name: common.name,
  tenant_id: common.tenantId,
  tags: common.tags,
  value_specs: common.valueSpecs,
  ip_version: common.ipVersion,
  cidr: prop.string({ constraints: [must.be('net_cidr')], doc: 'Its range of addresses.' }),
  subnetpool: common.idOf('neutron.subnetpool', { doc: 'Pool to take a range from, instead of cidr.' }),
  prefixlen: prop.integer({ constraints: [must.range(0)], doc: 'Prefix length of the range taken from the pool.' }),
  gateway_ip: prop.string({
    updatable: true,
    nullMeans: '',
    doc: 'Its gateway: by default the first address, and none if null or empty. `auto` is the default.',
  }),
  allocation_pools: prop.listOf(
    prop.mapOf(
      {
        start: prop.string({ ...poolEnd, doc: 'First address.' }),
        end: prop.string({ ...poolEnd, doc: 'Last address.' }),
      },
      { doc: 'A range.' },
    ),
    { updatable: true, doc: 'Ranges that ports get their addresses from.' },
  ),
  dns_nameservers: prop.list({ default: [], updatable: true, doc: 'Name servers that DHCP announces, in order.' }),
  host_routes: prop.listOf(common.route, { updatable: true, doc: 'Routes that DHCP announces.' }),
  enable_dhcp: prop.boolean({ default: true, updatable: true, doc: 'Whether DHCP serves it.' }),
  ipv6_address_mode: prop.string({ constraints: ipv6Modes, doc: 'How ports get their IPv6 addresses.' }),
  ipv6_ra_mode: prop.string({ constraints: ipv6Modes, doc: 'What routers advertise.' }),
  segment: common.idOf('neutron.segment', {
    updatable: true,
    doc: 'Segment of a routed network that it is on. It can be set once.',
  }),
};

const isNoGateway = (address: string): boolean => address === '' || address === '~';

/** The address that Neutron chooses at creation. It makes no such choice in an update. */
async function defaultGateway(ctx: ObjectContext): Promise<string | undefined> {
  const { subnet: live } = await ctx.cloud.service('neutron').get<{ subnet: { cidr: string } }>(`/subnets/${ctx.id}`);
  const block = parseBlock(live.cidr);
  return block && formatIp(block.version, block.version === 4 ? block.first + 1n : block.first);
}

function validate(given: Draft<PropsOf<typeof properties>>, presence: Presence): Problem[] {
  const { ip_version, gateway_ip, ipv6_ra_mode: raMode, ipv6_address_mode: addressMode } = given;
  const block = parseBlock(given.cidr ?? '');
  const isBadGateway =
    gateway_ip !== undefined &&
    gateway_ip !== 'auto' &&
    !isNoGateway(gateway_ip) &&
    (gateway_ip.includes('/') || !parseBlock(gateway_ip));
  return [
    ...common.atLeastOne(given, presence, 'cidr', 'subnetpool'),
    ...common.notBoth(given, 'subnetpool', 'cidr'),
    ...common.notBoth(given, 'cidr', 'prefixlen'),
    ...common.problemIf(
      ip_version === 4 && (raMode || addressMode),
      'ip_version',
      'ipv6_ra_mode and ipv6_address_mode need ip_version 6',
    ),
    ...common.problemIf(
      raMode && addressMode && raMode !== addressMode,
      'ipv6_ra_mode',
      'ipv6_ra_mode and ipv6_address_mode must be equal',
    ),
    ...common.problemIf(isBadGateway, 'gateway_ip', `gateway_ip "${gateway_ip}" is not an IP address`),
    ...common.warningIf(
      block && ip_version && block.version !== ip_version,
      'cidr',
      `Neutron will refuse this cidr unless ip_version is ${block?.version}`,
    ),
  ];
}

/** Asked before anything is deleted to make way: a port that stays would keep the subnet until the stack timed out. */
async function refuseIfOccupied(ctx: ObjectContext, network_id: string): Promise<void> {
  const staying = (await neutronApi(ctx.cloud).list('port', { network_id })).filter(
    ({ id, device_id, device_owner, fixed_ips }) =>
      fixed_ips.some(({ subnet_id }) => subnet_id === ctx.id) &&
      !device_owner.startsWith('network:') &&
      !(ctx.peer(id) ?? ctx.peer(device_id))?.outgoing,
  );
  if (staying.length === 0) return;
  throw new ResourceFailure(
    `it overlaps subnet ${ctx.id}, which must go first but still has ${staying.map(describePort).join(', ')}; ` +
      'choose a range that does not overlap, or move the ports away in an earlier update',
  );
}

/** The ranges of one network's subnets cannot overlap, so an outgoing subnet goes before its successor comes. */
export const exclusiveRange = {
  keys: (network: string | undefined, cidr: string | undefined): string[] => keyFor('cidr', network, cidr),
  clashes(held: string, wanted: string): boolean {
    const [a, b] = [held, wanted].map((key) => /^cidr:([^:]+):(.+)$/.exec(key));
    const [first, second] = [a, b].map((match) => parseBlock(match?.[2] ?? ''));
    return a?.[1] === b?.[1] && first !== undefined && second !== undefined && overlaps(first, second);
  },
  refuseIfOccupied,
};

export const subnet = neutronResource({
  type: 'OS::Neutron::Subnet',
  doc: 'A range of addresses on a network.',
  properties,
  translations: [{ rule: 'replace', path: ['network'], from: ['network_id'] }],
  attributes: {
    ...common.commonAttributes,
    network_id: { type: 'string', doc: 'Id of its network.' },
    cidr: { type: 'string', doc: 'Its range of addresses.' },
    ip_version: { type: 'string', doc: 'Its IP version.' },
    gateway_ip: { type: 'string', doc: 'Address of its gateway.' },
    allocation_pools: { type: 'list', doc: 'Ranges that ports get their addresses from.' },
    dns_nameservers: { type: 'list', doc: 'Name servers that DHCP announces.' },
    host_routes: { type: 'list', doc: 'Routes that DHCP announces.' },
    enable_dhcp: { type: 'string', doc: 'Whether DHCP serves it.' },
  },
  validate,
  links: ({ network }) => ({ provides: subnetKeys(network) }),
  holds: ({ network, cidr }) => exclusiveRange.keys(network, cidr),
  clashes: exclusiveRange.clashes,
  release: (ctx, { network }) => refuseIfOccupied(ctx, network),
  survivesRelease: () => false,
  assess: ({ before, changed }) => (before.segment ? common.refuseChangeOf(changed, 'segment') : {}),
  usage: () => ({ 'neutron.subnet': 1 }),
  api: {
    path: '/subnets',
    key: 'subnet',
    fields: {
      network: 'network_id',
      subnetpool: optionalId('subnetpool_id'),
      segment: optionalId('segment_id'),
      cidr: { ...optionalId('cidr'), ...anySpelling('cidr') },
      gateway_ip: {
        send: (address) => (address === 'auto' ? undefined : isNoGateway(address) ? null : address),
        observe: ({ gateway_ip: seen }, { gateway_ip = '' }) =>
          (seen ? gateway_ip === 'auto' : isNoGateway(gateway_ip)) ? gateway_ip : respelled(seen, gateway_ip),
      },
      allocation_pools: {
        // At creation Neutron takes an empty list to mean its default.
        observe: (live, { allocation_pools: pools }) =>
          pools?.length ? respelled(live.allocation_pools, pools) : pools,
      },
      dns_nameservers: { ...anySpelling('dns_nameservers'), ordered: true },
      host_routes: anySpelling('host_routes'),
    },
    async body(body, { ctx, properties, change }) {
      if (!change?.changed.has('gateway_ip') || properties.gateway_ip !== 'auto') return body;
      return { ...body, gateway_ip: await defaultGateway(ctx as ObjectContext) };
    },
    filledIn: ['gateway_ip', 'allocation_pools'],
    blockers: (ctx, { network }) => blockingPorts(ctx, network, ctx.id),
  },
});
