import type { Instance, ResourcePath } from '../../engine/index.ts';
import {
  instancesAt,
  isAtOrBelow,
  nestedStackOf,
  obstacleToDelete,
  pathOf,
  pathText,
  removals,
  retainedWith,
  type StackReader,
  withCascades,
  withSafeguards,
} from '../../engine/index.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import { notSupported, Refusal, refuseFor } from '../errors.ts';
import { warningsOfUses } from '../other-stacks/uses.ts';
import type { Opened, Session } from '../session.ts';
import type { DeleteOptions, OperationOptions, Proposal } from '../stacks.ts';
import { openForPlan } from './open-for-plan.ts';
import type { Decided } from './proposal.ts';
import { proposeContinuing, proposeOperation } from './proposal.ts';
import { parsePath, requireInstances } from './reorganise/requests.ts';
import { unfinishedOperation, whenFree } from './submit.ts';

export async function planRemoval(
  { run }: Opened,
  instances: readonly Instance[],
  forget = false,
): Promise<Pick<Decided, 'plan' | 'approved'>> {
  const changes = await withCascades(run, withSafeguards(run, removals(run, instances, forget)));
  return { plan: { changes, warnings: [] }, approved: instances.map(({ id }) => id) };
}

/** The paths in the whole tree, and their instances. One that was forgotten already, or is yet to be imported, has none. */
function resolvePaths(
  { run: { tree }, node }: Opened,
  texts: readonly string[],
): { paths: ResourcePath[]; instances: Instance[] } {
  const paths = texts.map((text) => [...node.state.path, ...parsePath(text)]);
  const { departures = [], pendingImports = [] } = tree.root.state;
  const mayHaveNone = (path: ResourcePath): boolean =>
    departures.some((each) => isAtOrBelow(path, each.path)) ||
    pendingImports.some((each) => isAtOrBelow(each.path, path));
  const instances = paths.flatMap((path) =>
    mayHaveNone(path) ? instancesAt(tree, path) : requireInstances(tree, pathText(path)),
  );
  return { paths, instances };
}

export async function proposeDelete(session: Session, stack: string, options: DeleteOptions = {}): Promise<Proposal> {
  const { retain = [], timeoutMinutes } = options;
  const state = await whenFree(session, await session.live(stack), options);
  const { rootId } = state;
  const operation = await unfinishedOperation(session, await session.rootOf(state));
  const request =
    retain.length > 0 || timeoutMinutes !== undefined ? JSON.stringify([retain.toSorted(), timeoutMinutes]) : undefined;
  const isDeleting = operation?.verb === 'delete' && (nestedStackOf(operation) ?? rootId) === state.id;
  const isUnderWay = isDeleting && (request === undefined || request === operation.request);
  // Continuing the delete of a nested stack is allowed, although beginning one would not be.
  const read = await openForPlan(session, state, isUnderWay ? undefined : 'delete');
  const { run, node } = read.opened;
  const { paths, instances } = resolvePaths(read.opened, retain);
  // A delete that takes another's place, to give it more time, keeps what that one was asked to keep.
  const retained = [...retainedWith(run, instances), ...((isDeleting && operation.retained) || [])];
  run.tree.retain(retained);
  if (!isUnderWay) refuseFor(obstacleToDelete(run.tree, node));
  const { plan, approved } = await planRemoval(read.opened, node.instances());
  const warnings = await warningsOfUses(session.store, rootId, plan.changes, state.id);
  const decided = { ...read, approved, plan: { ...plan, warnings } };
  if (isUnderWay) return proposeContinuing(session, decided, operation);
  return proposeOperation(
    session,
    decided,
    { verb: 'delete', retained, forgotten: paths, timeoutMinutes, request },
    options,
  );
}

/** Warns of the resources that stay in the stack although the forgotten objects cannot exist without them. */
function warningsOfNeeds(run: StackReader, forgotten: readonly Instance[]): Diagnostic[] {
  const { tree } = run;
  const leaving = forgotten.map((instance) => pathOf(tree, instance));
  const needed = retainedWith(run, forgotten)
    .map((id) => pathOf(tree, tree.instances.get(id) as Instance))
    .filter((path) => !leaving.some((outer) => isAtOrBelow(path, outer)));
  if (needed.length === 0) return [];
  const names = [...new Set(needed.map(pathText))].join(', ');
  const message = `What is forgotten needs ${names}. Deleting that later is blocked by it, or deletes it too`;
  return [{ severity: 'warning', code: 'forgotten-needs', message, help: `forget ${names} as well` }];
}

export async function proposeForget(
  session: Session,
  stack: string,
  resources: readonly string[],
  options: OperationOptions = {},
): Promise<Proposal> {
  if (resources.length === 0) throw new Refusal('invalid', 'Name the resources to forget.');
  const state = await whenFree(session, await session.live(stack), options);
  if (state.parentId !== undefined) throw notSupported('Forgetting resources of a nested stack directly');
  const operation = await unfinishedOperation(session, state);
  const request = JSON.stringify(resources.toSorted());
  const isUnderWay = operation?.verb === 'forget' && operation.request === request;
  const read = await openForPlan(session, state, isUnderWay ? undefined : 'forget');
  const { paths, instances } = resolvePaths(read.opened, resources);
  const { plan, approved } = await planRemoval(read.opened, instances, true);
  const decided = { ...read, approved, plan: { ...plan, warnings: warningsOfNeeds(read.opened.run, instances) } };
  if (isUnderWay) return proposeContinuing(session, decided, operation);
  return proposeOperation(session, decided, { verb: 'forget', forgotten: paths, request }, options);
}
