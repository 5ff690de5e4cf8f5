import { lookupOf } from '../../openstack/find.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { BLAZAR } from './api.ts';
import { host } from './host.ts';
import { lease } from './lease.ts';

export default {
  types: [host, lease],
  // As in Heat, this constraint names a lease.
  lookups: { 'blazar.reservation': lookupOf({ ...BLAZAR, noun: 'lease', path: '/leases', byName: () => ({}) }) },
} satisfies ResourceModule;
