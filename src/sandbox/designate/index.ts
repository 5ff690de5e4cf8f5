import { designateErrors, type SandboxService } from '../kit/index.ts';
import { recordSetRoutes } from './record-sets.ts';
import { zoneRoutes } from './zones.ts';

export const designate: SandboxService = {
  name: 'designate',
  type: 'dns',
  root: '/v2',
  rootInCatalog: false,
  errors: designateErrors,
  quotas: ['zones'],
  routes: [...zoneRoutes, ...recordSetRoutes],
};
