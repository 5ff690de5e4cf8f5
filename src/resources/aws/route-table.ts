import { ignoreNotFound } from '../../openstack/errors.ts';
import { neutronApi, type Router } from '../../openstack/neutron.ts';
import type { Context } from '../../provider/context.ts';
import { dependencyKey } from '../../provider/ordering.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { prop } from '../../provider/schema-builders.ts';
import { unmarked } from '../neutron/fields.ts';
import { interfaceKey, keyFor, networkOf, routerGatewayKey } from '../neutron/keys.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import { routerApi } from '../neutron/routers/router.ts';
import {
  clearGateway,
  ensureInterface,
  findInterface,
  removeInterface,
  setGateway,
} from '../neutron/routers/router-calls.ts';
import { idOf } from '../neutron/schema.ts';
import { neutronTags, Tags, VpcId } from './network-schema.ts';
import { mainRouterOf } from './vpc.ts';

/** The tag on a route table's router, by which a VPC's route tables are found. */
const vpcTag = (vpc: string): string => `VpcId=${vpc}`;

export const routeTable = neutronResource({
  type: 'AWS::EC2::RouteTable',
  doc: "A further router of a VPC. It starts with the main router's gateway, if that has one.",
  properties: { VpcId, Tags },
  ordering: { provides: (given) => [dependencyKey('route-table', given.VpcId)] },
  usage: () => ({ 'neutron.router': 1 }),
  api: {
    ...routerApi,
    fields: { VpcId: false, Tags: false },
    tags: (given) => [...neutronTags(given), vpcTag(given.VpcId)],
    async body(_body, { ctx, properties, change }) {
      if (change) return {};
      const network_id = (await mainRouterOf(ctx, properties.VpcId))?.external_gateway_info?.network_id;
      return { name: ctx.physicalName, external_gateway_info: network_id && { network_id } };
    },
  },
});

async function mainRouterOver(ctx: Context, subnet: string): Promise<Router | undefined> {
  const found = await neutronApi(ctx.cloud).find('subnet', subnet);
  return found && mainRouterOf(ctx, found.network_id);
}

export const subnetRouteTableAssociation = defineResource({
  type: 'AWS::EC2::SubnetRouteTableAssociation',
  doc: "Moves a subnet from its VPC's main router to a route table, and back when it is deleted.",
  service: 'neutron',
  properties: {
    RouteTableId: prop.string({ required: true, refersTo: 'neutron.router', doc: 'The route table.' }),
    SubnetId: idOf('neutron.subnet', { required: true, doc: 'The subnet.' }),
  },
  ordering: {
    holds: ({ SubnetId }) => keyFor('gateway-address-of', SubnetId),
    provides: ({ SubnetId, RouteTableId }, view) => [interfaceKey(networkOf(view, SubnetId), SubnetId, RouteTableId)],
  },

  // `create` sends no request, so there is nothing to recover.
  recover: async () => [],
  create: (ctx) => ctx.physicalName,
  async ready(ctx, { RouteTableId, SubnetId: subnet_id }) {
    const main = await mainRouterOver(ctx, subnet_id);
    if (main && main.id !== RouteTableId) await removeInterface(ctx, main.id, { subnet_id });
    await ensureInterface(ctx, RouteTableId, { subnet_id });
  },
  async delete(ctx, { RouteTableId, SubnetId: subnet_id }) {
    await removeInterface(ctx, RouteTableId, { subnet_id });
    const main = await mainRouterOver(ctx, subnet_id);
    if (main) await ignoreNotFound(ensureInterface(ctx, main.id, { subnet_id }));
  },
  read: (ctx, { RouteTableId, SubnetId }) => findInterface(ctx, RouteTableId, { subnet_id: SubnetId }),
});

export const internetGateway = defineResource({
  type: 'AWS::EC2::InternetGateway',
  doc: "Stands for the cloud's one external network. Nothing is made until it is attached to a VPC.",
  local: true,
  properties: { Tags: { ...Tags, doc: 'Tags. There is no object to put them on, so they stay in the stack.' } },
  create: (ctx) => ctx.physicalName,
});

async function routersOf(ctx: Context, vpc: string): Promise<Router[]> {
  const main = await mainRouterOf(ctx, vpc);
  return [...(main ? [main] : []), ...(await neutronApi(ctx.cloud).list('router', { tags: vpcTag(vpc) }))];
}

export const vpcGatewayAttachment = defineResource({
  type: 'AWS::EC2::VPCGatewayAttachment',
  doc: "Gives a VPC's main router and its route tables a gateway to the cloud's one external network.",
  service: 'neutron',
  properties: {
    VpcId,
    InternetGatewayId: prop.string({ doc: 'The internet gateway.' }),
    VpnGatewayId: prop.string({ refused: 'VPN gateways are not supported', doc: 'A VPN gateway.' }),
  },
  ordering: {
    holds: (given) => keyFor('gateway-of', given.VpcId),
    provides: () => [routerGatewayKey(undefined)],
    needs: (given) => [dependencyKey('route-table', given.VpcId)],
  },

  // `create` sends no request, so there is nothing to recover.
  recover: async () => [],
  create: (ctx) => ctx.physicalName,
  async ready(ctx, given) {
    const network_id = await neutronApi(ctx.cloud).externalNetwork();
    for (const { id, external_gateway_info } of await routersOf(ctx, given.VpcId))
      if (!external_gateway_info) await setGateway(ctx, id, { network_id });
  },
  async delete(ctx, given) {
    for (const { id, external_gateway_info: gateway } of await routersOf(ctx, given.VpcId))
      if (gateway) await clearGateway(ctx, id, gateway.network_id);
  },
  async read(ctx, given) {
    const routers = await routersOf(ctx, given.VpcId);
    return routers.every((each) => each.external_gateway_info) ? { routers: routers.map(unmarked) } : undefined;
  },
});
