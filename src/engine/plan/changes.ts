import type { ResourceType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import {
  hasSecret,
  hasUnknown,
  type MapValue,
  markSecret,
  NULL,
  sameValue,
  type Value,
} from '../../template/value/value.ts';
import type { Target } from '../evaluate/target.ts';
import { inOrder, storedGraph } from '../graph/graph.ts';
import { hasReleased } from '../graph/instance-index.ts';
import { displayed, forHandlers, own } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { type Comparison, refusalOf } from './decide.ts';
import { difference, resourceDefinitionChanges } from './definition-changes.ts';
import type { Difference, PlannedChange } from './plan.ts';
import { asExpected, diffProperty } from './property-diff.ts';
import { exactTextsOf } from './value-diff.ts';

// Turns decisions into the `PlannedChange` records that users see.

export function creation(path: readonly string[], resource: ResourceDefinition, given: MapValue): PlannedChange {
  const { type, dependsOn, span, uncertain } = resource;
  const properties = displayed(given) as JsonObject;
  const certainty = uncertain ? 'may' : 'will';
  const exactProperties = exactTextsOf(given);
  return {
    path,
    type,
    action: 'create',
    certainty,
    nested: false,
    differences: [],
    dependsOn,
    properties,
    exactProperties,
    span,
  };
}

function differencesOf(run: StackReader, type: ResourceType, comparison: Comparison): Promise<Difference[]> {
  const { instance, after, changed, forcing } = comparison;
  const { applied, pendingUpdates } = instance;
  const of = (properties: MapValue, property: string): Value | undefined => properties.entries.get(property);
  const differences = Array.from(changed, async (property) => {
    const wanted = of(after.given, property);
    // If the template has not changed this property, the old value to show is the live one that drift recorded.
    const candidates = [applied.given, ...pendingUpdates.map(({ resolved }) => resolved).reverse()];
    const was = candidates.map((each) => of(each, property)).find((one) => !sameValue(one ?? NULL, wanted ?? NULL));

    // The diff compares ids, so that another spelling of one object is no change. A name that has no object yet has none.
    const resolved = of(after.resolved, property);
    const hasIds = after.resolved !== after.given || comparison.action !== 'replace' || forcing.length > 0;
    const byId = hasIds && (!hasUnknown(resolved ?? NULL) || hasUnknown(wanted ?? NULL));
    const [side, to] = byId ? (['resolved', resolved] as const) : (['given', wanted] as const);
    const old = [applied, ...pendingUpdates.toReversed()].find(
      (each) => !sameValue(of(each[side], property) ?? NULL, to ?? NULL),
    );
    let from = old && of(old[side], property);
    const isDrift = old && old !== applied && sameValue(old.given, applied.given);
    if (from && to && isDrift) from = asExpected(from, to, own(type.properties, property));
    if (from && to && hasSecret(to) && !hasSecret(from)) from = markSecret(from);
    const change = { schemas: type.properties, property, before: from, after: to, known: [applied, after] };
    return {
      ...difference(property, was, wanted, await diffProperty(run, change)),
      forcesReplacement: forcing.includes(property),
    };
  });
  return Promise.all(differences);
}

/** The data that deleting this instance's object destroys, if any. */
function lossOf(run: StackReader, instance: Instance): string | undefined {
  const type = run.services.types.find(instance.implementation);
  if (
    type?.kind !== 'leaf' ||
    instance.phase !== 'ready' ||
    instance.gone ||
    instance.isRetained ||
    instance.deletionPolicy !== 'Delete'
  )
    return undefined;
  return type.dataLoss?.(forHandlers(type.properties, instance.applied.resolved), []);
}

/** Completes the change for a resource that has an instance already. `created` is the change as if it had none. */
export async function alteration(
  run: StackReader,
  created: PlannedChange,
  target: Target,
  comparison: Comparison,
  earlier: ResourceDefinition | undefined,
): Promise<PlannedChange> {
  const { resource, type } = target;
  const { instance, action, assessment, cause, certain } = comparison;
  if (action === 'replace' && !instance.mayExist) return { ...created, cause };
  if (instance.isPlaceholder && action !== 'replace') return created;
  const differences = comparison.changed.size > 0 ? await differencesOf(run, type, comparison) : [];
  // A changed property that refers to another resource explains a changed dependency.
  const redefined = resourceDefinitionChanges(run, instance, target, earlier).filter(
    ({ property }) => property !== 'depends_on' || differences.length === 0,
  );
  const change = Object.assign({}, created, {
    action,
    cause,
    certainty: certain ? ('will' as const) : ('may' as const),
    physicalId: instance.physicalId,
    differences,
    definitionChanges: redefined.length > 0 ? redefined : undefined,
    refusal: refusalOf(comparison, resource),
  });
  if (action === 'replace') {
    return {
      ...change,
      dataLoss: lossOf(run, instance),
      unfinished: instance.phase !== 'ready' || undefined,
    };
  }
  if (instance.phase === 'creating' && type.kind === 'leaf') return { ...change, action: 'create', certainty: 'will' };
  const { dataLoss, downtime, irreversible } = assessment;
  const returning = (!instance.current || hasReleased(run.tree, instance) || instance.mayBeSuspended) && {
    action: 'update' as const,
    certainty: 'will' as const,
  };
  return Object.assign(change, { dataLoss, downtime, irreversible }, returning);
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
