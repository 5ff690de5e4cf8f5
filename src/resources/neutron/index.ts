import type { ResourceModule } from '../../engine/resource-type.ts';

export const neutronResources: ResourceModule = { types: [] };
