import { keystoneErrors, type SandboxService } from '../kit/index.ts';

export const keystone: SandboxService = {
  name: 'keystone',
  type: 'identity',
  root: '/v3',
  rootInCatalog: true,
  errors: keystoneErrors,
  routes: [],
};
