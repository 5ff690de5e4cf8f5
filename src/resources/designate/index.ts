import type { ResourceModule } from '../../engine/resource-type.ts';

export const designateResources: ResourceModule = { types: [] };
