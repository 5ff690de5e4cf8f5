import { describeDrift, inspectStack, isDrifted } from '../engine/index.ts';
import { loadPlan } from './commands/load-plan.ts';
import { clearHook, markUnhealthy, signal } from './commands/notices.ts';
import { abandon, perform } from './commands/operate.ts';
import { propose } from './commands/propose.ts';
import { patchProposer } from './commands/propose-patch.ts';
import { proposeDelete, proposeForget } from './commands/propose-removal.ts';
import { proposeRestore, proposeRollback } from './commands/propose-return.ts';
import { protect } from './commands/protect.ts';
import { deleteSnapshot, snapshot, snapshots } from './commands/snapshots.ts';
import { cancel, continueOperation } from './commands/submit.ts';
import { generate } from './discovery/generate.ts';
import { planRecovery } from './discovery/recover.ts';
import { environment, exported, source, template } from './queries/definition.ts';
import { events, wait, watch } from './queries/events.ts';
import { forwardedTo } from './queries/forwarding.ts';
import { history } from './queries/history.ts';
import { getOperation } from './queries/operation-views.ts';
import { details, metadata, resource, resources } from './queries/resource-views.ts';
import { compareRevisions, revisionSource } from './queries/revisions.ts';
import { count, list, outputsOf, show, viewWithCause } from './queries/stack-views.ts';
import { why } from './queries/why.ts';
import type { Session } from './session.ts';
import type { Stacks } from './stacks.ts';

export function stacksFor(session: Session): Stacks {
  const bound =
    <Args extends unknown[], Result>(useCase: (session: Session, ...args: Args) => Result) =>
    (...args: Args): Result =>
      useCase(session, ...args);
  return {
    propose: bound(propose),
    proposePatch: patchProposer({ source: bound(source), propose: bound(propose) }, session.services.limits),
    proposeDelete: bound(proposeDelete),
    proposeForget: bound(proposeForget),
    proposeRollback: bound(proposeRollback),
    proposeRestore: bound(proposeRestore),
    loadPlan: bound(loadPlan),
    continue: async (stack, options) =>
      continueOperation(session, await session.live(stack), { operationId: options?.operation }),
    cancel: bound(cancel),
    perform: bound(perform),
    abandon: bound(abandon),
    protect: bound(protect),
    signal: bound(signal),
    clearHook: bound(clearHook),
    markUnhealthy: bound(markUnhealthy),
    wait: bound(wait),
    watch: bound(watch),
    operation: bound(getOperation),
    history: bound(history),
    revisionSource: bound(revisionSource),
    compareRevisions: bound(compareRevisions),
    forwardedTo: bound(forwardedTo),
    list: bound(list),
    count: bound(count),
    get: async (stack) => viewWithCause(session, await session.get(stack)),
    show: bound(show),
    outputs: async (stack) => outputsOf(session, await session.get(stack)),
    resources: bound(resources),
    resource: bound(resource),
    details: bound(details),
    metadata: bound(metadata),
    events: bound(events),
    why: bound(why),
    async drift(stack, { all = false }: { all?: boolean } = {}) {
      const { run, node } = await session.open(await session.live(stack));
      const drifts = await Promise.all((await inspectStack(run, node)).map((finding) => describeDrift(run, finding)));
      return all ? drifts : drifts.filter(isDrifted);
    },
    generate: bound(generate),
    planRecovery: bound(planRecovery),
    source: bound(source),
    files: (stack) => source(session, stack).then(({ template, files }) => ({ template, files })),
    template: bound(template),
    environment: bound(environment),
    export: async (stack) => exported(await session.open(await session.live(stack)), true),
    snapshot: bound(snapshot),
    snapshots: bound(snapshots),
    deleteSnapshot: bound(deleteSnapshot),
  };
}
