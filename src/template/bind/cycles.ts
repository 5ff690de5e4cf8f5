interface Visit {
  readonly name: string;
  readonly edges: Set<string>;
  readonly rest: Iterator<string>;
}

/** Removes the edges that close cycles. Gives the first few cycles, each as a path that ends where it starts. */
export function breakCycles(graph: ReadonlyMap<string, Set<string>>, maxReported = 20): string[][] {
  const cycles: string[][] = [];
  const finished = new Set<string>();
  const depthOf = new Map<string, number>();
  const path: Visit[] = [];
  const enter = (name: string): void => {
    const edges = graph.get(name);
    if (!edges || finished.has(name)) return;
    depthOf.set(name, path.length);
    path.push({ name, edges, rest: edges.values() });
  };
  for (const root of graph.keys()) {
    enter(root);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const next = visit.rest.next();
      if (next.done) {
        finished.add(visit.name);
        depthOf.delete(visit.name);
        path.pop();
      } else if (depthOf.has(next.value)) {
        visit.edges.delete(next.value);
        if (cycles.length >= maxReported) continue;
        cycles.push([...path.slice(depthOf.get(next.value)).map(({ name }) => name), next.value]);
      } else {
        enter(next.value);
      }
    }
  }
  return cycles;
}
