import type { NewEvent } from '../../app/state.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { Report } from '../../template/diagnostics/report.ts';
import { readEnvironmentFile, readEventSinks } from '../../template/environment/environment-file.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackSource } from '../../template/model/model.ts';
import { toPlain } from '../../template/value/plain.ts';
import type { ServerDeps } from '../core-services.ts';
import { badRequest } from '../http/api-error.ts';
import { type Outbound, OutboundError } from './outbound.ts';

const MAX_SINKS = 5;
const MAX_QUEUED = 10_000;
const RETRY_PAUSES = [1000, 5000];

/** The event sinks that a source's environments name. Errors in those files are reported later, by its plan. */
export function sinksIn({ environments }: StackSource, limits: Limits): JsonObject[] {
  const ignored = new Report();
  return environments
    .flatMap((file) => readEventSinks(readEnvironmentFile(file, limits, ignored), ignored))
    .map(toPlain)
    .filter(isJsonObject);
}

/** Refuses unusable event sinks during the request, because a failed delivery is not reported to the user. */
export async function checkSinks(outbound: Outbound, sinks: readonly JsonObject[]): Promise<void> {
  if (sinks.length > MAX_SINKS) throw badRequest(`A stack may have ${MAX_SINKS} event sinks at most.`);
  for (const { type, target } of sinks) {
    if (type !== 'webhook' || typeof target !== 'string')
      throw badRequest(`The event sink type "${type}" is not supported; use "type: webhook" with a URL as "target".`);
    await outbound.check(target).catch((error: unknown) => {
      throw error instanceof OutboundError ? badRequest(`The event sink cannot be used: ${error.message}`) : error;
    });
  }
}

/** The message that Heat sends to its sinks. */
function messageOf(event: NewEvent): string {
  return JSON.stringify({
    id: event.id,
    type: 'os.heat.event',
    version: '0.1',
    timestamp: new Date(event.time).toISOString(),
    payload: {
      version: '0.1',
      stack_id: event.stackId,
      resource_name: event.resourceName,
      physical_resource_id: event.physicalId ?? null,
      resource_type: event.resourceType,
      resource_action: event.action,
      resource_status: event.status,
      resource_status_reason: event.reason,
      resource_properties: event.properties ?? {},
    },
  });
}

/** Posts events to webhooks, in order for each. No stack waits for a sink: what cannot be delivered is dropped. */
export class EventSinks {
  readonly #deps: ServerDeps;
  readonly #queues = new Map<string, NewEvent[]>();
  readonly #sending = new Set<Promise<void>>();

  constructor(deps: ServerDeps) {
    this.#deps = deps;
  }

  send(events: readonly NewEvent[], sinks: readonly JsonObject[]): void {
    for (const { type, target } of sinks.slice(0, MAX_SINKS)) {
      if (type !== 'webhook' || typeof target !== 'string') continue;
      const running = this.#queues.get(target);
      const queue = running ?? [];
      const taken = events.slice(0, MAX_QUEUED - queue.length);
      queue.push(...taken);
      this.#count('dropped', events.length - taken.length);
      if (running) continue;
      this.#queues.set(target, queue);
      const sending = this.#drain(target, queue).finally(() => this.#sending.delete(sending));
      this.#sending.add(sending);
    }
  }

  /** Resolves when every queued event has been delivered or dropped. */
  async settled(): Promise<void> {
    await Promise.all(this.#sending);
  }

  async #drain(target: string, queue: NewEvent[]): Promise<void> {
    for (let event = queue.shift(); event; event = queue.shift()) {
      try {
        await this.#deliver(target, messageOf(event));
        this.#count('delivered', 1);
      } catch (error) {
        // Drop the whole queue, or each event would wait for the dead sink. The URL may hold a secret, so it is not logged.
        const dropped = 1 + queue.splice(0).length;
        this.#count('dropped', dropped);
        this.#deps.log.warn({ stack: event.rootId, dropped }, `event sink failed: ${(error as Error).message}`);
      }
    }
    this.#queues.delete(target);
  }

  async #deliver(target: string, message: string): Promise<void> {
    const { outbound, clock, stopping } = this.#deps;
    for (const pause of RETRY_PAUSES) {
      try {
        return await outbound.post(target, message);
      } catch {
        await clock.sleep(pause, stopping);
      }
    }
    return outbound.post(target, message);
  }

  #count(outcome: string, events: number): void {
    this.#deps.metrics.sinkDeliveries.inc({ outcome }, events);
  }
}
