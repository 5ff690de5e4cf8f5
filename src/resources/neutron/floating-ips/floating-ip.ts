import { type FloatingIp, neutronApi } from '../../../openstack/neutron.ts';
import { defineResource } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { anySpelling, optionalId, resolve, respelled } from '../fields.ts';
import { addressKeys, keyFor, neutronClashes, subnetKey } from '../keys.ts';
import { neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';
import {
  associate,
  associationLifecycle,
  disassociate,
  reachedPort,
  requireTargetsOn,
  sendAssociation,
  serverOf,
  type Target,
} from './association.ts';
import { DISASSOCIATED_NOTICE, floatingIpBinding, floatingIpOn, needsOfPort, needsOfServer } from './ordering.ts';

const fixedIpAddress = prop.string({
  updatable: true,
  constraints: [must.be('ip_addr')],
  doc: "Which of the port's addresses it leads to, if the port has several.",
});

const properties = {
  floating_network: common.idOf('neutron.network', {
    required: true,
    doc: 'External network to take the address from.',
  }),
  floating_network_id: common.formerly('floating_network', 'neutron.network'),
  floating_subnet: common.idOf('neutron.subnet', { doc: 'Subnet to take the address from.' }),
  floating_ip_address: prop.string({
    constraints: [must.be('ip_addr')],
    doc: 'The address to take. For administrators.',
  }),
  port_id: common.idOf('neutron.port', { updatable: true, doc: 'Port that it leads to.' }),
  fixed_ip_address: fixedIpAddress,
  dns_name: prop.string({
    updatable: true,
    constraints: [must.be('rel_dns_name')],
    doc: 'Its name in the external DNS.',
  }),
  dns_domain: prop.string({
    updatable: true,
    constraints: [must.be('dns_domain')],
    doc: 'Its domain in the external DNS.',
  }),
  value_specs: prop.map({ default: {}, doc: common.valueSpecs.doc }),
};

const targetsOf = ({ port_id, fixed_ip_address }: { port_id?: string; fixed_ip_address?: string }): Target[] =>
  port_id ? [{ port_id, fixed_ip_address: fixed_ip_address || null }] : [];

export const floatingIpApi = { path: '/floatingips', key: 'floatingip', noun: 'floating IP', deletesAtOnce: true };

export const floatingIpCosts = {
  usage: (): Record<string, number> => ({ 'neutron.floatingip': 1 }),
};

export const floatingIp = neutronResource<typeof properties, FloatingIp>({
  type: 'OS::Neutron::FloatingIP',
  doc: 'An address on an external network that a router translates to the address of a port.',
  caveat: 'dns_name and dns_domain are proven only on the sandbox: the lab accepts them but has no external DNS.',
  properties,
  translations: [{ rule: 'replace', path: ['floating_network'], from: ['floating_network_id'] }],
  attributes: {
    tenant_id: common.commonAttributes.tenant_id,
    floating_ip_address: { type: 'string', doc: 'The address.' },
    floating_network_id: { type: 'string', doc: 'Id of its external network.' },
    port_id: { type: 'string', live: true, doc: 'Id of the port that it leads to.' },
    fixed_ip_address: { type: 'string', live: true, doc: 'Address that it leads to.' },
    router_id: { type: 'string', live: true, doc: 'Id of the router that translates it.' },
  },
  validate: ({ port_id, fixed_ip_address }, presence) =>
    common.problemIf(
      fixed_ip_address && !port_id && presence.known('port_id'),
      'fixed_ip_address',
      'fixed_ip_address needs port_id',
    ),

  assess: ({ changed }) => common.refuseChangeOf(changed, 'dns_name', 'dns_domain'),
  ...floatingIpCosts,
  ordering: {
    holds: ({ floating_network, floating_ip_address, port_id }, { self }) => [
      ...addressKeys(floating_network, [{ ip_address: floating_ip_address }]),
      ...(port_id ? [...floatingIpOn(port_id), ...keyFor('floating-ip', self)] : []),
    ],
    clashes: neutronClashes,
    needs: (given, view) => [
      subnetKey(given.floating_network),
      ...('port_id' in given ? needsOfPort(view, given.port_id, given.floating_network) : []),
    ],
    boundTo: (ctx, { port_id }) => floatingIpBinding(ctx, port_id && ctx.id),
    stepAside: {
      downtime: DISASSOCIATED_NOTICE,
      release: (ctx) => disassociate(ctx, ctx.id),
      survives: (_given, keys) => !keys.some((key) => key.startsWith('address:')),
      restore: async (ctx, given) => void (await associate(ctx, ctx.id, targetsOf(given))),
    },
  },
  update: (ctx, { after }) => associate(ctx, ctx.id, targetsOf(after)),
  api: {
    ...floatingIpApi,
    fields: {
      floating_network: 'floating_network_id',
      floating_subnet: { ...optionalId('subnet_id'), observe: false },
      floating_ip_address: { ...optionalId('floating_ip_address'), observe: false },
      port_id: optionalId('port_id'),
      fixed_ip_address: { ...optionalId('fixed_ip_address'), ...anySpelling('fixed_ip_address') },
      // The DNS fields cannot change, and a cloud without external DNS does not store them.
      dns_name: { observe: false },
      dns_domain: { observe: false },
    },
    around: (send, { ctx, properties: { port_id }, verb }) =>
      port_id && verb === 'create' ? sendAssociation(ctx, [port_id], send) : send(),
  },
  override: (rest) => ({
    observe: async (live, given, ctx) => ({
      ...(await rest.observe(live, given, ctx)),
      port_id: given.port_id && (await reachedPort(ctx, live)),
    }),
  }),
});

const associationProperties = {
  floatingip_id: prop.string({ required: true, updatable: true, doc: 'The floating IP: its id, or its address.' }),
  port_id: common.idOf('neutron.port', { required: true, updatable: true, doc: 'Port that it leads to.' }),
  fixed_ip_address: fixedIpAddress,
};

export const floatingIpAssociation = defineResource({
  type: 'OS::Neutron::FloatingIPAssociation',
  doc: 'Points an existing floating IP at a port.',
  service: 'neutron',
  properties: associationProperties,

  ...associationLifecycle<PropsOf<typeof associationProperties>>({
    floatingIp: (ctx, { floatingip_id }) => resolve(ctx, 'neutron.floatingip', floatingip_id),
    targets: (_ctx, given) => targetsOf(given),
    holds: ({ floatingip_id, port_id }) => [...keyFor('floating-ip', floatingip_id), ...floatingIpOn(port_id)],
    needs: ({ port_id }, view) => needsOfPort(view, port_id),
  }),
  observe: async (live, { fixed_ip_address }, ctx) => ({
    port_id: await reachedPort(ctx, live),
    fixed_ip_address: fixed_ip_address && respelled(live.fixed_ip_address, fixed_ip_address),
  }),
});

export const novaFloatingIp = neutronResource({
  type: 'OS::Nova::FloatingIP',
  doc: 'A floating IP, under its name from the time when Nova managed them.',
  support: 'HIDDEN',
  successor: 'OS::Neutron::FloatingIP',
  properties: {
    pool: prop.string({ refersTo: 'neutron.network', doc: "External network; by default the cloud's only one." }),
  },
  attributes: {
    ip: { type: 'string', from: 'floating_ip_address', doc: 'The address.' },
    pool: { type: 'string', from: 'floating_network_id', doc: 'Id of its external network.' },
  },
  ...floatingIpCosts,
  api: {
    ...floatingIpApi,
    fields: { pool: false },
    body: async (_body, { ctx, properties: { pool } }) => ({
      floating_network_id: pool || (await neutronApi(ctx.cloud).externalNetwork()),
    }),
  },
});

export const novaFloatingIpAssociation = defineResource({
  type: 'OS::Nova::FloatingIPAssociation',
  doc: "Points an existing floating IP at a server's first port that a router can reach.",
  support: 'HIDDEN',
  successor: 'OS::Neutron::FloatingIPAssociation',
  service: 'nova',
  properties: {
    floating_ip: associationProperties.floatingip_id,
    server_id: common.idOf('nova.server', { required: true, updatable: true, doc: 'The server.' }),
  },

  ...associationLifecycle<{ readonly floating_ip: string; readonly server_id: string }>({
    floatingIp: (ctx, { floating_ip }) => resolve(ctx, 'neutron.floatingip', floating_ip),
    targets: (ctx, { server_id }) => requireTargetsOn(ctx, server_id),
    holds: ({ floating_ip, server_id }) => [...keyFor('floating-ip', floating_ip), ...floatingIpOn(server_id)],
    needs: ({ server_id }, view) => needsOfServer(view, server_id),
  }),
  observe: async (live, _given, ctx) => ({ server_id: await serverOf(ctx, live) }),
});
