import { keystoneErrors, ok, type SandboxService } from '../kit/index.ts';
import { assignmentRoutes } from './assignments.ts';
import { authRoutes } from './auth.ts';
import { catalogRoutes } from './catalog-routes.ts';
import { credentialRoutes } from './credentials.ts';
import { delegationRoutes } from './delegations.ts';
import { directoryRoutes } from './directory.ts';
import { declareRegions, seedKeystone } from './seed.ts';

export const keystone: SandboxService = {
  name: 'keystone',
  type: 'identity',
  root: '/v3',
  rootInCatalog: true,
  errors: keystoneErrors,
  routes: [
    ...authRoutes,
    ...directoryRoutes,
    ...assignmentRoutes,
    ...catalogRoutes,
    ...delegationRoutes,
    ...credentialRoutes,
  ],
  discover(url, versioned) {
    const version = { id: 'v3.14', status: 'stable', links: [{ rel: 'self', href: `${url}/v3/` }] };
    return versioned ? ok({ version }) : { status: 300, body: { versions: { values: [version] } } };
  },
  seed: seedKeystone,
  declare: declareRegions,
};
