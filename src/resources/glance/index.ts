import { lookupOf } from '../../openstack/find.ts';
import { IMAGES } from '../../openstack/glance.ts';
import { notGenerated } from '../../provider/discovery.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { webImage } from './web-image.ts';

export default {
  types: [webImage],
  lookups: { 'glance.image': lookupOf(IMAGES) },
  async discover(project) {
    const images = await project.list('glance', '/images', { query: { owner: project.projectId } });
    return images.map((row) => notGenerated(webImage.type, 'image', row));
  },
} satisfies ResourceModule;
