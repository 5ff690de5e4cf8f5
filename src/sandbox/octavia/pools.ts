import { canonicalAddress } from '../../runtime/ip.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { conflict, MANDATORY, type Request, type Route } from '../kit/index.ts';
import { checkSubnet } from './balancers.ts';
import { checkServes } from './listeners.ts';
import { findPart, invalid, invalidOption, partRoutes } from './part.ts';
import { balancers, idsOf, listeners, members, monitors, type Part, policies, pools } from './tables.ts';

const HTTP_CHECK: JsonObject = { http_method: 'GET', url_path: '/', expected_codes: '200' };

function balancerOfPool(request: Request<string>, { loadbalancer_id, listener_id }: JsonObject): Part {
  if (!loadbalancer_id && !listener_id) throw invalid('Must provide at least one of: loadbalancer_id, listener_id');
  return findPart(request, balancers, loadbalancer_id ?? findPart(request, listeners, listener_id).balancer);
}

function checkPool({ cloud }: Request<string>, { listener_id, ...pool }: Part): Part {
  if (listener_id) {
    const listener = listeners(cloud).require(String(listener_id));
    checkServes(listener, pool as Part);
    if (listener.default_pool_id) throw conflict('This listener already has a default pool');
    listeners(cloud).update(listener.id, { default_pool_id: pool.id });
  }
  if (!isJsonObject(pool.session_persistence)) return pool as Part;
  const { type, cookie_name = null } = pool.session_persistence;
  if ((type === 'APP_COOKIE') !== Boolean(cookie_name))
    throw invalid('Field "cookie_name" goes with session persistence of type "APP_COOKIE", and with no other.');
  const session_persistence = { type, cookie_name, persistence_timeout: null, persistence_granularity: null };
  return { ...(pool as Part), session_persistence };
}

function checkMember(request: Request<string>, member: Part, before?: Part): Part {
  if (before) return member;
  const [address, port] = [canonicalAddress(String(member.address)), member.protocol_port];
  if (member.subnet_id) checkSubnet(request, member.subnet_id);
  const twins = members(request.cloud).where('address', address);
  if (twins.some((other) => other.parent === member.parent && other.protocol_port === port))
    throw conflict(`Another member on this pool is already using ip ${address} on protocol_port ${port}`);
  return { ...member, address };
}

function checkMonitor({ cloud }: Request<string>, monitor: Part, before?: Part): Part {
  if (!before && monitors(cloud).count('parent', monitor.parent) > 0)
    throw conflict('This pool already has a health monitor');
  const fields = Object.keys(HTTP_CHECK);
  if (monitor.type === 'HTTP' || monitor.type === 'HTTPS')
    return { ...monitor, ...Object.fromEntries(fields.map((field) => [field, monitor[field] ?? HTTP_CHECK[field]])) };
  const stray = fields.find((field) => monitor[field]);
  if (stray) throw invalidOption(stray, `health monitors of type ${monitor.type}`);
  return monitor;
}

export const poolRoutes: Route[] = [
  ...partRoutes({
    noun: 'Pool',
    path: '/lbaas/pools',
    key: 'pool',
    table: pools,
    fixed: { loadbalancer_id: null, listener_id: null, protocol: MANDATORY },
    changeable: { name: '', description: '', lb_algorithm: MANDATORY, session_persistence: null, tls_enabled: false },
    parent: balancerOfPool,
    check: checkPool,
    links: (cloud, { id, balancer }) => ({
      loadbalancers: [{ id: balancer }],
      listeners: idsOf(listeners(cloud).where('default_pool_id', id)),
      members: idsOf(members(cloud).where('parent', id)),
      healthmonitor_id: monitors(cloud).where('parent', id)[0]?.id ?? null,
    }),
    checkDelete({ cloud }, { id }) {
      const [user] = policies(cloud).where('redirect_pool_id', id);
      if (user) throw conflict(`Pool ${id} is in use by L7 policy ${user.id}`);
      return undefined;
    },
  }),
  ...partRoutes({
    noun: 'Member',
    path: '/lbaas/pools/:parent/members',
    key: 'member',
    table: members,
    fixed: { address: MANDATORY, protocol_port: MANDATORY, subnet_id: null },
    changeable: { name: '', weight: 1, backup: false, monitor_address: null, monitor_port: null },
    parent: (request) => findPart(request, pools, request.params.parent),
    check: checkMember,
  }),
  ...partRoutes({
    noun: 'HealthMonitor',
    path: '/lbaas/healthmonitors',
    key: 'healthmonitor',
    table: monitors,
    fixed: { pool_id: MANDATORY, type: MANDATORY },
    changeable: {
      name: '',
      delay: MANDATORY,
      timeout: MANDATORY,
      max_retries: MANDATORY,
      max_retries_down: 3,
      http_method: null,
      url_path: null,
      expected_codes: null,
    },
    parent: (request, input) => findPart(request, pools, input.pool_id),
    check: checkMonitor,
    links: (_cloud, { parent }) => ({ pools: [{ id: parent }] }),
  }),
];
