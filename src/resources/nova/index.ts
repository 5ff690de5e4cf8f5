import type { ResourceModule } from '../../engine/resource-type.ts';

export const novaResources: ResourceModule = { types: [] };
