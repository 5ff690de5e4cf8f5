import type { ResourceModule } from '../../engine/resource-type.ts';

export const swiftResources: ResourceModule = { types: [] };
