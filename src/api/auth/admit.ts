import type { FastifyRequest } from 'fastify';
import { forbidden, httpError } from '../http/api-error.ts';
import type { Services } from '../services.ts';
import { type Admission, enforce, type Rule } from './policy.ts';

/** Authenticates a request and checks one policy rule. Returns the sender, and a `Stacks` that acts as the sender. */
export async function admit(services: Services, request: FastifyRequest, rule: Rule): Promise<Admission> {
  const params = request.params as Record<string, string>;
  const principal = await services.authenticator.authenticate(request.headers);
  request.log = request.log.child({ user: principal.userName, project: principal.projectId });
  enforce(principal, rule);

  if (principal.accessLevel === 'guest') {
    const admission = await services.admitStackUser(principal, rule, params);
    if (!admission) throw forbidden(rule);
    return admission;
  }
  const project = params.project ?? principal.projectId;
  if (project !== principal.projectId && !principal.caller.allProjects)
    throw httpError(403, 'Access was denied to this resource: the token is for another project.');
  const maxStacks = (principal.accessLevel !== 'admin' && services.settings.max_stacks_per_project) || undefined;
  return { principal, stacks: services.brazier.as({ ...principal.caller, maxStacks }) };
}
