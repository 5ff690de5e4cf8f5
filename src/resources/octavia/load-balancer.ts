import { ignoreNotFound } from '../../openstack/errors.ts';
import type { ObjectContext } from '../../provider/context.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { inLabelledTags, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { addressKeys, addressOccupants, networkOf, neutronClashes } from '../neutron/keys.ts';
import { addressOutsideSubnet } from '../neutron/subnet-range.ts';
import {
  adminStateProp,
  balancerLockKey,
  descriptionProp,
  isBusy,
  nameProp,
  provisioning,
  settledStatus,
} from './balancer-parts.ts';
import { reference } from './references.ts';

export const loadBalancer = restResource({
  type: 'OS::Octavia::LoadBalancer',
  doc: 'A virtual address that spreads connections over the members of its pools.',
  properties: {
    vip_subnet: reference('neutron.subnet', { required: true, doc: 'Subnet that the address is taken from.' }),
    vip_address: prop.string({ constraints: [must.be('ip_addr')], doc: 'The address. By default, a free one.' }),
    name: nameProp,
    description: descriptionProp,
    admin_state_up: adminStateProp,
    provider: prop.string({ doc: "Driver that does the balancing. By default, the cloud's choice." }),
    flavor: reference('octavia.flavor', { doc: 'Octavia flavor to build it with.' }),
    availability_zone: prop.string({
      constraints: [must.be('octavia.availabilityzone')],
      doc: 'Octavia availability zone to build it in.',
    }),
    tenant_id: prop.string({
      constraints: [must.be('keystone.project')],
      doc: 'Id of the owning project. Only an administrator may name another.',
    }),
  },
  attributes: {
    vip_address: { type: 'string', doc: 'The address.' },
    vip_port_id: { type: 'string', doc: 'Neutron port that holds the address.' },
    vip_subnet_id: { type: 'string', doc: "The address's subnet." },
    flavor_id: { type: 'string', doc: 'Its Octavia flavor.' },
    pools: { type: 'list', live: true, doc: 'Its pools, each as a map with an `id`.' },
  },
  api: {
    service: 'octavia',
    path: '/lbaas/loadbalancers',
    key: 'loadbalancer',
    noun: 'load balancer',
    marker: inLabelledTags,
    status: provisioning,
    isRetryable: isBusy,
    fields: {
      vip_subnet: 'vip_subnet_id',
      flavor: 'flavor_id',
      tenant_id: 'project_id',
      vip_address: { observe: false },
    },
  },
  relate: ({ vip_subnet, vip_address }, siblings) =>
    addressOutsideSubnet(siblings, vip_subnet, vip_address, ['vip_address']),
  ordering: {
    holds: ({ vip_subnet, vip_address }, view) =>
      addressKeys(networkOf(view, vip_subnet) ?? vip_subnet, [{ ip_address: vip_address }]),
    clashes: neutronClashes,
    occupants: addressOccupants,
    stepAside: 'recreate',
  },
  override: (rest) => ({
    update: (ctx, change) =>
      ctx.withLock(balancerLockKey(ctx.id), async () => {
        if ((await settledStatus(ctx, ctx.id)) === 'ERROR')
          throw new ResourceFailure(`load balancer ${ctx.id} is ERROR`);
        return rest.update(ctx, change);
      }),
    delete: (ctx, properties) =>
      ctx.withLock(balancerLockKey(ctx.id), async () => {
        const status = await settledStatus(ctx, ctx.id);
        if (status !== 'DELETED') await rest.mutate(ctx, properties, 'delete', () => sendDelete(ctx, status));
        const outcome = status === 'DELETED' ? status : await settledStatus(ctx, ctx.id);
        if (outcome !== 'DELETED') throw new ResourceFailure(`deleting load balancer ${ctx.id} left it ${outcome}`);
      }),
  }),
});

/**
 * Cascades only from ERROR, where the children cannot be deleted first. A healthy load balancer's remaining children
 * belong to somebody else.
 */
async function sendDelete(ctx: ObjectContext, status: string): Promise<void> {
  const query = { cascade: status === 'ERROR' || undefined };
  await ignoreNotFound(ctx.cloud.service('octavia').delete(`/lbaas/loadbalancers/${ctx.id}`, { query }));
}
