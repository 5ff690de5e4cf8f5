import { overlaps } from '../../runtime/ip.ts';
import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  bodyOf,
  type CloudState,
  conflict,
  notFound,
  ok,
  type Reply,
  type Request,
  route,
} from '../kit/index.ts';
import { checkZones, findNetwork, isExternal } from './access.ts';
import { blockOf, isOn } from './addresses.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, onBehalfOf, revise } from './kind.ts';
import { usedByVpn } from './plugins/hooks.ts';
import { portKind } from './ports.ts';
import { subnetKind } from './subnets.ts';
import {
  type FixedIp,
  floatingIps,
  type Port,
  portForwardings,
  ports,
  type Route,
  type Router,
  routers,
  type Subnet,
  subnets,
} from './tables.ts';

export const INTERFACE = 'network:router_interface';
const GATEWAY = 'network:router_gateway';

type Gateway = {
  readonly network_id?: string;
  readonly enable_snat?: boolean;
  readonly external_fixed_ips?: FixedIp[];
};

const portsOf = (cloud: CloudState, routerId: string, owner: string): Port[] =>
  ports(cloud)
    .where('device_id', routerId)
    .filter((port) => port.device_owner === owner);

export const gatewayOf = (cloud: CloudState, routerId: string): Port | undefined =>
  portsOf(cloud, routerId, GATEWAY)[0];

const subnetsOn = (cloud: CloudState, attached: readonly Port[]): Subnet[] =>
  attached.flatMap((port) => port.fixed_ips.map((each) => subnets(cloud).require(each.subnet_id)));

/** Makes, changes or removes the gateway port, and returns whether the router translates addresses. */
function setGateway(call: Call, router: Router, gateway: Gateway | null): boolean {
  const { cloud } = call;
  const { network_id, enable_snat, external_fixed_ips: fixed_ips } = gateway ?? {};
  if (!call.caller.admin && (enable_snat !== undefined || fixed_ips))
    throw is.notAuthorized(`create_router:external_gateway_info:${fixed_ips ? 'external_fixed_ips' : 'enable_snat'}`);
  if (network_id && !isExternal(call, findNetwork(call, network_id)))
    throw is.badRequestFor('router', `Network ${network_id} is not an external network`);
  const current = gatewayOf(cloud, router.id);
  if (current && current.network_id === network_id) {
    if (fixed_ips?.length) portKind.update(onBehalfOf(cloud, ''), current.id, { fixed_ips });
    return enable_snat ?? true;
  }
  if (current && floatingIps(cloud).count('router_id', router.id) > 0) {
    const message = `Gateway cannot be updated for router ${router.id}, since a gateway to external network ${current.network_id} is required by one or more floating IPs.`;
    throw conflict(message, 'RouterExternalGatewayInUseByFloatingIp');
  }
  const vpnRefusal = current && usedByVpn(cloud, router.id);
  if (vpnRefusal) throw vpnRefusal;
  if (current) portKind.destroy(cloud, current.id);
  const body = {
    network_id,
    device_id: router.id,
    device_owner: GATEWAY,
    fixed_ips: fixed_ips?.length ? fixed_ips : undefined,
  };
  if (network_id) portKind.create(onBehalfOf(cloud, ''), body);
  return enable_snat ?? true;
}

function checkRoutes(cloud: CloudState, routerId: string, routes: readonly Route[]): readonly Route[] {
  const connected = subnetsOn(cloud, ports(cloud).where('device_id', routerId));
  const stray = routes.find(({ nexthop }) => !connected.some((subnet) => isOn(subnet, nexthop)));
  if (stray)
    throw badRequest(
      `Invalid format for routes: ${JSON.stringify(stray)}, the nexthop is not connected with router`,
      'InvalidRoutes',
    );
  return routes;
}

const gatewayShape = is.shape({ network_id: is.text, enable_snat: is.boolean, external_fixed_ips: is.fixedIpList }, []);

