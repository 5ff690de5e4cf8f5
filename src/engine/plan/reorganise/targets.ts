import { type PlannedTree, pathOf } from '../../graph/planned-tree.ts';
import type { ResourcePath } from '../../state/path.ts';
import { isAtOrBelow, pathText } from '../../state/path.ts';
import type { Tree } from '../../state/tree.ts';
import type { PlannedChange } from '../plan.ts';
import { instancesAt } from './moves.ts';

/**
 * The targets of an operation together with what they need, going by a plan of the whole stack: their dependencies,
 * what steps aside for them, and for a resource that is deleted, the resources that must first stop using it.
 */
export function targetsWithNeeds(
  tree: Tree,
  planned: PlannedTree,
  changes: readonly PlannedChange[],
  targets: readonly ResourcePath[],
): ResourcePath[] {
  const selected = new Map(targets.map((path) => [pathText(path), path]));
  const siblings = (path: ResourcePath): ResourcePath[] =>
    planned.prerequisites(path).map((name) => [...path.slice(0, -1), name]);
  const usersOf = (path: ResourcePath): ResourcePath[] => {
    const going = instancesAt(tree, path);
    const others = going[0] ? tree.stackOf(going[0]).instances() : [];
    return others
      .filter(({ requires }) => going.some(({ id }) => requires.includes(id)))
      .map((user) => pathOf(tree, user));
  };
  for (const target of selected.values()) {
    const inside = [...planned.steps].filter(({ path }) => isAtOrBelow(path, target));
    const needs = [
      ...target.flatMap((_, depth) => siblings(target.slice(0, depth + 1))),
      ...inside.flatMap((step) => planned.providersFor(step).map(({ path }) => path)),
      ...changes.flatMap(({ path, stepAside }) => (stepAside && isAtOrBelow(stepAside.for, target) ? [path] : [])),
      ...(planned.at(target) ? [] : usersOf(target)),
    ];
    for (const path of needs) if (!isAtOrBelow(path, target)) selected.set(pathText(path), path);
  }
  return [...selected.values()];
}
