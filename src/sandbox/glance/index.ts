import { glanceErrors, type SandboxService } from '../kit/index.ts';

export const glance: SandboxService = {
  name: 'glance',
  type: 'image',
  root: '/v2',
  rootInCatalog: false,
  errors: glanceErrors,
  routes: [],
};
