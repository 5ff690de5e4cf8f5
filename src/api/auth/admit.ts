import type { FastifyRequest } from 'fastify';
import { forbidden, httpError } from '../http/api-error.ts';
import type { Services } from '../services.ts';
import { governedStacks } from './governed-stacks.ts';
import { type Admission, enforce, type RouteRule, rulesOf } from './policy.ts';

const GUEST_RULES = ['stacks:lookup', 'resource:metadata', 'resource:signal', 'software_deployments:metadata'];

/** Authenticates a request and checks the route's policy rule. Returns the sender, and a `Stacks` that acts as the sender. */
export async function admit(services: Services, request: FastifyRequest, rule: RouteRule): Promise<Admission> {
  const params = request.params as Record<string, string>;
  const principal = await services.authenticator.authenticate(request.headers);
  request.log = request.log.child({ user: principal.userName, project: principal.projectId });
  enforce(principal, rule);

  if (principal.accessLevel === 'guest') {
    const [name] = rulesOf(rule);
    // Whatever a policy file lets through, a server's own account gets no route but these.
    const admission = GUEST_RULES.includes(name) && (await services.admitStackUser(principal, name, params));
    if (!admission) throw forbidden(name);
    return admission;
  }
  const project = params.project ?? principal.projectId;
  if (project !== principal.projectId && !principal.caller.allProjects)
    throw httpError(403, 'Access was denied to this resource: the token is for another project.');
  return { principal, stacks: governedStacks(services, principal) };
}
