import type { ResourceModule } from '../../engine/resource-type.ts';

export const cinderResources: ResourceModule = { types: [] };
