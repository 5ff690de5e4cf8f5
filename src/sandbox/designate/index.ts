import { designateErrors, type SandboxService } from '../kit/index.ts';

export const designate: SandboxService = {
  name: 'designate',
  type: 'dns',
  root: '/v2',
  rootInCatalog: false,
  errors: designateErrors,
  routes: [],
};
