import type { JsonObject } from '../../runtime/json.ts';
import { readWithSharedValues } from '../../store/contracts/shared-values.ts';
import type { DocumentRecord, Store } from '../../store/contracts/store.ts';
import {
  CHILD_DEFINITION,
  UNANSWERED_CREATE,
  type UnansweredCreate,
  unansweredCreateCodec,
} from './codec/documents.ts';
import { fromInstanceRecord } from './codec/instance.ts';
import { FORWARDING, forwardingCodec, forwardingKey } from './codec/reorganisation.ts';
import { childAfter, childCodec, type StoredChild } from './codec/source.ts';
import { fromStackRecord } from './codec/stack.ts';
import type { Instance, InstanceFields } from './instance.ts';
import type { Journal } from './journal.ts';
import type { StackState } from './stack-state.ts';

/** One stack of a tree, with its instances. */
export class StackNode {
  readonly state: StackState;
  parent: StackNode | undefined;
  /** Instances by resource name, oldest first. Parts are not listed here. */
  readonly named = new Map<string, Instance[]>();
  #stored: StoredChild | undefined;
  #current: { readonly batchesBegun: number; readonly definition: StoredChild } | undefined;

  constructor(state: StackState, parent: StackNode | undefined) {
    this.state = state;
    this.parent = parent;
  }

