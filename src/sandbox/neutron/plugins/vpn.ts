import type { Json, JsonObject } from '../../../runtime/json.ts';
import { badRequest, type CloudState, conflict, defineTransition, type HttpError } from '../../kit/index.ts';
import * as is from '../attributes.ts';
import { defineKind, type Kind } from '../kind.ts';
import { gatewayOf, routerKind } from '../routers.ts';
import { ports } from '../tables.ts';
import { ikePolicies, ipsecPolicies, type PluginObject, siteConnections, vpnServices } from './tables.ts';

const AGENT_DELAY = 500;

const required: is.Attribute = { as: is.text, required: true };
const choice = (...values: [Json, ...Json[]]): is.Attribute => ({
  as: is.oneOf(...values),
  default: values[0],
  put: true,
});

function usedByConnection(cloud: CloudState, field: string, id: string, noun: string): HttpError | undefined {
  const isUsed = siteConnections(cloud).count(field, id) > 0;
  return isUsed ? conflict(`${noun} ${id} is in use by existing IPsecSiteConnection`, `${noun}InUse`) : undefined;
}

function refuseWhilePending({ id, status }: PluginObject): void {
  if (status !== 'PENDING_CREATE') return;
  throw badRequest(`Invalid state ${status} of vpnaas resource ${id} for updating`, 'VPNStateInvalidToUpdate');
}

function policyKind(noun: string, table: typeof ikePolicies, attributes: is.Attributes): Kind<PluginObject> {
  const key = noun.toLowerCase();
  const listKey = key.replace(/y$/, 'ies');
  const inUse = (cloud: CloudState, { id }: PluginObject): HttpError | undefined =>
    usedByConnection(cloud, `${key}_id`, id, noun);
  return defineKind<PluginObject>({
    noun,
    path: `/vpn/${listKey}`,
    key,
    listKey,
    table,
    bare: true,
    attributes: {
      ...is.named,
      auth_algorithm: choice('sha1', 'sha256', 'sha384', 'sha512'),
      encryption_algorithm: choice('aes-128', 'aes-192', 'aes-256', '3des'),
      pfs: choice('group5', 'group2', 'group14'),
      lifetime: {
        as: is.shape({ units: is.oneOf('seconds'), value: is.integer }),
        default: { units: 'seconds', value: 3600 },
        put: true,
      },
      ...attributes,
    },
    update({ cloud }, before, changes) {
      const refusal = inUse(cloud, before);
      if (refusal) throw refusal;
      return changes;
    },
    inUse,
  });
}

const ikePolicyKind = policyKind('IKEPolicy', ikePolicies, {
  ike_version: choice('v1', 'v2'),
  phase1_negotiation_mode: choice('main', 'aggressive'),
});

const ipsecPolicyKind = policyKind('IPsecPolicy', ipsecPolicies, {
  encapsulation_mode: choice('tunnel', 'transport'),
  transform_protocol: choice('esp', 'ah', 'ah-esp'),
});

const serviceKind = defineKind<PluginObject>({
  noun: 'VpnService',
  path: '/vpn/vpnservices',
  key: 'vpnservice',
  table: vpnServices,
  bare: true,
  attributes: { ...is.named, admin_state_up: is.adminState, router_id: required, subnet_id: required },
  create(call, draft) {
    const { id } = routerKind.find(call, String(draft.router_id));
    const gateway = gatewayOf(call.cloud, id);
    if (!gateway) throw badRequest(`Router ${id} has no external network gateway set`, 'RouterIsNotExternal');
    const addresses = ports(call.cloud)
      .where('device_id', id)
      .flatMap(({ fixed_ips }) => fixed_ips);
    if (!addresses.some(({ subnet_id }) => subnet_id === draft.subnet_id))
      throw badRequest(`Subnet ${draft.subnet_id} is not connected to Router ${id}`, 'SubnetIsNotConnectedToRouter');
    return { ...draft, status: 'PENDING_CREATE', external_v4_ip: gateway.fixed_ips[0]?.ip_address ?? null };
  },
  update(_call, before, changes) {
    refuseWhilePending(before);
    return changes;
  },
  inUse: (cloud, { id }) => usedByConnection(cloud, 'vpnservice_id', id, 'VPNService'),
});

/** No peer answers, so the tunnel stays down. Its service becomes active with it. */
const setUpTunnel = defineTransition<string>('neutron.setUpTunnel', (cloud, id) => {
  const { vpnservice_id } = siteConnections(cloud).update(id, { status: 'DOWN' });
  vpnServices(cloud).update(String(vpnservice_id), { status: 'ACTIVE' });
});

const DPD = { action: 'hold', interval: 30, timeout: 120 };
const dpdAction = is.oneOf('hold', 'clear', 'restart', 'restart-by-peer', 'disabled');

const connectionKind = defineKind<PluginObject>({
  noun: 'SiteConnection',
  path: '/vpn/ipsec-site-connections',
  key: 'ipsec_site_connection',
  table: siteConnections,
  bare: true,
  attributes: {
    ...is.named,
    admin_state_up: is.adminState,
    vpnservice_id: required,
    ikepolicy_id: required,
    ipsecpolicy_id: required,
    peer_address: { ...required, put: true },
    peer_id: { ...required, put: true },
    psk: { ...required, put: true },
    peer_cidrs: { as: is.listOf(is.prefix), required: true, put: true },
    mtu: { as: is.integer, default: 1500, put: true },
    initiator: choice('bi-directional', 'response-only'),
    dpd: { as: is.shape({ action: dpdAction, interval: is.integer, timeout: is.integer }, []), default: {} },
  },
  create(call, draft) {
    serviceKind.find(call, String(draft.vpnservice_id));
    ikePolicyKind.find(call, String(draft.ikepolicy_id));
    ipsecPolicyKind.find(call, String(draft.ipsecpolicy_id));
    setUpTunnel(call.cloud, AGENT_DELAY, draft.id);
    const dpd = { ...DPD, ...(draft.dpd as JsonObject) };
    return { ...draft, dpd, status: 'PENDING_CREATE', auth_mode: 'psk', route_mode: 'static' };
  },
  update(_call, before, changes) {
    refuseWhilePending(before);
    return changes;
  },
});

export const vpnKinds = [ikePolicyKind, ipsecPolicyKind, serviceKind, connectionKind];
