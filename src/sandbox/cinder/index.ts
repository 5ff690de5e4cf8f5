import { faultErrors, type SandboxService } from '../kit/index.ts';
import { qosRoutes } from './qos.ts';
import { QUOTA_NAMES, quotaRoutes } from './quotas.ts';
import { snapshotAndBackupRoutes } from './snapshots-and-backups.ts';
import { DEFAULT_TYPE, volumeTypes } from './tables.ts';
import { newType, typeRoutes } from './volume-types.ts';
import { volumeRoutes } from './volumes.ts';

export const cinder: SandboxService = {
  name: 'cinder',
  type: 'volumev3',
  root: '/v3/{project}',
  rootInCatalog: true,
  microversions: { header: 'volume', min: '3.0', max: '3.70', current: '3.71' },
  quotas: QUOTA_NAMES,
  errors: faultErrors,
  routes: [...volumeRoutes, ...snapshotAndBackupRoutes, ...typeRoutes, ...qosRoutes, ...quotaRoutes],
  seed(cloud) {
    volumeTypes(cloud).put(newType(cloud, { name: DEFAULT_TYPE, description: 'Default Volume Type' }));
  },
};
