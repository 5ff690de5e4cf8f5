import type { ResourceType } from '../../provider/resource-type.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { isError, orThrow, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { type MapValue, NULL, string } from '../../template/value/value.ts';
import type { Target } from '../plan/decide.ts';
import { inheritedEnvironmentOf, withInheritedDigest } from '../source/inherited-environment.ts';
import { resolveNames } from '../source/lookups.ts';
import { type ParsedSource, required } from '../source/parsed-source.ts';
import { brokenRules, checkedProperties, own } from '../source/properties.ts';
import type { StackNode } from '../state/tree.ts';
import type { Run } from '../step/run.ts';
import { liveResources } from './attributes.ts';
import { evaluate } from './expression.ts';

/** The copy that a restore has for a resource, if any. */
export function copyFor(restoration: JsonObject | undefined, path: readonly string[]): JsonObject | undefined {
  return restoration && (own(restoration, JSON.stringify(path)) as JsonObject | undefined);
}

/** Why a restore makes the resource anew, if it does. */
export function renewalOf(
  type: ResourceType,
  restoration: JsonObject | undefined,
  path: readonly string[],
): string | undefined {
  return (
    (type.kind === 'leaf' && type.fromSnapshot && copyFor(restoration, path) && 'it is restored from a snapshot') ||
    undefined
  );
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

/** What a resource should be, now that all it depends on is done. */
export async function targetOf(run: Run, node: StackNode, resource: ResourceDefinition): Promise<Target> {
  const type = required((run.parsedSource as ParsedSource).typeOf(resource));
  const resources = liveResources(run, node);
  const evaluated = type.acceptsAnything ? NULL : await evaluate(resources, resource.properties);
  const metadata = await evaluate(resources, resource.metadata);
  const checked = checkedProperties(type, resource, evaluated, run.services.limits);
  // An external resource's properties are never applied, so they need not be complete.
  const given = resource.externalId === undefined ? orThrow(checked) : checked.value;
  const problems = resource.externalId === undefined ? brokenRules(type, resource, evaluated, given) : [];
  if (problems.some(isError)) throw new TemplateError(problems);

  const resolve = (properties: MapValue): Promise<MapValue> =>
    resolveNames(type.properties, properties, async (kind, name) =>
      run.tree.hasOwnId(name.value)
        ? name
        : { ...name, ...string(await run.lookups.find(run.services.cloud, kind, name.value)) },
    );
  const renew = renewalOf(type, run.restoration, [...node.state.path, resource.name]);
  const whole = withInheritedDigest(type, given, () =>
    inheritedEnvironmentOf(run.parsedSource, run.binding(node), resource.name),
  );
  return { resource, type, given: whole, metadata, resolve, renew };
}
