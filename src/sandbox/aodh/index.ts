import { aodhErrors, type SandboxService } from '../kit/index.ts';

export const aodh: SandboxService = {
  name: 'aodh',
  type: 'alarming',
  root: '/v2',
  rootInCatalog: false,
  errors: aodhErrors,
  routes: [],
};
