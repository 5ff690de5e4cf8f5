import { fromStackRecord, type StackState } from '../../engine/index.ts';
import { isoTime } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { eventsReferredTo, expandProperties } from '../../store/contracts/repeated-values.ts';
import type { EventRecord } from '../../store/contracts/store.ts';
import { StackWatcher } from '../commands/stack-watcher.ts';
import type { Session } from '../session.ts';
import type { EventFilter, WaitOptions, WatchOptions } from '../stacks.ts';
import type { EventView, StackView } from '../views.ts';
import { viewWithCause } from './stack-views.ts';

const BATCH = 2_000;

/** Turns event records into views, and caches the names and paths of their stacks. */
class EventViews {
  readonly #session: Session;
  /** The stored properties of the events that others refer to for repeated values. */
  readonly #earlier = new Map<string, JsonObject | undefined>();
  readonly #stacks = new Map<string, Pick<StackState, 'name' | 'path'>>();

  constructor(session: Session, known: StackState) {
    this.#session = session;
    this.#stacks.set(known.id, known);
  }

  async of(events: readonly EventRecord[]): Promise<EventView[]> {
    const ids = [...new Set(events.map(({ stackId }) => stackId))].filter((id) => !this.#stacks.has(id));
    const met =
      ids.length > 0 ? await this.#session.store.listStacks({ ids, includeNested: true, includeDeleted: true }) : [];
    for (const { id, name, path } of met.map(fromStackRecord)) this.#stacks.set(id, { name, path });
    await this.#readEarlier(events);
    return events.map((event) => this.#view(event));
  }

  async #readEarlier(events: readonly EventRecord[]): Promise<void> {
    const referred = new Set(events.flatMap(({ properties }) => eventsReferredTo(properties)));
    for (const { id, properties } of events) if (referred.has(id)) this.#earlier.set(id, properties);
    const ids = [...referred].filter((id) => !this.#earlier.has(id));
    if (ids.length === 0) return;
    const { rootId } = events[0] as EventRecord;
    for (const { id, properties } of await this.#session.store.listEvents({ rootId, ids, limit: ids.length }))
      this.#earlier.set(id, properties);
  }

  #view(event: EventRecord): EventView {
    const { name = '', path = [] } = this.#stacks.get(event.stackId) ?? {};
    const ofStack = event.physicalId === event.stackId;
    return {
      id: event.id,
      sequence: event.sequence,
      event_time: isoTime(event.time),
      time_ms: event.time,
      stack_id: event.stackId,
      stack_name: name,
      resource_name: event.resourceName,
      logical_resource_id: event.resourceName,
      path: ofStack ? path : [...path, event.resourceName],
      of_stack: ofStack,
      physical_resource_id: event.physicalId ?? null,
      resource_type: event.resourceType,
      resource_status: `${event.action}_${event.status}`,
      resource_status_reason: event.reason,
      resource_properties: expandProperties(event.properties, this.#earlier),
    };
  }
}

async function stackIdsBelow(
  { store, services }: Session,
  state: StackState,
  depth: number,
): Promise<string[] | undefined> {
  if (state.parentId === undefined && depth >= services.limits.nestingDepth) return undefined;
  const ids = [state.id];
  let level = [state.id];
  for (let left = depth; left > 0 && level.length > 0; left--) {
    const query = { rootId: state.rootId, parentIds: level, includeNested: true, includeDeleted: true };
    level = (await store.listStacks(query)).map(({ id }) => id);
    ids.push(...level);
  }
  return ids;
}

export async function events(
  session: Session,
  stack: string,
  { nestedDepth = 0, ...filter }: EventFilter = {},
): Promise<EventView[]> {
  const state = await session.get(stack);
  const stackIds = await stackIdsBelow(session, state, nestedDepth);
  return new EventViews(session, state).of(
    await session.store.listEvents({ ...filter, rootId: state.rootId, stackIds }),
  );
}

/** Yields whenever the root may have changed, and once more when no work is left. */
async function* changesOf(
  session: Session,
  { rootId, projectId }: StackState,
  { signal, operation }: WaitOptions,
): AsyncGenerator<void> {
  const { store, pool } = session;
  using watcher = new StackWatcher(session, rootId, signal);
  let justSwept: string | undefined;
  for (;;) {
    // Work moves from the inbox to a worker to the stack's record, and is looked for in an order that cannot miss it.
    const hasMessages = (await store.inbox(rootId)).length > 0;
    const hasWorker = (await store.isLeased(rootId)) || pool.isWorkingOn(rootId);
    const record = await store.getStack(rootId);
    const hasWork = hasMessages || record?.unfinished;
    const busy = hasWork || hasWorker;
    const overtaken =
      busy && operation !== undefined && (record && fromStackRecord(record))?.requestedOperationId !== operation;
    // A worker that is only about to end is no reason to start another, or each would be followed by the next for ever.
    if (hasWork && !overtaken) watcher.ensureWorker();
    yield;
    if (overtaken) return;
    if (!busy) break;
    justSwept = rootId;
    await watcher.pause();
  }
  await pool.sweep(projectId, justSwept);
}

export async function wait(session: Session, stack: string, options: WaitOptions = {}): Promise<StackView> {
  const state = await session.get(stack);
  for await (const _ of changesOf(session, state, options));
  return viewWithCause(session, await session.reload(state));
}

export async function* watch(
  session: Session,
  stack: string,
  options: WatchOptions = {},
): AsyncGenerator<readonly EventView[]> {
  const { store } = session;
  const state = await session.get(stack);
  const { id: rootId, firstEventId } = await session.rootOf(state);
  const [first] =
    options.after === undefined && firstEventId ? await store.listEvents({ rootId, ids: [firstEventId] }) : [];
  let afterSequence = options.after ?? (first ? first.sequence - 1 : 0);
  const views = new EventViews(session, state);
  for await (const _ of changesOf(session, state, options)) {
    for (let full = true; full; ) {
      const batch = await store.listEvents({ rootId, afterSequence, limit: BATCH });
      full = batch.length === BATCH;
      afterSequence = batch.at(-1)?.sequence ?? afterSequence;
      if (batch.length > 0) yield await views.of(batch);
    }
  }
}
