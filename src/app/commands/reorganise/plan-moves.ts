import type { Instance, MoveBatch, PlannedChange } from '../../../engine/index.ts';
import {
  applyMoves,
  copyTransferred,
  instanceFinder,
  type PlannedTree,
  pathOf,
  pathText,
  refusedWhole,
  type StackReader,
  type Tree,
} from '../../../engine/index.ts';
import type { ResolvedMoves } from './resolve-moves.ts';

/** Where each moved instance was before the plan, as users write it. */
export type Origins = ReadonlyMap<Instance, string>;

/** Makes moves in a plan's copy of the tree. */
export function moveInPlan(
  run: StackReader,
  batches: readonly MoveBatch[],
  transfers: ResolvedMoves['transfers'] = [],
): Origins {
  const { tree, operationId } = run;
  if (batches.length + transfers.length === 0) return new Map();
  const pathNow = (instance: Instance): string => pathText(pathOf(tree, instance));
  const before = Array.from(tree.instances.values(), (instance) => [instance, pathNow(instance)] as const);
  applyMoves(run, batches, operationId);
  const origins = new Map(
    before.filter(([instance, path]) => instance.movedByOperation === operationId && pathNow(instance) !== path),
  );
  for (const { source, transfer } of transfers) {
    for (const instance of copyTransferred(run, source, transfer, operationId)) {
      const move = transfer.moves.find(({ to }) => pathText(to) === pathNow(instance));
      origins.set(instance, `${transfer.from.name}:${pathText(move?.from ?? [])}`);
    }
  }
  return origins;
}

function pointlessMove(
  { action, type, path }: PlannedChange,
  instance: Instance,
  newType: string | undefined,
): string | undefined {
  if (!instance.current) return undefined;
  if (action === 'delete' || action === 'forget') return `the template has no resource ${pathText(path)} to move it to`;
  const changesType = action === 'replace' && newType !== instance.implementation;
  return changesType ? `a move cannot turn ${instance.type} into ${type}` : undefined;
}

/** Marks the changes of moved resources. With `planned`, a move that would not keep its object is refused. */
export function withMoves(
  tree: Tree,
  changes: readonly PlannedChange[],
  origins: Origins,
  planned?: PlannedTree,
): readonly PlannedChange[] {
  if (origins.size === 0) return changes;
  const find = instanceFinder(tree);
  const kept = new Set(
    changes.flatMap(({ action, path, physicalId }) => (action === 'keep' ? `${pathText(path)} ${physicalId}` : [])),
  );
  return changes.map((change) => {
    // The template refers to the moved object by `external_id`, and the change that keeps it shows the move.
    if (change.action === 'forget' && kept.has(`${pathText(change.path)} ${change.physicalId}`)) return change;
    const instance = find(change);
    const movedFrom = instance && origins.get(instance);
    if (!instance || movedFrom === undefined) return change;
    return refusedWhole(
      { ...change, movedFrom },
      planned && pointlessMove(change, instance, planned.at(change.path)?.type.type),
    );
  });
}
