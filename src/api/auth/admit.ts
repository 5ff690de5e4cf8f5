import type { FastifyRequest } from 'fastify';
import type { Stacks } from '../../app/stacks.ts';
import { forbidden, httpError } from '../http/api-error.ts';
import type { Services } from '../services.ts';
import { enforce, type Principal, type Rule } from './policy.ts';

export interface Admission {
  readonly principal: Principal;
  readonly stacks: Stacks;
}

/** Authenticates a request, applies one rule of the policy, and gives the use cases as its sender may see them. */
export async function admit(services: Services, request: FastifyRequest, rule: Rule): Promise<Admission> {
  const params = request.params as Record<string, string>;
  const principal = await services.authenticator.authenticate(request.headers);
  request.log = request.log.child({ user: principal.userName, project: principal.projectId });
  enforce(principal, rule);

  if (principal.standing === 'guest') {
    const admission = await services.admitStackUser?.(principal, rule, params);
    if (!admission) throw forbidden(rule);
    return admission;
  }
  const project = params.project ?? principal.projectId;
  if (project !== principal.projectId && !principal.caller.allProjects)
    throw httpError(403, 'Access was denied to this resource: the token is for another project.');
  return { principal, stacks: services.brazier.as(principal.caller) };
}
