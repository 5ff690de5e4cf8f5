import type { ResourceModule } from '../../../provider/resource-type.ts';
import { cloudWatchAlarm } from './alarm.ts';
import { dbInstance } from './db-instance.ts';
import { elasticLoadBalancer, healthCheck } from './load-balancer.ts';

/** The types of AWS's managed services, over Aodh, Octavia and Trove. */
export default {
  types: [cloudWatchAlarm, dbInstance, elasticLoadBalancer],
  parts: [healthCheck],
} satisfies ResourceModule;
