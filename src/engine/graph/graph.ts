import type { Clock } from '../../runtime/clock.ts';
import type { Instance } from '../state/instance.ts';

/** Each node with the nodes that must be done before it. Edges to nodes that are not keys are ignored. */
export type Graph<N> = ReadonlyMap<N, readonly N[]>;

export function reversed<N>(graph: Graph<N>): Map<N, N[]> {
  const result = new Map<N, N[]>(Array.from(graph.keys(), (node) => [node, []]));
  for (const [node, needs] of graph) for (const need of needs) result.get(need)?.push(node);
  return result;
}

const unmetCounts = <N>(graph: Graph<N>): Map<N, number> =>
  new Map(Array.from(graph, ([node, needs]) => [node, needs.filter((need) => graph.has(need)).length]));

/** Dependencies first. Nodes on a cycle, or behind one, are left out. */
export function inOrder<N>(graph: Graph<N>): N[] {
  const unmet = unmetCounts(graph);
  const dependents = reversed(graph);
  const order = [...graph.keys()].filter((node) => unmet.get(node) === 0);
  for (const node of order) {
    for (const dependent of dependents.get(node) ?? []) {
      const left = (unmet.get(dependent) as number) - 1;
      unmet.set(dependent, left);
      if (left === 0) order.push(dependent);
    }
  }
  return order;
}

function reaches<N>(graph: Graph<N>, from: N, to: N): boolean {
  const seen = new Set([from]);
  for (const node of seen) for (const need of graph.get(node) ?? []) seen.add(need);
  return seen.has(to);
}

/** Adds as many of the optional edges as it can without making a cycle. */
export function withOptionalEdges<N>(firm: Graph<N>, optional: Graph<N>): Graph<N> {
  if (optional.size === 0) return firm;
  const graph = new Map(firm);
  for (const [node, needs] of optional) graph.set(node, [...new Set([...(firm.get(node) ?? []), ...needs])]);
  const clear = new Set(inOrder(graph));
  const tangled = [...optional.keys()].filter((node) => !clear.has(node));
  for (const node of tangled) graph.set(node, firm.get(node) ?? []);
  for (const node of tangled) {
    for (const need of optional.get(node) ?? []) {
      const needs = graph.get(node) as readonly N[];
      if (!needs.includes(need) && !reaches(graph, need, node)) graph.set(node, [...needs, need]);
    }
  }
  return graph;
}

const STEPS_PER_TICK = 250;

/** Starts steps a few hundred at a time, so that one huge stack cannot keep the event loop from the others. */
export class StepScheduler {
  readonly #clock: Clock;
  #queue: (() => void)[] = [];
  #started = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  start(step: () => void): void {
    if (this.#started >= STEPS_PER_TICK) {
      this.#queue.push(step);
      return;
    }
    if (this.#started++ === 0) void this.#clock.sleep(0).then(() => this.#nextTick());
    step();
  }

  #nextTick(): void {
    this.#started = 0;
    // The newest steps start first, so a nested stack finishes before its siblings begin. That bounds memory.
    for (const step of this.#queue.splice(-STEPS_PER_TICK)) this.start(step);
  }
}

/**
 * Visits each node as soon as all its dependencies are done, and returns the errors in the order they occurred. Nodes
 * that depend on a failed one are skipped; all others are visited. `ended` is told of each node, also of those skipped.
 */
export function walk<N>(
  graph: Graph<N>,
  scheduler: StepScheduler,
  visit: (node: N) => Promise<void>,
  ended?: (node: N, error?: unknown) => void,
): Promise<unknown[]> {
  const unmet = unmetCounts(graph);
  const dependents = reversed(graph);
  const errors: unknown[] = [];
  return new Promise((resolve) => {
    let running = 1;
    const leave = (): void => {
      if (--running === 0) resolve(errors);
    };
    const fail = (node: N, error: unknown): void => {
      errors.push(error);
      const skipped = new Set([node]);
      for (const each of skipped) {
        ended?.(each, error);
        for (const dependent of dependents.get(each) ?? []) skipped.add(dependent);
      }
    };
    const release = (node: N): void => {
      ended?.(node);
      for (const dependent of dependents.get(node) ?? []) {
        const left = (unmet.get(dependent) as number) - 1;
        unmet.set(dependent, left);
        if (left === 0) start(dependent);
      }
    };
    const start = (node: N): void => {
      running++;
      scheduler.start(() => {
        void visit(node)
          .then(
            () => release(node),
            (error) => fail(node, error),
          )
          .then(leave);
      });
    };
    for (const [node, count] of unmet) if (count === 0) start(node);
    leave();
  });
}

/** Instances with their stored dependencies. An unfinished update can leave a cycle among those, which is broken here. */
export function storedGraph(instances: readonly Instance[]): Graph<Instance> {
  const byId = new Map(instances.map((instance) => [instance.id, instance]));
  const edges = instances.map((instance) => [instance, instance.requires.flatMap((id) => byId.get(id) ?? [])] as const);
  return withOptionalEdges(new Map(instances.map((instance) => [instance, []])), new Map(edges));
}
