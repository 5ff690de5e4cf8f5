import { barbicanErrors, type SandboxService } from '../kit/index.ts';

export const barbican: SandboxService = {
  name: 'barbican',
  type: 'key-manager',
  root: '/v1',
  rootInCatalog: false,
  errors: barbicanErrors,
  routes: [],
};
