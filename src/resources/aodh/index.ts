import type { ResourceModule } from '../../engine/resource-type.ts';

export const aodhResources: ResourceModule = { types: [] };
