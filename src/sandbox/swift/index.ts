import { type SandboxService, swiftErrors } from '../kit/index.ts';

export const swift: SandboxService = {
  name: 'swift',
  type: 'object-store',
  root: '/v1/AUTH_{project}',
  rootInCatalog: true,
  errors: swiftErrors,
  routes: [],
};
