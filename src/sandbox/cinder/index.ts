import { faultErrors, type SandboxService } from '../kit/index.ts';

export const cinder: SandboxService = {
  name: 'cinder',
  type: 'volumev3',
  root: '/v3/{project}',
  rootInCatalog: true,
  microversions: { header: 'volume', min: '3.0', max: '3.70' },
  errors: faultErrors,
  routes: [],
};
