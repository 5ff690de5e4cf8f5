import { canonicalAddress } from '../../runtime/ip.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { badRequest, type CloudState, conflict, type HttpError, owns } from '../kit/index.ts';
import { checkQosPolicy, findNetwork, ownsNetwork } from './access.ts';
import { allocate, holderOf, withAddresses } from './addresses.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, ownedOrShared, revise } from './kind.ts';
import { deleteTapsOf } from './plugins/hooks.ts';
import { defaultGroupOf, securityGroupKind } from './security-groups.ts';
import { floatingIps, networks, type Port, portForwardings, ports, routers, trunks } from './tables.ts';

const DNS_DOMAIN = 'sandbox.test.';

function freeMac(cloud: CloudState, networkId: string): string {
  const candidate = canonicalAddress(`fa163e${cloud.random.hex(6)}`);
  return holderOf(cloud, networkId, candidate) ? freeMac(cloud, networkId) : candidate;
}

function checkMac(cloud: CloudState, { id, network_id, mac_address }: Port): void {
  if ((holderOf(cloud, network_id, mac_address)?.id ?? id) === id) return;
  const message = `Unable to complete operation for network ${network_id}. The mac address ${mac_address} is in use.`;
  throw conflict(message, 'MacAddressInUse');
}

/** The checks and defaults that a create and an update share. */
function validated(call: Call, port: Port, changes: Partial<Port>): Port {
  checkMac(call.cloud, port);
  checkQosPolicy(call, changes.qos_policy_id);
  for (const id of changes.security_groups ?? []) securityGroupKind.find(call, id);
  if (!port.port_security_enabled && port.allowed_address_pairs.length > 0) {
    const message = 'Port Security must be enabled in order to have allowed address pairs on a port.';
    throw conflict(message, 'AddressPairAndPortSecurityRequired');
  }
  if (!port.port_security_enabled && port.security_groups.length > 0) {
    throw changes.security_groups
      ? badRequest(
          'Port security must be enabled and port must have an IP address in order to use security groups.',
          'PortSecurityAndIPRequiredForSecurityGroups',
        )
      : conflict(
          'Port has security group associated. Cannot disable port security or IP address until security group is removed.',
          'PortSecurityPortHasSecurityGroup',
        );
  }
  const allowed_address_pairs = port.allowed_address_pairs.map((pair) => ({ mac_address: port.mac_address, ...pair }));
  const status = port['binding:host_id'] && port.admin_state_up ? 'ACTIVE' : 'DOWN';
  return { ...port, ...withAddresses(port, port.fixed_ips), allowed_address_pairs, status };
}

function create(call: Call, draft: Port): Port {
  const { cloud } = call;
  const given: Partial<Port> = draft;
  const network = findNetwork(call, draft.network_id);
  if (!ownedOrShared(call, network)) throw is.notAuthorized('create_port');
  if (!ownsNetwork(call, network.id) && (given.mac_address || given.fixed_ips?.some((each) => each.ip_address)))
    throw is.notAuthorized(`create_port:${given.mac_address ? 'mac_address' : 'fixed_ips:ip_address'}`);
  const secured = given.port_security_enabled ?? (network.port_security_enabled && !isServicePort(draft));
  const port = {
    ...draft,
    mac_address: given.mac_address ?? freeMac(cloud, network.id),
    port_security_enabled: secured,
    security_groups: given.security_groups ?? (secured ? [defaultGroupOf(cloud, draft.project_id).id] : []),
    fixed_ips: [],
  };
  return validated(call, { ...port, fixed_ips: allocate(cloud, port, given.fixed_ips) }, given);
}

/** An update adds to a port's DHCP options, and removes those that it sends without a value. */
function mergedOptions(present: readonly JsonObject[], sent: readonly JsonObject[] = []): JsonObject[] {
  const byName = new Map(
    [...present, ...sent].map((option) => [`${option.opt_name} ${option.ip_version ?? 4}`, option]),
  );
  return [...byName.values()].filter(({ opt_value }) => opt_value !== null);
}

