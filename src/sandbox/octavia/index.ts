import {
  accepted,
  bodyOf,
  octaviaErrors,
  ok,
  quotaLimit,
  type Request,
  type Route,
  refuseUnknown,
  requireAdmin,
  resetQuotas,
  route,
  type SandboxService,
  setQuota,
} from '../kit/index.ts';
import { balancerRoutes } from './balancers.ts';
import { listenerRoutes } from './listeners.ts';
import { offeringsRoutes } from './offerings.ts';
import { poolRoutes } from './pools.ts';

const QUOTAS = ['loadbalancer', 'listener', 'pool', 'member', 'healthmonitor', 'l7policy', 'l7rule'];

function showQuota({ cloud, params }: Request<'project'>): object {
  const limits = Object.fromEntries(QUOTAS.map((name) => [name, quotaLimit(cloud, params.project, `octavia.${name}`)]));
  return { quota: { ...limits, load_balancer: limits.loadbalancer, health_monitor: limits.healthmonitor } };
}

const quotaRoutes: Route[] = [
  route('getQuota', 'GET /lbaas/quotas/:project', (request) => {
    if (request.params.project !== request.caller.projectId) requireAdmin(request, 'reading that quota');
    return ok(showQuota(request));
  }),
  route(
    'updateQuota',
    'PUT /lbaas/quotas/:project',
    (request) => {
      const limits = bodyOf(request, 'quota');
      refuseUnknown('quota', limits, QUOTAS);
      for (const [name, limit] of Object.entries(limits))
        setQuota(request.cloud, request.params.project, `octavia.${name}`, limit as number | null);
      return accepted(showQuota(request));
    },
    { admin: true },
  ),
  route(
    'deleteQuota',
    'DELETE /lbaas/quotas/:project',
    ({ cloud, params }) => {
      resetQuotas(cloud, params.project, 'octavia');
      return accepted();
    },
    { admin: true },
  ),
];

export const octavia: SandboxService = {
  name: 'octavia',
  type: 'load-balancer',
  root: '/v2',
  rootInCatalog: false,
  quotas: QUOTAS,
  errors: octaviaErrors,
  routes: [...balancerRoutes, ...listenerRoutes, ...poolRoutes, ...offeringsRoutes, ...quotaRoutes],
};
