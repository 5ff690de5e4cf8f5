import type { StackAction, StackPolicy, Tenancy } from '../../app/services.ts';
import type { ServerDeps } from '../services.ts';
import type { Authenticator } from './authenticator.ts';
import { allows, enforceType, type Rule } from './policy.ts';

const RULES: Readonly<Record<StackAction, readonly Rule[]>> = {
  read: ['stacks:show', 'stacks:show_output'],
  create: ['stacks:create'],
  update: ['stacks:update'],
  delete: ['stacks:delete'],
  suspend: ['actions:suspend'],
  resume: ['actions:resume'],
};

/**
 * Holds an `OS::Heat::Stack` resource to the rules that its user's own requests would meet. `keystone` is absent in
 * personal mode, whose one user may do anything.
 */
export function tenancyOf(
  { outbound, settings, globalEnvironment }: ServerDeps,
  keystone: Authenticator | undefined,
): Tenancy {
  return {
    foreignTransport: outbound.transport,
    async policyFor(cloud): Promise<StackPolicy> {
      const principal = await keystone?.authenticate({ 'x-auth-token': await cloud.token() }).catch((error: Error) => {
        // The engine waits out an outage of Keystone, which it cannot recognise in an HTTP error.
        throw error.cause ?? error;
      });
      return {
        maxStacks: (principal?.accessLevel !== 'admin' && settings.max_stacks_per_project) || undefined,
        complete: (source) => globalEnvironment.addTo(source),
        allows: (action) => !principal || RULES[action].every((rule) => allows(principal, rule)),
        admit: (type) => principal && enforceType(principal, type),
      };
    },
  };
}
