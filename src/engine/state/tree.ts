import type { JsonObject } from '../../runtime/json.ts';
import type { DocumentRecord, InstanceRecord, Store } from '../../store/contracts/store.ts';
import { fromInstanceRecord, type Instance } from './instance.ts';
import type { Journal } from './journal.ts';
import { fromStackRecord, type StackState } from './stack-state.ts';

const CHILD_DEFINITION = 'child-definition';
export const UNCERTAIN = 'uncertain-create';

/** A create that was sent and never answered, and may yet land. */
export interface UncertainCreate {
  readonly instance: InstanceRecord;
  /** When to stop looking for it. */
  readonly until: number;
  /** The object that the instance came to use, which is no duplicate even after the stack has let go of it. */
  readonly keep?: string;
}

/** One stack of a tree, with its instances. */
export class StackNode {
  readonly state: StackState;
  readonly parent: StackNode | undefined;
  /** By name, oldest first. Parts are not here. */
  readonly named = new Map<string, Instance[]>();
  /** What a nested stack was last asked to be, encoded. */
  definition: JsonObject | undefined;

  constructor(state: StackState, parent: StackNode | undefined) {
    this.state = state;
    this.parent = parent;
  }

  current(name: string): Instance | undefined {
    return this.named.get(name)?.find(({ current }) => current);
  }

  /** The members of a group that the running batch of a rolling update leaves alone. */
  held(): ReadonlySet<string> {
    return new Set(this.definition?.held as string[] | undefined);
  }

  instances(): Instance[] {
    return [...this.named.values()].flat();
  }
}

/** A root stack and all below it, in memory. Changes reach the store through the journal. */
export class Tree {
  readonly root: StackNode;
  readonly journal: Journal;
  readonly stacks = new Map<string, StackNode>();
  readonly instances = new Map<string, Instance>();
  /** By marker. */
  readonly uncertain = new Map<string, UncertainCreate>();
  readonly #parts = new Map<string, Map<string, Instance>>();
  readonly #byHandle = new Map<string, Set<Instance>>();

  constructor(root: StackState, journal: Journal) {
    this.root = new StackNode(root, undefined);
    this.journal = journal;
    this.stacks.set(root.id, this.root);
  }

  static async load(store: Store, root: StackState, journal: Journal): Promise<Tree> {
    const tree = new Tree(root, journal);
    // Instances are read first: a reader that holds no claim then finds the stack of every one of them.
    const records = await store.listInstances({ rootId: root.id });
    const nested = (await store.listStacks({ rootId: root.id, includeNested: true }))
      .filter(({ id }) => id !== root.id)
      .map(fromStackRecord)
      .sort((a, b) => a.path.length - b.path.length);
    for (const state of nested) {
      const parent = tree.stacks.get(state.parentId as string);
      if (parent) tree.stacks.set(state.id, new StackNode(state, parent));
    }
    const definitions = nested.length ? await store.listDocuments({ kind: CHILD_DEFINITION, rootId: root.id }) : [];
    for (const { id, body } of definitions) {
      const node = tree.stacks.get(id);
      if (node) node.definition = body;
    }
    for (const record of records) if (tree.stacks.has(record.stackId)) tree.#index(fromInstanceRecord(record));
    for (const { id, body } of await store.listDocuments({ kind: UNCERTAIN, rootId: root.id })) {
      tree.uncertain.set(id, body as unknown as UncertainCreate);
    }
    return tree;
  }

  stackOf(instance: Instance): StackNode {
    return this.stacks.get(instance.stackId) ?? this.root;
  }

  childOf(instance: Instance): StackNode | undefined {
    const child = instance.physicalId === undefined ? undefined : this.stacks.get(instance.physicalId);
    return child?.state.ownerId === instance.id ? child : undefined;
  }

  /** The instance that this one belongs to: a part's owner, or the composite that holds its stack. */
  above(instance: Instance): Instance | undefined {
    const id = instance.owner?.id ?? this.stackOf(instance).state.ownerId;
    return id === undefined ? undefined : this.instances.get(id);
  }

