import {
  type Binding,
  fromStackRecord,
  Journal,
  type ParsedSource,
  type StackNode,
  StackReader,
  type StackState,
  settleOffer,
  Tree,
  type WorkerPool,
} from '../engine/index.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { Scope, Store } from '../store/contracts/store.ts';
import type { Caller } from './caller.ts';
import { Refusal } from './errors.ts';
import { type ProcessServices, sameScope, scopeOf } from './services.ts';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** A stack with its whole tree, for reading. Changes to this copy are not stored. */
export interface Opened {
  readonly run: StackReader;
  readonly node: StackNode;
}

export const stackNotFound = (stack: string): Refusal =>
  new Refusal('stack-not-found', `The Stack (${stack}) could not be found.`);

export const resourceNotFound = (resource: string, { name }: StackState): Refusal =>
  new Refusal('resource-not-found', `The Resource (${resource}) could not be found in Stack ${name}.`);

/** The stack's template, unless it has none that can still be bound. */
export const bindingOf = ({ run, node }: Opened): Binding | undefined => run.bindings.find(node);

/** One caller's access to stacks. Every use case finds its stack here, which is what keeps projects apart. */
export class Session {
  readonly services: ProcessServices;
  readonly pool: WorkerPool;
  readonly caller: Caller;
  readonly store: Store;

  constructor(services: ProcessServices, pool: WorkerPool, caller: Caller) {
    this.services = services;
    this.pool = pool;
    this.caller = caller;
    this.store = services.store;
  }

  scope(): Promise<Scope> {
    return scopeOf(this.caller.cloud);
  }

  async find(stack: string): Promise<StackState | undefined> {
    const scope = await this.scope();
    const byId = UUID.test(stack) ? await this.store.getStack(stack) : undefined;
    if (byId && sameScope(byId, this.caller.allProjects ? { ...scope, projectId: byId.projectId } : scope)) {
      return fromStackRecord(byId);
    }
    const named = await this.store.listStacks({ scope, names: [stack], includeNested: true });
    const record = named.find(({ parentId }) => parentId === undefined) ?? named[0];
    return record && fromStackRecord(record);
  }

  async get(stack: string): Promise<StackState> {
    const state = await this.find(stack);
    if (!state) throw stackNotFound(stack);
    return state;
  }

  /** Like `get`, but a deleted stack is not found. */
  async live(stack: string): Promise<StackState> {
    const state = await this.get(stack);
    if (state.deletedAt !== undefined) throw stackNotFound(state.name);
    return state;
  }

  /** The same stack as it is now. */
  async reload({ id, name }: Pick<StackState, 'id' | 'name'>): Promise<StackState> {
    const record = await this.store.getStack(id);
    if (!record) throw stackNotFound(name);
    return fromStackRecord(record);
  }

  async rootOf(state: StackState): Promise<StackState> {
    return state.parentId === undefined ? state : this.reload({ id: state.rootId, name: state.name });
  }

  /** Whether the stack is the caller's own, and not another project's that an administrator is looking at. */
  async owns(state: StackState): Promise<boolean> {
    return sameScope(state, await this.scope());
  }

  /** Releases a credential that turned out not to be needed. A failure is reported, and does not fail the request. */
  discard(credential: JsonObject | undefined, rootId: string): Promise<void> {
    return this.services.release(credential, rootId).catch((error: unknown) => this.services.failed(error, rootId));
  }

  async runOver(tree: Tree, parsedSource?: ParsedSource): Promise<StackReader> {
    const root = tree.root.state;
    const cloud = (await this.owns(root)) ? this.caller.cloud : await this.services.cloudOf(root);
    const services = this.services.forStack(root, cloud, this.caller.askedBy);
    return new StackReader({
      services,
      tree,
      parsedSource: parsedSource ?? (await this.services.sources.get(root.definitionId)),
    });
  }

  async open(state: StackState): Promise<Opened> {
    const tree = await Tree.load(this.store, { ...(await this.rootOf(state)) }, new Journal());
    // A deleted nested stack is no longer in the tree.
    const node = tree.stacks.get(state.id) ?? tree.addStack(state, tree.root);
    const run = await this.runOver(tree);
    await settleOffer(run);
    return { run, node };
  }

  /** Like `open`, but without reading a root stack's instances. */
  async openTemplate(state: StackState): Promise<Opened> {
    if (state.parentId !== undefined) return this.open(state);
    const tree = new Tree({ ...state }, new Journal());
    return { run: await this.runOver(tree), node: tree.root };
  }
}
