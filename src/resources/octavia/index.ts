import type { ResourceModule } from '../../provider/resource-type.ts';
import { healthMonitor } from './health-monitor.ts';
import { l7Policy, l7Rule } from './l7.ts';
import { listener } from './listener.ts';
import { loadBalancer } from './load-balancer.ts';
import { availabilityZone, availabilityZoneProfile, flavor, flavorProfile } from './offerings.ts';
import { pool } from './pool.ts';
import { poolMember } from './pool-member.ts';
import { quota } from './quota.ts';
import { lookups } from './references.ts';

export default {
  types: [
    loadBalancer,
    listener,
    pool,
    poolMember,
    healthMonitor,
    l7Policy,
    l7Rule,
    flavor,
    flavorProfile,
    availabilityZone,
    availabilityZoneProfile,
    quota,
  ],
  lookups,
  discover: async (project) => (await import('./discover.ts')).discoverOctavia(project),
} satisfies ResourceModule;
