import { neutronApi, type Router } from '../../../openstack/neutron.ts';
import type { Context, ObjectContext } from '../../../provider/context.ts';
import type { Draft, Problem } from '../../../provider/resource-type.ts';
import { type PropsOf, prop } from '../../../provider/schema-builders.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { l3Agents, observeAgents } from '../agents.ts';
import { describePort } from '../errors.ts';
import { observeFixedIps, sendFixedIps } from '../fields.ts';
import { addressKeys, keyFor, neutronClashes, routerGatewayKey, subnetKey, subnetKeysOf } from '../keys.ts';
import { BUILT, neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import { addressOutsideSubnet } from '../subnet-range.ts';
import { routerLockKey, setGateway } from './router-calls.ts';

const properties = {
  name: common.name,
  tenant_id: common.tenantId,
  tags: common.tags,
  value_specs: common.valueSpecs,
  admin_state_up: common.adminStateUp,
  external_gateway_info: prop.mapOf(
    {
      network: prop.string({
        required: true,
        updatable: true,
        refersTo: 'neutron.network',
        doc: 'The external network.',
      }),
      enable_snat: prop.boolean({
        updatable: true,
        doc: 'Whether outgoing traffic takes its address. For administrators.',
      }),
      external_fixed_ips: prop.listOf(prop.mapOf(common.fixedIpFields, { doc: 'An address.' }), {
        updatable: true,
        doc: 'Its addresses on the external network. For administrators.',
      }),
    },
    { updatable: true, doc: 'Its way out.' },
  ),
  distributed: prop.boolean({ doc: 'Whether it runs on every compute host. For administrators.' }),
  ha: prop.boolean({ doc: 'Whether it has a standby. For administrators.' }),
  availability_zone_hints: prop.list({ updatable: true, doc: 'Availability zones that should serve it.' }),
  l3_agent_ids: prop.listOf(prop.string({ doc: 'An agent.' }), {
    updatable: true,
    doc: 'L3 agents that run it. For administrators.',
  }),
  l3_agent_id: prop.string({ updatable: true, support: 'HIDDEN', doc: 'Old form of l3_agent_ids.' }),
};

type Properties = PropsOf<typeof properties>;
type GatewayInfo = NonNullable<Properties['external_gateway_info']>;

const sendGateway = ({ network, enable_snat, external_fixed_ips }: GatewayInfo): JsonObject => ({
  network_id: network,
  enable_snat,
  external_fixed_ips: external_fixed_ips?.length ? sendFixedIps(external_fixed_ips) : undefined,
});

function observeGateway(
  { external_gateway_info: live }: Router,
  { external_gateway_info: wanted }: Properties,
): unknown {
  if (!live) return null;
  const addresses = wanted?.external_fixed_ips;
  return {
    network: live.network_id,
    ...(wanted?.enable_snat !== undefined && { enable_snat: live.enable_snat }),
    ...(addresses && {
      external_fixed_ips: addresses.length > 0 ? observeFixedIps(live.external_fixed_ips ?? [], addresses) : [],
    }),
  };
}

function validate({ distributed, ha, l3_agent_ids: agents = [] }: Draft<Properties>, isHaKnown: boolean): Problem[] {
  return [
    ...common.notBoth({ distributed, l3_agent_ids: agents.length }, 'distributed', 'l3_agent_ids'),
    ...common.notBoth({ distributed, ha }, 'distributed', 'ha'),
    ...common.problemIf(
      isHaKnown && !ha && agents.length > 1,
      'l3_agent_ids',
      'only a router with ha can have more than one L3 agent',
    ),
  ];
}

export const routerApi = {
  path: '/routers',
  key: 'router',
  status: BUILT,
  lockKey: (_properties: unknown, ctx: Context): string | undefined => {
    const { id } = ctx as Partial<ObjectContext>;
    return id && routerLockKey(id);
  },
  async blockers({ cloud, id }: ObjectContext): Promise<string[]> {
    const ports = await neutronApi(cloud).list('port', { device_id: id });
    return ports.filter(({ device_owner }) => device_owner.includes('interface')).map(describePort);
  },
};

export const router = neutronResource<typeof properties, Router>({
  type: 'OS::Neutron::Router',
  doc: 'Routes between subnets, and from them to an external network.',
  caveat: 'l3_agent_ids and availability_zone_hints are proven only on the sandbox: the lab has no agents.',
  extensions: ['router'],
  properties,
  translations: [
    { rule: 'add', path: ['l3_agent_ids'], from: ['l3_agent_id'] },
    { rule: 'delete', path: ['l3_agent_id'] },
  ],
  attributes: {
    ...common.commonAttributes,
    ...common.stateAttributes,
    external_gateway_info: { type: 'map', doc: 'Its way out: network_id, enable_snat and external_fixed_ips.' },
  },
  validate: (given, presence) => validate(given, presence.known('ha')),
  relate: ({ external_gateway_info: gateway }, siblings) =>
    (gateway?.external_fixed_ips ?? []).flatMap((ip, index) =>
      addressOutsideSubnet(siblings, ip?.subnet, ip?.ip_address, [
        'external_gateway_info',
        'external_fixed_ips',
        index,
        'ip_address',
      ]),
    ),
  assess: ({ changed }) => common.refuseChangeOf(changed, 'availability_zone_hints'),
  usage: () => ({ 'neutron.router': 1 }),
  ordering: {
    holds: ({ external_gateway_info: gateway }, { self }) =>
      gateway ? [...keyFor('gateway-of', self), ...addressKeys(gateway.network, gateway.external_fixed_ips)] : [],
    clashes: neutronClashes,
    provides: (given, { self }) =>
      'external_gateway_info' in given ? [routerGatewayKey(self, given.external_gateway_info?.network)] : [],
    needs: (given) => ('external_gateway_info' in given ? [subnetKey(given.external_gateway_info?.network)] : []),
    async boundTo({ cloud, id }) {
      const gateway = (await neutronApi(cloud).find('router', id))?.external_gateway_info;
      return gateway ? subnetKeysOf({ ...gateway, fixed_ips: gateway.external_fixed_ips ?? [] }) : [];
    },
    stepAside: {
      downtime: 'the router has no gateway for a while',
      changesAttributes: true,
      release: (ctx) => setGateway(ctx, ctx.id, {}),
      restore: async (ctx, { external_gateway_info: gateway }) =>
        gateway && setGateway(ctx, ctx.id, sendGateway(gateway)),
    },
  },
  api: {
    ...routerApi,
    fields: {
      external_gateway_info: { send: sendGateway, observe: observeGateway },
      l3_agent_ids: false,
      l3_agent_id: false,
    },
    async finish(live, { ctx, properties: { l3_agent_ids }, change }) {
      if (change ? change.changed.has('l3_agent_ids') : l3_agent_ids?.length) await l3Agents.assign(ctx, l3_agent_ids);
      return live;
    },
  },
  override: (rest) => ({
    observe: async (live, wanted, ctx) => ({
      ...(await rest.observe(live, wanted, ctx)),
      l3_agent_ids: await observeAgents(ctx, l3Agents, wanted.l3_agent_ids),
    }),
  }),
});
