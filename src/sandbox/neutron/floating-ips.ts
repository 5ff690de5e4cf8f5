import { type CloudState, conflict, type HttpError, notFound } from '../kit/index.ts';
import { checkQosPolicy, findNetwork, isExternal } from './access.ts';
import { blockOf } from './addresses.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, onBehalfOf, revise } from './kind.ts';
import { portKind } from './ports.ts';
import { gatewayOf, INTERFACE } from './routers.ts';
import {
  type FixedIp,
  type FloatingIp,
  floatingIps,
  type PortForwarding,
  portForwardings,
  ports,
  subnets,
} from './tables.ts';

type Association = Pick<FloatingIp, 'port_id' | 'fixed_ip_address' | 'router_id'>;

/** The port's address, and the router that joins it to the floating IP's network. */
function pathTo(call: Call, floatingIp: FloatingIp, portId: string, wanted: string | null | undefined): Association {
  const { cloud } = call;
  const choices = portKind
    .find(call, portId)
    .fixed_ips.filter(({ ip_address }) => blockOf(ip_address).version === 4 && (wanted ?? ip_address) === ip_address);
  if (choices.length !== 1) {
    const problem =
      choices.length > 1 ? 'has multiple fixed IPv4 addresses' : `does not have fixed ip ${wanted ?? 'IPv4'}`;
    throw is.badRequestFor('floatingip', `Port ${portId} ${problem}`);
  }
  const [{ subnet_id, ip_address }] = choices as [FixedIp];
  const network = floatingIp.floating_network_id;
  const link = ports(cloud)
    .where('claims', subnet_id)
    .find((port) => port.device_owner === INTERFACE && gatewayOf(cloud, port.device_id)?.network_id === network);
  if (link) return { port_id: portId, fixed_ip_address: ip_address, router_id: link.device_id };
  const message = `External network ${network} is not reachable from subnet ${subnet_id}.  Therefore, cannot associate Port ${portId} with a Floating IP.`;
  throw notFound(message, 'ExternalGatewayForFloatingIPNotFound');
}

function associate(
  call: Call,
  floatingIp: FloatingIp,
  { port_id, fixed_ip_address }: Partial<Association>,
): Association {
  if (!port_id && fixed_ip_address)
    throw is.badRequestFor('floatingip', 'fixed_ip_address cannot be specified without a port_id');
  if (!port_id) return { port_id: null, fixed_ip_address: null, router_id: null };
  const { id, floating_ip_address, floating_network_id } = floatingIp;
  const path = pathTo(call, floatingIp, port_id, fixed_ip_address);
  const isRival = (other: FloatingIp): boolean =>
    other.id !== id &&
    other.fixed_ip_address === path.fixed_ip_address &&
    other.floating_network_id === floating_network_id;
  if (!floatingIps(call.cloud).where('port_id', port_id).some(isRival)) return path;
  const message = `Cannot associate floating IP ${floating_ip_address} (${id}) with port ${port_id} using fixed IP ${path.fixed_ip_address}, as that fixed IP already has a floating IP on external network ${floating_network_id}.`;
  throw conflict(message, 'FloatingIPPortAlreadyAssociated');
}

const forwardingsOf = (cloud: CloudState, id: string): PortForwarding[] =>
  portForwardings(cloud).where('floatingip_id', id);

const inUse = (cloud: CloudState, { id }: FloatingIp): HttpError | undefined =>
  forwardingsOf(cloud, id).length > 0
    ? conflict(`Floating IP ${id} in use by Port Forwarding resources.`, 'FipInUseByPortForwarding')
    : undefined;

