import { templateType } from '../app/model.ts';
import { collectSource } from '../app/source-loader/collect-source.ts';
import type { ResourceType } from '../provider/resource-type.ts';
import { readEnvironment } from '../template/environment/environment.ts';
import type { Limits } from '../template/limits.ts';
import { OPERATOR_PREFIX, type StackSource, type Template } from '../template/model/model.ts';
import { readTemplate } from '../template/model/template.ts';
import { toJsonText } from '../template/value/json-text.ts';
import { map, sameValue, string, type Value } from '../template/value/value.ts';
import { listConfigFolder, orRefuse, SettingsError } from './config-files.ts';

/** The operator's environment folder as plain data, with the templates that it names. */
export interface GlobalFiles {
  /** Types, each with the type or the key of `files` that it stands for. */
  readonly mappings: ReadonlyMap<string, string>;
  readonly parameterDefaults: ReadonlyMap<string, Value>;
  readonly files: StackSource['files'];
  readonly links: NonNullable<StackSource['links']>;
}

const ENVIRONMENT_NAME = `${OPERATOR_PREFIX}environment`;
const NO_TEMPLATE = { name: 'environment_dir', text: 'heat_template_version: 2013-05-23' };

export const isTenantFile = ([name]: readonly [string, unknown]): boolean => !name.startsWith(OPERATOR_PREFIX);

/** Throws `SettingsError`. `warn` is told of each section that has no effect. */
export async function readGlobalFiles(
  folder: string,
  limits: Limits,
  warn: (message: string) => void,
): Promise<GlobalFiles> {
  const environments = await listConfigFolder(folder, 'environment folder');
  const source = orRefuse(await collectSource({ template: NO_TEMPLATE, environments, limits })) as StackSource;
  const empty = readTemplate(NO_TEMPLATE, limits).value as Template;
  const { registry, parameterDefaults, parameters, eventSinks } = orRefuse(readEnvironment(source, empty, limits));
  const unused = {
    parameters: parameters.size,
    event_sinks: eventSinks.length,
    resources: registry.entries.has('resources'),
  };
  for (const [section, isGiven] of Object.entries(unused))
    if (isGiven) warn(`${folder}: "${section}" has no effect in the global environment`);

  const mappings = new Map<string, string>();
  for (const [type, target] of registry.entries) {
    if (target.kind !== 'string') continue;
    const text = source.files.get(target.value);
    if (text !== undefined) orRefuse(readTemplate({ name: target.value, text }, limits));
    else if (!target.value.includes('::'))
      throw new SettingsError(`${folder}: ${type} is mapped to "${target.value}", which cannot be read`);
    mappings.set(type, text === undefined ? target.value : OPERATOR_PREFIX + target.value);
  }
  const renamed = (names: ReadonlyMap<string, string>): Map<string, string> =>
    new Map(Array.from(names, ([written, key]) => [written, OPERATOR_PREFIX + key]));
  const links = [...(source.links ?? [])].filter(([file]) => source.files.has(file));
  return {
    mappings,
    parameterDefaults,
    files: new Map(Array.from(source.files, ([name, text]) => [OPERATOR_PREFIX + name, text])),
    links: new Map(links.map(([file, names]) => [OPERATOR_PREFIX + file, renamed(names)])),
  };
}

/** A source as its tenant gave it. */
export function withoutGlobalFiles(source: StackSource): StackSource {
  return {
    ...source,
    environments: source.environments.filter(({ name }) => name !== ENVIRONMENT_NAME),
    files: new Map([...source.files].filter(isTenantFile)),
    links: new Map([...(source.links ?? [])].filter(isTenantFile)),
  };
}

/**
 * The environment that comes before every stack's own. It is stored with each source, so that an operation runs as it
 * was planned on any server, and a change to the folder reaches a stack only with its next update.
 */
export class GlobalEnvironment {
  readonly #given: GlobalFiles | undefined;
  readonly #limits: Limits;
  #types: ReadonlyMap<string, ResourceType> | undefined;

  constructor(given: GlobalFiles | undefined, limits: Limits) {
    this.#given = given;
    this.#limits = limits;
  }

  addTo(source: StackSource): StackSource {
    const own = withoutGlobalFiles(source);
    if (!this.#given) return own;
    const { mappings, parameterDefaults, files, links } = this.#given;
    const texts = [own.template.text, ...own.files.values(), ...files.values()];
    // A default for a parameter that no template mentions would be reported to the tenant as having no effect.
    const defaults = [...parameterDefaults].filter(([name]) => texts.some((text) => text.includes(name)));
    const registry = map(Array.from(mappings, ([type, target]) => [type, string(target)]));
    const sections = map([
      ['resource_registry', registry],
      ['parameter_defaults', map(defaults)],
    ]);
    const text = toJsonText(sections, { indent: 1 });
    return {
      ...own,
      environments: [{ name: ENVIRONMENT_NAME, text }, ...own.environments],
      files: new Map([...own.files, ...files]),
      links: new Map([...(own.links ?? []), ...links]),
    };
  }

  /** A merged environment in Heat's shape, without the mappings that are the operator's. */
  hideMappings(environment: Value): Value {
    const registry = environment.kind === 'map' ? environment.entries.get('resource_registry') : undefined;
    if (environment.kind !== 'map' || registry?.kind !== 'map') return environment;
    const own = [...registry.entries].filter(
      ([type, target]) => !sameValue(target, string(this.#given?.mappings.get(type) ?? '')),
    );
    return map([...environment.entries, ['resource_registry', map(own)]]);
  }

  /** The types that the operator has written as templates, by name. */
  get types(): ReadonlyMap<string, ResourceType> {
    this.#types ??= new Map(
      [...(this.#given?.mappings ?? [])].flatMap(([type, name]) => {
        const text = this.#given?.files.get(name);
        const template = text === undefined ? undefined : readTemplate({ name, text }, this.#limits).value;
        return template ? [[type, { ...templateType(template, name), type }] as const] : [];
      }),
    );
    return this.#types;
  }
}
