import type { LeafType, ResourceType } from '../../provider/resource-type.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { type Checked, orThrow } from '../../template/diagnostics/diagnostic.ts';
import type { Limits } from '../../template/limits.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { type MapValue, map, NULL, string, type Value } from '../../template/value/value.ts';
import { inheritedEnvironmentOf, withInheritedDigest } from '../source/inherited-environment.ts';
import { resolveNames } from '../source/lookups.ts';
import { type Binding, type ParsedSource, required } from '../source/parsed-source.ts';
import { brokenRules, checkedProperties, forHandlers, own } from '../source/properties.ts';
import type { Instance, Properties } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { lookUp } from '../step/look-up.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Waiter } from '../step/waiter.ts';
import { liveResources } from './attributes.ts';
import { checkedPolicy } from './expand.ts';
import { evaluate } from './expression.ts';
import {
  liveNameHolders,
  type NameHolders,
  type PassedName,
  passedNamesOf,
  successorNamed,
} from './name-succession.ts';

export const RESTORED = 'it is restored from a snapshot';

/** The copy that a restore has for a resource, if any. */
export function copyFor(restoration: JsonObject | undefined, path: readonly string[]): JsonObject | undefined {
  return restoration && (own(restoration, JSON.stringify(path)) as JsonObject | undefined);
}

/** The property changes that bring a snapshot's copy back. `undefined` removes a property. */
export function restoredProperties(
  copy: JsonObject,
  type: LeafType,
  { resolved }: Properties,
): Map<string, Json | undefined> {
  return new Map(
    Object.entries(type.snapshots?.restoredProperties?.(copy, forHandlers(type.properties, resolved)) ?? {}),
  );
}

/** `given` stays as it is, so that the next update sees no difference. */
export function withRestored(properties: Properties, changes: ReadonlyMap<string, Json | undefined>): Properties {
  if (changes.size === 0) return properties;
  const entries = new Map(properties.resolved.entries);
  for (const [key, value] of changes) {
    if (value === undefined) entries.delete(key);
    else entries.set(key, fromPlain(value));
  }
  return { given: properties.given, resolved: map(entries) };
}

/** How a restore brings the resource's copy back, if it has one. */
function restoreOf(type: ResourceType, copy: JsonObject | undefined): Pick<Target, 'renew' | 'restoreInPlace'> {
  if (!copy || type.kind !== 'leaf' || !type.snapshots?.restoredProperties) return {};
  return type.snapshots.restoresInPlace?.(copy) ? { restoreInPlace: copy } : { renew: RESTORED };
}

/** A resource's entry in abandon data. */
export function adoptionFor(adoption: JsonObject | undefined, path: readonly string[]): JsonObject | undefined {
  let entry = adoption;
  for (const name of path) {
    const inner = isJsonObject(entry?.resources) ? own(entry.resources, name) : undefined;
    entry = isJsonObject(inner) ? inner : undefined;
  }
  return entry;
}

/** What a resource should be. In a plan, parts of it may not be known yet. */
export interface Target {
  readonly resource: ResourceDefinition;
  readonly type: ResourceType;
  readonly given: MapValue;
  readonly metadata: Value;
  readonly updatePolicy: Value;
  /** Turns the names among these properties into ids. */
  resolve(properties: MapValue): Promise<MapValue>;
  /** The names that must be looked up again for this instance, although the template has not changed them. */
  passedNames?(instance: Instance): Promise<readonly PassedName[]>;
  /** Why the resource must be replaced, whatever its properties. */
  readonly renew?: string;
  /** The snapshot's copy that an update of the object is to bring back. */
  readonly restoreInPlace?: JsonObject;
}

/** The stack that a target is built in. Plans and operations differ only in how they evaluate and resolve. */
export interface TargetScope {
  readonly parsedSource: ParsedSource | undefined;
  readonly binding: Binding;
  readonly path: readonly string[];
  readonly limits: Limits;
  readonly restoration: JsonObject | undefined;
  /** `unused` says that the value is never applied, so that faults in it do not matter. */
  evaluate(expression: Value, unused: boolean): Promise<Value>;
  resolve(properties: MapValue): Promise<MapValue>;
  /** Absent if there is no stack. */
  readonly nameHolders: NameHolders | undefined;
}

/** Evaluates and checks one resource's definition. This is the only way from source to target. */
export async function buildTarget(
  scope: TargetScope,
  resource: ResourceDefinition,
  type: ResourceType,
): Promise<Checked<Target>> {
  const { parsedSource, binding, path, limits, restoration, resolve, nameHolders } = scope;
  // An external resource's properties are never applied, so they need not be complete.
  const unused = type.acceptsAnything === true || resource.externalId !== undefined;
  const evaluated = await scope.evaluate(resource.properties, unused);
  const metadata = await scope.evaluate(resource.metadata, false);
  const updatePolicy = await scope.evaluate(resource.updatePolicy, false);
  const checked = checkedProperties(type, resource, evaluated, limits);
  const diagnostics = [...checkedPolicy(type, resource, updatePolicy, limits).diagnostics];
  if (!unused) diagnostics.push(...checked.diagnostics, ...brokenRules(type, resource, evaluated, checked.value));
  const given = withInheritedDigest(type, checked.value, () =>
    inheritedEnvironmentOf(parsedSource, binding, resource.name),
  );
  const restore = restoreOf(type, copyFor(restoration, [...path, resource.name]));
  const passedNames = nameHolders && ((user: Instance) => passedNamesOf(nameHolders, type.properties, user));
  return { value: { resource, type, given, metadata, updatePolicy, resolve, passedNames, ...restore }, diagnostics };
}

/** A resource's target in an operation, once all that it depends on is done. Throws `TemplateError`. */
export async function liveTarget(
  run: StackReader,
  node: StackNode,
  resource: ResourceDefinition,
  restoration: JsonObject | undefined,
): Promise<Target> {
  const { parsedSource, services, tree } = run;
  const type = required((parsedSource as ParsedSource).typeOf(resource));
  const resources = liveResources(run, node);
  const waiter = (): Waiter => new Waiter(run, run.scopeOf(node));
  const nameHolders = liveNameHolders(tree, (kind, id) =>
    waiter().watchShared(run.sharedRequests.describe, run.lookups.exists(services.cloud, kind, id)),
  );
  const scope: TargetScope = {
    nameHolders,
    parsedSource,
    binding: run.bindings.get(node),
    path: node.state.path,
    limits: services.limits,
    restoration,
    evaluate: async (expression, unused) =>
      unused && type.acceptsAnything ? NULL : evaluate(resources, expression, unused ? () => undefined : undefined),
    resolve: (properties) =>
      resolveNames(type.properties, properties, async (kind, name, _path, isKept) => {
        if (tree.hasOwnId(name.value)) return name;
        const successor = await successorNamed(nameHolders, kind, name.value);
        if (!successor && isKept) return name;
        return { ...name, ...(successor ?? string(await lookUp(run, waiter(), kind, name.value))) };
      }),
  };
  return orThrow(await buildTarget(scope, resource, type));
}
