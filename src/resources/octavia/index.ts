import type { ResourceModule } from '../../engine/resource-type.ts';

export const octaviaResources: ResourceModule = { types: [] };