function update(call: Call, before: Port, changes: Partial<Port>): Port {
  if (changes.mac_address && before['binding:host_id'])
    throw conflict(`Unable to complete operation on port ${before.id}, port is already bound.`, 'PortBound');
  const changesType = (changes['binding:vnic_type'] ?? before['binding:vnic_type']) !== before['binding:vnic_type'];
  if (changesType && before['binding:host_id'] && call.cloud.faults.settings.release === 'current') {
    throw conflict(
      `Unable to complete operation on port ${before.id} for network ${before.network_id}. Port already has an attached device ${before.device_id}.`,
      'PortInUse',
    );
  }
  const extra_dhcp_opts = mergedOptions(before.extra_dhcp_opts, changes.extra_dhcp_opts);
  const port = { ...before, ...changes, fixed_ips: before.fixed_ips, extra_dhcp_opts };
  const fixed_ips = changes.fixed_ips ? allocate(call.cloud, port, changes.fixed_ips) : before.fixed_ips;
  return validated(call, { ...port, fixed_ips }, changes);
}

/** Whether Neutron made or took the port for a router, a floating IP or DHCP. */
const isServicePort = (port: Port): boolean => port.device_owner.startsWith('network:');

function inUse(cloud: CloudState, { id, device_id, device_owner }: Port): HttpError | undefined {
  const [trunk] = trunks(cloud).where('claims', id);
  if (trunk?.port_id === id)
    return conflict(`Port ${id} is currently a parent port for trunk ${trunk.id}.`, 'PortInUseAsTrunkParent');
  if (trunk) return conflict(`Port ${id} is currently a subport for trunk ${trunk.id}.`, 'PortInUseAsSubPort');
  if (!routers(cloud).get(device_id) && !floatingIps(cloud).get(device_id)) return undefined;
  const message = `Port ${id} cannot be deleted directly via the port API: has device owner ${device_owner}.`;
  return conflict(message, 'ServicePortInUse');
}

function view({ cloud, caller }: Call, port: Port): object {
  const [trunk] = trunks(cloud).where('port_id', port.id);
  const bound = port['binding:host_id'] !== '';
  return {
    ip_allocation: 'immediate',
    qos_network_policy_id: networks(cloud).get(port.network_id)?.qos_policy_id ?? null,
    dns_assignment: port.fixed_ips.map(({ ip_address }) => {
      const hostname = port.dns_name || `host-${ip_address.replace(/[.:]/g, '-')}`;
      return { ip_address, hostname, fqdn: `${hostname}.${DNS_DOMAIN}` };
    }),
    trunk_details: trunk && {
      trunk_id: trunk.id,
      sub_ports: trunk.sub_ports.map((each) => ({ ...each, mac_address: ports(cloud).get(each.port_id)?.mac_address })),
    },
    ...(caller.admin
      ? { 'binding:vif_type': bound ? 'other' : 'unbound', 'binding:vif_details': {} }
      : { 'binding:host_id': undefined, 'binding:profile': undefined }),
  };
}

export const portKind = defineKind<Port>({
  noun: 'Port',
  path: '/ports',
  key: 'port',
  table: ports,
  counted: true,
  indexed: ['device_id', 'description', 'name', 'network_id'],
  hidden: ['claims'],
  attributes: {
    ...is.named,
    network_id: { as: is.text, required: true },
    admin_state_up: is.adminState,
    mac_address: { as: is.mac, put: true, admin: 'update' },
    fixed_ips: { as: is.fixedIpList, put: true },
    device_id: is.optionalText,
    device_owner: is.optionalText,
    security_groups: { as: is.listOf(is.text), put: true },
    port_security_enabled: { as: is.boolean, put: true },
    allowed_address_pairs: {
      as: is.listOf(is.shape({ ip_address: is.prefix, mac_address: is.mac }, ['ip_address'])),
      default: [],
      put: true,
    },
    extra_dhcp_opts: { as: is.listOf(is.map), default: [], put: true },
    dns_name: { ...is.optionalText, as: is.lowerText },
    dns_domain: { ...is.optionalText, as: is.lowerText },
    qos_policy_id: is.reference,
    propagate_uplink_status: { as: is.boolean, default: true, put: true },
    'binding:vnic_type': { as: is.text, default: 'normal', put: true },
    'binding:host_id': { ...is.optionalText, admin: true },
    'binding:profile': { as: is.map, default: {}, put: true, admin: true },
    tags: { as: is.listOf(is.text) },
  },
  visible: (call, port) => owns(call.caller, port) || ownsNetwork(call, port.network_id),
  view,
  create,
  update,
  inUse,
  cleanUp(cloud, port) {
    deleteTapsOf(cloud, port.id);
    for (const { id } of floatingIps(cloud).where('port_id', port.id))
      revise(cloud, floatingIps, id, { port_id: null, fixed_ip_address: null, router_id: null });
    for (const { id } of portForwardings(cloud).where('internal_port_id', port.id)) portForwardings(cloud).delete(id);
  },
});
