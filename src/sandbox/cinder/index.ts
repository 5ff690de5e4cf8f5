import { declared, namesOf, withRecords } from '../faults/declarations.ts';
import { faultErrors, ok, route, type SandboxService } from '../kit/index.ts';
import { qosRoutes } from './qos.ts';
import { QUOTA_NAMES, quotaRoutes } from './quotas.ts';
import { snapshotAndBackupRoutes } from './snapshots-and-backups.ts';
import { DEFAULT_TYPE, volumeTypes, ZONE } from './tables.ts';
import { newType, typeRoutes } from './volume-types.ts';
import { volumeRoutes } from './volumes.ts';

const listZones = route('listZones', 'GET /os-availability-zone', ({ cloud }) => {
  const zones = namesOf(cloud.faults.settings, 'volumeZones', ZONE);
  return ok({ availabilityZoneInfo: zones.map((zoneName) => ({ zoneName, zoneState: { available: true } })) });
});

export const cinder: SandboxService = {
  name: 'cinder',
  type: 'volumev3',
  root: '/v3/{project}',
  rootInCatalog: true,
  microversions: { header: 'volume', min: '3.0', max: '3.70', current: '3.71' },
  quotas: QUOTA_NAMES,
  errors: faultErrors,
  routes: [...volumeRoutes, ...snapshotAndBackupRoutes, ...typeRoutes, ...qosRoutes, ...quotaRoutes, listZones],
  seed(cloud) {
    const type = newType(cloud, { name: DEFAULT_TYPE, description: 'Default Volume Type' });
    const { id = type.id } =
      declared(cloud.faults.settings, 'volumeTypes').find(({ name }) => name === DEFAULT_TYPE) ?? {};
    volumeTypes(cloud).put({ ...type, id });
  },
  declare(cloud) {
    for (const [{ name, id }, record] of withRecords(
      declared(cloud.faults.settings, 'volumeTypes'),
      volumeTypes(cloud).all(),
    ))
      if (!record) volumeTypes(cloud).put({ ...newType(cloud, { name }), ...(id && { id }) });
  },
};
