import type { Cloud } from '../../openstack/cloud.ts';
import { ignoreNotFound, LookupError } from '../../openstack/errors.ts';
import { lookupOf } from '../../openstack/find.ts';
import type { Lookup } from '../../provider/resource-type.ts';
import { must, type PropOptions, prop } from '../../provider/schema-builders.ts';

const inOctavia = (noun: string, collection: string, listKey?: string): Lookup =>
  lookupOf({ service: 'octavia', noun, path: `/lbaas/${collection}`, listKey });

/** A zone has no id but its name. */
async function availabilityZone(cloud: Cloud, name: string): Promise<string> {
  const path = `/lbaas/availabilityzones/${encodeURIComponent(name)}`;
  if (await ignoreNotFound(cloud.service('octavia').get(path))) return name;
  throw new LookupError('missing', `there is no load balancer availability zone named "${name}"`);
}

export const lookups = {
  'octavia.loadbalancer': inOctavia('load balancer', 'loadbalancers'),
  'octavia.listener': inOctavia('listener', 'listeners'),
  'octavia.pool': inOctavia('pool', 'pools'),
  'octavia.l7policy': inOctavia('L7 policy', 'l7policies'),
  'octavia.flavor': inOctavia('load balancer flavor', 'flavors'),
  'octavia.flavorprofile': inOctavia('flavor profile', 'flavorprofiles'),
  'octavia.availabilityzoneprofile': inOctavia(
    'availability zone profile',
    'availabilityzoneprofiles',
    'availability_zone_profiles',
  ),
  'octavia.availabilityzone': availabilityZone,
};

/** A property that takes the name or id of an object of this kind. */
export const reference = <const O extends PropOptions>(kind: string, options: O): ReturnType<typeof prop.string<O>> =>
  prop.string({ refersTo: kind, constraints: [must.be(kind)], ...options });
