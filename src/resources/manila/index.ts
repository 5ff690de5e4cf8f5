import { lookupOf } from '../../openstack/find.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { MANILA } from './api.ts';
import { securityService } from './security-service.ts';
import { share } from './share.ts';
import { shareNetwork } from './share-network.ts';
import { shareType } from './share-type.ts';

export default {
  types: [share, shareType, shareNetwork, securityService],
  lookups: {
    'manila.share_network': lookupOf({ ...MANILA, noun: 'share network', path: '/share-networks' }),
    'manila.share_snapshot': lookupOf({ ...MANILA, noun: 'share snapshot', path: '/snapshots' }),
    'manila.security_service': lookupOf({ ...MANILA, noun: 'security service', path: '/security-services' }),
    'manila.share_type': lookupOf({
      ...MANILA,
      noun: 'share type',
      path: '/types',
      listKey: 'share_types',
      byName: () => ({ is_public: 'all' }),
    }),
  },
} satisfies ResourceModule;
