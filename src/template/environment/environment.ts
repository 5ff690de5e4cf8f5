import { noteChangedLiterals } from '../diagnostics/changed-literal.ts';
import type { Checked } from '../diagnostics/diagnostic.ts';
import { keySpan, member, Report } from '../diagnostics/report.ts';
import { didYouMean } from '../diagnostics/suggest.ts';
import type { Limits } from '../limits.ts';
import type { ParameterDefinition, ResourceDefinition, StackSource, Template } from '../model/model.ts';
import { USE_OF_TYPE } from '../model/parameter-values.ts';
import { mayBeTemplate, readTemplate } from '../model/template.ts';
import { pythonText } from '../value/python.ts';
import type { StringValue } from '../value/value.ts';
import { list, type MapValue, map, markSecret, oneOrMany, type Span, string, type Value } from '../value/value.ts';
import { readEnvironmentFile, readEventSinks, readRegistry, readStrategies } from './environment-file.ts';
import { ParameterMerger } from './merge-parameters.ts';
import { registryOf } from './registry.ts';
import { readPathSection } from './reorganisation.ts';

/** All of a stack's environment files and parameters, merged. */
export interface Environment {
  /** As given, not yet typed. Those that the template hides are marked secret. */
  readonly parameters: ReadonlyMap<string, Value>;
  /** Where the parameters' names were written. */
  readonly parameterSpans?: ReadonlyMap<string, Span | undefined>;
  readonly parameterDefaults: ReadonlyMap<string, Value>;
  /** In the shape of `resource_registry`; templates are named by their keys in `files`. */
  readonly registry: MapValue;
  readonly eventSinks: readonly Value[];
  readonly encryptedParameterNames: readonly string[];
  /** Of a root stack: new paths by old path, and object ids by path. */
  readonly moved?: ReadonlyMap<string, StringValue>;
  readonly imports?: ReadonlyMap<string, StringValue>;
}

type Declarations = ReadonlyMap<string, readonly ParameterDefinition[]>;

/** The parameters of all templates of a source by name, those of the root first. */
function readDeclarations(source: StackSource, root: Template, limits: Limits): Declarations {
  const nested = [...source.files].flatMap(
    ([name, text]) => (mayBeTemplate(text) && readTemplate({ name, text }, limits).value) || [],
  );
  const byName = new Map<string, ParameterDefinition[]>();
  for (const parameter of [root, ...nested].flatMap(({ parameters }) => [...parameters.values()])) {
    const sameName = byName.get(parameter.name) ?? [];
    sameName.push(parameter);
    byName.set(parameter.name, sameName);
  }
  return byName;
}

const MAX_SUGGESTIONS = 20;

/** The source line is left out of these notes, because the key may be the name of a hidden parameter, misspelled. */
function noteUnusedDefaults(
  spans: ReadonlyMap<string, Span | undefined>,
  declared: Declarations,
  report: Report,
): void {
  const unused = [...spans].filter(([name]) => !declared.has(name));
  for (const [index, [name, span]] of unused.entries()) {
    const message = `"${name}" in parameter_defaults has no effect: no template has such a parameter`;
    const help = index < MAX_SUGGESTIONS ? didYouMean(name, declared.keys()) : undefined;
    report.add({ severity: 'note', code: 'unused-default', message, span, help, hideSource: true });
  }
}

