import type { NewEvent } from '../../app/state.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import { isQueueName, postMessage, QUEUE_NAME_RULE, ZAQAR } from '../../openstack/zaqar.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { Report } from '../../template/diagnostics/report.ts';
import { readEnvironmentFile, readEventSinks } from '../../template/environment/environment-file.ts';
import type { Limits } from '../../template/limits.ts';
import type { StackSource } from '../../template/model/model.ts';
import { toPlain } from '../../template/value/plain.ts';
import type { ServerDeps } from '../core-services.ts';
import { badRequest } from '../http/api-error.ts';
import { type Outbound, OutboundError } from './outbound.ts';

const WEBHOOK = 'webhook';
const QUEUE = 'zaqar-queue';
const SHORTEST_TTL = 60;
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

const isTtl = (ttl: unknown): boolean => ttl === undefined || (Number.isInteger(ttl) && Number(ttl) >= SHORTEST_TTL);

async function checkQueueSink(cloud: Cloud, target: string, ttl: unknown): Promise<void> {
  const refusal = (reason: string): Error => badRequest(`The event sink cannot be used: ${reason}.`);
  if (!isQueueName(target)) throw refusal(QUEUE_NAME_RULE);
  if (!isTtl(ttl)) throw refusal(`its ttl must be a whole number of seconds, at least ${SHORTEST_TTL}`);
  if (!(await cloud.has(ZAQAR))) throw refusal('the cloud has no Zaqar');
}

/** Refuses unusable event sinks during the request, because a failed delivery is not reported to the user. */
export async function checkSinks(outbound: Outbound, cloud: Cloud, sinks: readonly JsonObject[]): Promise<void> {
  if (sinks.length > MAX_SINKS) throw badRequest(`A stack may have ${MAX_SINKS} event sinks at most.`);
  for (const { type, target, ttl } of sinks) {
    if (type !== WEBHOOK && type !== QUEUE)
      throw badRequest(`The event sink type "${type}" is not supported; use "${WEBHOOK}" or "${QUEUE}".`);
    if (typeof target !== 'string') throw badRequest('An event sink needs a "target": a URL, or the name of a queue.');
    if (type === QUEUE) await checkQueueSink(cloud, target, ttl);
    else
      await outbound.check(target).catch((error: unknown) => {
        throw error instanceof OutboundError ? badRequest(`The event sink cannot be used: ${error.message}`) : error;
      });
  }
}

/** The message that Heat sends to its sinks. */
function messageOf(event: NewEvent): JsonObject {
  return {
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
  };
}

type Post = (message: JsonObject) => Promise<void>;

/** Posts events to webhooks and queues, in order for each. No stack waits for a sink: what cannot be delivered is dropped. */
export class EventSinks {
  readonly #deps: ServerDeps;
  readonly #connect: (credential: JsonObject) => Promise<Cloud>;
  readonly #queues = new Map<string, NewEvent[]>();
  /** Each delivery that is under way, with the credential that it uses, as JSON. */
  readonly #sending = new Map<Promise<void>, string | undefined>();

  constructor(deps: ServerDeps, connect: (credential: JsonObject) => Promise<Cloud>) {
    this.#deps = deps;
    this.#connect = connect;
  }

  /** A Zaqar queue is posted to with the stack's own credential. */
  send(events: readonly NewEvent[], sinks: readonly JsonObject[], credential: JsonObject | undefined): void {
    for (const { type, target, ttl } of sinks.slice(0, MAX_SINKS)) {
      if (typeof target !== 'string') continue;
      if (type === WEBHOOK)
        this.#enqueue(target, events, (message) => this.#deps.outbound.post(target, JSON.stringify(message)));
      if (type !== QUEUE || !credential) continue;
      const post: Post = async (message) =>
        postMessage(await this.#connect(credential), target, message, ttl as number | undefined);
      this.#enqueue(JSON.stringify([credential, target, ttl]), events, post, JSON.stringify(credential));
    }
  }

  #enqueue(key: string, events: readonly NewEvent[], post: Post, credential?: string): void {
    const running = this.#queues.get(key);
    const queue = running ?? [];
    const taken = events.slice(0, MAX_QUEUED - queue.length);
    queue.push(...taken);
    this.#count('dropped', events.length - taken.length);
    if (running) return;
    this.#queues.set(key, queue);
    const sending = this.#drain(key, queue, post).finally(() => this.#sending.delete(sending));
    this.#sending.set(sending, credential);
  }

  /** Resolves when no queued event needs this credential any more. */
  async finishedWith(credential: JsonObject): Promise<void> {
    const wanted = JSON.stringify(credential);
    await Promise.all([...this.#sending].flatMap(([sending, used]) => (used === wanted ? [sending] : [])));
  }

  /** Resolves when every queued event has been delivered or dropped. */
  async settled(): Promise<void> {
    await Promise.all(this.#sending.keys());
  }

  async #drain(key: string, queue: NewEvent[], post: Post): Promise<void> {
    for (let event = queue.shift(); event; event = queue.shift()) {
      try {
        await this.#deliver(post, messageOf(event));
        this.#count('delivered', 1);
      } catch (error) {
        // Drop the whole queue, or each event would wait for the dead sink. The URL may hold a secret, so it is not logged.
        const dropped = 1 + queue.splice(0).length;
        this.#count('dropped', dropped);
        this.#deps.log.warn({ stack: event.rootId, dropped }, `event sink failed: ${(error as Error).message}`);
      }
    }
    this.#queues.delete(key);
  }

  async #deliver(post: Post, message: JsonObject): Promise<void> {
    const { clock, stopping } = this.#deps;
    for (const pause of RETRY_PAUSES) {
      try {
        return await post(message);
      } catch {
        await clock.sleep(pause, stopping);
      }
    }
    return post(message);
  }

  #count(outcome: string, events: number): void {
    this.#deps.metrics.sinkDeliveries.inc({ outcome }, events);
  }
}
