import { neutronErrors, type SandboxService } from '../kit/index.ts';

export const neutron: SandboxService = {
  name: 'neutron',
  type: 'network',
  root: '/v2.0',
  rootInCatalog: false,
  errors: neutronErrors,
  routes: [],
};
