import type { ResourceModule } from '../../provider/resource-type.ts';
import { directLookup } from '../direct-lookup.ts';
import { MAGNUM } from './api.ts';
import { cluster } from './cluster.ts';
import { bayModel, clusterTemplate } from './cluster-template.ts';

export default {
  types: [cluster, clusterTemplate, bayModel],
  lookups: {
    'magnum.cluster_template': directLookup({ ...MAGNUM, noun: 'cluster template', path: '/clustertemplates' }, 'uuid'),
  },
} satisfies ResourceModule;
