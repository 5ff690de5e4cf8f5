import { cinderApi } from '../../openstack/cinder.ts';
import { type Findable, lookupOf } from '../../openstack/find.ts';
import type { Lookup, ResourceModule } from '../../provider/resource-type.ts';
import { quotaLeft } from '../quota-left.ts';
import { encryptedVolumeType } from './encrypted-volume-type.ts';
import { qosAssociation, qosSpecs } from './qos.ts';
import { cinderQuota } from './quota.ts';
import { volume } from './volume/volume.ts';
import { volumeAttachment } from './volume-attachment.ts';
import { volumeType } from './volume-type.ts';

const inCinder = (noun: string, path: string, options: Partial<Findable> = {}): Lookup =>
  lookupOf({ service: 'cinder', noun, path, ...options });

export default {
  types: [volume, volumeAttachment, volumeType, encryptedVolumeType, qosSpecs, qosAssociation, cinderQuota],
  lookups: {
    'cinder.volume': inCinder('volume', '/volumes'),
    'cinder.snapshot': inCinder('snapshot', '/snapshots'),
    'cinder.backup': inCinder('backup', '/backups'),
    'cinder.vtype': inCinder('volume type', '/types', {
      listKey: 'volume_types',
      byName: () => ({ is_public: 'None' }),
    }),
    'cinder.qos_specs': inCinder('QoS specs', '/qos-specs', { byName: () => ({}) }),
  },
  quotas: {
    cinder: async (cloud) =>
      quotaLeft(await cinderApi(cloud).limits(), {
        'cinder.volumes': ['maxTotalVolumes', 'totalVolumesUsed'],
        'cinder.gigabytes': ['maxTotalVolumeGigabytes', 'totalGigabytesUsed'],
      }),
  },
  discover: async (project) => (await import('./discover.ts')).discoverCinder(project),
} satisfies ResourceModule;
