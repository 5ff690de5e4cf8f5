import type { ResourceModule } from '../../engine/resource-type.ts';

export const heatResources: ResourceModule = { types: [] };
