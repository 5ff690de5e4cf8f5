import type { Binding, Blueprint } from '../../engine/blueprint.ts';
import { ResourceFailure } from '../../engine/context.ts';
import { Journal } from '../../engine/journal.ts';
import { Run } from '../../engine/run.ts';
import { fromStackRecord, type StackState } from '../../engine/stack-state.ts';
import { type StackNode, Tree } from '../../engine/tree.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Scope, Store } from '../../store/store.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import type { Crew } from '../crew.ts';
import { Refusal } from '../errors.ts';
import { type Shop, sameScope, scopeOf } from '../shop.ts';
import type { Caller } from '../stacks.ts';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** A stack with the whole tree that it is in, for reading. What is changed in it is not stored. */
export interface Opened {
  readonly run: Run;
  readonly node: StackNode;
}

export const stackNotFound = (stack: string): Refusal =>
  new Refusal('stack-not-found', `The Stack (${stack}) could not be found.`);

export const resourceNotFound = (resource: string, { name }: StackState): Refusal =>
  new Refusal('resource-not-found', `The Resource (${resource}) could not be found in Stack ${name}.`);

/** The stack's template, unless it has none that can still be bound. */
export function bindingOf({ run, node }: Opened): Binding | undefined {
  try {
    return run.binding(node);
  } catch (error) {
    if (error instanceof TemplateError || error instanceof ResourceFailure) return undefined;
    throw error;
  }
}

/** One caller's access to stacks. Every use case finds its stack here, which is what keeps projects apart. */
export class Session {
  readonly shop: Shop;
  readonly crew: Crew;
  readonly caller: Caller;
  readonly store: Store;

  constructor(shop: Shop, crew: Crew, caller: Caller) {
    this.shop = shop;
    this.crew = crew;
    this.caller = caller;
    this.store = shop.store;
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

  /** For changing it, which a deleted stack does not allow. */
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

  /** Ends a credential that turned out not to be needed. The request does not fail for want of that. */
  discard(credential: JsonObject | undefined, rootId: string): Promise<void> {
    return this.shop.release(credential, rootId).catch((error: unknown) => this.shop.failed(error, rootId));
  }

  async runOver(tree: Tree, blueprint?: Blueprint): Promise<Run> {
    const root = tree.root.state;
    const cloud = (await this.owns(root)) ? this.caller.cloud : await this.shop.cloudOf(root);
    const world = this.shop.world(root, cloud);
    return new Run({ world, tree, blueprint: blueprint ?? (await this.shop.blueprints.get(root.definitionId)) });
  }

  async open(state: StackState): Promise<Opened> {
    const tree = await Tree.load(this.store, { ...(await this.rootOf(state)) }, new Journal());
    // A nested stack that has been deleted is in the tree no more.
    const node = tree.stacks.get(state.id) ?? tree.addStack(state, tree.root);
    return { run: await this.runOver(tree), node };
  }

  /** Like `open`, for what needs no instances. A root stack's are then not read. */
  async openTemplate(state: StackState): Promise<Opened> {
    if (state.parentId !== undefined) return this.open(state);
    const tree = new Tree({ ...state }, new Journal());
    return { run: await this.runOver(tree), node: tree.root };
  }
}
