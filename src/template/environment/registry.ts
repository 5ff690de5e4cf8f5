import { isTemplateName } from '../model/file-references.ts';
import type { Hook, Implementation, ResourceDefinition, RestrictedAction } from '../model/model.ts';
import { pythonText } from '../value/python.ts';
import { type MapValue, map, oneOrMany } from '../value/value.ts';
import { GlobSet, type SpendSteps } from './glob-set.ts';

export const HOOKS: readonly Hook[] = [
  'pre-create',
  'post-create',
  'pre-update',
  'post-update',
  'pre-delete',
  'post-delete',
];
export const RESTRICTED_ACTIONS: readonly RestrictedAction[] = ['update', 'replace', 'delete'];

/** The renamings of Heat's default environment. */
export const DEFAULT_ALIASES: ReadonlyMap<string, string> = new Map([
  ['OS::Quantum*', 'OS::Neutron*'],
  ['OS::Metering::Alarm', 'OS::Aodh::Alarm'],
  ...['', 'Combination', 'GnocchiResources', 'GnocchiAggregationByMetrics', 'GnocchiAggregationByResources'].map(
    (kind) => [`OS::Ceilometer::${kind}Alarm`, `OS::Aodh::${kind}Alarm`] as const,
  ),
]);

const NO_ENTRIES = map();
const mapAt = (owner: MapValue, key: string): MapValue => {
  const value = owner.entries.get(key);
  return value?.kind === 'map' ? value : NO_ENTRIES;
};

/** What the mappings say a type may stand for, in the order that Heat tries them: by name, so wildcards come first. */
function targetsOf(type: string, mappings: ReadonlyMap<string, string>, wildcards: readonly string[]): string[] {
  const keys = wildcards.filter((key) => type.startsWith(key.slice(0, -1)) && mappings.get(key) !== type);
  if (mappings.has(type)) keys.push(type);
  return keys.sort().map((key) => {
    const target = mappings.get(key) as string;
    return key.endsWith('*') && target.endsWith('*') ? target.slice(0, -1) + type.slice(key.length - 1) : target;
  });
}

const MAX_MAPPINGS_FOLLOWED = 100;

export type ResourceSettings = Pick<ResourceDefinition, 'hooks' | 'restrictedActions'>;

export const NO_SETTINGS: ResourceSettings = { hooks: [], restrictedActions: [] };

/** An environment's `resource_registry`. */
export class Registry {
  readonly #mappings = new Map<string, string>();
  readonly #wildcards: readonly string[];
  readonly #resources: MapValue;
  readonly #patterns: GlobSet;
  readonly #mappedTo: ReadonlySet<string>;
  readonly #section: MapValue;
  /** Members of a group get the same section, so each is made once. */
  readonly #inherited = new Map<string, MapValue>();

  constructor(section: MapValue) {
    for (const [type, target] of section.entries) if (target.kind === 'string') this.#mappings.set(type, target.value);
    this.#wildcards = [...this.#mappings]
      .filter(([key, to]) => key.endsWith('*') && !isTemplateName(to))
      .map(([key]) => key);
    this.#resources = mapAt(section, 'resources');
    this.#patterns = new GlobSet([...this.#resources.entries.keys()].filter((name) => /[*?[]/.test(name)));
    this.#mappedTo = new Set(this.#mappings.values());
    this.#section = section;
  }

  /** A mapping that leads to no known type is skipped. If none leads to one, the first dead end is returned. */
  resolve(type: string, resource: string, hasType: (name: string) => boolean): Implementation {
    const visited = new Set<string>();
    let deadEnd: string | undefined;
    const follow = (name: string): Implementation | undefined => {
      if (isTemplateName(name)) return { kind: 'template', file: name };
      if (visited.has(name) || visited.size >= MAX_MAPPINGS_FOLLOWED) return undefined;
      visited.add(name);
      const own = mapAt(this.#resources, resource).entries.get(name);
      const targets = [
        ...(own?.kind === 'string' ? [own.value] : []),
        ...targetsOf(name, this.#mappings, this.#wildcards),
        ...targetsOf(name, DEFAULT_ALIASES, ['OS::Quantum*']),
      ];
      for (const target of targets) {
        const found = follow(target);
        if (found) return found;
      }
      if (hasType(name)) return { kind: 'type', name };
      deadEnd ??= name;
      return undefined;
    };
    return follow(type) ?? { kind: 'type', name: deadEnd ?? type };
  }

  /** What the `resources` section says about one resource, by its name or by a pattern. */
  settingsOf(resource: string, spend: SpendSteps): ResourceSettings {
    const entries = this.#entryNames(resource, spend).map((name) => mapAt(this.#resources, name));
    if (entries.length === 0) return NO_SETTINGS;
    const listed = <T extends string>(key: string, valid: readonly T[]): T[] => {
      const given = entries.flatMap((entry) => oneOrMany(entry.entries.get(key)).map(pythonText));
      return valid.filter((name) => given.includes(name));
    };
    return { hooks: listed('hooks', HOOKS), restrictedActions: listed('restricted_actions', RESTRICTED_ACTIONS) };
  }

  /**
   * The `resource_registry` of the stack nested in a resource. The mappings that lead to its own template are left out,
   * so that a template may use the type that it replaces.
   */
  sectionInside(resource: string, childFile: string | undefined): MapValue {
    const names = this.#entryNames(resource);
    const key = JSON.stringify([childFile !== undefined && this.#mappedTo.has(childFile) && childFile, names]);
    const known = this.#inherited.get(key);
    if (known) return known;
    const kept = [...this.#section.entries].filter(([, to]) => to.kind === 'string' && to.value !== childFile);
    const inner = names.flatMap((name) => [...mapAt(this.#resources, name).entries]);
    const resources = map(inner.filter(([, value]) => value.kind === 'map'));
    const section = map(resources.entries.size > 0 ? [...kept, ['resources', resources]] : kept);
    this.#inherited.set(key, section);
    return section;
  }

  #entryNames(resource: string, spend?: SpendSteps): string[] {
    const patterns = this.#patterns.matching(resource, spend);
    return this.#resources.entries.has(resource) ? [...patterns, resource] : patterns;
  }
}

const registries = new WeakMap<MapValue, Registry>();

export function registryOf(section: MapValue): Registry {
  const registry = registries.get(section) ?? new Registry(section);
  registries.set(section, registry);
  return registry;
}
