import type { GuestAuthenticator } from '../../app/guests/guest-authenticator.ts';
import type { GuestSession } from '../../app/guests/guest-session.ts';
import type { Stacks } from '../../app/stacks.ts';
import { stacksFor } from '../../app/stacks-for.ts';
import type { Admission } from '../auth/admit.ts';
import type { Principal, Rule } from '../auth/policy.ts';
import { forbidden } from '../http/api-error.ts';

/** The use cases as a stack user has them: any other is forbidden. */
function confined(visitor: GuestSession, rule: Rule): Stacks {
  const allowed: Partial<Stacks> = {
    get: () => stacksFor(visitor.session).get(visitor.stack.id),
    async metadata(_stack, name) {
      const instance = await visitor.resource(name);
      if (!instance) throw forbidden(rule);
      return visitor.metadata(instance);
    },
    signal: (_stack, name, payload) =>
      name === visitor.instance.name ? visitor.signal(payload) : Promise.reject(forbidden(rule)),
  };
  const refuse = (): Promise<never> => Promise.reject(forbidden(rule));
  return new Proxy(allowed, { get: (_, name) => allowed[name as keyof Stacks] ?? refuse }) as Stacks;
}

/** Lets a user of the stack domain at its own resource, and at nothing else. */
export async function admitStackUser(
  reception: GuestAuthenticator,
  principal: Principal,
  rule: Rule,
  { stack_name, stack_id, server_id }: Record<string, string>,
): Promise<Admission | undefined> {
  const visitor = await reception.byUser(principal.userId);
  if (!visitor) return undefined;
  const { id, name, projectId } = visitor.stack;
  const isOwn =
    server_id === undefined
      ? [id, name].includes(stack_id ?? stack_name ?? '')
      : server_id === visitor.instance.physicalId;
  return isOwn ? { principal: { ...principal, projectId }, stacks: confined(visitor, rule) } : undefined;
}
