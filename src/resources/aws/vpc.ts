import { neutronApi, type Router } from '../../openstack/neutron.ts';
import { type Context, ResourceFailure } from '../../provider/context.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { interfaceKey, keyFor, neutronClashes, subnetKey } from '../neutron/keys.ts';
import { blockingPorts, networkApi } from '../neutron/networks/net.ts';
import { foreignPorts } from '../neutron/networks/subnet.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import { router } from '../neutron/routers/router.ts';
import { ensureInterface, removeInterface } from '../neutron/routers/router-calls.ts';
import { neutronTags, Tags, VpcId } from './network-schema.ts';

/** As in Heat, a VPC's main router is the one that has its network's name. A plain network has none. */
export async function mainRouterOf({ cloud }: Context, vpc: string): Promise<Router | undefined> {
  const api = neutronApi(cloud);
  const network = await api.find('network', vpc);
  const namesakes = network?.name
    ? await api.list('router', { name: network.name, project_id: network.project_id })
    : [];
  if (namesakes.length > 1)
    throw new ResourceFailure(`more than one router has the name of VPC ${vpc}, "${network?.name}"`);
  return namesakes[0];
}

export const vpc = neutronResource({
  type: 'AWS::EC2::VPC',
  doc: 'A private cloud: a Neutron network with a router of the same name.',
  properties: {
    CidrBlock: prop.string({
      doc: 'Range that its subnets are meant to be in. A Neutron network has none, so it is kept as a tag.',
    }),
    InstanceTenancy: prop.string({
      default: 'default',
      constraints: [must.oneOf('default', 'dedicated')],
      refused: 'OpenStack has no dedicated tenancy for a network',
      doc: 'Whether its servers get hosts of their own.',
    }),
    Tags,
  },
  usage: () => ({ 'neutron.network': 1, 'neutron.router': 1 }),
  async adopt(ctx) {
    const main = await mainRouterOf(ctx, ctx.id);
    if (main) await ctx.parts.record('router', router, main.id, { name: main.name });
  },
  api: {
    ...networkApi,
    fields: { CidrBlock: false, Tags: false },
    tags: (given) => [...neutronTags(given), ...(given.CidrBlock ? [`CidrBlock=${given.CidrBlock}`] : [])],
    body: (body, { ctx }) => ({ ...body, name: ctx.physicalName }),
    async finish(live, { ctx }) {
      await ctx.parts.ensure('router', router, { name: String(live.name) });
      return live;
    },
  },
});

export const vpcSubnet = neutronResource({
  type: 'AWS::EC2::Subnet',
  doc: "A subnet of a VPC, joined to the VPC's main router.",
  properties: {
    VpcId,
    CidrBlock: prop.string({ required: true, doc: 'Its range of IPv4 addresses.' }),
    AvailabilityZone: prop.string({ doc: 'A zone for servers to refer to. Neutron does not place subnets in zones.' }),
    Tags,
  },
  attributes: {
    AvailabilityZone: {
      type: 'string',
      doc: 'The zone that it was given.',
      get: ({ properties }) => properties.AvailabilityZone,
    },
  },
  ordering: {
    holds: (given) => keyFor('cidr', given.VpcId, given.CidrBlock),
    clashes: neutronClashes,
    provides: ({ VpcId: network }, { self }) => [subnetKey(network, self), interfaceKey(network, self)],
    foreignBlockers: (ctx, given) => foreignPorts(ctx, given.VpcId),
  },
  usage: () => ({ 'neutron.subnet': 1, 'neutron.port': 1 }),
  api: {
    path: '/subnets',
    key: 'subnet',
    fields: { VpcId: 'network_id', CidrBlock: { wire: 'cidr', observe: false }, AvailabilityZone: false, Tags: false },
    tags: neutronTags,
    body: (body, { ctx }) => ({ ...body, name: ctx.physicalName, ip_version: 4 }),
    async finish(live, { ctx, properties, change }) {
      const main = change ? undefined : await mainRouterOf(ctx, properties.VpcId);
      if (main) await ensureInterface(ctx, main.id, { subnet_id: ctx.id });
      return live;
    },
    blockers: (ctx, given) => blockingPorts(ctx, given.VpcId, ctx.id),
  },
  override: (rest) => ({
    async delete(ctx, given) {
      const main = await mainRouterOf(ctx, given.VpcId);
      if (main) await removeInterface(ctx, main.id, { subnet_id: ctx.id });
      await rest.delete(ctx, given);
    },
  }),
});
