import { Refusal } from '../../app/errors.ts';
import type { ListQuery, WatchOptions } from '../../app/stacks.ts';
import { allows, enforce, enforceProposal } from '../auth/policy.ts';
import { notSupported } from '../http/api-error.ts';
import type { Call } from '../http/route.ts';
import { checkImportedIds } from './imported-ids.ts';
import { PLAN_CREATE, PLAN_UPDATE } from './methods.ts';
import type { EventBatch, ServedStacks } from './protocol.ts';

/** Shorter than the time after which proxies give up on a request. */
const LONG_POLL_MILLISECONDS = 10_000;

async function nextEvents({ stacks, services }: Call, stack: string, options?: WatchOptions): Promise<EventBatch> {
  const over = new AbortController();
  const end = (): void => over.abort();
  services.clock.sleep(LONG_POLL_MILLISECONDS, over.signal).then(end, end);
  services.stopping.addEventListener('abort', end, { signal: over.signal });
  try {
    for await (const events of stacks.watch(stack, { ...options, signal: over.signal }))
      return { events, isOver: false };
    return { events: [], isOver: true };
  } catch (error) {
    if (over.signal.aborted) return { events: [], isOver: false };
    throw error;
  } finally {
    end();
  }
}

async function exists({ stacks }: Call, stack: string): Promise<boolean> {
  try {
    return (await stacks.get(stack)).deletion_time === null;
  } catch (error) {
    if (error instanceof Refusal && error.kind === 'stack-not-found') return false;
    throw error;
  }
}

/** The methods as one caller gets them. Those listed here check the rules and settings that depend on arguments. */
export function servedStacks(call: Call): ServedStacks {
  const { stacks, principal, services } = call;
  const { enable_abandon, enable_adopt } = services.settings;
  const checkAbandon = (): void => {
    if (!enable_abandon) throw notSupported('Stack Abandon');
  };
  const checkSourceRules = (): void => {
    for (const rule of ['stacks:template', 'stacks:environment'] as const) enforce(principal, rule);
  };
  const checkScope = (query?: ListQuery): ListQuery | undefined => {
    if (query?.allProjects) enforce(principal, 'stacks:global_index');
    return query;
  };
  const loadPlan: ServedStacks['loadPlan'] = async (...args) => {
    const proposal = await stacks.loadPlan(...args);
    enforceProposal(principal, proposal);
    return proposal;
  };
  return {
    ...stacks,
    loadPlan,
    apply: async (stack, saved, options) => (await loadPlan(stack, saved)).apply(options),
    nextEvents: (stack, options) => nextEvents(call, stack, options),
    details: (stack, paths, query) =>
      stacks.details(stack, { ...query, select: ({ path }) => paths.includes(path.join('/')) }),
    list: (query) => stacks.list(checkScope(query)),
    count: (query) => stacks.count(checkScope(query)),
    async propose(stack, source, options = {}) {
      if (!(allows(principal, PLAN_CREATE) && allows(principal, PLAN_UPDATE)))
        enforce(principal, (await exists(call, stack)) ? PLAN_UPDATE : PLAN_CREATE);
      if (options.adopt && !enable_adopt) throw notSupported('Stack Adopt');
      if (options.keepIds) await checkImportedIds(call, options.adopt ?? {});
      return stacks.propose(stack, source, options);
    },
    proposePatch: (stack, given, options) => {
      // The stack could be deleted meanwhile, and the patch would then be an adoption that was not checked.
      if (options?.adopt) throw notSupported('Adopting into an existing stack');
      return stacks.proposePatch(stack, given, options);
    },
    cancel(stack, options) {
      enforce(principal, options.rollback ? 'actions:cancel_update' : 'actions:cancel_without_rollback');
      return stacks.cancel(stack, options);
    },
    perform(stack, verb, options) {
      enforce(principal, `actions:${verb}`);
      return stacks.perform(stack, verb, options);
    },
    abandon(stack, options) {
      checkAbandon();
      return stacks.abandon(stack, options);
    },
    export(stack) {
      checkAbandon();
      return stacks.export(stack);
    },
    revisionSource(stack, revision) {
      checkSourceRules();
      return stacks.revisionSource(stack, revision);
    },
    compareRevisions(stack, from, to) {
      checkSourceRules();
      return stacks.compareRevisions(stack, from, to);
    },
    files(stack) {
      enforce(principal, 'stacks:template');
      return stacks.files(stack);
    },
  };
}
