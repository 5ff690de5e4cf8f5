import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { NewEvent, Store } from '../../app/state.ts';

/** How much one counter has risen by, for one set of labels. */
export interface Count {
  readonly name: string;
  readonly labels: Partial<Record<string, string | number>>;
  readonly value: number;
}

/** What Prometheus is shown. No label names a project, a stack or a user. */
export class Metrics {
  readonly registry = new Registry();
  readonly #counters = new Map<string, Counter>();
  readonly requests = new Histogram({
    name: 'brazier_http_request_duration_seconds',
    help: 'Time taken to answer requests.',
    labelNames: ['method', 'route', 'status'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2, 10],
    registers: [this.registry],
  });
  readonly sinkDeliveries = this.#counter('sink_deliveries', 'Events for event sinks.', ['outcome']);
  readonly engineErrors = this.#counter('engine_errors', 'Errors outside any one resource or request.', []);
  readonly #operations = this.#counter('stack_operations', 'Operations on root stacks that ended.', [
    'action',
    'status',
  ]);
  readonly #steps = this.#counter('resource_actions', 'Actions on resources that ended.', ['action', 'status']);

  #counter(name: string, help: string, labelNames: string[]): Counter {
    const counter = new Counter({ name: `brazier_${name}_total`, help, labelNames, registers: [this.registry] });
    this.#counters.set(name, counter);
    return counter;
  }

  /** What has been counted since the last call. A worker thread sends this to the main one, which adds it to its own. */
  async takeCounts(): Promise<Count[]> {
    const taken = Array.from(this.#counters, async ([name, counter]) => {
      const reading = counter.get();
      counter.reset();
      return (await reading).values.flatMap(({ labels, value }) => (value > 0 ? [{ name, labels, value }] : []));
    });
    return (await Promise.all(taken)).flat();
  }

  addCounts(counts: readonly Count[]): void {
    for (const { name, labels, value } of counts) this.#counters.get(name)?.inc(labels, value);
  }

  countEvents(events: readonly NewEvent[]): void {
    for (const { action, status, physicalId, stackId, rootId } of events) {
      if (status === 'IN_PROGRESS') continue;
      if (physicalId !== stackId) this.#steps.inc({ action, status });
      else if (stackId === rootId) this.#operations.inc({ action, status });
    }
  }

  /** Adds the gauges that are read when Prometheus asks. */
  watch(store: Store): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    new Gauge({
      name: 'brazier_stacks',
      help: 'Root stacks in the state, of all servers that share it.',
      labelNames: ['status'],
      registers: [this.registry],
      async collect() {
        for (const status of ['IN_PROGRESS', 'COMPLETE', 'FAILED'])
          this.set({ status }, await store.countStacks({ statuses: [status] }));
      },
    });
  }
}