  /** Whether it, or something that it belongs to, is on its way out. */
  isOutgoing(instance: Instance): boolean {
    for (let at: Instance | undefined = instance; at; at = this.above(at)) if (!at.current) return true;
    return false;
  }

  partsOf(instance: Instance): ReadonlyMap<string, Instance> {
    return this.#parts.get(instance.id) ?? new Map();
  }

  /** The instances that have this as their physical id or reference. */
  withHandle(handle: string): Instance[] {
    return [...(this.#byHandle.get(handle) ?? [])].filter(
      (instance) => this.instances.has(instance.id) && handlesOf(instance).includes(handle),
    );
  }

  /** The one among those that is in use, if any is. */
  byHandle(handle: string): Instance | undefined {
    const found = this.withHandle(handle);
    return found.find(({ current }) => current) ?? found[0];
  }

  /** An id that this tree got from the cloud needs no looking up. */
  hasOwnId(text: string): boolean {
    return this.withHandle(text).some(
      ({ physicalId, physicalName, ownership }) =>
        physicalId === text && text !== physicalName && ownership !== 'external',
    );
  }

  add(instance: Instance): void {
    this.#index(instance);
    this.journal.saveInstance(instance);
  }

  /** Changes an instance and stores it. One that is not in the tree is changed only. */
  change(instance: Instance, changes: Partial<Instance>): void {
    Object.assign(instance, changes);
    if (this.instances.get(instance.id) !== instance) return;
    if (changes.physicalId !== undefined || changes.reference) this.#indexHandles(instance);
    this.journal.saveInstance(instance);
  }

  /** Asks for a composite to be expanded again. The root shows it, so that some worker will come and do it. */
  markStale(instance: Instance): void {
    this.change(instance, { stale: true });
    this.changeStack(this.root, { stale: true });
  }

  remove(instance: Instance): void {
    if (!this.instances.delete(instance.id)) return;
    const { named } = this.stackOf(instance);
    if (instance.owner) this.#parts.get(instance.owner.id)?.delete(instance.owner.key);
    else {
      const rest = named.get(instance.name)?.filter((other) => other !== instance) ?? [];
      if (rest.length > 0) named.set(instance.name, rest);
      else named.delete(instance.name);
    }
    this.journal.removeInstance(instance);
  }

  addStack(state: StackState, parent: StackNode): StackNode {
    const node = new StackNode(state, parent);
    this.stacks.set(state.id, node);
    this.journal.saveStack(state);
    return node;
  }

  changeStack(node: StackNode, changes: Partial<StackState>): void {
    this.journal.saveStack(Object.assign(node.state, changes));
  }

  defineChild(node: StackNode, definition: JsonObject): void {
    node.definition = definition;
    this.journal.saveDocument(this.document(CHILD_DEFINITION, node.state.id, definition));
  }

  dropChild(node: StackNode): void {
    this.stacks.delete(node.state.id);
    this.journal.removeDocument(CHILD_DEFINITION, node.state.id);
  }

  /** A document that belongs to this root. */
  document(kind: string, id: string, body: JsonObject, createdAt: number = this.root.state.createdAt): DocumentRecord {
    const { projectId, id: rootId } = this.root.state;
    return { kind, id, projectId, rootId, createdAt, body };
  }

  #index(instance: Instance): void {
    this.instances.set(instance.id, instance);
    this.#indexHandles(instance);
    if (instance.owner) {
      const parts = this.#parts.get(instance.owner.id) ?? new Map<string, Instance>();
      this.#parts.set(instance.owner.id, parts.set(instance.owner.key, instance));
    } else {
      const { named } = this.stackOf(instance);
      named.set(instance.name, [...(named.get(instance.name) ?? []), instance]);
    }
  }

  #indexHandles(instance: Instance): void {
    for (const handle of handlesOf(instance)) {
      this.#byHandle.set(handle, (this.#byHandle.get(handle) ?? new Set<Instance>()).add(instance));
    }
  }
}

function handlesOf({ physicalId, reference }: Instance): string[] {
  const handles = physicalId === undefined ? [] : [physicalId];
  return reference?.kind === 'string' ? [...handles, reference.value] : handles;
}
