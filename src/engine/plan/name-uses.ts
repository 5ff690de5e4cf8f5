import { LookupError } from '../../openstack/errors.ts';
import type { ResourceType } from '../../provider/resource-type.ts';
import type { BoundStack } from '../../template/model/model.ts';
import type { Constraint } from '../../template/schema/schema.ts';
import { type MapValue, type StringValue, sameValue, string, UNKNOWN, type Value } from '../../template/value/value.ts';
import { type NameHolders, successorNamed } from '../evaluate/name-succession.ts';
import { type PlannedStep, pathId, pathOf } from '../graph/planned-tree.ts';
import { forEachString, type Path, resolveNames } from '../source/lookups.ts';
import { spanOf } from '../source/properties.ts';
import type { PlanContext } from './plan-context.ts';
import type { ResourcePlan, StackPlan } from './walk.ts';

// Names of cloud objects are only recorded here. `preflight` reports the missing ones, because the plan itself may
// create them.

const cloudKinds = (constraints: readonly Constraint[] = []): string[] =>
  constraints.flatMap((one) => (one.kind === 'custom' && one.name.includes('.') ? [one.name] : []));

function recordNameUse(
  { context, path: stackPath }: StackPlan,
  kind: string,
  value: Value,
  where: { subject: string; span: Value['span'] },
): void {
  const { run } = context.options;
  if (!run || value.kind !== 'string' || value.value === '' || run.tree.hasOwnId(value.value)) return;
  context.nameUses.push({ stackPath, kind, name: value.value, secret: value.secret === true, ...where });
}

function hasName({ properties }: PlannedStep, name: string): boolean {
  const given = properties.entries.get('name');
  return given?.kind === 'string' && given.value === name;
}

/** The holders as the resources that have been planned so far will leave them. */
export function plannedNameHolders(context: PlanContext): NameHolders | undefined {
  const { run } = context.options;
  if (!run) return undefined;
  const { tree, services } = run;
  const { planned } = context;
  return {
    tree,
    exists: (kind, id) => run.lookups.exists(services.cloud, kind, id),
    givesUp(instance, name) {
      const step = planned.at(pathOf(tree, instance));
      return planned.isDropped(instance) || (step?.instance === instance && !hasName(step, name));
    },
    successorOf({ implementation }, name) {
      const step = [...planned.steps].find((each) => each.type.type === implementation && hasName(each, name));
      if (!step) return undefined;
      const { action, instance, certain, path } = step;
      if (instance?.physicalId && (action === 'keep' || action === 'update')) return string(instance.physicalId);
      return { kind: 'unknown', idOf: pathId(path), fresh: certain || undefined };
    },
  };
}

/** The properties with ids for names, and with an unknown for each name that has no object yet. */
export function resolvePlannedNames(subject: ResourcePlan, type: ResourceType, given: MapValue): Promise<MapValue> {
  const { context, resource } = subject;
  const { run } = context.options;
  const holders = plannedNameHolders(context);
  if (!run || !holders) return Promise.resolve(given);
  const at = (path: Path): { subject: string; span: Value['span'] } => ({
    subject: `resources.${resource.name}.properties.${path.join('.')}`,
    span: spanOf(resource, path),
  });
  const isOwnName = ({ value }: StringValue): boolean => run.tree.withObjectName(value).length > 0;
  forEachString(type.properties, given, ({ refersTo, constraints }, name, path) => {
    if (refersTo && isOwnName(name)) return;
    for (const kind of refersTo ? [refersTo] : cloudKinds(constraints)) recordNameUse(subject, kind, name, at(path));
  });
  return resolveNames(type.properties, given, async (kind, name, path, isKept) => {
    if (run.tree.hasOwnId(name.value)) return name;
    if (isOwnName(name)) {
      const successor = await successorNamed(holders, kind, name.value);
      if (successor) return successor.kind === 'string' ? { ...name, ...successor } : successor;
      if (!isKept) recordNameUse(subject, kind, name, at(path));
    }
    if (isKept) return name;
    try {
      return {
        ...name,
        ...string(await (context.options.lookups ?? run.lookups).find(run.services.cloud, kind, name.value)),
      };
    } catch (error) {
      if (error instanceof LookupError) return UNKNOWN;
      throw error;
    }
  });
}

/** A value that the stack already has is not checked again: its object may have been retired since. */
export function recordParameterNames(
  stackPlan: StackPlan,
  { template, parameters }: BoundStack,
  earlier: () => BoundStack | undefined,
): void {
  for (const { name, constraints, span } of template.parameters.values()) {
    const value = parameters.get(name) ?? UNKNOWN;
    for (const kind of cloudKinds(constraints)) {
      if (sameValue(value, earlier()?.parameters.get(name) ?? UNKNOWN)) continue;
      const where = { subject: `Parameter '${name}' is invalid`, span };
      for (const item of value.kind === 'list' ? value.items : [value])
        recordNameUse(stackPlan, kind, { ...item, secret: value.secret }, where);
    }
  }
}
