import { lookupOf } from '../../openstack/find.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { cluster } from './cluster.ts';
import { instance } from './instance.ts';

export default {
  types: [instance, cluster],
  lookups: {
    // Trove uses Nova's flavors, and has dropped its own copy of their list.
    'trove.flavor': lookupOf({
      service: 'nova',
      noun: 'flavor',
      path: '/flavors',
      byName: () => ({ is_public: 'None' }),
    }),
  },
} satisfies ResourceModule;
