type Path = readonly string[];

/** What the order needs to know about the stacks of the tree. */
export interface TreeShape {
  /** The siblings that the walk of this step's own stack finishes before it starts the step. */
  prerequisites(path: Path): readonly string[];
  /** Whether this group's members may be visited one after another, so that none can wait for another. */
  isSequential?(path: Path): boolean;
}

class OrderNode {
  readonly children = new Map<string, OrderNode>();
  /** The steps that this step, or any step below it, waits for. */
  readonly waits = new Set<OrderNode>();
  readonly listeners: (() => void)[] = [];
  readonly parent: OrderNode | undefined;
  readonly path: Path;
  outcome: { readonly error?: unknown } | undefined;
  /** The names of the steps below it, once those are known. */
  members: ReadonlySet<string> | undefined;

  constructor(parent: OrderNode | undefined, path: Path) {
    this.parent = parent;
    this.path = path;
  }

  /** This node and those above it, without the root. */
  lineage(): OrderNode[] {
    return this.parent ? [this, ...this.parent.lineage()] : [];
  }

  child(name: string): OrderNode {
    const known = this.children.get(name);
    if (known) return known;
    const child = new OrderNode(this, [...this.path, name]);
    child.outcome = this.outcome ?? (this.members?.has(name) === false ? {} : undefined);
    this.children.set(name, child);
    return child;
  }

  end(outcome: { readonly error?: unknown }): void {
    if (this.outcome) return;
    this.outcome = outcome;
    for (const child of this.children.values()) child.end(outcome);
    for (const listener of this.listeners.splice(0)) listener();
  }
}

/**
 * Lets a step wait for a step in any other stack of the tree, on top of each stack's own walk. A wait that would close
 * a cycle is refused, so the steps never deadlock.
 */
export class TreeOrder {
  readonly #root = new OrderNode(undefined, []);
  readonly #shape: TreeShape;

  constructor(shape: TreeShape) {
    this.#shape = shape;
  }

  /** Says which steps a stack has. A wait for any other step in that stack ends. */
  enter(path: Path, names: Iterable<string>): void {
    const node = this.#node(path);
    node.members = new Set(names);
    for (const [name, child] of node.children) if (!node.members.has(name)) child.end({});
  }

  /** Records that a step has ended, or will never start, and with it all the steps below it. */
  end(path: Path, error?: unknown): void {
    this.#node(path).end({ error });
  }

  hasEnded(path: Path): boolean {
    return this.#node(path).outcome !== undefined;
  }

  /** Records a wait without checking it for cycles. */
  addWait(path: Path, other: Path): void {
    for (const node of this.#node(path).lineage()) node.waits.add(this.#node(other));
  }

  /** Resolves when `other` has ended, with its error if it failed. Returns `undefined` if waiting would deadlock. */
  waitFor(path: Path, other: Path): Promise<unknown> | undefined {
    const node = this.#node(other);
    if (node.outcome) return Promise.resolve(node.outcome.error);
    if (this.dependsOn(other, path)) return undefined;
    this.addWait(path, other);
    return new Promise((resolve) => node.listeners.push(() => resolve(node.outcome?.error)));
  }

  /** Whether the step at `path` cannot end before the step at `other` has. */
  dependsOn(path: Path, other: Path): boolean {
    const goal = this.#node(other).lineage();
    const seen = new Set([this.#node(path)]);
    for (const node of seen) {
      if (node.outcome) continue;
      if (goal.includes(node)) return true;
      for (const wait of node.waits) seen.add(wait);
      for (const step of node.lineage()) {
        const parent = step.parent as OrderNode;
        for (const name of this.#shape.prerequisites(step.path)) seen.add(parent.child(name));
        if (!goal.includes(step) && this.#shape.isSequential?.(parent.path)) seen.add(parent);
      }
    }
    return false;
  }

  #node(path: Path): OrderNode {
    return path.reduce((node, name) => node.child(name), this.#root);
  }
}
