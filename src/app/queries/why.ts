import { isDeepStrictEqual } from 'node:util';
import {
  fromInstanceRecord,
  fromStackRecord,
  heatStatusOf,
  type Instance,
  inOrder,
  type PlannedTree,
  planOffline,
  type StackState,
  statusText,
  type Tree,
  withOptionalEdges,
} from '../../engine/index.ts';
import { bindingOf, type Opened, type Session } from '../session.ts';
import type { WhyView } from '../views.ts';
import { waitView, wantedResources } from './resource-views.ts';
import { viewWithCause } from './stack-views.ts';

type Unfinished = WhyView['resources'][number];

const entryOf = (stackPath: readonly string[], instance: Instance, blockers: readonly string[] = []): Unfinished => ({
  path: [...stackPath, instance.name],
  resource_type: instance.type,
  resource_status: statusText(heatStatusOf(instance)),
  started_ms: instance.isRunning ? instance.lastStep?.startedAt : undefined,
  waiting: waitView(instance.waiting),
  blocked_by: blockers,
});

const isStarted = ({ isRunning, pausedOn }: Instance): boolean => isRunning || pausedOn !== undefined;

async function started({ store }: Session, { rootId, id, path }: StackState): Promise<Unfinished[]> {
  const records = await store.listInstances({ rootId, statuses: ['IN_PROGRESS'] });
  const ids = [...new Set(records.map(({ stackId }) => stackId))].filter((stackId) => stackId !== id);
  const nested = ids.length > 0 ? (await store.listStacks({ ids, includeNested: true })).map(fromStackRecord) : [];
  const paths = new Map([[id, path], ...nested.map((state) => [state.id, state.path] as const)]);
  const isBelow = (other: readonly string[] | undefined): boolean =>
    !!other && path.every((name, at) => other[at] === name);
  return records
    .filter(({ stackId }) => isBelow(paths.get(stackId)))
    .map((record) => entryOf(paths.get(record.stackId) ?? [], fromInstanceRecord(record)));
}

function isSettled(tree: Tree, path: readonly string[]): boolean {
  let instance: Instance | undefined;
  for (const [depth, name] of path.entries())
    instance = (depth === 0 ? tree.root : instance && tree.childOf(instance))?.current(name);
  return instance?.phase === 'ready' && !instance.isUnsettled;
}

/** The wanted resources that have not been started, and that stand behind something unfinished. */
function blocked(opened: Opened, planned: PlannedTree): Unfinished[] {
  const { run, node } = opened;
  const wanted = wantedResources(opened);
  const stack = bindingOf(opened)?.stack;
  if (!stack || !run.parsedSource || wanted.size === 0) return [];
  const providersOf = (name: string): (readonly string[])[] => {
    const step = planned.at([...node.state.path, name]);
    return step ? planned.providersFor(step).map(({ path }) => path) : [];
  };
  const isSibling = (path: readonly string[]): boolean => isDeepStrictEqual(path.slice(0, -1), node.state.path);
  const graph = withOptionalEdges(
    new Map(Array.from(stack.resources, ([name, { dependsOn }]) => [name, dependsOn])),
    new Map(
      Array.from(stack.resources.keys(), (name) => [
        name,
        providersOf(name)
          .filter(isSibling)
          .flatMap((path) => path.slice(-1)),
      ]),
    ),
  );
  const found = new Set<string>();
  const entries: Unfinished[] = [];
  for (const name of inOrder(graph)) {
    const instance = node.current(name);
    const elsewhere = providersOf(name).filter((path) => !isSibling(path) && !isSettled(run.tree, path));
    const blockers = [
      ...(graph.get(name) ?? []).filter((need) => found.has(need)),
      ...elsewhere.map((path) => path.join('.')),
    ];
    const underWay = instance !== undefined && (isStarted(instance) || instance.hasFailed);
    if (!underWay && instance && blockers.length === 0) continue;
    found.add(name);
    if (instance && isStarted(instance)) continue;
    const type = wanted.get(name)?.type ?? '';
    const fresh = {
      path: [...node.state.path, name],
      resource_type: type,
      resource_status: 'INIT_COMPLETE',
      blocked_by: blockers,
    };
    entries.push(instance ? entryOf(node.state.path, instance, blockers) : fresh);
  }
  return entries;
}

/** The instances that are to be deleted and not started on, each behind those that still depend on it. */
function awaitingDeletion(opened: Opened): Unfinished[] {
  const { node } = opened;
  const emptied = wantedResources(opened).size === 0;
  const dependents = new Map<string, string[]>();
  for (const { name, requires } of node.instances()) {
    for (const id of requires) dependents.set(id, [...(dependents.get(id) ?? []), name]);
  }
  return node
    .instances()
    .filter((instance) => (emptied || !instance.current) && !isStarted(instance))
    .map((instance) => entryOf(node.state.path, instance, [...new Set(dependents.get(instance.id))]));
}

function unfinishedBelow(opened: Opened, planned: PlannedTree): Unfinished[] {
  const { run, node } = opened;
  const begun = node
    .instances()
    .filter(isStarted)
    .flatMap((instance) => {
      const child = run.tree.childOf(instance);
      return [entryOf(node.state.path, instance), ...(child ? unfinishedBelow({ run, node: child }, planned) : [])];
    });
  return [...begun, ...blocked(opened, planned), ...awaitingDeletion(opened)];
}

const unfinished = async (opened: Opened): Promise<Unfinished[]> =>
  unfinishedBelow(opened, await planOffline(opened.run));

export async function why(session: Session, stack: string, { startedOnly = false } = {}): Promise<WhyView> {
  const state = await session.get(stack);
  const { id: rootId, operation } = await session.rootOf(state);
  const view = await viewWithCause(session, state);
  if (!operation) return { stack: view, running: false, resources: [] };
  return {
    stack: view,
    running: await session.store.isLeased(rootId),
    seconds_left: Math.max(0, Math.ceil((operation.deadline - session.services.clock.now()) / 1000)),
    resources: startedOnly ? await started(session, state) : await unfinished(await session.open(state)),
  };
}
