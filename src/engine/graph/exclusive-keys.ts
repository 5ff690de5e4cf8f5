import type { LeafType } from '../../provider/resource-type.ts';
import { toJsonText } from '../../template/value/plain.ts';
import { forHandlers, own } from '../source/properties.ts';
import type { TypeRegistry } from '../source/type-registry.ts';
import type { Instance, Properties } from '../state/instance.ts';
import type { Tree } from '../state/tree.ts';

/** The exclusive keys (ports, addresses, attachments) that an object with these properties holds. */
export function keysOf(type: LeafType, { resolved }: Pick<Properties, 'resolved'>): readonly string[] {
  return type.holds?.(forHandlers(type.properties, resolved)) ?? [];
}

const kindOf = (key: string): string | undefined => key.split(':', 1)[0];

/** Whether holding one key keeps an object of this type from having any of the others. */
export function excludes({ clashes }: LeafType, held: string, wanted: readonly string[]): boolean {
  return wanted.some((key) => key === held || (kindOf(key) === kindOf(held) && clashes?.(held, key)));
}

/** Which instance holds which exclusive key, across a tree. */
export class ExclusiveKeyIndex {
  readonly #tree: Tree;
  readonly #types: TypeRegistry;
  #byKey: Map<string, Set<Instance>> | undefined;

  constructor(tree: Tree, types: TypeRegistry) {
    this.#tree = tree;
    this.#types = types;
  }

  note(instance: Instance, keys: readonly string[]): void {
    const byKey = this.#index();
    for (const key of keys) byKey.set(key, (byKey.get(key) ?? new Set<Instance>()).add(instance));
  }

  /** The instances that may still hold any of these keys, each with those that it holds. */
  of(type: LeafType, wanted: readonly string[]): Map<Instance, string[]> {
    const holders = new Map<Instance, string[]>();
    const keys = type.clashes ? [...this.#index().keys()].filter((held) => excludes(type, held, wanted)) : wanted;
    for (const key of keys) {
      for (const instance of this.#index().get(key) ?? []) {
        const letGo = instance.released?.done && instance.released.keys.includes(key);
        if (letGo || instance.ownership === 'external' || !this.#tree.instances.has(instance.id)) continue;
        if (this.#heldBy(instance).includes(key)) holders.set(instance, [...(holders.get(instance) ?? []), key]);
      }
    }
    return holders;
  }

  #heldBy(instance: Instance): string[] {
    const type = this.#types.find(instance.implementation);
    if (type?.kind !== 'leaf' || !type.holds) return [];
    return [instance.applied, ...instance.pendingUpdates].flatMap((properties) => keysOf(type, properties));
  }

  #index(): Map<string, Set<Instance>> {
    if (!this.#byKey) {
      this.#byKey = new Map();
      for (const instance of this.#tree.instances.values()) this.note(instance, this.#heldBy(instance));
    }
    return this.#byKey;
  }
}

/** Whether the object can give these keys up and go on existing. If not, it has to be deleted first. */
export function canRelease(type: LeafType, instance: Instance, keys: readonly string[]): boolean {
  if (!type.release || instance.physicalId === undefined) return false;
  return type.survivesRelease?.(forHandlers(type.properties, instance.applied.resolved), keys) ?? true;
}

/**
 * Whether a dependent must be deleted before this instance can be: it is outgoing anyway, or refers to the instance in
 * a property that cannot be updated.
 */
export function mustDeleteWith(dependent: Instance, instance: Instance, types: TypeRegistry): boolean {
  if (dependent.ownership === 'external' || !dependent.requires.includes(instance.id)) return false;
  const id = instance.physicalId;
  if (id === undefined) return !dependent.current;
  // A replacement with the same natural key has the same id, so nothing that refers to it changes.
  if ((types.of(instance) as LeafType).naturalKey)
    return !dependent.current && !toJsonText(dependent.applied.given).includes(JSON.stringify(id));
  if (!dependent.current) return true;
  const { properties } = types.of(dependent);
  return [...dependent.applied.given.entries].some(
    ([key, value]) =>
      own(properties, key)?.refersTo && !own(properties, key)?.updatable && toJsonText(value).includes(id),
  );
}

/** Whether the instance, or one of its parts, has given up exclusive keys that it would have to acquire again. */
export function hasReleased(tree: Tree, instance: Instance): boolean {
  return instance.released !== undefined || [...tree.partsOf(instance).values()].some(({ released }) => released);
}
