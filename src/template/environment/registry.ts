import { isTemplateName } from '../model/file-references.ts';
import type { Hook, Implementation, RestrictedAction } from '../model/model.ts';
import { pythonText } from '../value/python.ts';
import { type MapValue, map, oneOrMany } from '../value/value.ts';

export { oneOrMany };

export const HOOKS: readonly Hook[] = [
  'pre-create',
  'post-create',
  'pre-update',
  'post-update',
  'pre-delete',
  'post-delete',
];
export const RESTRICTED_ACTIONS: readonly RestrictedAction[] = ['update', 'replace'];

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

/** A shell pattern: `*`, `?`, `[abc]` and `[!abc]`. It backtracks only to the last star, so its time is never exponential. */
function matchesGlob(pattern: string, name: string): boolean {
  const tokens = pattern.match(/\[!?.[^\]]*\]|./gsu) ?? [];
  const characters = [...name];
  const accepts = (token: string, character: string): boolean => {
    if (token.length < 3) return token === '?' || token === character;
    const negated = token[1] === '!';
    const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
    return ranges.some(([, low = '', high = low]) => low <= character && character <= high) !== negated;
  };
  let [next, star, resume] = [0, -1, 0];
  for (let at = 0; at < characters.length; ) {
    const token = tokens[next];
    if (token === '*') [star, resume] = [next++, at];
    else if (token !== undefined && accepts(token, characters[at] as string)) [next, at] = [next + 1, at + 1];
    else if (star < 0) return false;
    else [next, at] = [star + 1, ++resume];
  }
  return tokens.slice(next).every((token) => token === '*');
}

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

/** An environment's `resource_registry`. */
export class Registry {
  readonly #mappings = new Map<string, string>();
  readonly #wildcards: readonly string[];
  readonly #resources: MapValue;
  readonly #patterns: readonly string[];

  constructor(section: MapValue) {
    for (const [type, target] of section.entries) if (target.kind === 'string') this.#mappings.set(type, target.value);
    this.#wildcards = [...this.#mappings]
      .filter(([key, to]) => key.endsWith('*') && !isTemplateName(to))
      .map(([key]) => key);
    this.#resources = mapAt(section, 'resources');
    this.#patterns = [...this.#resources.entries.keys()].filter((name) => /[*?[]/.test(name));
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

  hooks(resource: string): Hook[] {
    return this.#listed(resource, 'hooks', HOOKS);
  }

  restrictedActions(resource: string): RestrictedAction[] {
    return this.#listed(resource, 'restricted_actions', RESTRICTED_ACTIONS);
  }

  /** The `resources` section that the stack nested in a resource gets. */
  resourcesInside(resource: string): MapValue {
    const entries = this.#entriesFor(resource).flatMap((entry) => [...entry.entries]);
    return map(entries.filter(([, value]) => value.kind === 'map'));
  }

  #entriesFor(resource: string): MapValue[] {
    const names = [...this.#patterns.filter((pattern) => matchesGlob(pattern, resource)), resource];
    return names.map((name) => mapAt(this.#resources, name));
  }

  #listed<T extends string>(resource: string, key: string, valid: readonly T[]): T[] {
    const given = this.#entriesFor(resource).flatMap((entry) => oneOrMany(entry.entries.get(key)).map(pythonText));
    return valid.filter((name) => given.includes(name));
  }
}

const registries = new WeakMap<MapValue, Registry>();

export function registryOf(section: MapValue): Registry {
  const registry = registries.get(section) ?? new Registry(section);
  registries.set(section, registry);
  return registry;
}
