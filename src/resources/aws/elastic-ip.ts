import { type FloatingIp, neutronApi } from '../../openstack/neutron.ts';
import type { Context } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { resolve } from '../neutron/fields.ts';
import {
  associate,
  associationLifecycle,
  disassociate,
  requireTargetsOn,
  serverOf,
  type Target,
} from '../neutron/floating-ips/association.ts';
import { floatingIpApi, floatingIpCosts } from '../neutron/floating-ips/floating-ip.ts';
import {
  DISASSOCIATED_NOTICE,
  floatingIpBinding,
  floatingIpOn,
  needsOfPort,
  needsOfServer,
} from '../neutron/floating-ips/ordering.ts';
import { keyFor } from '../neutron/keys.ts';
import { neutronResource } from '../neutron/neutron-resource.ts';
import { setGateway } from '../neutron/routers/router-calls.ts';
import { atLeastOne, idOf, notBoth, problemIf } from '../neutron/schema.ts';
import { mainRouterOf } from './vpc.ts';

const InstanceId = idOf('nova.server', { updatable: true, doc: 'Server that it leads to.' });

const properties = {
  InstanceId,
  Domain: prop.string({
    support: 'DEPRECATED',
    constraints: [must.oneOf('vpc')],
    doc: 'Every address is a VPC address here.',
  }),
};

async function pointAt(ctx: Context, id: string, server: string | undefined): Promise<FloatingIp> {
  return associate(ctx, id, server ? await requireTargetsOn(ctx, server) : []);
}

export const elasticIp = neutronResource<typeof properties, FloatingIp>({
  type: 'AWS::EC2::EIP',
  doc: "A floating IP from the cloud's one external network. A reference to it gives its address.",
  properties,
  attributes: { AllocationId: { type: 'string', doc: 'Id of the floating IP.', get: ({ ctx }) => ctx.id } },

  ...floatingIpCosts,
  ordering: {
    holds: (given) => floatingIpOn(given.InstanceId),
    needs: (given, view) => ('InstanceId' in given ? needsOfServer(view, given.InstanceId) : []),
    boundTo: (ctx, given) => floatingIpBinding(ctx, given.InstanceId && ctx.id),
    stepAside: {
      downtime: DISASSOCIATED_NOTICE,
      release: (ctx) => disassociate(ctx, ctx.id),
      restore: async (ctx, given) => void (await pointAt(ctx, ctx.id, given.InstanceId)),
    },
  },
  update: (ctx, { after }) => pointAt(ctx, ctx.id, after.InstanceId),
  reference: async ({ cloud, id, name }) =>
    (await neutronApi(cloud).find('floatingip', id))?.floating_ip_address ?? name,
  observe: async (live, given, ctx) => ({ InstanceId: given.InstanceId && (await serverOf(ctx, live)) }),
  api: {
    ...floatingIpApi,
    body: async (_body, { ctx }) => ({ floating_network_id: await neutronApi(ctx.cloud).externalNetwork() }),
    finish: async (live, { ctx, properties: given }) =>
      given.InstanceId ? pointAt(ctx, ctx.id, given.InstanceId) : live,
  },
});

/** As in Heat, gives the VPC's main router an external gateway when a floating IP first needs one. */
async function ensureGateway(ctx: Context, floatingIp: string, [target]: readonly Target[]): Promise<void> {
  const api = neutronApi(ctx.cloud);
  const main = target && (await mainRouterOf(ctx, (await api.get('port', target.port_id)).network_id));
  if (!main || main.external_gateway_info) return;
  await setGateway(ctx, main.id, { network_id: (await api.get('floatingip', floatingIp)).floating_network_id });
}

const associationProperties = {
  InstanceId,
  NetworkInterfaceId: prop.string({
    updatable: true,
    refersTo: 'neutron.port',
    doc: 'Port that it leads to; it wins over InstanceId.',
  }),
  EIP: prop.string({ updatable: true, constraints: [must.be('ip_addr')], doc: 'The floating IP, by its address.' }),
  AllocationId: prop.string({ updatable: true, doc: 'The floating IP, by its id.' }),
};

export const elasticIpAssociation = defineResource({
  type: 'AWS::EC2::EIPAssociation',
  doc: 'Points an existing floating IP at a server or a network interface.',
  service: 'nova',
  properties: associationProperties,
  validate: (given, presence) => [
    ...atLeastOne(given, presence, 'EIP', 'AllocationId'),
    ...notBoth(given, 'EIP', 'AllocationId'),
    ...atLeastOne(given, presence, 'InstanceId', 'NetworkInterfaceId'),
    ...problemIf(given.EIP && given.NetworkInterfaceId && !presence.has('InstanceId'), 'EIP', 'EIP needs InstanceId'),
  ],

  ...associationLifecycle<PropsOf<typeof associationProperties>>({
    floatingIp: (ctx, { AllocationId, EIP = '' }) => resolve(ctx, 'neutron.floatingip', AllocationId || EIP),
    targets: (ctx, { NetworkInterfaceId: port_id, InstanceId: server = '' }) =>
      port_id ? [{ port_id }] : requireTargetsOn(ctx, server),
    prepare: ensureGateway,
    holds: (given) => [
      ...keyFor('floating-ip', given.AllocationId || given.EIP),
      ...floatingIpOn(given.NetworkInterfaceId || given.InstanceId),
    ],
    needs: ({ NetworkInterfaceId: port, InstanceId: server }, view) =>
      port ? needsOfPort(view, port) : needsOfServer(view, server),
  }),
  observe: async (live, given, ctx) =>
    given.NetworkInterfaceId ? { NetworkInterfaceId: live.port_id } : { InstanceId: await serverOf(ctx, live) },
});
