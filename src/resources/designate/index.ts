import { lookupOf } from '../../openstack/find.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { recordSet } from './record-set.ts';
import { zone } from './zone.ts';

export default {
  types: [zone, recordSet],
  lookups: { 'designate.zone': lookupOf({ service: 'designate', noun: 'DNS zone', path: '/zones' }) },
  discover: async (project) => (await import('./discover.ts')).discoverDesignate(project),
} satisfies ResourceModule;
