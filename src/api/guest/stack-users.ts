import type { GuestAuthenticator } from '../../app/guests/guest-authenticator.ts';
import type { GuestSession } from '../../app/guests/guest-session.ts';
import { stackView } from '../../app/queries/stack-views.ts';
import type { Stacks } from '../../app/stacks.ts';
import type { Admission, Principal, Rule } from '../auth/policy.ts';
import { forbidden } from '../http/api-error.ts';

/** A `Stacks` with only the methods that a stack user may call. Every other method rejects with 403. */
function confined(guest: GuestSession, rule: Rule): Stacks {
  const allowed: Partial<Stacks> = {
    get: async () => stackView({ ...guest.stack, id: guest.address.stackId, name: guest.address.stackName }),
    async metadata(_stack, name) {
      const instance = await guest.resource(name);
      if (!instance) throw forbidden(rule);
      return guest.metadata(instance);
    },
    signal: (_stack, name, payload) =>
      name === guest.address.name ? guest.signal(payload) : Promise.reject(forbidden(rule)),
  };
  const refuse = (): Promise<never> => Promise.reject(forbidden(rule));
  return new Proxy(allowed, { get: (_, name) => allowed[name as keyof Stacks] ?? refuse }) as Stacks;
}

/** Admits a user of the stack domain if the URL names that user's own stack or server. */
export async function admitStackUser(
  guestAuthenticator: GuestAuthenticator,
  principal: Principal,
  rule: Rule,
  { stack_name, stack_id, server_id }: Record<string, string>,
): Promise<Admission | undefined> {
  const guest = await guestAuthenticator.byUser(principal.userId);
  if (!guest) return undefined;
  const { projectId } = guest.stack;
  const { stackId: id, stackName: name } = guest.address;
  const isOwn =
    server_id === undefined
      ? [id, name].includes(stack_id ?? stack_name ?? '')
      : server_id === guest.instance.physicalId;
  return isOwn ? { principal: { ...principal, projectId }, stacks: confined(guest, rule) } : undefined;
}