export const routerKind = defineKind<Router, { external_gateway_info?: Gateway | null }>({
  noun: 'Router',
  path: '/routers',
  key: 'router',
  table: routers,
  counted: true,
  indexed: ['description', 'name'],
  hidden: ['agent_ids', 'enable_snat'],
  attributes: {
    ...is.named,
    admin_state_up: is.adminState,
    external_gateway_info: { as: gatewayShape, nullable: true, put: true },
    routes: { as: is.routeList, default: [], put: true },
    distributed: { as: is.boolean, put: true, admin: true },
    ha: { as: is.boolean, put: true, admin: true },
    availability_zone_hints: { as: is.listOf(is.text), default: [] },
    flavor_id: { as: is.text, default: null },
  },
  view({ cloud, caller }, router) {
    const { network_id, fixed_ips } = gatewayOf(cloud, router.id) ?? {};
    const { distributed = false, ha = false } = router as Router & JsonObject;
    return {
      status: 'ACTIVE',
      availability_zones: [],
      external_gateway_info: network_id
        ? { network_id, external_fixed_ips: fixed_ips, enable_snat: router.enable_snat }
        : null,
      ...(caller.admin ? { distributed, ha } : { distributed: undefined, ha: undefined }),
    };
  },
  create(call, { external_gateway_info = null, ...router }) {
    checkZones(call, router.availability_zone_hints);
    if (router.routes.length > 0) throw badRequest("Attribute 'routes' not allowed in POST");
    return { ...router, agent_ids: [], enable_snat: setGateway(call, router, external_gateway_info) };
  },
  update(call, before, { external_gateway_info: gateway, ...changes }) {
    const enable_snat = gateway === undefined ? before.enable_snat : setGateway(call, before, gateway);
    checkRoutes(call.cloud, before.id, changes.routes ?? []);
    return { ...changes, enable_snat };
  },
  inUse(cloud, { id }) {
    const attached = portsOf(cloud, id, INTERFACE).map((port) => port.id);
    return attached.length > 0
      ? conflict(`Router ${id} has ports still attached: ${attached.join(', ')}`, 'RouterInUse')
      : undefined;
  },
  cleanUp(cloud, { id }) {
    for (const port of portsOf(cloud, id, GATEWAY)) portKind.destroy(cloud, port.id);
  },
});

function checkAttachable(cloud: CloudState, router: Router, wanted: readonly Subnet[]): void {
  for (const attached of subnetsOn(cloud, ports(cloud).where('device_id', router.id))) {
    const clash = wanted.find((subnet) => overlaps(blockOf(subnet.cidr), blockOf(attached.cidr)));
    if (clash?.id === attached.id) throw is.badRequestFor('router', `Router already has a port on subnet ${clash.id}`);
    if (clash)
      throw is.badRequestFor(
        'router',
        `Cidr ${clash.cidr} of subnet ${clash.id} overlaps with cidr ${attached.cidr} of subnet ${attached.id}`,
      );
  }
}

export function addInterface(call: Call, router: Router, { subnet_id, port_id }: JsonObject): Port {
  const { cloud } = call;
  const device = { device_id: router.id, device_owner: INTERFACE };
  if (Boolean(subnet_id) === Boolean(port_id))
    throw is.badRequestFor('router', 'Either subnet_id or port_id must be specified');
  if (port_id) {
    const port = portKind.find(call, String(port_id));
    if (port.device_id)
      throw conflict(
        `Unable to complete operation on port ${port.id}. Port already has an attached device ${port.device_id}.`,
        'PortInUse',
      );
    if (port.fixed_ips.length === 0) throw is.badRequestFor('router', 'Router port must have at least one fixed IP');
    checkAttachable(cloud, router, subnetsOn(cloud, [port]));
    return revise(cloud, ports, port.id, device);
  }
  const subnet = subnetKind.find(call, String(subnet_id));
  if (!subnet.gateway_ip) throw is.badRequestFor('router', 'Subnet for router interface must have a gateway IP');
  checkAttachable(cloud, router, [subnet]);
  const fixed_ips = [{ subnet_id: subnet.id, ip_address: subnet.gateway_ip }];
  return portKind.create(onBehalfOf(cloud, router.project_id), { ...device, network_id: subnet.network_id, fixed_ips });
}

