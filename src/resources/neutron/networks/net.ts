import { ignoreNotFound } from '../../../openstack/errors.ts';
import { neutronApi } from '../../../openstack/neutron.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { dhcpAgents, observeAgents } from '../agents.ts';
import { describePort } from '../errors.ts';
import { anySpelling, optionalId, sharedByFlag } from '../fields.ts';
import { keyFor } from '../keys.ts';
import { BUILT, neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';

/** The owners of the ports that Neutron deletes with their network: DHCP, OVN's metadata port, and DVR's gateway. */
const REMOVED_BY_NEUTRON = ['network:dhcp', 'network:distributed', 'network:floatingip_agent_gateway'];

/** The ports that prevent deleting a network, or one of its subnets. */
export async function blockingPorts({ cloud }: ObjectContext, network_id: string, subnet?: string): Promise<string[]> {
  const ports = await neutronApi(cloud).list('port', { network_id });
  return ports
    .filter(({ device_owner }) => !REMOVED_BY_NEUTRON.includes(device_owner))
    .filter(({ fixed_ips }) => !subnet || fixed_ips.some(({ subnet_id }) => subnet_id === subnet))
    .map(describePort);
}

export const networkApi = {
  path: '/networks',
  key: 'network',
  status: BUILT,
  blockers: (ctx: ObjectContext): Promise<string[]> => blockingPorts(ctx, ctx.id),
};

const properties = {
  name: common.name,
  tenant_id: common.tenantId,
  admin_state_up: common.adminStateUp,
  tags: common.tags,
  dns_domain: prop.string({ updatable: true, constraints: [must.be('dns_domain')], doc: 'DNS domain of its ports.' }),
  port_security_enabled: prop.boolean({ updatable: true, doc: 'Whether its new ports filter traffic by default.' }),
};

const fields = {
  dns_domain: { ...anySpelling('dns_domain'), reset: '' },
  port_security_enabled: { reset: true },
  shared: sharedByFlag,
};

const ZONES = 'Availability zones that should serve it.';

const attributes = {
  status: common.stateAttributes.status,
  subnets: { type: 'list', live: true, doc: 'Ids of its subnets.' },
  segments: {
    type: 'list',
    live: true,
    doc: 'Its segments; the one it was created with, which has no name, comes first.',
    async get({ ctx }: { ctx: ObjectContext }): Promise<JsonObject[]> {
      const listing = ctx.cloud
        .service('neutron')
        .list<JsonObject>('/segments', 'segments', { query: { network_id: ctx.id } });
      const segments = (await ignoreNotFound(listing)) ?? [];
      return segments.toSorted((a, b) => Number(a.name !== null) - Number(b.name !== null));
    },
  },
} as const;

const ownProperties = {
  ...properties,
  value_specs: common.valueSpecs,
  qos_policy: common.qosPolicy,
  shared: prop.boolean({ default: false, updatable: true, doc: 'Whether every project may use it.' }),
  availability_zone_hints: prop.list({ doc: ZONES }),
  dhcp_agent_ids: prop.list({ updatable: true, doc: 'DHCP agents that serve it. For administrators.' }),
};

export const net = neutronResource({
  type: 'OS::Neutron::Net',
  doc: 'A network: one layer 2 domain that subnets and ports belong to.',
  caveat: 'dhcp_agent_ids and availability_zone_hints are proven only on the sandbox: the lab has no agents.',
  properties: ownProperties,
  attributes: {
    ...common.commonAttributes,
    ...common.stateAttributes,
    ...attributes,
    mtu: { type: 'integer', doc: 'Its largest packet, in bytes.' },
    l2_adjacency: { type: 'boolean', live: true, doc: 'Whether all its ports share one layer 2 domain.' },
    port_security_enabled: { type: 'boolean', doc: 'Whether its new ports filter traffic by default.' },
    qos_policy_id: { type: 'string', doc: 'Id of its QoS policy.' },
  },
  validate: ({ value_specs = {} }) =>
    Object.keys(value_specs).flatMap((field) =>
      common.problemIf(
        Object.hasOwn(ownProperties, field),
        'value_specs',
        `${field} not allowed in value_specs: it is a property of its own`,
      ),
    ),
  usage: () => ({ 'neutron.network': 1 }),
  api: {
    ...networkApi,
    fields: { ...fields, qos_policy: optionalId('qos_policy_id'), dhcp_agent_ids: false },
    async finish(live, { ctx, properties: { dhcp_agent_ids }, change }) {
      if (change ? change.changed.has('dhcp_agent_ids') : dhcp_agent_ids?.length)
        await dhcpAgents.assign(ctx, dhcp_agent_ids);
      return live;
    },
  },
  override: (rest) => ({
    observe: async (live, wanted, ctx) => ({
      ...(await rest.observe(live, wanted, ctx)),
      dhcp_agent_ids: await observeAgents(ctx, dhcpAgents, wanted.dhcp_agent_ids),
    }),
  }),
});

/** The exclusive key of a segment: its type, physical network and id must be unique in the cloud. */
export function segmentKeys(segment: {
  network_type?: string;
  physical_network?: string;
  segmentation_id?: string | number;
}): string[] {
  const { network_type, physical_network, segmentation_id } = segment;
  const place = network_type === 'flat' ? physical_network : segmentation_id;
  return keyFor('segment', network_type, physical_network || 'tunnel', place);
}

export const providerNet = neutronResource({
  type: 'OS::Neutron::ProviderNet',
  doc: 'A network that is mapped to the physical one. For administrators.',
  extensions: ['provider'],
  properties: {
    ...properties,
    network_type: prop.string({ ...common.networkType, updatable: true }),
    physical_network: prop.string({ updatable: true, doc: 'Physical network that carries it.' }),
    segmentation_id: prop.string({ updatable: true, doc: 'Its VLAN id or tunnel key.' }),
    router_external: prop.boolean({
      default: false,
      updatable: true,
      doc: 'Whether routers may use it as their way out.',
    }),
    shared: prop.boolean({ default: true, updatable: true, doc: 'Whether every project may use it.' }),
    availability_zone_hints: prop.list({ updatable: true, doc: ZONES }),
  },
  attributes,
  validate: ({ network_type, physical_network, segmentation_id }) => [
    ...common.problemIf(
      segmentation_id && (network_type === 'flat' || network_type === 'local'),
      'segmentation_id',
      `segmentation_id not allowed for ${network_type} network type`,
    ),
    ...common.problemIf(
      physical_network && network_type && network_type !== 'flat' && network_type !== 'vlan',
      'physical_network',
      `physical_network not allowed for ${network_type} network type`,
    ),
  ],
  assess: ({ before, after, changed }) =>
    before.physical_network && !('physical_network' in after) && !changed.has('network_type')
      ? { refuse: 'physical_network cannot be removed from an existing network' }
      : common.refuseChangeOf(changed, 'availability_zone_hints'),
  usage: () => ({ 'neutron.network': 1 }),
  ordering: { holds: segmentKeys },
  api: {
    ...networkApi,
    fields: {
      ...fields,
      network_type: 'provider:network_type',
      physical_network: optionalId('provider:physical_network'),
      segmentation_id: optionalId('provider:segmentation_id'),
      router_external: {
        wire: 'router:external',
        observe: (live, { router_external }) => router_external && live['router:external'],
      },
    },
  },
});
