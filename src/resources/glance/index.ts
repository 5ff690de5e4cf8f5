import { lookupOf } from '../../openstack/find.ts';
import { IMAGES } from '../../openstack/glance.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { webImage } from './web-image.ts';

export default { types: [webImage], lookups: { 'glance.image': lookupOf(IMAGES) } } satisfies ResourceModule;