function removeInterface({ cloud }: Call, router: Router, { subnet_id, port_id }: JsonObject): Port {
  const port = portsOf(cloud, router.id, INTERFACE).find((each) =>
    port_id ? each.id === port_id : each.fixed_ips.some((address) => address.subnet_id === subnet_id),
  );
  if (!port) {
    throw port_id
      ? notFound(`Router ${router.id} does not have an interface with id ${port_id}`, 'RouterInterfaceNotFound')
      : notFound(`Router ${router.id} has no interface on subnet ${subnet_id}`, 'RouterInterfaceNotFoundForSubnet');
  }
  const translated = floatingIps(cloud)
    .where('router_id', router.id)
    .flatMap(({ id, port_id: portId, fixed_ip_address: address }) =>
      portId && address
        ? { portId, address }
        : portForwardings(cloud)
            .where('floatingip_id', id)
            .map((each) => ({ portId: each.internal_port_id, address: each.internal_ip_address })),
    );
  for (const subnet of subnetsOn(cloud, [port])) {
    const vpnRefusal = usedByVpn(cloud, router.id, subnet.id);
    if (vpnRefusal) throw vpnRefusal;
    const needed = `Router interface for subnet ${subnet.id} on router ${router.id} cannot be deleted, as it is required by one or more`;
    // A floating IP whose port has left the subnet does not count, although it still has its old fixed address.
    const hasAddressThere = (portId: string): boolean => ports(cloud).require(portId).claims.includes(subnet.id);
    if (translated.some(({ portId, address }) => isOn(subnet, address) && hasAddressThere(portId)))
      throw conflict(`${needed} floating IPs.`, 'RouterInterfaceInUseByFloatingIP');
    if (router.routes.some(({ nexthop }) => isOn(subnet, nexthop)))
      throw conflict(`${needed} routes.`, 'RouterInterfaceInUseByRoute');
  }
  portKind.destroy(cloud, port.id);
  return port;
}

const interfaceAction =
  (change: typeof addInterface) =>
  (request: Request<'id'>): Reply => {
    const router = routerKind.find(request, request.params.id);
    const { id: port_id, network_id, fixed_ips } = change(request, router, request.body);
    const subnet_ids = fixed_ips.map((each) => each.subnet_id);
    revise(request.cloud, routers, router.id);
    return ok({
      id: router.id,
      tenant_id: router.project_id,
      port_id,
      network_id,
      subnet_id: subnet_ids[0],
      subnet_ids,
    });
  };

const routesAction =
  (adding: boolean) =>
  (request: Request<'id'>): Reply => {
    if (request.cloud.faults.settings.missingExtensions?.includes('extraroute-atomic'))
      throw notFound('The resource could not be found.');
    const router = routerKind.find(request, request.params.id);
    const given = is.converted('routes', is.routeList, bodyOf(request, 'router').routes) as Route[];
    const others = router.routes.filter(
      (route) => !given.some((each) => each.destination === route.destination && each.nexthop === route.nexthop),
    );
    const routes = adding ? [...others, ...given] : others;
    return ok({ router: routerKind.view(request, routerKind.update(request, router.id, { routes })) });
  };

export const routerActions = [
  route('addRouterInterface', 'PUT /routers/:id/add_router_interface', interfaceAction(addInterface)),
  route('removeRouterInterface', 'PUT /routers/:id/remove_router_interface', interfaceAction(removeInterface)),
  route('addExtraRoutes', 'PUT /routers/:id/add_extraroutes', routesAction(true)),
  route('removeExtraRoutes', 'PUT /routers/:id/remove_extraroutes', routesAction(false)),
];
