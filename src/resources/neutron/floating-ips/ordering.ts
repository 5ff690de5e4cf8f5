// What every way of pointing a floating IP at a port has in common.

import { type FloatingIp, neutronApi } from '../../../openstack/neutron.ts';
import type { Context } from '../../../provider/context.ts';
import { keyParts, type OrderingView } from '../../../provider/ordering.ts';
import {
  interfaceKey,
  keyFor,
  networkOf,
  portAddressKey,
  routerGatewayKey,
  routerPathKeys,
  serverAddressKey,
} from '../keys.ts';

export const DISASSOCIATED_NOTICE = 'the floating IP keeps its address, but leads nowhere until it is associated again';

/** Each address of a port can have only one floating IP from a network. */
export const floatingIpOn = (portOrServer: string | undefined): string[] => keyFor('floating-ip-on', portOrServer);

export const needsOfPort = (view: OrderingView, port: string | undefined, externalNetwork?: string): string[] => [
  ...(port ? [portAddressKey(port)] : []),
  ...routerPathKeys(view, networkOf(view, port), externalNetwork),
];

export function needsOfServer(view: OrderingView, server: string | undefined): string[] {
  const addresses = server ? view.provided(serverAddressKey(server)).map(keyParts) : [];
  const paths = addresses.flatMap(([, port, network, subnet]) =>
    port ? needsOfPort(view, port) : routerPathKeys(view, network ?? networkOf(view, subnet)),
  );
  return addresses.length > 0 ? [serverAddressKey(server), ...paths] : routerPathKeys(view, undefined);
}

/** The keys that a floating IP needs in order to forward to this address. */
export async function pathTo(
  { cloud }: Context,
  { router_id, floating_network_id }: FloatingIp,
  portId: string,
  address: string | null,
): Promise<string[]> {
  const port = await neutronApi(cloud).find('port', portId);
  if (!port) return [];
  const subnet = port.fixed_ips.find(({ ip_address }) => ip_address === address)?.subnet_id;
  return [
    portAddressKey(port.id, subnet, address),
    ...(port.device_id ? [serverAddressKey(port.device_id, port.id, port.network_id, subnet, address)] : []),
    interfaceKey(port.network_id, subnet, router_id),
    routerGatewayKey(router_id, floating_network_id),
  ];
}

/** The keys that the live floating IP is bound to. */
export async function floatingIpBinding(ctx: Context, id: string | undefined): Promise<string[]> {
  const live = id ? await neutronApi(ctx.cloud).find('floatingip', id) : undefined;
  return live?.port_id ? pathTo(ctx, live, live.port_id, live.fixed_ip_address) : [];
}
