// Adds a plan's displacements to the changes that users see.

import type { Ordering, StepAside } from '../../provider/ordering.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import { type PlannedDisplacement, renewalCause } from '../graph/displacement.ts';
import { pathId, pathOf } from '../graph/planned-tree.ts';
import { forHandlers } from '../source/properties.ts';
import type { StackReader } from '../step/stack-reader.ts';
import type { DisplacementPlan } from './displacements.ts';
import type { PlannedChange } from './plan.ts';

const joined = (...texts: (string | undefined)[]): string => texts.filter(Boolean).join('; ');

function withDisplacement(run: StackReader, change: PlannedChange, displacement: PlannedDisplacement): PlannedChange {
  const { instance, action, keys, forPath, certain } = displacement;
  const type = run.services.types.of(instance) as LeafType;
  const isOwn = pathId(forPath) === pathId(change.path);
  const whom = forPath.join('.');
  const stays = change.action === 'keep' || change.action === 'update';
  const certainty = certain ? 'will' : 'may';
  // What the new object takes over, such as a volume, is not lost with the old one.
  const dataLoss = stays
    ? change.dataLoss
    : change.dataLoss && type.dataLoss?.(forHandlers(type.properties, instance.applied.resolved), keys);
  if (action !== 'release') {
    const irreversible = isOwn
      ? 'the old object is deleted before the new one is made'
      : `the old object is deleted early, to make way for ${whom}`;
    return {
      ...change,
      certainty: change.cause === renewalCause(displacement) ? certainty : change.certainty,
      stepAside: { for: forPath, how: 'delete', certainty, reversible: false },
      deleteFirst: true,
      dataLoss,
      downtime:
        joined(change.downtime, change.action === 'replace' ? 'it is missing until it is made again' : undefined) ||
        undefined,
      irreversible,
    };
  }
  const { downtime } = (type.ordering as Ordering).stepAside as StepAside;
  return {
    ...change,
    dataLoss,
    action: stays ? 'update' : change.action,
    certainty: change.action === 'keep' || (stays && certain) ? certainty : change.certainty,
    stepAside: { for: forPath, how: 'release', certainty, reversible: true },
    downtime: joined(change.downtime, downtime),
  };
}

export function withDisplacements(
  run: StackReader,
  changes: readonly PlannedChange[],
  { byInstance, refusals }: DisplacementPlan,
): readonly PlannedChange[] {
  if (byInstance.size + refusals.size === 0) return changes;
  const idOf = (path: readonly string[], physicalId: string | undefined): string => pathId([...path, physicalId ?? '']);
  const displacements = new Map(
    Array.from(byInstance, ([instance, each]) => [idOf(pathOf(run.tree, instance), instance.physicalId), each]),
  );
  const touched = new Set(
    [...byInstance.keys()].flatMap((instance) =>
      pathOf(run.tree, instance).map((_, depth, path) => pathId(path.slice(0, depth))),
    ),
  );
  return changes.map((change) => {
    const displacement = displacements.get(idOf(change.path, change.physicalId));
    const refusal = refusals.get(pathId(change.path));
    if (refusal) return { ...change, refusal: refusal.message, certainty: refusal.certain ? change.certainty : 'may' };
    if (displacement) return withDisplacement(run, change, displacement);
    return change.action === 'keep' && touched.has(pathId(change.path)) ? { ...change, action: 'update' } : change;
  });
}
