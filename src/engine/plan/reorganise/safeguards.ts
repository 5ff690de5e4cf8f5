import type { Json } from '../../../runtime/json.ts';
import type { Environment } from '../../../template/environment/environment.ts';
import { registryOf } from '../../../template/environment/registry.ts';
import { toJsonText } from '../../../template/value/json-text.ts';
import { toPlain } from '../../../template/value/plain.ts';
import type { MapValue } from '../../../template/value/value.ts';
import { map, NULL } from '../../../template/value/value.ts';
import { pathOf } from '../../graph/planned-tree.ts';
import type { Instance } from '../../state/instance.ts';
import type { ResourcePath } from '../../state/path.ts';
import { pathText } from '../../state/path.ts';
import { describeProtection, isWorthProtecting, protectedWithin, protectorOf } from '../../state/protection.ts';
import type { StackState } from '../../state/stack-state.ts';
import type { Tree } from '../../state/tree.ts';
import type { StackReader } from '../../step/stack-reader.ts';
import type { PlannedChange } from '../plan.ts';
import type { PlanContext } from '../plan-context.ts';
import { instancesAt } from './moves.ts';
import { objectsNamedIn } from './retention.ts';

// Checks of a finished plan. What they find is refused as a whole, before anything changes, through every door.

/** Finds the instance that a change is about. */
export function instanceFinder(tree: Tree): (change: PlannedChange) => Instance | undefined {
  return ({ path, physicalId }) => {
    const named = instancesAt(tree, path).find((instance) => instance.physicalId === physicalId);
    const isAt = (instance: Instance): boolean =>
      !instance.owner && pathText(pathOf(tree, instance)) === pathText(path);
    return physicalId === undefined ? undefined : (named ?? tree.withHandle(physicalId).find(isAt));
  };
}

export const refusedWhole = (change: PlannedChange, refusal: string | undefined): PlannedChange =>
  refusal === undefined || change.refusesPlan ? change : { ...change, refusal, refusesPlan: true };

/** Whether the environment has `restricted_actions: delete` for this resource, or for one that encloses it. */
function restrictsDelete(environment: Environment | undefined, path: ResourcePath): boolean {
  let registry = environment && registryOf(environment.registry);
  return path.some((name) => {
    const isRestricted = registry?.settingsOf(name, () => undefined).restrictedActions.includes('delete');
    registry = registry && registryOf(registry.sectionInside(name, undefined));
    return isRestricted;
  });
}

function harmOf({ action, certainty, dataLoss, membersUnknown }: PlannedChange): string | undefined {
  const modal = certainty === 'will' ? 'would' : 'may';
  if (action === 'delete' || action === 'replace') return `${modal} be ${action}d`;
  if (action === 'update' && membersUnknown) return 'may lose members';
  return dataLoss && `${modal} be wiped (${dataLoss})`;
}

function protectionRefusal(
  tree: Tree,
  change: PlannedChange,
  instance: Instance,
  environment: Environment | undefined,
): string | undefined {
  const harm = harmOf(change);
  if (!harm) return undefined;
  // The members of a nested stack have changes of their own, unless they are not known yet.
  const [member] = change.membersUnknown ? protectedWithin(tree, instance) : [];
  if (member) return `it ${harm}, but ${describeProtection(tree, member)}`;
  const protector =
    protectorOf(tree, instance) ?? (restrictsDelete(environment, change.path) ? 'environment' : undefined);
  if (!protector || !isWorthProtecting(tree, instance)) return undefined;
  return `it ${harm}, but ${describeProtection(tree, instance, protector)}`;
}

function pluginRefusal(
  { tree, services }: StackReader,
  { action }: PlannedChange,
  instance: Instance,
): string | undefined {
  const { implementation } = instance;
  const isDeleted = (action === 'delete' || action === 'replace') && !instance.isRetained && !tree.childOf(instance);
  return isDeleted && !services.types.find(implementation)
    ? `it cannot be deleted, because the type ${implementation} is not loaded: name its plug-in with --plugin`
    : undefined;
}

function departureRefusal({ departures = [] }: StackState, { path, action }: PlannedChange): string | undefined {
  const departure = action === 'create' && departures.find((each) => each.to && pathText(each.path) === pathText(path));
  return departure
    ? `it was moved to ${departure.to}, and would be created again. Remove it from this template, or refer to it with external_id`
    : undefined;
}

/** Marks the changes that protection, a missing plug-in or a move to another stack rules out. */
export function withSafeguards(
  run: StackReader,
  changes: readonly PlannedChange[],
  environment?: Environment,
): PlannedChange[] {
  const { tree } = run;
  const find = instanceFinder(tree);
  return changes.map((change) => {
    if (change.action === 'keep' || change.action === 'forget') return change;
    const instance = find(change);
    const refusal =
      departureRefusal(tree.root.state, change) ??
      (instance && (protectionRefusal(tree, change, instance, environment) ?? pluginRefusal(run, change, instance)));
    return refusedWhole(change, refusal);
  });
}

/** Refuses to delete an object that the new template still gives to another resource, by its id or by its name. */
export function withNamedObjectsKept(
  { planned, options }: PlanContext,
  run: StackReader,
  changes: readonly PlannedChange[],
): readonly PlannedChange[] {
  if (!changes.some(({ action }) => action === 'delete')) return changes;
  const { template, environments, files, parameters } = options.parsedSource.source;
  const texts = [
    template.text,
    ...environments.map(({ text }) => text),
    ...files.values(),
    toJsonText(map(parameters)),
  ];
  const nameOf = (properties: MapValue): Json => toPlain(properties.entries.get('name') ?? NULL);
  const steps = [...planned.steps].filter(({ type }) => type.kind === 'leaf' && !type.local);
  const givenNames = new Set(steps.map(({ properties }) => nameOf(properties)));
  const users = new Map<Instance, ResourcePath>();
  for (const { properties, path, type } of steps) {
    // A container's id is its name, and a new container that takes the name does not use the old one.
    const isNamesake = ({ implementation, physicalId }: Instance): boolean =>
      implementation === type.type && physicalId === nameOf(properties);
    for (const named of objectsNamedIn(run, properties))
      if (planned.isDropped(named) && !isNamesake(named)) users.set(named, path);
  }
  const find = instanceFinder(run.tree);
  return changes.map((change) => {
    const instance = change.action === 'delete' ? find(change) : undefined;
    const user = instance && users.get(instance);
    if (!user) return change;
    const name = nameOf(instance.applied.given);
    const isNamedById = texts.some((text) => text.includes(instance.physicalId as string));
    if (!isNamedById && (name === null || givenNames.has(name))) return change;
    const forget = `"brazier forget ${run.tree.root.state.name} ${pathText(change.path)}" keeps it in the cloud`;
    return {
      ...change,
      refusal: change.refusal ?? `it would be deleted, but ${pathText(user)} still uses it; ${forget}`,
    };
  });
}
