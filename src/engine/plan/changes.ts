import type { ResourceType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { hasSecret, hasUnknown, type MapValue, markSecret, NULL, sameValue } from '../../template/value/value.ts';
import { storedGraph } from '../apply/destroy.ts';
import { hasReleased } from '../apply/key-transfer.ts';
import { canRelease, excludes, keysOf } from '../graph/exclusive-keys.ts';
import { inOrder } from '../graph/graph.ts';
import { displayed, forHandlers } from '../source/properties.ts';
import { type Instance, isKept, mayExist } from '../state/instance.ts';
import type { Run } from '../step/run.ts';
import { type Comparison, refusalOf } from './decide.ts';
import type { Difference, PlannedChange } from './plan.ts';

// How decisions are told to the user.

export function creation(path: readonly string[], resource: ResourceDefinition, given: MapValue): PlannedChange {
  const { type, dependsOn, span, uncertain } = resource;
  const properties = displayed(given) as JsonObject;
  const certainty = uncertain ? 'may' : 'will';
  return { path, type, action: 'create', certainty, nested: false, differences: [], dependsOn, properties, span };
}

function differencesOf({ instance, after, changed, forcing }: Comparison): Difference[] {
  return Array.from(changed, (property) => {
    const wanted = after.given.entries.get(property);
    // Where the template has not changed, it is the live object that is somewhere else.
    const candidates = [instance.applied.given, ...instance.attempts.map(({ resolved }) => resolved).reverse()];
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

/** What is lost for good with this instance's object. */
function lossOf(run: Run, instance: Instance): string | undefined {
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

/** Fills a creation in with what is to become of the instance that is there. */
export function alteration(
  run: Run,
  created: PlannedChange,
  { resource, type }: { resource: ResourceDefinition; type: ResourceType },
  comparison: Comparison,
): PlannedChange {
  const { instance, action, assessment, cause, certain } = comparison;
  if (action === 'replace' && !mayExist(instance)) return { ...created, cause };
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
  const returning = (!instance.current || hasReleased({ run, instance })) && {
    action: 'update' as const,
    certainty: 'will' as const,
  };
  return { ...change, dataLoss, downtime, irreversible, ...returning };
}

/** What becomes of the members of an instance that goes. */
export function removalsInside(run: Run, instance: Instance, forget = isKept(instance)): PlannedChange[] {
  return removals(run, run.tree.childOf(instance)?.instances() ?? [], forget);
}

/** These instances going, dependents first. Those that never had an object are left out. */
export function removals(run: Run, instances: readonly Instance[], forget = false): PlannedChange[] {
  const graph = storedGraph(instances);
  return inOrder(graph)
    .reverse()
    .filter(mayExist)
    .flatMap((instance) => {
      const kept = forget || isKept(instance);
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
