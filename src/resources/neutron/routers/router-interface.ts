import { neutronApi } from '../../../openstack/neutron.ts';
import { defineResource } from '../../../provider/resource-type.ts';
import { unmarked } from '../fields.ts';
import { ANY_GATEWAY, interfaceKeys, keyFor, subnetKeys } from '../keys.ts';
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
  links: ({ router, subnet, port }, view) => ({
    provides: [...interfaceKeys(view, subnet || port), ...keyFor('interface-of', router)],
  }),
  holds: ({ subnet }) => keyFor('gateway-address-of', subnet),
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
  links: ({ router_id, network }) => ({
    provides: [ANY_GATEWAY, ...keyFor('gateway-of', router_id)],
    needs: [...subnetKeys(network), ...keyFor('interface-of', router_id)],
  }),
  holds: ({ router_id }) => keyFor('gateway-of', router_id),

  // `create` sends no request, so there is nothing to recover.
  recover: async () => [],
  create: (_ctx, { router_id, network }) => `${router_id}:${network}`,
  ready: (ctx, { router_id, network }) => setGateway(ctx, router_id, { network_id: network }),
  delete: (ctx, { router_id, network = '' }) => clearGateway(ctx, router_id, network),
  read: async (ctx, { router_id }) =>
    (await neutronApi(ctx.cloud).find('router', router_id))?.external_gateway_info ?? undefined,
  observe: (gateway) => ({ network: gateway.network_id }),
});