export const floatingIpKind = defineKind<FloatingIp, { subnet_id?: string }>({
  noun: 'FloatingIp',
  path: '/floatingips',
  key: 'floatingip',
  table: floatingIps,
  counted: true,
  indexed: ['description', 'port_id', 'floating_ip_address'],
  attributes: {
    description: is.optionalText,
    floating_network_id: { as: is.text, required: true },
    subnet_id: { as: is.text },
    floating_ip_address: { as: is.ip, admin: true },
    port_id: is.reference,
    fixed_ip_address: { ...is.reference, as: is.ip },
    qos_policy_id: is.reference,
    dns_name: { as: is.lowerText, default: '' },
    dns_domain: { as: is.lowerText, default: '' },
  },
  view({ cloud }, { id, port_id }) {
    const port = ports(cloud).get(port_id ?? '');
    const { name, network_id, mac_address, admin_state_up, status, device_id, device_owner } = port ?? {};
    return {
      status: port ? 'ACTIVE' : 'DOWN',
      port_details: port ? { name, network_id, mac_address, admin_state_up, status, device_id, device_owner } : null,
      port_forwardings: forwardingsOf(cloud, id).map(({ id: _id, project_id, floatingip_id, ...shown }) => shown),
    };
  },
  create(call, { subnet_id, ...draft }) {
    const network = findNetwork(call, draft.floating_network_id);
    if (!isExternal(call, network))
      throw is.badRequestFor('floatingip', `Network ${network.id} is not a valid external network`);
    if (
      !subnets(call.cloud)
        .where('network_id', network.id)
        .some((subnet) => subnet.ip_version === 4)
    )
      throw is.badRequestFor('floatingip', `Network ${network.id} does not contain any IPv4 subnet`);
    checkQosPolicy(call, draft.qos_policy_id);
    const wanted = Object.entries({ subnet_id, ip_address: draft.floating_ip_address }).filter(([, value]) => value);
    const port = portKind.create(onBehalfOf(call.cloud, ''), {
      network_id: network.id,
      device_id: draft.id,
      device_owner: 'network:floatingip',
      fixed_ips: wanted.length > 0 ? [Object.fromEntries(wanted)] : undefined,
    });
    const floatingIp = { ...draft, floating_ip_address: (port.fixed_ips[0] as FixedIp).ip_address };
    return { ...floatingIp, ...associate(call, floatingIp, draft) };
  },
  update(call, before, changes) {
    checkQosPolicy(call, changes.qos_policy_id);
    if (changes.port_id === undefined && !changes.fixed_ip_address) return changes;
    const refusal = inUse(call.cloud, before);
    if (refusal) throw refusal;
    return { ...changes, ...associate(call, before, changes) };
  },
  inUse,
  cleanUp(cloud, { id }) {
    for (const port of ports(cloud).where('device_id', id)) portKind.destroy(cloud, port.id);
  },
});

function forward(call: Call, forwarding: PortForwarding): PortForwarding {
  const { cloud } = call;
  const floatingIp = floatingIpKind.find(call, forwarding.floatingip_id);
  if (floatingIp.port_id)
    throw conflict(
      `Floating IP ${floatingIp.id} is already associated with a port.`,
      'FloatingIPPortAlreadyAssociated',
    );
  const { router_id } = pathTo(call, floatingIp, forwarding.internal_port_id, forwarding.internal_ip_address);
  const collides = (other: PortForwarding): boolean =>
    other.id !== forwarding.id &&
    other.protocol === forwarding.protocol &&
    (other.external_port === forwarding.external_port ||
      (other.internal_ip_address === forwarding.internal_ip_address &&
        other.internal_port === forwarding.internal_port));
  if (forwardingsOf(cloud, floatingIp.id).some(collides))
    throw is.badRequestFor('port_forwarding', 'There is a port collision');
  revise(cloud, floatingIps, floatingIp.id, { router_id });
  return forwarding;
}

const needed = (as: is.Convert): is.Attribute => ({ as, required: true, put: true });

export const portForwardingKind = defineKind<PortForwarding>({
  noun: 'PortForwarding',
  path: '/floatingips/:floatingip/port_forwardings',
  key: 'port_forwarding',
  table: portForwardings,
  bare: true,
  hidden: ['project_id', 'tenant_id', 'floatingip_id'],
  attributes: {
    description: is.optionalText,
    protocol: needed(is.oneOf('tcp', 'udp', 'icmp', 'icmp6', 'sctp', 'dccp')),
    external_port: needed(is.integer),
    internal_port: needed(is.integer),
    internal_port_id: needed(is.text),
    internal_ip_address: needed(is.ip),
  },
  visible: (call, { floatingip_id }) =>
    floatingip_id === call.params?.floatingip && !!floatingIpKind.find(call, floatingip_id),
  create: (call, draft) => forward(call, { ...draft, floatingip_id: call.params?.floatingip ?? '' }),
  update: (call, before, changes) => forward(call, { ...before, ...changes }),
  cleanUp(cloud, { floatingip_id }) {
    if (forwardingsOf(cloud, floatingip_id).length === 0)
      revise(cloud, floatingIps, floatingip_id, { router_id: null });
  },
});
