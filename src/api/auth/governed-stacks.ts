import { patchProposer } from '../../app/commands/propose-patch.ts';
import type { Stacks } from '../../app/stacks.ts';
import { Exact } from '../../provider/resource-type.ts';
import type { CoreServices } from '../core-services.ts';
import { isTenantFile, withoutGlobalFiles } from '../global-environment.ts';
import { limitExceeded } from '../http/api-error.ts';
import { checkSinks, sinksIn } from '../outbound/event-sinks.ts';
import { enforceType, type Principal } from './policy.ts';

/**
 * The use cases as every route gets them, so that none can leave out what the server adds: the limits on stacks and
 * snapshots, the rules for resource types and event sinks, and the global environment.
 */
export function governedStacks(services: CoreServices, principal: Principal): Stacks {
  const { brazier, settings, globalEnvironment, outbound, limits } = services;
  const maxStacks = (principal.accessLevel !== 'admin' && settings.max_stacks_per_project) || undefined;
  const stacks = brazier.as({ ...principal.caller, maxStacks });
  const propose: Stacks['propose'] = async (stack, given, options) => {
    await checkSinks(outbound, principal.caller.cloud, sinksIn(given, limits));
    const admit = (type: string): void => enforceType(principal, type);
    return stacks.propose(stack, globalEnvironment.addTo(given), { ...options, admit });
  };
  const source: Stacks['source'] = async (stack) => withoutGlobalFiles(await stacks.source(stack));
  return {
    ...stacks,
    propose,
    source,
    proposePatch: patchProposer({ source, propose }, limits),
    async snapshot(stack, name, options) {
      const most = settings.max_snapshots_per_stack;
      if (most > 0 && (await stacks.snapshots(stack)).length >= most)
        throw limitExceeded(`You have reached the maximum snapshots per stack, ${most}. Please delete some snapshots.`);
      return stacks.snapshot(stack, name, options);
    },
    async files(stack) {
      const { template, files } = await stacks.files(stack);
      return { template, files: new Map([...files].filter(isTenantFile)) };
    },
    planRecovery: (stack, given, options) => stacks.planRecovery(stack, globalEnvironment.addTo(given), options),
    compareRevisions: async (...request) =>
      (await stacks.compareRevisions(...request)).filter(({ file, patch }) => isTenantFile([file, patch])),
    async revisionSource(stack, revision) {
      const { files, environment, ...rest } = await stacks.revisionSource(stack, revision);
      const own = Object.fromEntries(Object.entries(files).filter(isTenantFile));
      return { ...rest, files: own, environment: new Exact(globalEnvironment.hideMappings(environment.value)) };
    },
    environment: async (stack) => globalEnvironment.hideMappings(await stacks.environment(stack)),
  };
}
