import { faultErrors, type SandboxService } from '../kit/index.ts';

export const nova: SandboxService = {
  name: 'nova',
  type: 'compute',
  root: '/v2.1',
  rootInCatalog: true,
  microversions: { header: 'compute', min: '2.1', max: '2.93' },
  errors: faultErrors,
  routes: [],
};
