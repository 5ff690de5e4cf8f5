import { builtIn, type Declared, declared, withRecords } from '../faults/declarations.ts';
import { ACCOUNTS, type CloudState, glanceErrors, type SandboxService } from '../kit/index.ts';
import { imageDataRoutes, NOMINAL_SIZE } from './image-data.ts';
import { imageRoutes } from './image-routes.ts';
import { images, newImage } from './images.ts';
import { memberRoutes } from './members.ts';

const BUILT_IN_IMAGES = [{ name: 'cirros' }, { name: 'fedora' }];

function putImages(cloud: CloudState, wanted: readonly Declared<'images'>[]): void {
  for (const [{ name, id, minDisk = 0, minRam = 0 }, record] of withRecords(wanted, images(cloud).all())) {
    if (record?.name === name && record.min_disk === minDisk && record.min_ram === minRam) continue;
    images(cloud).put({
      ...(record ?? newImage(cloud, id ?? cloud.random.uuid(), ACCOUNTS.admin.projectId)),
      name,
      status: 'active',
      visibility: 'public',
      disk_format: 'raw',
      container_format: 'bare',
      size: NOMINAL_SIZE,
      min_disk: minDisk,
      min_ram: minRam,
    });
  }
}

export const glance: SandboxService = {
  name: 'glance',
  type: 'image',
  root: '/v2',
  rootInCatalog: false,
  quotas: ['images'],
  errors: glanceErrors,
  routes: [...imageRoutes, ...imageDataRoutes, ...memberRoutes],
  discover: (url) => ({
    status: 300,
    body: { versions: [{ id: 'v2.15', status: 'CURRENT', links: [{ rel: 'self', href: `${url}/v2/` }] }] },
  }),
  seed: (cloud) => putImages(cloud, builtIn(cloud.faults.settings, 'images', BUILT_IN_IMAGES)),
  declare: (cloud) => putImages(cloud, declared(cloud.faults.settings, 'images')),
};
