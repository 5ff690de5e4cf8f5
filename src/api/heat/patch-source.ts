import { orThrow } from '../../template/diagnostics/diagnostic.ts';
import { type Environment, environmentToValue, readEnvironment } from '../../template/environment/environment.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackSource, Template } from '../../template/model/model.ts';
import { readTemplate } from '../../template/model/template.ts';
import { toJsonText } from '../../template/value/json-text.ts';
import { type MapValue, map, type Value } from '../../template/value/value.ts';
import { type PartialSource, textOf } from './source-request.ts';

/** Unlike between the environment files of one request, what a later request leaves out of the registry stays. */
function overlay(old: MapValue, added: MapValue): MapValue {
  const entries = new Map(old.entries);
  for (const [key, value] of added.entries) {
    const before = entries.get(key);
    entries.set(key, before?.kind === 'map' && value.kind === 'map' ? overlay(before, value) : value);
  }
  return map(entries);
}

function merge(old: Environment, added: Environment): Environment {
  const sinks = [...old.eventSinks, ...added.eventSinks].map((sink): [string, Value] => [toJsonText(sink), sink]);
  return {
    parameters: new Map(),
    parameterDefaults: new Map([...old.parameterDefaults, ...added.parameterDefaults]),
    registry: overlay(old.registry, added.registry),
    eventSinks: [...new Map(sinks).values()],
    encryptedParameterNames: [...new Set([...old.encryptedParameterNames, ...added.encryptedParameterNames])],
  };
}

/**
 * The source after a PATCH: the stack's own, with the request's laid over it. Parameters that are cleared, or that the
 * template no longer declares, are dropped.
 */
export function patchSource(
  existing: StackSource,
  given: PartialSource,
  cleared: readonly string[],
  limits: Limits,
): StackSource {
  const source = { ...given, template: given.template ?? existing.template, links: existing.links };
  const { value: template } = readTemplate(source.template, limits);
  if (!template) return source;
  const added = orThrow(readEnvironment(source, template, limits));
  const former = readTemplate(existing.template, limits).value as Template;
  const old = readEnvironment(existing, former, limits).value;

  const retained = [...old.parameters].filter(([name]) => !cleared.includes(name));
  const parameters = [...retained, ...added.parameters].filter(([name]) => template.parameters.has(name));
  const environment = { name: 'environment', text: textOf(environmentToValue(merge(old, added))) };
  return { ...source, environments: [environment], parameters: new Map(parameters) };
}
