import type { ResourceModule } from '../../engine/resource-type.ts';
import { lookupOf } from '../../openstack/find.ts';
import { IMAGES } from '../../openstack/glance.ts';

export const glanceResources: ResourceModule = { types: [], lookups: { 'glance.image': lookupOf(IMAGES) } };
