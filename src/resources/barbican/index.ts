import type { ResourceModule } from '../../engine/resource-type.ts';

export const barbicanResources: ResourceModule = { types: [] };
