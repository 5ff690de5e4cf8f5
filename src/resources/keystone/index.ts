import type { ResourceModule } from '../../engine/resource-type.ts';

export const keystoneResources: ResourceModule = { types: [] };
