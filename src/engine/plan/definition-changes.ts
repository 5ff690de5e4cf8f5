import { isDeepStrictEqual } from 'node:util';
import { CloudError } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type { Json } from '../../runtime/json.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { BoundStack, ResourceDefinition } from '../../template/model/model.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { hasSecret, hasUnknown, list, markSecret, NULL, sameValue, type Value } from '../../template/value/value.ts';
import { liveResources } from '../evaluate/attributes.ts';
import { evaluate } from '../evaluate/expression.ts';
import type { Target } from '../evaluate/target.ts';
import type { Binding } from '../source/parsed-source.ts';
import { displayed } from '../source/properties.ts';
import { decodeChild } from '../state/codec/source.ts';
import type { Instance } from '../state/instance.ts';
import type { Settings } from '../state/stack-state.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import type { Difference } from './plan.ts';
import { type DiffEntry, diffValues } from './value-diff.ts';
import type { StackPlan } from './walk.ts';

// The changes that are not to a resource's properties: policies, metadata, parameters, outputs and settings.

export function difference(
  property: string,
  before: Value | undefined,
  after: Value | undefined,
  diff?: readonly DiffEntry[],
): Difference {
  // When a value becomes secret its old value is masked too, because that may still be in use.
  const old = before && after && hasSecret(after) && !hasSecret(before) ? markSecret(before) : before;
  return {
    property,
    before: old && displayed(old),
    after: after && displayed(after),
    unknown: hasUnknown(after ?? NULL),
    forcesReplacement: false,
    diff: diff ?? diffValues(property, old, after),
  };
}

const isBlank = (value: Value): boolean =>
  value.kind === 'null' ||
  (value.kind === 'list' && value.items.length === 0) ||
  (value.kind === 'map' && value.entries.size === 0);

function ifChanged(property: string, before: Value | undefined, after: Value | undefined): Difference[] {
  const isSame = before && after ? sameValue(before, after) : before === after;
  return isSame ? [] : [difference(property, before, after)];
}

/** Like `ifChanged`, for settings where an empty value means the same as none. */
function ifSet(property: string, before: Value = NULL, after: Value = NULL): Difference[] {
  return ifChanged(property, isBlank(before) ? undefined : before, isBlank(after) ? undefined : after);
}

const ifPlain = (property: string, before: Json | undefined, after: Json | undefined): Difference[] =>
  isDeepStrictEqual(before, after) ? [] : ifSet(property, fromPlain(before), fromPlain(after));

/** The stack's stored template and parameters. `undefined` for a new stack, or if the plan is for that same source. */
export function earlierBinding({ context, node }: StackPlan): Binding | undefined {
  const { run, parsedSource } = context.options;
  return node && run?.parsedSource !== parsedSource ? run?.bindings.find(node) : undefined;
}

/** What changes about a resource that stays or is replaced, apart from its properties. */
export function resourceDefinitionChanges(
  run: StackReader,
  instance: Instance,
  { resource, metadata, updatePolicy }: Target,
  earlier: ResourceDefinition | undefined,
): Difference[] {
  const child = run.tree.childOf(instance)?.definition;
  const sorted = (names: readonly string[]): string[] => names.toSorted();
  return [
    ...ifPlain('type', instance.type, resource.type),
    ...ifPlain('deletion_policy', instance.deletionPolicy, resource.deletionPolicy),
    ...(child ? ifSet('update_policy', decodeChild(child).facade.updatePolicy, updatePolicy) : []),
    ...ifSet('metadata', instance.metadata, metadata),
    ...(earlier
      ? [
          ...ifPlain('depends_on', sorted(earlier.dependsOn), sorted(resource.dependsOn)),
          ...ifPlain('hooks', sorted(earlier.hooks), sorted(resource.hooks)),
          ...ifPlain('restricted_actions', sorted(earlier.restrictedActions), sorted(resource.restrictedActions)),
        ]
      : []),
  ];
}

const namesIn = (...sides: ReadonlyMap<string, unknown>[]): string[] => [
  ...new Set(sides.flatMap((side) => [...side.keys()])),
];

/** Changes to a root stack's parameters, description and event sinks. */
export function inputChanges(before: Binding, after: Binding): Difference[] {
  const [old, wanted] = [before.stack, after.stack];
  return [
    ...namesIn(wanted.parameters, old.parameters).flatMap((name) =>
      ifChanged(`parameters.${name}`, old.parameters.get(name), wanted.parameters.get(name)),
    ),
    ...Array.from(wanted.template.parameters.values()).flatMap(({ name, hidden }) =>
      ifPlain(`parameters.${name}.hidden`, old.template.parameters.get(name)?.hidden ?? hidden, hidden),
    ),
    ...ifPlain('description', old.template.description, wanted.template.description),
    ...ifSet('event_sinks', list(before.environment.eventSinks), list(after.environment.eventSinks)),
  ];
}

export function settingChanges(before: Settings, after: Settings): Difference[] {
  return [
    ...ifPlain('tags', before.tags?.toSorted(), after.tags?.toSorted()),
    ...ifPlain('timeout', before.timeoutMinutes, after.timeoutMinutes),
    ...ifPlain('rollback', before.rollbackOnFailure ?? false, after.rollbackOnFailure ?? false),
  ];
}

/** Changes to the outputs as they are written. */
export function outputDefinitionChanges(before: BoundStack, after: BoundStack): Difference[] {
  return namesIn(after.outputs, before.outputs).flatMap((name) => {
    const [old, wanted] = [before.outputs.get(name), after.outputs.get(name)];
    const described = old && wanted ? ifPlain(`outputs.${name}.description`, old.description, wanted.description) : [];
    return [...ifChanged(`outputs.${name}`, old?.value, wanted?.value), ...described];
  });
}

/**
 * Changes to the values of a root stack's outputs. An output whose expression changes is listed even if its value does
 * not. `planned` has the new values, and `mayChange` says whether anything that an unknown one rests on changes.
 */
export async function outputChanges(
  run: StackReader,
  node: StackNode,
  {
    planned,
    rewritten,
    mayChange,
  }: { planned: ReadonlyMap<string, Value>; rewritten: readonly Difference[]; mayChange: boolean },
): Promise<Difference[]> {
  const resources = liveResources(run, node);
  const { outputs } = resources.bound();
  const current = async (expression: Value): Promise<Value> => {
    try {
      return await evaluate(resources, expression);
    } catch (error) {
      // As in `show`, an output that cannot be worked out is null.
      if ([TemplateError, ResourceFailure, CloudError].some((kind) => error instanceof kind)) return NULL;
      throw error;
    }
  };
  const changes = namesIn(planned, outputs).map(async (name) => {
    const [expression, wanted] = [outputs.get(name)?.value, planned.get(name)];
    if (wanted && hasUnknown(wanted) && !mayChange) return [];
    return ifChanged(`outputs.${name}`, expression && (await current(expression)), wanted);
  });
  const ofValues = (await Promise.all(changes)).flat();
  return [...ofValues, ...rewritten.filter(({ property }) => !ofValues.some((each) => each.property === property))];
}
