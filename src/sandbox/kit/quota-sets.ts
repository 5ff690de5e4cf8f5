import {
  badRequest,
  bodyOf,
  type CloudState,
  ok,
  quotaLimit,
  type Reply,
  type Request,
  type Route,
  requireAdmin,
  resetQuotas,
  route,
  setQuota,
} from './index.ts';
import { invalidField } from './nova-cinder.ts';

type Usage = Readonly<Record<string, (cloud: CloudState, projectId: string) => number>>;

/** `os-quota-sets`, which is the same in Nova and in Cinder. */
export function quotaSetRoutes(service: string, names: readonly string[], usage: Usage): Route[] {
  function show(request: Request<'id'>, projectId: string): Reply {
    if (request.params.id !== request.caller.projectId) requireAdmin(request, 'os-quota-sets:show');
    const limits = names.map((name) => [name, quotaLimit(request.cloud, projectId, `${service}.${name}`)]);
    return ok({ quota_set: { id: request.params.id, ...Object.fromEntries(limits) } });
  }

  function update(request: Request<'id'>): Reply {
    const { cloud, params } = request;
    for (const [name, limit] of Object.entries(bodyOf(request, 'quota_set'))) {
      if (!names.includes(name) || typeof limit !== 'number')
        throw invalidField('quota_set', `'${name}' was unexpected`);
      const used = usage[name]?.(cloud, params.id) ?? 0;
      if (limit >= 0 && limit < used) {
        throw badRequest(
          `Quota limit ${limit} for ${name} must be greater than or equal to already used and reserved ${used}.`,
        );
      }
      setQuota(cloud, params.id, `${service}.${name}`, limit);
    }
    return show(request, params.id);
  }

  function reset({ cloud, params }: Request<'id'>): Reply {
    resetQuotas(cloud, params.id, service);
    return { status: service === 'nova' ? 202 : 200 };
  }

  return [
    route('getQuota', 'GET /os-quota-sets/:id', (request) => show(request, request.params.id)),
    route('getDefaultQuota', 'GET /os-quota-sets/:id/defaults', (request) => show(request, '')),
    route('updateQuota', 'PUT /os-quota-sets/:id', update, { admin: true }),
    route('deleteQuota', 'DELETE /os-quota-sets/:id', reset, { admin: true }),
  ];
}
