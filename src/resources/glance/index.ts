import type { ResourceModule } from '../../engine/resource-type.ts';

export const glanceResources: ResourceModule = { types: [] };
