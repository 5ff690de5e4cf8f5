import { Stopped } from '../../provider/stopped.ts';
import { PlannedTree, pathId, pathOf } from '../graph/planned-tree.ts';
import { TreeOrder } from '../graph/tree-order.ts';
import { PlanContext, type PlanContextOptions } from '../plan/plan-context.ts';
import { planStack } from '../plan/stack.ts';
import { identityOf } from '../source/bindings.ts';
import type { Binding, ParsedSource } from '../source/parsed-source.ts';
import type { Instance } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Waiter } from '../step/waiter.ts';

type PassOptions = Pick<PlanContextOptions, 'adoption' | 'restoration' | 'importIds' | 'confinedTo'>;

/**
 * One walk over the tree that creates and updates. If a resource that stays has to step aside during a pass, another
 * pass follows and brings it back.
 */
export class Pass {
  readonly planned: PlannedTree;
  readonly order: TreeOrder;
  /** The resources that stay, and that have been displaced since their step began, by `pathId`. */
  readonly #disturbed = new Set<string>();
  readonly #run: StackReader;
  /** The outermost stack that the pass visits. */
  readonly top: StackNode;
  readonly #options: () => PassOptions;
  readonly #plans = new WeakMap<Binding, Promise<void>>();
  readonly #planning = new Set<Promise<void>>();

  constructor(run: StackReader, top: StackNode, options: () => PassOptions) {
    this.#run = run;
    this.top = top;
    this.#options = options;
    this.planned = new PlannedTree(run.tree, run.operationId);
    this.order = new TreeOrder(this.planned);
  }

  /**
   * The tree as the operation is going to leave it. It is planned when first needed, so stacks whose types declare no
   * ordering never pay for it. A nested stack that could not be foreseen is planned when one of its steps asks.
   */
  async plan(node: StackNode = this.top, name?: string): Promise<PlannedTree> {
    await this.#planOnce(this.top);
    const path = [...node.state.path, ...(name === undefined ? [] : [name])];
    const unforeseen = (at: StackNode | undefined): StackNode[] =>
      at && at !== this.top ? [...unforeseen(at.parent), at] : [];
    for (const stack of unforeseen(node))
      if (!this.planned.at(path.slice(0, stack.state.path.length + 1))) await this.#planOnce(stack);
    // A plan that is still being made may have listed a step before the providers that it needs.
    await Promise.all(this.#planning);
    return this.planned;
  }

  get needsRepeating(): boolean {
    return this.#disturbed.size > 0;
  }

  /** Records that a resource has been displaced, so that its step has to run, or run again. */
  disturb(instance: Instance): void {
    const path = pathOf(this.#run.tree, instance);
    const isVisited = this.top.state.path.every((name, depth) => path[depth] === name);
    if (isVisited && !this.#run.tree.isOutgoing(instance)) this.#disturbed.add(pathId(path));
  }

  /** To be called when a resource's step begins, which takes care of any earlier displacement. */
  beginStep(node: StackNode, name: string): void {
    if (this.#disturbed.size > 0) this.#disturbed.delete(pathId([...node.state.path, name]));
  }

  /** Whether the operation deletes this instance. A step that has ended knows better than the plan did. */
  isOutgoing(instance: Instance): boolean {
    const { tree } = this.#run;
    const owner = (instance.owner && tree.above(instance)) || instance;
    if (this.order.hasEnded(pathOf(tree, owner))) return tree.isOutgoing(owner);
    return this.planned.isDropped(owner) || (tree.isOutgoing(owner) && !this.planned.isReturning(owner));
  }

  /** Waits for the step at `other` to end. Returns false at once if that would deadlock, and throws if that step fails. */
  async waitFor(node: StackNode, name: string, other: readonly string[]): Promise<boolean> {
    const ended = this.order.waitFor([...node.state.path, name], other);
    if (!ended) return false;
    let forget = (): void => undefined;
    const stopped = new Promise((resolve) => {
      forget = this.#run.scopeOf(node).onStop(resolve);
    });
    const error = await Promise.race([ended, stopped]).finally(forget);
    if (error instanceof Stopped) throw error;
    if (error) throw new Stopped('failure', `stopped because ${other.join('.')} failed`);
    return true;
  }

  /** Waits for the resources, in any stack, that provide what this one needs. Returns those of its own stack. */
  async waitForProviders(node: StackNode, name: string): Promise<string[]> {
    const planned = await this.plan(node, name);
    const step = planned.at([...node.state.path, name]);
    const paths = step ? planned.providersFor(step).map(({ path }) => path) : [];
    const waited = await Promise.all(paths.map((path) => this.waitFor(node, name, path)));
    const stack = pathId(node.state.path);
    return paths.flatMap((path, at) => (waited[at] && pathId(path.slice(0, -1)) === stack ? path.slice(-1) : []));
  }

  #planOnce(node: StackNode): Promise<void> {
    const binding = this.#run.bindings.get(node);
    const known = this.#plans.get(binding);
    if (known) return known;
    const planning = this.#planStack(node, binding).finally(() => this.#planning.delete(planning));
    this.#plans.set(binding, planning);
    this.#planning.add(planning);
    return planning;
  }

  /** Faults in the template are ignored here. Each is reported by the step that meets it. */
  async #planStack(node: StackNode, binding: Binding): Promise<void> {
    const run = this.#run;
    const options: PlanContextOptions = {
      ...this.#options(),
      run,
      parsedSource: run.parsedSource as ParsedSource,
      identity: identityOf(run.tree.root.state),
      limits: run.services.limits,
      clock: run.services.clock,
      rollback: run.operation?.verb === 'rollback',
      // A name can come to mean another object during the operation, so the steps must not reuse what is found here.
      lookups: run.lookups.copy(),
    };
    const waiter = new Waiter(run, run.scope);
    const { path } = node.state;
    await waiter.retryOutages(() => {
      const planning = planStack({
        context: new PlanContext(options, this.planned),
        binding,
        path,
        node,
        sample: false,
      });
      return waiter.watchShared(run.sharedRequests.describe, planning);
    });
  }
}
