import { neutronApi } from '../../../openstack/neutron.ts';
import { keyParts, type OrderingView } from '../../../provider/ordering.ts';
import { defineResource } from '../../../provider/resource-type.ts';
import type { Draft } from '../../../provider/type-schema.ts';
import { type FixedIpRequest, unmarked } from '../fields.ts';
import {
  addressKeys,
  addressOccupants,
  cidrOf,
  gatewayAddressKey,
  interfaceKey,
  keyFor,
  networkOf,
  neutronClashes,
  portAddressKey,
  routerGatewayKey,
  subnetKey,
} from '../keys.ts';
import * as common from '../schema.ts';
import {
  type Attachment,
  addInterface,
  clearGateway,
  findInterface,
  removeInterface,
  setGateway,
} from './router-calls.ts';

interface InterfaceProps {
  readonly router: string;
  readonly subnet: string | undefined;
  readonly port: string | undefined;
}

const attachmentOf = ({ subnet, port = '' }: InterfaceProps): Attachment =>
  subnet ? { subnet_id: subnet } : { port_id: port };

/** The interface's id, in the form that Heat uses. */
const idOf = (given: InterfaceProps): string =>
  `${given.router}:${Object.entries(attachmentOf(given)).flat().join('=')}`;

/** The subnet of a port of the stack, if the port names exactly one. */
function subnetOfPort(view: Pick<OrderingView, 'peer'>, port: string | undefined): string | undefined {
  const { fixed_ips = [] } = (view.peer(port)?.properties ?? {}) as Draft<{ fixed_ips: FixedIpRequest[] }>;
  return fixed_ips.length === 1 ? fixed_ips[0]?.subnet : undefined;
}

/** The subnets that the interface may be on. */
function subnetsOf({ subnet, port }: Draft<InterfaceProps>, view: OrderingView): string[] {
  const [named, network] = [subnet || subnetOfPort(view, port), networkOf(view, port)];
  if (named) return [named];
  return network ? view.provided(subnetKey(network)).flatMap((key) => keyParts(key)[1] ?? []) : [];
}

export const routerInterface = defineResource({
  type: 'OS::Neutron::RouterInterface',
  doc: 'Joins a router to a subnet.',
  service: 'neutron',
  extensions: ['router'],
  naturalKey: true,
  properties: {
    router: common.idOf('neutron.router', { required: true, doc: 'The router.' }),
    subnet: common.idOf('neutron.subnet', { doc: "Subnet to join. The router takes its gateway's address." }),
    port: common.idOf('neutron.port', {
      doc: 'Port to use, instead of subnet. Neutron deletes it with the interface.',
    }),
    router_id: common.formerly('router', 'neutron.router'),
    subnet_id: common.formerly('subnet', 'neutron.subnet'),
    port_id: common.formerly('port', 'neutron.port'),
  },
  translations: ['port', 'router', 'subnet'].map((name) => ({ rule: 'replace', path: [name], from: [`${name}_id`] })),
  validate: (given, presence) => [
    ...common.atLeastOne(given, presence, 'subnet', 'port'),
    ...common.notBoth(given, 'subnet', 'port'),
  ],
  ordering: {
    holds: (given, view) => [
      ...keyFor('port', given.port),
      ...keyFor('gateway-address-of', given.subnet),
      ...subnetsOf(given, view).flatMap((subnet) => keyFor('router-range', given.router, cidrOf(view, subnet))),
      ...(given.subnet ? view.provided(gatewayAddressKey(given.subnet)) : []).flatMap((key) =>
        addressKeys(networkOf(view, given.subnet), [{ ip_address: keyParts(key)[1] }]),
      ),
    ],
    clashes: neutronClashes,
    occupants: addressOccupants,
    provides: ({ router, subnet, port }, view) => [
      interfaceKey(networkOf(view, subnet || port), subnet || subnetOfPort(view, port), router),
    ],
    needs: (given, view) => [
      ...(given.port ? [portAddressKey(given.port)] : []),
      ...subnetsOf(given, view).map((subnet) => gatewayAddressKey(subnet)),
    ],
    async boundTo(ctx, given) {
      const port = await findInterface(ctx, given.router, attachmentOf(given));
      return (port?.fixed_ips ?? []).flatMap(({ subnet_id, ip_address }) => [
        gatewayAddressKey(subnet_id, ip_address),
        portAddressKey(port?.id, subnet_id, ip_address),
      ]);
    },
    stepAside: 'recreate',
    deletesWith: ({ port }) => (port ? [port] : []),
  },
  usage: (_cloud, given) => ({ 'neutron.port': 'subnet' in given ? 1 : 0 }),

  recover: async (ctx, given) => ((await findInterface(ctx, given.router, attachmentOf(given))) ? [idOf(given)] : []),
  async create(ctx, given) {
    await addInterface(ctx, given.router, attachmentOf(given));
    return idOf(given);
  },
  delete: (ctx, given) => removeInterface(ctx, given.router, attachmentOf(given)),
  async read(ctx, given) {
    const port = await findInterface(ctx, given.router, attachmentOf(given));
    return port && unmarked(port);
  },
});

export const routerGateway = defineResource({
  type: 'OS::Neutron::RouterGateway',
  doc: "Gives a router its way out. The router's own external_gateway_info does the same.",
  support: 'HIDDEN',
  successor: 'OS::Neutron::Router',
  service: 'neutron',
  properties: {
    router_id: common.idOf('neutron.router', { required: true, doc: 'The router.' }),
    network: common.idOf('neutron.network', { doc: 'The external network.' }),
    network_id: common.formerly('network', 'neutron.network'),
  },
  translations: [{ rule: 'replace', path: ['network'], from: ['network_id'] }],
  validate: (given, presence) =>
    common.problemIf(!given.network && presence.known('network'), 'network', 'network must be given'),
  ordering: {
    holds: ({ router_id }) => keyFor('gateway-of', router_id),
    provides: ({ router_id, network }) => [routerGatewayKey(router_id, network)],
    needs: ({ router_id, network }) => [subnetKey(network), interfaceKey(undefined, undefined, router_id)],
  },
  // `create` sends no request, so there is nothing to recover.
  recover: async () => [],
  async locate(ctx, { router_id, network }) {
    const gateway = (await neutronApi(ctx.cloud).find('router', router_id))?.external_gateway_info;
    return gateway && gateway.network_id === network ? [`${router_id}:${network}`] : [];
  },
  create: (_ctx, { router_id, network }) => `${router_id}:${network}`,
  ready: (ctx, { router_id, network }) => setGateway(ctx, router_id, { network_id: network }),
  delete: (ctx, { router_id, network = '' }) => clearGateway(ctx, router_id, network),
  read: async (ctx, { router_id }) =>
    (await neutronApi(ctx.cloud).find('router', router_id))?.external_gateway_info ?? undefined,
  observe: (gateway) => ({ network: gateway.network_id }),
});
