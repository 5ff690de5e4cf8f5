import { orThrow } from '../../template/diagnostics/diagnostic.ts';
import { type Environment, environmentToValue, readEnvironment } from '../../template/environment/environment.ts';
import { OWN_SECTIONS } from '../../template/environment/reorganisation.ts';
import type { Limits } from '../../template/limits.ts';
import type { SourceFile, StackSource } from '../../template/model/model.ts';
import { readTemplate } from '../../template/model/template.ts';
import { toJsonText } from '../../template/value/json-text.ts';
import { type MapValue, map, type Value } from '../../template/value/value.ts';

/** A source that may lack its template, as that of a PATCH may. */
export type PartialSource = Omit<StackSource, 'template'> & { readonly template?: SourceFile };

export interface PatchOptions {
  readonly limits: Limits;
  /** Parameters that go back to their defaults. */
  readonly cleared?: readonly string[];
  /** Drop a given parameter that the template does not declare, as Heat does. Otherwise it is kept, and refused later. */
  readonly ignoreUndeclared?: boolean;
}

/** Merges at every level, unlike the environment files of one request, where a later `resources` replaces an earlier. */
function mergeRegistries(old: MapValue, added: MapValue): MapValue {
  const entries = new Map(old.entries);
  for (const [key, value] of added.entries) {
    const before = entries.get(key);
    entries.set(key, before?.kind === 'map' && value.kind === 'map' ? mergeRegistries(before, value) : value);
  }
  return map(entries);
}

function mergeEnvironments(old: Environment, added: Environment): Environment {
  const sinks = [...old.eventSinks, ...added.eventSinks].map((sink): [string, Value] => [toJsonText(sink), sink]);
  return {
    parameters: new Map(),
    parameterDefaults: new Map([...old.parameterDefaults, ...added.parameterDefaults]),
    registry: mergeRegistries(old.registry, added.registry),
    eventSinks: [...new Map(sinks).values()],
    encryptedParameterNames: [...new Set([...old.encryptedParameterNames, ...added.encryptedParameterNames])],
  };
}

function mergeLinks(old: StackSource['links'], added: StackSource['links']): StackSource['links'] {
  const links = new Map(old);
  for (const [file, names] of added ?? []) links.set(file, new Map([...(links.get(file) ?? []), ...names]));
  return links;
}

const isEmpty = ({ template, environments, parameters }: PartialSource): boolean =>
  !template && environments.length === 0 && parameters.size === 0;

/**
 * The source after a PATCH or `up --existing`: the stack's own, with what is given laid over it. Every value that is
 * not given again is kept, unless it is cleared or the template no longer declares it. Throws `TemplateError`.
 */
export function patchSource(existing: StackSource, given: PartialSource, options: PatchOptions): StackSource {
  const { limits, cleared = [], ignoreUndeclared = false } = options;
  const files = new Map([...existing.files, ...given.files]);
  const links = mergeLinks(existing.links, given.links);
  // An unchanged source is how `up` recognises an interrupted operation that it can carry on.
  if (isEmpty(given) && cleared.length === 0) return { ...existing, files, links };

  const source = { ...given, template: given.template ?? existing.template, files, links };
  const { value: template } = readTemplate(source.template, limits);
  if (!template) return source;
  const added = orThrow(readEnvironment(source, template, limits));
  const old = readEnvironment(existing, readTemplate(existing.template, limits).value ?? template, limits).value;

  const parameters = new Map([
    ...[...old.parameters].filter(([name]) => template.parameters.has(name) && !cleared.includes(name)),
    ...[...added.parameters].filter(([name]) => template.parameters.has(name) || !ignoreUndeclared),
  ]);
  const own = OWN_SECTIONS.map((name) => [name, map([...(old[name] ?? []), ...(added[name] ?? [])])] as const);
  const sections = [
    ...environmentToValue(mergeEnvironments(old, added)).entries,
    ...own.filter(([, { entries }]) => entries.size > 0),
  ];
  const text = toJsonText(map(sections), { indent: 1 });
  return { ...source, environments: [{ name: 'environment', text }], parameters };
}