/** Merges the environment files in order, and then the parameters that were given directly. */
export function readEnvironment(source: StackSource, template: Template, limits: Limits): Checked<Environment> {
  const report = new Report();
  // Nested templates are read only if an environment needs to know their parameters.
  let declarations: Declarations | undefined;
  const allDeclared = (): Declarations => (declarations ??= readDeclarations(source, template, limits));
  const declared = (name: string): readonly ParameterDefinition[] => allDeclared().get(name) ?? [];
  const merger = new ParameterMerger((name) => (template.parameters.get(name) ?? declared(name)[0])?.type, report);
  const parameters = new Map<string, Value>();
  const parameterSpans = new Map<string, Span | undefined>();
  const parameterDefaults = new Map<string, Value>();
  const defaultSpans = new Map<string, Span | undefined>();
  const registry = new Map<string, Value>();
  const eventSinks: Value[] = [];
  const encrypted = new Set<string>();
  const moved = new Map<string, StringValue>();
  const imports = new Map<string, StringValue>();

  for (const file of source.environments) {
    const sections = readEnvironmentFile(file, limits, report);
    const strategies = readStrategies(sections, report);
    const given = report.section(sections, 'parameters');
    merger.merge(parameters, given, strategies);
    for (const name of given.entries.keys()) parameterSpans.set(name, keySpan(given, name));
    const defaults = report.section(sections, 'parameter_defaults');
    merger.merge(parameterDefaults, defaults, strategies);
    for (const name of defaults.entries.keys()) defaultSpans.set(name, keySpan(defaults, name));
    const mappings = readRegistry(report.section(sections, 'resource_registry'), file.name, source, report);
    if (registry.has('resources') && mappings.entries.has('resources')) {
      const message = 'this "resources" section replaces, as a whole, that of an earlier environment file';
      report.warn('registry-replaced', message, keySpan(mappings, 'resources'));
    }
    for (const [key, value] of mappings.entries) registry.set(key, value);
    for (const sink of readEventSinks(sections, report)) eventSinks.push(sink);
    for (const [from, to] of readPathSection(sections, 'moved', report)) moved.set(from, to);
    for (const [path, id] of readPathSection(sections, 'imports', report)) imports.set(path, id);
    const names = report.expect('list', member(sections, 'encrypted_param_names'), '"encrypted_param_names"');
    for (const name of names?.items ?? []) encrypted.add(pythonText(name));
  }
  for (const [name, value] of source.parameters)
    if (value.kind !== 'null' || !parameters.has(name)) parameters.set(name, value);

  const finish = (values: Map<string, Value>, declarationsOf: typeof declared): void => {
    for (const [name, value] of values) {
      const found = declarationsOf(name);
      const secret = encrypted.has(name) || found.some(({ hidden }) => hidden);
      if (secret) values.set(name, markSecret(value));
      // The same line may give a hidden parameter its value.
      if (found[0]) noteChangedLiterals(value, USE_OF_TYPE[found[0].type], report, { secret, hideSource: true });
    }
  };
  finish(parameters, (name) => [template.parameters.get(name) ?? []].flat());
  finish(parameterDefaults, declared);
  if (defaultSpans.size > 0) noteUnusedDefaults(defaultSpans, allDeclared(), report);
  const encryptedParameterNames = [...encrypted];
  return report.with({
    parameters,
    parameterSpans,
    parameterDefaults,
    registry: map(registry),
    eventSinks,
    encryptedParameterNames,
    moved,
    imports,
  });
}

/** The environment of the stack nested in a resource. */
export function childEnvironment(
  parent: Environment,
  resource: Pick<ResourceDefinition, 'name'>,
  parameters: ReadonlyMap<string, Value>,
  childFile: string | undefined,
): Environment {
  const registry = registryOf(parent.registry).sectionInside(resource.name, childFile);
  const { parameterDefaults, eventSinks } = parent;
  return { parameters, parameterDefaults, registry, eventSinks, encryptedParameterNames: [] };
}

/** In the shape that Heat's API shows. */
export function environmentToValue(environment: Environment): MapValue {
  return map([
    ['parameters', map(environment.parameters)],
    ['parameter_defaults', map(environment.parameterDefaults)],
    ['resource_registry', map([['resources', map()], ...environment.registry.entries])],
    ['encrypted_param_names', list(environment.encryptedParameterNames.map(string))],
    ['event_sinks', list(environment.eventSinks)],
  ]);
}

export function environmentFromValue(value: Value): Environment {
  const at = (key: string): Value | undefined => (value.kind === 'map' ? member(value, key) : undefined);
  const section = (key: string): MapValue => {
    const found = at(key);
    return found?.kind === 'map' ? found : map();
  };
  return {
    parameters: section('parameters').entries,
    parameterDefaults: section('parameter_defaults').entries,
    registry: section('resource_registry'),
    eventSinks: oneOrMany(at('event_sinks')),
    encryptedParameterNames: oneOrMany(at('encrypted_param_names')).map(pythonText),
  };
}
