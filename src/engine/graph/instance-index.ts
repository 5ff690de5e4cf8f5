import { objectKey } from '../../provider/ordering.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import { forEachString } from '../source/lookups.ts';
import { forHandlers, own } from '../source/properties.ts';
import type { TypeRegistry } from '../source/type-registry.ts';
import type { Instance, Properties } from '../state/instance.ts';
import type { Tree } from '../state/tree.ts';
import { Declarations, type Declarer } from './declarations.ts';
import { KeyIndex } from './key-index.ts';

/** The declarations and references of a tree's instances, by resolved id. */
export class InstanceIndex {
  readonly declarations: Declarations<Instance>;
  readonly #tree: Tree;
  readonly #types: TypeRegistry;
  readonly #referrers: KeyIndex<Instance>;

  constructor(tree: Tree, types: TypeRegistry) {
    this.#tree = tree;
    this.#types = types;
    const instances = [...tree.instances.values()];
    this.declarations = new Declarations(
      instances,
      (instance) => (this.#isIndexed(instance) ? this.describe(instance) : undefined),
      (id) => {
        const found = tree.byHandle(id);
        return found && this.describe(found);
      },
    );
    this.#referrers = new KeyIndex(instances, (instance) =>
      this.#isIndexed(instance) ? this.#references(instance).flatMap(({ id }) => objectKey(id)) : [],
    );
  }

  /** To be called when an instance has been added, or its id or properties have changed. */
  invalidate(instance: Instance): void {
    this.declarations.invalidate(instance);
    this.#referrers.invalidate(instance);
  }

  leafType(instance: Instance): LeafType | undefined {
    const type = this.#types.find(instance.implementation);
    return type?.kind === 'leaf' ? type : undefined;
  }

  /** By default with every set of properties that the live object may have. */
  describe(
    instance: Instance,
    sets: readonly Properties[] = [instance.applied, ...instance.pendingUpdates],
  ): Declarer | undefined {
    const type = this.leafType(instance);
    if (!type) return undefined;
    const properties = sets.map(({ resolved }) => forHandlers(type.properties, resolved));
    return { type, self: instance.physicalId ?? instance.id, properties };
  }

  keys(declaration: 'holds' | 'provides' | 'needs', instance: Instance, only?: Properties): string[] {
    if (!this.leafType(instance)?.ordering?.[declaration]) return [];
    return this.declarations.keys(declaration, this.describe(instance, only && [only]));
  }

  /** All that is withdrawn when this instance's object is deleted. */
  provisions(instance: Instance): string[] {
    const { naturalKey, borrowsId } = this.leafType(instance) ?? {};
    // An attachment has its volume's id, and a set of routes its router's. Deleting them leaves those objects.
    return [...this.keys('provides', instance), ...(naturalKey || borrowsId ? [] : objectKey(instance.physicalId))];
  }

  /** The other instances that need any of these keys. */
  users(provider: Instance, keys: readonly string[]): Instance[] {
    const found = keys.flatMap((key) => this.declarations.users.matching(key).map(([user]) => user));
    return [...new Set(found)].filter((user) => user !== provider && this.#tree.instances.has(user.id));
  }

  /** The other instances with a property that `refersTo` this one. With `pinned`, only where it cannot be updated. */
  referrers(target: Instance, { pinned = false } = {}): Instance[] {
    const { physicalId } = target;
    if (this.leafType(target)?.borrowsId) return [];
    return objectKey(physicalId)
      .flatMap((key) => this.#referrers.matching(key).map(([referrer]) => referrer))
      .filter((referrer) => referrer !== target && this.#tree.instances.has(referrer.id))
      .filter((referrer) => !pinned || this.#references(referrer).some((to) => to.id === physicalId && !to.updatable));
  }

  /** The instances whose objects the cloud deletes together with this one's. */
  deletedWith(instance: Instance): Instance[] {
    const deletesWith = instance.physicalId && this.leafType(instance)?.ordering?.deletesWith;
    const ids = deletesWith ? deletesWith(this.describe(instance)?.properties[0] ?? {}) : [];
    return ids.flatMap((id) => this.#tree.withHandle(id)).filter(({ ownership }) => ownership !== 'external');
  }

  /** An owner that declares an ordering speaks for its parts, and the stack never changes an external object. */
  #isIndexed(instance: Instance): boolean {
    const owner = instance.owner && this.#tree.above(instance);
    return instance.ownership !== 'external' && !(owner && this.leafType(owner)?.ordering);
  }

  #references(instance: Instance): { id: string; updatable: boolean }[] {
    const schemas = (!instance.owner && this.leafType(instance)?.properties) || {};
    const references: { id: string; updatable: boolean }[] = [];
    for (const { resolved } of [instance.applied, ...instance.pendingUpdates]) {
      forEachString(schemas, resolved, ({ refersTo }, { value: id }, [property]) => {
        if (refersTo) references.push({ id, updatable: own(schemas, String(property))?.updatable === true });
      });
    }
    return references;
  }
}

/** Whether the instance, or one of its parts, has stepped aside and not come back yet. */
export function hasReleased(tree: Tree, instance: Instance): boolean {
  return instance.released !== undefined || [...tree.partsOf(instance).values()].some(({ released }) => released);
}

/** The keys among these that the instance has not released. One that cannot survive a release has them until it is gone. */
export function stillHeld({ released, isDeleting, taintReason }: Instance, keys: readonly string[]): string[] {
  const isReleased = released?.done && !isDeleting && taintReason === undefined;
  return keys.filter((key) => !(isReleased && released.keys.includes(key)));
}
