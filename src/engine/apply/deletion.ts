import { pending } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import { Displacements } from '../graph/displacement.ts';
import { type Graph, reversed, storedGraph, walk } from '../graph/graph.ts';
import { pathOf } from '../graph/planned-tree.ts';
import { TreeOrder } from '../graph/tree-order.ts';
import type { Instance } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { throwFirst } from '../step/stop.ts';
import { recordFailure } from './actions.ts';
import { destroy, inChild } from './destroy.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';
import { displace, displacementScope } from './step-aside.ts';

/** Deletes instances across a stack and its nested stacks, each after everything that rests on it. */
class Deletion {
  readonly #run: OperationRun;
  readonly #top: StackNode;
  /** The stack stays, and only loses the instances that are no longer current. */
  readonly #isCleanUp: boolean;
  /** The members that the running batch of a rolling update leaves alone. */
  readonly #held: ReadonlySet<string>;
  /** If set, it leaves alone all other members. */
  readonly #only: ReadonlySet<string> | undefined;
  readonly #graphs = new Map<StackNode, Graph<Instance>>();
  readonly #order: TreeOrder;

  constructor(run: OperationRun, top: StackNode, isCleanUp: boolean, only?: readonly string[]) {
    this.#run = run;
    this.#top = top;
    this.#isCleanUp = isCleanUp;
    this.#held = isCleanUp && !only ? top.held() : new Set();
    this.#only = only && new Set(only);
    this.#order = new TreeOrder({
      prerequisites: (path) => {
        const instance = run.tree.instances.get(path.at(-1) ?? '');
        return ((instance && this.#graphOf(run.tree.stackOf(instance)).get(instance)) ?? []).map(({ id }) => id);
      },
    });
  }

  /** One failure does not keep the instances that do not depend on it from being deleted. */
  async walkStack(node: StackNode, forget: boolean): Promise<void> {
    const run = this.#run;
    const graph = this.#graphOf(node);
    if (graph.size === 0) return;
    const paths = new Map(Array.from(graph.keys(), (instance) => [instance, this.#pathOf(instance)]));
    const end = (instance: Instance, error?: unknown): void => this.#order.end(paths.get(instance) ?? [], error);
    throwFirst(await walk(graph, run.scheduler, (instance) => this.#visit(instance, forget), end));
    // A composite's old dependencies are needed until its outgoing members are deleted, and can be dropped now.
    for (const instance of graph.keys()) {
      const requires = run.finalEdges.get(instance);
      if (requires && instance.current && requires.length !== instance.requires.length) instance.redefine({ requires });
    }
  }

  async #visit(instance: Instance, forget: boolean): Promise<void> {
    const run = this.#run;
    const child = run.tree.childOf(instance);
    if (child && !this.#deletes(instance)) return inChild(run, child, () => this.walkStack(child, forget));
    const isRemoved = !child && !forget && !instance.isRetained && instance.mayExist;
    if (isRemoved) await this.#awaitDependents(instance);
    await destroy(run, instance, {
      forget,
      emptyChild: (stack, keep) => this.walkStack(stack, keep),
      prepare: (step) => this.#clearDependents(step),
    });
  }

  /** The instances that this deletion removes, and that need this one or refer to it. */
  #dependentsOf(instance: Instance): Instance[] {
    const { index } = this.#run;
    const referrers = index.leafType(instance)?.naturalKey ? [] : index.referrers(instance);
    return [...new Set([...index.users(instance, index.provisions(instance)), ...referrers])].filter(
      (other) => !other.owner && this.#deletes(other),
    );
  }

  async #awaitDependents(instance: Instance): Promise<void> {
    using step = this.#run.step(instance);
    const { tree } = this.#run;
    for (const dependent of this.#dependentsOf(instance)) {
      if (!tree.instances.has(dependent.id)) continue;
      const ended = this.#order.waitFor(this.#pathOf(instance), this.#pathOf(dependent));
      if (!ended) continue;
      const name = pathOf(tree, dependent).join('.');
      const waiting = step.waiter.during(`${name} to be deleted`, ended);
      if (await waiting.catch((error: unknown) => Promise.reject(recordFailure(step, 'DELETE', error))))
        throw new Stopped('failure', `${name} was not deleted`);
    }
  }

  /**
   * Moves what is still bound to the object off it: resources that stay, and outgoing ones that could not be waited for
   * because the stored dependencies of an unfinished update form a cycle.
   */
  async #clearDependents(step: OperationStep): Promise<void> {
    const { run, instance } = step;
    const scope = displacementScope(step, {
      isOutgoing: (other) => this.#deletes(other) || run.tree.isOutgoing(other),
      staysBound: (other) => this.#isCleanUp || this.#deletes(other),
      planned: this.#isCleanUp && run.operation.verb !== 'scale' ? () => run.pass.plan() : undefined,
    });
    const found = new Displacements(scope);
    await found.withdraw(instance, run.index.provisions(instance));
    const referrers = run.index.referrers(instance);
    for (const other of this.#dependentsOf(instance))
      if (referrers.includes(other) && !other.isRetained) await found.delete(other);
    if (found.list.length === 0) return;
    await step.waiter.until('objects outside the stack to stop using it', async () => {
      const blockers = await found.foreignBlockers(instance);
      return blockers.length === 0 || pending(`it is used by ${blockers.join(', ')}`);
    });
    await displace(step, found.list);
  }

  /** Whether this deletion removes the instance. */
  #deletes(instance: Instance): boolean {
    const { tree } = this.#run;
    let isOutgoing = !this.#isCleanUp;
    for (let at: Instance | undefined = instance; at; at = tree.above(at)) {
      const node = tree.stackOf(at);
      isOutgoing ||= !at.current && !this.#run.isPostponed(at);
      if (node === this.#top) return isOutgoing && !this.#held.has(at.name) && this.#only?.has(at.name) !== false;
    }
    return false;
  }

  /** The instances of a stack that are removed or have outgoing members, each with those that must be done first. */
  #graphOf(node: StackNode): Graph<Instance> {
    const { tree } = this.#run;
    const known = this.#graphs.get(node);
    if (known) return known;

    const only = node === this.#top ? this.#only : undefined;
    const involved = (only ? [...only].flatMap((name) => node.named.get(name) ?? []) : node.instances()).filter(
      (instance) =>
        !(node === this.#top && this.#held.has(instance.name)) && (tree.childOf(instance) || this.#deletes(instance)),
    );
    const graph = reversed(storedGraph(involved));
    this.#graphs.set(node, graph);
    return graph;
  }

  /** By instance ids, because one name can have several instances. */
  #pathOf(instance: Instance): string[] {
    const { tree } = this.#run;
    const above = tree.stackOf(instance) === this.#top ? undefined : tree.above(instance);
    return [...(above ? this.#pathOf(above) : []), instance.id];
  }
}

export const destroyAll = (run: OperationRun, node: StackNode, forget = false): Promise<void> =>
  new Deletion(run, node, false).walkStack(node, forget);

/** Deletes the instances that are no longer current, in this stack, or `only` under these names, and in nested stacks. */
export const cleanUp = (run: OperationRun, node: StackNode, only?: readonly string[]): Promise<void> =>
  new Deletion(run, node, true, only).walkStack(node, false);
