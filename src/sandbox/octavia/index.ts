import { octaviaErrors, type SandboxService } from '../kit/index.ts';

export const octavia: SandboxService = {
  name: 'octavia',
  type: 'load-balancer',
  root: '/v2',
  rootInCatalog: false,
  errors: octaviaErrors,
  routes: [],
};
