import { ACCOUNTS, glanceErrors, type SandboxService } from '../kit/index.ts';
import { imageDataRoutes, NOMINAL_SIZE } from './image-data.ts';
import { imageRoutes } from './image-routes.ts';
import { images, newImage } from './images.ts';
import { memberRoutes } from './members.ts';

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
  seed(cloud) {
    for (const name of ['cirros', 'fedora']) {
      images(cloud).put({
        ...newImage(cloud, cloud.random.uuid(), ACCOUNTS.admin.projectId),
        name,
        status: 'active',
        visibility: 'public',
        disk_format: 'raw',
        container_format: 'bare',
        size: NOMINAL_SIZE,
      });
    }
  },
};
