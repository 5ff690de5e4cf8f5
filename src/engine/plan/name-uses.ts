import { LookupError } from '../../openstack/errors.ts';
import type { ResourceType } from '../../provider/resource-type.ts';
import type { BoundStack } from '../../template/model/model.ts';
import type { Constraint } from '../../template/schema/schema.ts';
import { type MapValue, sameValue, string, UNKNOWN, type Value } from '../../template/value/value.ts';
import { forEachString, type Path, resolveNames } from '../source/lookups.ts';
import { spanOf } from '../source/properties.ts';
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

/** The properties with ids for names, and with an unknown for each name that has no object yet. */
export function resolvePlannedNames(subject: ResourcePlan, type: ResourceType, given: MapValue): Promise<MapValue> {
  const { context, resource } = subject;
  const { run } = context.options;
  if (!run) return Promise.resolve(given);
  const at = (path: Path): { subject: string; span: Value['span'] } => ({
    subject: `resources.${resource.name}.properties.${path.join('.')}`,
    span: spanOf(resource, path),
  });
  forEachString(type.properties, given, ({ refersTo, constraints }, name, path) => {
    for (const kind of refersTo ? [refersTo] : cloudKinds(constraints)) recordNameUse(subject, kind, name, at(path));
  });
  return resolveNames(type.properties, given, async (kind, name) => {
    if (run.tree.hasOwnId(name.value)) return name;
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
