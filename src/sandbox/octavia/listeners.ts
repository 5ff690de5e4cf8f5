import { isStored } from '../barbican/tables.ts';
import { badRequest, conflict, HttpError, MANDATORY, type Request, type Route } from '../kit/index.ts';
import { findPart, invalid, partRoutes } from './part.ts';
import { balancers, idsOf, listeners, type Part, policies, pools, rules } from './tables.ts';

const POOL_PROTOCOLS: Readonly<Record<string, readonly string[]>> = {
  TCP: ['HTTP', 'HTTPS', 'PROXY', 'TCP'],
  HTTP: ['HTTP', 'PROXY'],
  HTTPS: ['HTTPS', 'PROXY', 'TCP'],
  TERMINATED_HTTPS: ['HTTP', 'PROXY'],
  UDP: ['UDP'],
};

export function checkServes(listener: Part, pool: Part): void {
  if (pool.balancer !== listener.balancer) throw new HttpError(404, `Pool ${pool.id} not found.`);
  if (!POOL_PROTOCOLS[String(listener.protocol)]?.includes(String(pool.protocol)))
    throw invalid(
      `The pool protocol '${pool.protocol}' is invalid while the listener protocol is '${listener.protocol}'.`,
    );
}

function checkListener({ cloud }: Request<string>, listener: Part): Part {
  const { id, protocol, protocol_port: port, default_pool_id, default_tls_container_ref: certificate } = listener;
  const { provider } = balancers(cloud).require(listener.balancer);
  if (!Object.hasOwn(POOL_PROTOCOLS, String(protocol)))
    throw badRequest(`Invalid input for field/attribute protocol. Value: '${protocol}'.`);
  if (provider === 'ovn' && protocol !== 'TCP' && protocol !== 'UDP')
    throw new HttpError(501, `Provider 'ovn' does not support a requested option: the ${protocol} protocol`);
  const clashes = (other: Part): boolean =>
    other.id !== id && other.protocol_port === port && (other.protocol === 'UDP') === (protocol === 'UDP');
  if (listeners(cloud).where('balancer', listener.balancer).some(clashes))
    throw conflict(
      `Another Listener on this Load Balancer is already using protocol ${protocol} and protocol_port ${port}`,
    );
  const references = [certificate ?? [], listener.sni_container_refs].flat().map(String);
  if (references.length > 0 && protocol !== 'TERMINATED_HTTPS')
    throw invalid(`Certificate container references are not allowed on ${protocol} protocol listeners.`);
  const lost = references.filter((reference) => !isStored(cloud, reference));
  if (lost.length > 0) throw badRequest(`Could not retrieve certificate: ${lost.join(', ')}`);
  if (default_pool_id) checkServes(listener, pools(cloud).require(String(default_pool_id)));
  const { allowed_cidrs: cidrs } = listener;
  return { ...listener, allowed_cidrs: Array.isArray(cidrs) && cidrs.length > 0 ? cidrs : null };
}

/** Clears the target that the policy's action does not use, and renumbers the listener's other policies. */
function checkPolicy({ cloud }: Request<string>, policy: Part): Part {
  const { id, action, parent } = policy;
  const targetOf = (field: string, itsAction: string): string | null => {
    if (action !== itsAction) return null;
    if (policy[field]) return String(policy[field]);
    throw badRequest(`Invalid L7 Policy arguments: ${field} must not be None`);
  };
  const redirect_pool_id = targetOf('redirect_pool_id', 'REDIRECT_TO_POOL');
  const redirect_url = targetOf('redirect_url', 'REDIRECT_TO_URL');
  if (redirect_pool_id) checkServes(listeners(cloud).require(String(parent)), pools(cloud).require(redirect_pool_id));
  const others = policies(cloud)
    .where('parent', parent)
    .filter((other) => other.id !== id)
    .sort((a, b) => Number(a.position) - Number(b.position));
  const position = Math.min(Number(policy.position), others.length + 1);
  for (const [index, other] of others.entries())
    policies(cloud).update(other.id, { position: index + (index + 1 < position ? 1 : 2) });
  return { ...policy, redirect_pool_id, redirect_url, position };
}

export const listenerRoutes: Route[] = [
  ...partRoutes({
    noun: 'Listener',
    path: '/lbaas/listeners',
    key: 'listener',
    table: listeners,
    fixed: { loadbalancer_id: MANDATORY, protocol: MANDATORY, protocol_port: MANDATORY },
    changeable: {
      name: '',
      description: '',
      connection_limit: -1,
      default_pool_id: null,
      default_tls_container_ref: null,
      sni_container_refs: [],
      allowed_cidrs: null,
    },
    parent: (request, input) => findPart(request, balancers, input.loadbalancer_id),
    check: checkListener,
    links: (cloud, { id, balancer }) => ({
      loadbalancers: [{ id: balancer }],
      l7policies: idsOf(policies(cloud).where('parent', id)),
    }),
  }),
  ...partRoutes({
    noun: 'L7Policy',
    path: '/lbaas/l7policies',
    key: 'l7policy',
    table: policies,
    fixed: { listener_id: MANDATORY },
    changeable: {
      name: '',
      description: '',
      action: MANDATORY,
      redirect_pool_id: null,
      redirect_url: null,
      position: 2 ** 31 - 1,
    },
    parent: (request, input) => findPart(request, listeners, input.listener_id),
    check: checkPolicy,
    links: (cloud, { id }) => ({ rules: idsOf(rules(cloud).where('parent', id)) }),
  }),
  ...partRoutes({
    noun: 'L7Rule',
    path: '/lbaas/l7policies/:parent/rules',
    key: 'rule',
    table: rules,
    fixed: {},
    changeable: { type: MANDATORY, compare_type: MANDATORY, value: MANDATORY, key: null, invert: false },
    parent: (request) => findPart(request, policies, request.params.parent),
    check(_request, rule) {
      const needsKey = rule.type === 'HEADER' || rule.type === 'COOKIE';
      if (needsKey && !rule.key) throw badRequest(`Error parsing L7Rule: L7 rule type ${rule.type} requires a key`);
      return needsKey ? rule : { ...rule, key: null };
    },
  }),
];
