import { neutronApi, type Port } from '../../../openstack/neutron.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import type { Change, Draft, Presence, Problem } from '../../../provider/resource-type.ts';
import type { Body } from '../../../provider/rest/fields.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { parseBlock } from '../../../runtime/ip.ts';
import { describePort } from '../errors.ts';
import { anySpelling, optionalId, respelled } from '../fields.ts';
import { gatewayAddressKey, keyFor, neutronClashes, subnetKey } from '../keys.ts';
import { neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import { defaultPools, gatewayOf, isDefaultGateway, isNoGateway } from '../subnet-range.ts';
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
    doc: 'Its gateway: the first address by default or if `auto`, and none if null or empty.',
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

type Properties = PropsOf<typeof properties>;

function validate(given: Draft<Properties>, presence: Presence): Problem[] {
  const { ip_version, gateway_ip, ipv6_ra_mode: raMode, ipv6_address_mode: addressMode } = given;
  const block = parseBlock(given.cidr ?? '');
  const isBadGateway =
    !isDefaultGateway(gateway_ip) && !isNoGateway(gateway_ip) && (gateway_ip.includes('/') || !parseBlock(gateway_ip));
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

/** The ports with an address on this subnet that belong to no resource of this stack. */
export async function foreignPorts(ctx: ObjectContext, network_id: string): Promise<string[]> {
  const isOurs = ({ id, device_id, device_owner }: Port): boolean =>
    device_owner.startsWith('network:') || [id, device_id.replace(/^lb-/, '')].some((each) => ctx.peer(each));
  return (await neutronApi(ctx.cloud).list('port', { network_id }))
    .filter((port) => port.fixed_ips.some(({ subnet_id }) => subnet_id === ctx.id) && !isOurs(port))
    .map(describePort);
}

/** Neutron keeps a subnet's gateway and pools as they are unless told otherwise, so an update sends its defaults. */
async function gatewayAndPools(ctx: ObjectContext, { after, changed, followsHeat }: Change<Properties>): Promise<Body> {
  // Heat leaves a subnet without the gateway or the pools that its template has dropped.
  if (followsHeat && after.gateway_ip !== 'auto') return {};
  if (!changed.has('gateway_ip') && !changed.has('allocation_pools')) return {};
  const { cidr } = await neutronApi(ctx.cloud).get('subnet', ctx.id);
  const gateway_ip = gatewayOf(cidr, after.gateway_ip);
  return {
    gateway_ip: changed.has('gateway_ip') ? gateway_ip : undefined,
    allocation_pools: after.allocation_pools?.length ? after.allocation_pools : defaultPools(cidr, gateway_ip),
  };
}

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
  ordering: {
    cascadesFrom: ({ network }) => (network ? [network] : []),
    holds({ network, cidr, ip_version, ...rest }, { self }) {
      const pool = 'subnetpool' in rest ? rest.subnetpool : 'none';
      return [...keyFor('cidr', network, cidr), ...keyFor('subnet-source', network, ip_version, pool, self)];
    },
    clashes: neutronClashes,
    provides({ network, cidr, gateway_ip }, { self }) {
      const gateway = gatewayOf(cidr, gateway_ip);
      return [subnetKey(network, self), ...(gateway === null ? [] : [gatewayAddressKey(self, gateway)])];
    },
    foreignBlockers: (ctx, { network }) => foreignPorts(ctx, network),
  },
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
        send: (address) => (isNoGateway(address) ? null : isDefaultGateway(address) ? undefined : address),
        observe: ({ cidr, gateway_ip: seen }, { gateway_ip }) =>
          (seen ?? null) === gatewayOf(String(cidr), gateway_ip) || (!seen && gateway_ip === undefined)
            ? gateway_ip
            : seen,
      },
      allocation_pools: {
        // At creation Neutron takes an empty list to mean its default.
        observe: (live, { allocation_pools: pools }) =>
          pools?.length ? respelled(live.allocation_pools, pools) : pools,
      },
      dns_nameservers: { ...anySpelling('dns_nameservers'), ordered: true },
      host_routes: anySpelling('host_routes'),
    },
    body: async (body, { ctx, change }) => ({
      ...body,
      ...(change && (await gatewayAndPools(ctx as ObjectContext, change))),
    }),
    blockers: (ctx, { network }) => blockingPorts(ctx, network, ctx.id),
  },
});
