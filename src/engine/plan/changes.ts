import type { ResourceType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { hasSecret, hasUnknown, type MapValue, markSecret, NULL, sameValue } from '../../template/value/value.ts';
import { canRelease, excludes, hasReleased, keysOf } from '../graph/exclusive-keys.ts';
import { inOrder, storedGraph } from '../graph/graph.ts';
import { displayed, forHandlers } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { type Comparison, refusalOf } from './decide.ts';
import type { Difference, PlannedChange } from './plan.ts';

// Turns decisions into the `PlannedChange` records that users see.

export function creation(path: readonly string[], resource: ResourceDefinition, given: MapValue): PlannedChange {
  const { type, dependsOn, span, uncertain } = resource;
  const properties = displayed(given) as JsonObject;
  const certainty = uncertain ? 'may' : 'will';
  return { path, type, action: 'create', certainty, nested: false, differences: [], dependsOn, properties, span };
}

function differencesOf({ instance, after, changed, forcing }: Comparison): Difference[] {
  return Array.from(changed, (property) => {
    const wanted = after.given.entries.get(property);
    // If the template has not changed this property, the old value to show is the live one that drift recorded.
    const candidates = [instance.applied.given, ...instance.pendingUpdates.map(({ resolved }) => resolved).reverse()];
    const was = candidates
      .map(({ entries }) => entries.get(property))
      .find((one) => !sameValue(one ?? NULL, wanted ?? NULL));
    const secret = was && wanted && hasSecret(wanted) && !hasSecret(was);
    return {
      property,
      before: was && displayed(secret ? markSecret(was) : was),
      after: wanted && displayed(wanted),
      unknown: hasUnknown(wanted ?? NULL),
      forcesReplacement: forcing.includes(property),
    };
  });
}

/** The data that deleting this instance's object destroys, if any. */
function lossOf(run: StackReader, instance: Instance): string | undefined {
  const type = run.services.types.find(instance.implementation);
  if (type?.kind !== 'leaf' || instance.phase !== 'ready' || instance.gone || instance.deletionPolicy !== 'Delete')
    return undefined;
  return type.dataLoss?.(forHandlers(type.properties, instance.applied.resolved));
}

function mustGoFirst(type: ResourceType, { instance, after }: Comparison): boolean {
  if (type.kind !== 'leaf' || instance.implementation !== type.type) return false;
  const wanted = keysOf(type, after);
  const contested = keysOf(type, instance.applied).filter((held) => excludes(type, held, wanted));
  return contested.length > 0 && !canRelease(type, instance, contested);
}

/** Completes the change for a resource that has an instance already. `created` is the change as if it had none. */
export function alteration(
  run: StackReader,
  created: PlannedChange,
  { resource, type }: { resource: ResourceDefinition; type: ResourceType },
  comparison: Comparison,
): PlannedChange {
  const { instance, action, assessment, cause, certain } = comparison;
  if (action === 'replace' && !instance.mayExist) return { ...created, cause };
  const change = {
    ...created,
    action,
    cause,
    certainty: certain ? ('will' as const) : ('may' as const),
    physicalId: instance.physicalId,
    differences: differencesOf(comparison),
    refusal: refusalOf(comparison, resource),
  };
  if (action === 'replace') {
    const deleteFirst = mustGoFirst(type, comparison) || undefined;
    const irreversible = deleteFirst && 'the old object is deleted before the new one is made';
    return {
      ...change,
      deleteFirst,
      irreversible,
      dataLoss: lossOf(run, instance),
      unfinished: instance.phase !== 'ready' || undefined,
    };
  }
  if (instance.phase === 'creating' && type.kind === 'leaf') return { ...change, action: 'create', certainty: 'will' };
  const { dataLoss, downtime, irreversible } = assessment;
  const returning = (!instance.current || hasReleased(run.tree, instance)) && {
    action: 'update' as const,
    certainty: 'will' as const,
  };
  return { ...change, dataLoss, downtime, irreversible, ...returning };
}

/** The changes for the members of a nested stack that is deleted or replaced. */
export function removalsInside(run: StackReader, instance: Instance, forget = instance.isRetained): PlannedChange[] {
  return removals(run, run.tree.childOf(instance)?.instances() ?? [], forget);
}

/** The changes that remove these instances, dependents first. Instances that never had an object are left out. */
export function removals(run: StackReader, instances: readonly Instance[], forget = false): PlannedChange[] {
  const graph = storedGraph(instances);
  return inOrder(graph)
    .reverse()
    .filter(({ mayExist }) => mayExist)
    .flatMap((instance) => {
      const kept = forget || instance.isRetained;
      const change: PlannedChange = {
        path: [...run.tree.stackOf(instance).state.path, instance.name],
        type: instance.type,
        action: kept ? 'forget' : 'delete',
        certainty: 'will',
        nested: run.tree.childOf(instance) !== undefined,
        physicalId: instance.physicalId,
        differences: [],
        dataLoss: kept ? undefined : lossOf(run, instance),
        unfinished: instance.phase === 'creating' || undefined,
        dependsOn: (graph.get(instance) ?? []).map(({ name }) => name),
        properties: displayed(instance.applied.given) as JsonObject,
      };
      return [change, ...removalsInside(run, instance, kept)];
    });
}
