import type { CloudError } from '../../../openstack/errors.ts';
import { isRefusal, neutronApi, type Port } from '../../../openstack/neutron.ts';
import type { Context } from '../../../provider/context.ts';
import type { Change, Draft } from '../../../provider/resource-type.ts';
import type { Body } from '../../../provider/rest/rest-resource.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { canonicalAddress } from '../../../runtime/ip.ts';
import { withExplanation } from '../errors.ts';
import {
  anySpelling,
  type FixedIpRequest,
  observeFixedIps,
  optionalId,
  securityGroupIds,
  sendFixedIps,
  unmarked,
} from '../fields.ts';
import {
  addressKeys,
  addressOccupants,
  keyFor,
  neutronClashes,
  portAddressKey,
  subnetKey,
  subnetKeysOf,
} from '../keys.ts';
import { BUILT, neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import { addressOutsideSubnet } from '../subnet-range.ts';
import { addressStepAside, hasReleasedAddresses, sendAddressRequest, stayingSubnets } from './port-addresses.ts';

const addressPair = prop.mapOf(
  {
    ip_address: prop.string({ required: true, constraints: [must.be('ip_or_cidr')], doc: 'An address or a CIDR.' }),
    mac_address: prop.string({ constraints: [must.be('mac_addr')], doc: "By default the port's own." }),
  },
  { doc: 'A pair.' },
);

const properties = {
  network: common.idOf('neutron.network', { required: true, doc: 'Network that it is on.' }),
  network_id: common.formerly('network', 'neutron.network'),
  name: common.name,
  tags: common.tags,
  value_specs: common.valueSpecs,
  admin_state_up: common.adminStateUp,
  qos_policy: common.qosPolicy,
  fixed_ips: prop.listOf(
    prop.mapOf(
      { ...common.fixedIpFields, subnet_id: common.formerly('subnet', 'neutron.subnet') },
      { doc: 'An address.' },
    ),
    { updatable: true, doc: 'Addresses that it should have. Without any, Neutron chooses.' },
  ),
  no_fixed_ips: prop.boolean({ default: false, updatable: true, doc: 'True leaves it without any address.' }),
  mac_address: prop.string({ constraints: [must.be('mac_addr')], doc: 'Its MAC address; by default Neutron chooses.' }),
  device_id: prop.string({ default: '', updatable: true, doc: 'Id of the device that uses it.' }),
  device_owner: prop.string({ default: '', updatable: true, doc: 'Kind of device that uses it.' }),
  security_groups: prop.list({
    keepsNamesOf: 'neutron.security_group',
    updatable: true,
    doc: "Names or ids of its security groups; by default the project's default group.",
  }),
  port_security_enabled: prop.boolean({
    updatable: true,
    doc: 'Whether it filters traffic; by default as its network says.',
  }),
  allowed_address_pairs: prop.listOf(addressPair, { updatable: true, doc: 'Further addresses that it may send from.' }),
  dns_name: prop.string({ updatable: true, constraints: [must.be('dns_name')], doc: 'Its host name.' }),
  propagate_uplink_status: prop.boolean({
    updatable: true,
    doc: "Whether a virtual function's link follows the physical one.",
  }),
  'binding:vnic_type': prop.string({
    default: 'normal',
    updatable: true,
    constraints: [
      must.oneOf('normal', 'direct', 'macvtap', 'direct-physical', 'baremetal', 'virtio-forwarder', 'smart-nic'),
    ],
    doc: 'Kind of interface that a server gets.',
  }),
  replacement_policy: prop.string({
    default: 'AUTO',
    updatable: true,
    support: 'HIDDEN',
    constraints: [must.oneOf('REPLACE_ALWAYS', 'AUTO')],
    doc: 'REPLACE_ALWAYS replaces it on every update of the stack.',
  }),
};

type Properties = PropsOf<typeof properties>;

/** Removed settings go back to what a new port would get. */
async function securityChanges(ctx: Context, { after, changed }: Change<Properties>): Promise<Body> {
  if (!changed.has('port_security_enabled') && !changed.has('security_groups')) return {};
  const secured =
    after.port_security_enabled ??
    (await neutronApi(ctx.cloud).get('network', after.network)).port_security_enabled ??
    true;
  return {
    ...(changed.has('port_security_enabled') && { port_security_enabled: secured }),
    ...(!after.security_groups && { security_groups: await securityGroupIds(ctx, secured ? ['default'] : []) }),
  };
}

/** With no addresses named, a port keeps those it has, or gets one if it was to have none until now. */
async function addresses(ctx: Context, wanted: Properties, change?: Change<Properties>): Promise<Body> {
  if (change && !change.changed.has('fixed_ips') && !change.changed.has('no_fixed_ips')) return {};
  // A port that has stepped aside gets its addresses when it comes back, right after the update.
  if (hasReleasedAddresses(ctx)) return { fixed_ips: undefined };
  if (wanted.no_fixed_ips) return { fixed_ips: [] };
  if (wanted.fixed_ips?.length) return { fixed_ips: sendFixedIps(wanted.fixed_ips) };
  // Left to itself, Neutron might choose a subnet that is about to be deleted.
  const mustChoose = change ? change.changed.has('no_fixed_ips') : ctx.isWithdrawn(subnetKey(wanted.network));
  if (!mustChoose) return { fixed_ips: undefined };
  const staying = await stayingSubnets(ctx, wanted.network);
  const firsts = [4, 6].flatMap((version) => staying.find(({ ip_version }) => ip_version === version) ?? []);
  return { fixed_ips: firsts.map(({ id }) => ({ subnet_id: id })) };
}

/** One entry for each address that the port asks for. Without any, it asks for one address of any subnet. */
const requestsOf = ({ no_fixed_ips, fixed_ips = [] }: Draft<Properties>): Draft<readonly FixedIpRequest[]> =>
  no_fixed_ips ? [] : fixed_ips.length > 0 ? fixed_ips : [{}];

/** Recent releases refuse a new `binding:vnic_type` for a port that a server has, but do not say that this is why. */
function explainBinding(error: unknown): never {
  if (!isRefusal(error, 'PortInUse')) throw error;
  throw withExplanation(
    error as CloudError,
    'Its binding:vnic_type cannot change while it is attached; give the port another name in the template to replace it.',
  );
}

/** Nova fills these in when a server takes the port. */
const device = (field: 'device_id' | 'device_owner'): { observe(live: Port, wanted: Properties): string } => ({
  observe: (live, wanted) => wanted[field] && live[field],
});

export const port = neutronResource<typeof properties, Port>({
  type: 'OS::Neutron::Port',
  doc: 'A point on a network, with its addresses, that a server or a router plugs into.',
  caveat: 'propagate_uplink_status is proven only on the sandbox: the lab lacks that extension.',
  properties,
  translations: [
    { rule: 'replace', path: ['network'], from: ['network_id'] },
    { rule: 'replace', path: ['fixed_ips', 'subnet'], from: ['fixed_ips', 'subnet_id'] },
  ],
  attributes: {
    ...common.commonAttributes,
    ...common.stateAttributes,
    network_id: { type: 'string', doc: 'Id of its network.' },
    mac_address: { type: 'string', doc: 'Its MAC address.' },
    fixed_ips: { type: 'list', doc: 'Its addresses, each with subnet_id and ip_address.' },
    device_id: { type: 'string', live: true, doc: 'Id of the device that uses it.' },
    device_owner: { type: 'string', live: true, doc: 'Kind of device that uses it.' },
    security_groups: { type: 'list', doc: 'Ids of its security groups.' },
    allowed_address_pairs: { type: 'list', doc: 'Further addresses that it may send from.' },
    port_security_enabled: { type: 'boolean', doc: 'Whether it filters traffic.' },
    propagate_uplink_status: { type: 'boolean', doc: 'Whether its link follows the physical one.' },
    qos_policy_id: { type: 'string', doc: 'Id of its QoS policy.' },
    dns_assignment: { type: 'map', doc: 'The host name of each of its addresses.' },
    network: {
      type: 'map',
      doc: 'Its network, as Neutron shows it.',
      get: async ({ ctx, properties: { network } }) => unmarked(await neutronApi(ctx.cloud).get('network', network)),
    },
    subnets: {
      type: 'list',
      doc: 'The subnet of each of its addresses, as Neutron shows it.',
      get: async ({ ctx, read }) =>
        Promise.all(
          (await read()).fixed_ips.map(async ({ subnet_id }) =>
            unmarked(await neutronApi(ctx.cloud).get('subnet', subnet_id)),
          ),
        ),
    },
  },
  validate: ({ no_fixed_ips, fixed_ips }) =>
    common.notBoth({ no_fixed_ips, fixed_ips: fixed_ips?.length }, 'fixed_ips', 'no_fixed_ips'),
  relate: ({ fixed_ips = [] }, siblings) =>
    fixed_ips.flatMap((ip, index) =>
      addressOutsideSubnet(siblings, ip?.subnet, ip?.ip_address, ['fixed_ips', index, 'ip_address']),
    ),

  assess: ({ after }) =>
    after.replacement_policy === 'REPLACE_ALWAYS' ? { replace: 'its replacement_policy is REPLACE_ALWAYS' } : {},
  usage: () => ({ 'neutron.port': 1 }),
  ordering: {
    holds: ({ network, fixed_ips, mac_address }) => [
      ...addressKeys(network, fixed_ips),
      ...keyFor('mac', network, mac_address && canonicalAddress(mac_address)),
    ],
    clashes: neutronClashes,
    occupants: addressOccupants,
    provides: (given, { self }) =>
      requestsOf(given).map((each) => portAddressKey(self, each?.subnet, each?.ip_address)),
    needs: (given) => requestsOf(given).map((each) => subnetKey(given.network, each?.subnet)),
    async boundTo({ cloud, id }) {
      const live = await neutronApi(cloud).find('port', id);
      return live ? subnetKeysOf(live) : [];
    },
    stepAside: addressStepAside(({ no_fixed_ips, fixed_ips }) =>
      no_fixed_ips ? [] : fixed_ips?.length ? fixed_ips : undefined,
    ),
  },
  api: {
    path: '/ports',
    key: 'port',
    status: BUILT,
    fields: {
      network: 'network_id',
      qos_policy: optionalId('qos_policy_id'),
      fixed_ips: {
        observe: (live, { fixed_ips = [] }) => (fixed_ips.length > 0 ? observeFixedIps(live.fixed_ips, fixed_ips) : []),
      },
      no_fixed_ips: { observe: (live, { no_fixed_ips }) => no_fixed_ips && live.fixed_ips.length === 0 },
      mac_address: { ...optionalId('mac_address'), ...anySpelling('mac_address') },
      device_id: device('device_id'),
      device_owner: device('device_owner'),
      security_groups: { send: (groups, _all, ctx) => securityGroupIds(ctx, groups) },
      allowed_address_pairs: anySpelling('allowed_address_pairs'),
      dns_name: { ...anySpelling('dns_name'), reset: '' },
      propagate_uplink_status: { reset: true },
      replacement_policy: false,
    },
    body: async ({ no_fixed_ips: _, ...body }, { ctx, properties: wanted, change }) => ({
      ...body,
      ...(await addresses(ctx, wanted, change)),
      ...(change && (await securityChanges(ctx, change))),
    }),
    around: (send, { ctx, properties: { network, fixed_ips } }) =>
      sendAddressRequest(ctx, network, addressKeys(network, fixed_ips), send).catch(explainBinding),
  },
});
