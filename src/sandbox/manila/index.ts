import { faultErrors, type SandboxService } from '../kit/index.ts';
import { shareNetworkRoutes } from './networks.ts';
import { shareRoutes } from './shares.ts';
import { DEFAULT_TYPE, shareTypes } from './tables.ts';
import { typeRoutes } from './types.ts';

export const manila: SandboxService = {
  name: 'manila',
  type: 'sharev2',
  root: '/v2',
  rootInCatalog: true,
  microversions: { header: 'shared-file-system', min: '2.0', max: '2.73' },
  errors: faultErrors,
  routes: [...shareRoutes, ...shareNetworkRoutes, ...typeRoutes],
  seed(cloud) {
    const extra_specs = { driver_handles_share_servers: 'False', snapshot_support: 'True' };
    shareTypes(cloud).put({
      id: cloud.random.uuid(),
      name: DEFAULT_TYPE,
      extra_specs,
      'share_type_access:is_public': true,
    });
  },
};
