import {
  badRequest,
  bodyOf,
  noContent,
  ok,
  quotaLimit,
  type Reply,
  type Request,
  type Row,
  resetQuotas,
  route,
  setQuota,
  type TableOf,
} from '../kit/index.ts';
import * as is from './attributes.ts';
import * as tables from './tables.ts';

const COUNTED = {
  network: tables.networks,
  subnet: tables.subnets,
  subnetpool: tables.subnetPools,
  port: tables.ports,
  router: tables.routers,
  floatingip: tables.floatingIps,
  rbac_policy: tables.rbacPolicies,
  security_group: tables.securityGroups,
  security_group_rule: tables.securityGroupRules,
  trunk: tables.trunks,
} as unknown as Readonly<Record<string, TableOf<Row>>>;

export const QUOTA_NAMES = Object.keys(COUNTED);

const limits: is.Attributes = Object.fromEntries(QUOTA_NAMES.map((name) => [name, { as: is.integer, put: true }]));

function show(request: Request<'id'>, form: 'limits' | 'defaults' | 'details'): Reply {
  const { cloud, caller, params } = request;
  if (!caller.admin && params.id !== caller.projectId) throw is.notAuthorized('get_quota');
  const entries = Object.entries(COUNTED).map(([name, table]) => {
    const limit = quotaLimit(cloud, form === 'defaults' ? '' : params.id, `neutron.${name}`);
    return [
      name,
      form === 'details' ? { limit, used: table(cloud).count('project_id', params.id), reserved: 0 } : limit,
    ];
  });
  return ok({ quota: Object.fromEntries(entries) });
}

function update(request: Request<'id'>): Reply {
  const { cloud, params } = request;
  const { force, ...body } = bodyOf(request, 'quota');
  const given = is.checkBody(limits, body, {
    verb: 'update',
    resource: 'quota',
    caller: request.caller,
  });
  for (const [name, value] of Object.entries(given)) {
    const limit = Number(value);
    const used = COUNTED[name]?.(cloud).count('project_id', params.id) ?? 0;
    if (cloud.faults.settings.release === 'current' && force !== true && limit >= 0 && limit < used)
      throw badRequest(`Quota limit ${limit} for ${name} must be greater than or equal to already used ${used}`);
    setQuota(cloud, params.id, `neutron.${name}`, limit);
  }
  return show(request, 'limits');
}

function reset({ cloud, params }: Request<'id'>): Reply {
  resetQuotas(cloud, params.id, 'neutron');
  return noContent;
}

export const quotaRoutes = [
  route('getQuota', 'GET /quotas/:id', (request) => show(request, 'limits')),
  route('getDefaultQuota', 'GET /quotas/:id/default', (request) => show(request, 'defaults')),
  route('getQuotaDetails', 'GET /quotas/:id/details', (request) => show(request, 'details')),
  route('updateQuota', 'PUT /quotas/:id', update, { admin: true }),
  route('deleteQuota', 'DELETE /quotas/:id', reset, { admin: true }),
];
