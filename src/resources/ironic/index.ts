import type { ResourceModule } from '../../provider/resource-type.ts';
import { directLookup } from '../direct-lookup.ts';
import { IRONIC } from './api.ts';
import { port } from './port.ts';

export default {
  types: [port],
  lookups: {
    'ironic.node': directLookup({ service: IRONIC, noun: 'node', path: '/nodes', microversion: '1.5' }, 'uuid'),
    'ironic.portgroup': directLookup(
      { service: IRONIC, noun: 'port group', path: '/portgroups', microversion: '1.23' },
      'uuid',
    ),
  },
} satisfies ResourceModule;