  /** What a nested stack was last asked to be, encoded. In a rolling update that is the running batch. */
  get definition(): StoredChild | undefined {
    const { batchesBegun = 0 } = this.state;
    if (!this.#stored?.later) return this.#stored;
    if (this.#current?.batchesBegun !== batchesBegun)
      this.#current = { batchesBegun, definition: childAfter(this.#stored, batchesBegun) };
    return this.#current.definition;
  }

  set definition(stored: StoredChild | undefined) {
    this.#stored = stored;
    this.#current = undefined;
  }

  current(name: string): Instance | undefined {
    return this.named.get(name)?.find(({ current }) => current);
  }

  /** The members of a group that the running batch of a rolling update leaves alone. */
  held(): ReadonlySet<string> {
    return new Set(this.definition?.held);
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
  readonly unansweredCreates = new Map<string, UnansweredCreate>();
  /** Is told of each instance that is added, or whose id or properties change. */
  onRedeclared: ((instance: Instance) => void) | undefined;
  #retained: readonly string[] = [];
  readonly #parts = new Map<string, Map<string, Instance>>();
  readonly #byHandle = new Map<string, Set<Instance>>();
  readonly #byObjectName = new Map<string, Set<Instance>>();

  constructor(root: StackState, journal: Journal) {
    this.root = new StackNode(root, undefined);
    this.journal = journal;
    this.stacks.set(root.id, this.root);
  }

  static async load(store: Store, root: StackState, journal: Journal): Promise<Tree> {
    const tree = new Tree(root, journal);
    // Instances are read before stacks, so that a reader without the lease finds the stack of every instance.
    const records = await store.listInstances({ rootId: root.id });
    const [stacks, unanswered] = await Promise.all([
      store.listStacks({ rootId: root.id, includeNested: true }),
      store.listDocuments({ kind: UNANSWERED_CREATE, rootId: root.id }),
    ]);
    const nested = stacks
      .filter(({ id }) => id !== root.id)
      .map(fromStackRecord)
      .sort((a, b) => a.path.length - b.path.length);
    for (const state of nested) {
      const parent = tree.stacks.get(state.parentId as string);
      if (parent) tree.stacks.set(state.id, new StackNode(state, parent));
    }
    const readDefinitions = (): Promise<DocumentRecord[]> =>
      store.listDocuments({ kind: CHILD_DEFINITION, rootId: root.id });
    const definitions = nested.length ? await readWithSharedValues(store, readDefinitions) : [];
    await journal.loadSharedValues(store, root, [...records, ...definitions]);
    for (const { id, body } of definitions) {
      const node = tree.stacks.get(id);
      if (node) node.definition = childCodec.decode(body, id);
    }
    for (const record of records) if (tree.stacks.has(record.stackId)) tree.#index(fromInstanceRecord(record));
    tree.retain(root.operation?.retained ?? []);
    for (const { id, body } of unanswered) {
      tree.unansweredCreates.set(id, unansweredCreateCodec.decode(body, id));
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

  /** Whether the instance, or one that it belongs to, is no longer current and so is going to be deleted. */
  isOutgoing(instance: Instance): boolean {
    for (let at: Instance | undefined = instance; at; at = this.above(at)) if (!at.current) return true;
    return false;
  }

  partsOf(instance: Instance): ReadonlyMap<string, Instance> {
    return this.#parts.get(instance.id) ?? new Map();
  }

  /** The instances whose physical id or `get_resource` value is this text. */
  withHandle(handle: string): Instance[] {
    return [...(this.#byHandle.get(handle) ?? [])].filter(
      (instance) => this.instances.has(instance.id) && handlesOf(instance).includes(handle),
    );
  }

  /** The instance with this physical id or `get_resource` value, preferring a current one. */
  byHandle(handle: string): Instance | undefined {
    const found = this.withHandle(handle);
    return found.find(({ current }) => current) ?? found[0];
  }

  /** The instances whose objects the template has given this `name`. */
  withObjectName(name: string): Instance[] {
    return [...(this.#byObjectName.get(name) ?? [])].filter(
      (instance) => this.instances.has(instance.id) && objectNameOf(instance) === name,
    );
  }

  /** Whether this is the id of an object that the tree manages. Such an id needs no look-up in the cloud. */
  hasOwnId(text: string): boolean {
    return this.withHandle(text).some(
      ({ physicalId, physicalName, ownership }) =>
        physicalId === text && text !== physicalName && ownership !== 'external',
    );
  }

  add(instance: Instance): void {
    this.#index(instance);
    this.onRedeclared?.(instance);
    this.journal.saveInstance(instance);
    this.#forward(instance);
  }

  /** The ids of the instances whose objects the running operation must not delete. */
  get retained(): readonly string[] {
    return this.#retained;
  }

  retain(ids: readonly string[]): void {
    for (const id of this.#retained) this.instances.get(id)?.setRetainedByOperation(false);
    for (const id of ids) this.instances.get(id)?.setRetainedByOperation(true);
    this.#retained = ids;
  }

  /** Takes an instance out of its stack's list, for `attach` to put it elsewhere. */
  detach(instance: Instance): void {
    const { named } = this.stackOf(instance);
    const rest = named.get(instance.name)?.filter((other) => other !== instance) ?? [];
    if (rest.length > 0) named.set(instance.name, rest);
    else named.delete(instance.name);
  }

  /** Gives a detached instance another stack and name. Its parts and its nested stack go with it. */
  attach(instance: Instance, node: StackNode, name: string): void {
    const { id: stackId, name: stackName } = this.stackOf(instance).state;
    const firstAddress = instance.firstAddress ?? { stackId, stackName, name: instance.name };
    instance.relocate({ stackId: node.state.id, name, firstAddress });
    for (const part of this.partsOf(instance).values()) this.attach(part, node, name);
    if (instance.owner) return;
    node.named.set(name, [...(node.named.get(name) ?? []), instance]);
    this.#forward(instance);
    this.#updateChildPath(instance);
  }

  #updateChildPath(instance: Instance): void {
    const child = this.childOf(instance);
    if (!child) return;
    child.parent = this.stackOf(instance);
    const { id: parentId, path } = child.parent.state;
    this.changeStack(child, { parentId, path: [...path, instance.name] });
    for (const member of child.instances()) this.#updateChildPath(member);
  }

  /** Records where a moved resource is now, for requests that still use its first address. */
  #forward({ id, stackId, name, owner, firstAddress }: Instance): void {
    if (!firstAddress || owner) return;
    const document = this.document(FORWARDING, id, forwardingCodec.encode({ stackId, name }));
    this.journal.saveDocument({ ...document, key: forwardingKey(firstAddress.stackId, firstAddress.name) });
  }

  /** Asks for a group to be expanded again. The root's record shows that too, so that some worker takes the stack. */
  requestScaling(instance: Instance): void {
    instance.setScalingDue(true);
    this.changeStack(this.root, { scalingDue: true });
  }

  remove(instance: Instance): void {
    if (!this.instances.delete(instance.id)) return;
    instance.onChange(undefined);
    if (instance.owner) this.#parts.get(instance.owner.id)?.delete(instance.owner.key);
    else this.detach(instance);
    if (instance.firstAddress && !instance.owner) this.journal.removeDocument(FORWARDING, instance.id);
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

  defineChild(node: StackNode, definition: StoredChild): void {
    node.definition = definition;
    if (node.state.batchesBegun) this.changeStack(node, { batchesBegun: undefined });
    this.journal.saveDocument(this.document(CHILD_DEFINITION, node.state.id, childCodec.encode(definition)));
  }

  undefineChild(node: StackNode): void {
    node.definition = undefined;
    this.journal.removeDocument(CHILD_DEFINITION, node.state.id);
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

  readonly #store = (instance: Instance, changes: Partial<InstanceFields>): void => {
    if (changes.physicalId !== undefined || changes.reference) this.#indexHandles(instance);
    if (changes.applied) this.#indexObjectName(instance);
    if (changes.physicalId || changes.applied || changes.pendingUpdates || changes.ownership)
      this.onRedeclared?.(instance);
    this.journal.saveInstance(instance);
  };

  #index(instance: Instance): void {
    instance.onChange(this.#store);
    this.instances.set(instance.id, instance);
    this.#indexHandles(instance);
    this.#indexObjectName(instance);
    if (instance.owner) {
      const parts = this.#parts.get(instance.owner.id) ?? new Map<string, Instance>();
      this.#parts.set(instance.owner.id, parts.set(instance.owner.key, instance));
    } else {
      const { named } = this.stackOf(instance);
      named.set(instance.name, [...(named.get(instance.name) ?? []), instance]);
    }
  }

  #indexObjectName(instance: Instance): void {
    const name = objectNameOf(instance);
    if (name !== undefined)
      this.#byObjectName.set(name, (this.#byObjectName.get(name) ?? new Set<Instance>()).add(instance));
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

function objectNameOf({ applied, owner }: Instance): string | undefined {
  const name = owner ? undefined : applied.given.entries.get('name');
  return name?.kind === 'string' ? name.value : undefined;
}
