import type { Stacks } from '../../app/stacks.ts';
import type { EventView, ResourceInfo, StackView } from '../../app/views.ts';
import { governedStacks } from '../auth/governed-stacks.ts';
import type { Principal } from '../auth/policy.ts';
import type { CoreServices } from '../core-services.ts';
import type { Delta, ListFrame, StackFrame } from './protocol.ts';
import { operationStart } from './steps.ts';

/** Returns what has changed since the last call, if anything. It reads the database, so it sees every worker's work. */
type FrameSource<Frame> = (stacks: Stacks) => Promise<Frame | undefined>;

/** The same as JSON text, for one caller. */
export type NextFrame = () => Promise<string | undefined>;

const EVENT_PAGE = 200;

function deltas<T>(keyOf: (item: T) => string): (items: readonly T[]) => Delta<T> {
  let sent = new Map<string, string>();
  return (items) => {
    const before = sent;
    const latest = new Map(items.map((item) => [keyOf(item), item]));
    sent = new Map(Array.from(latest, ([key, item]) => [key, JSON.stringify(item)]));
    return {
      changed: [...latest].filter(([key]) => sent.get(key) !== before.get(key)),
      removed: [...before.keys()].filter((key) => !latest.has(key)),
    };
  };
}

const isEmpty = ({ changed, removed }: Delta<unknown>): boolean => changed.length + removed.length === 0;

function listFrames({ settings }: CoreServices): FrameSource<ListFrame> {
  const deltaOf = deltas<StackView>(({ id }) => id);
  let isFirst = true;
  return async (stacks) => {
    const hidden = settings.hidden_stack_tags;
    const delta = deltaOf(await stacks.list(hidden.length > 0 ? { tags: { notAny: hidden } } : {}));
    if (isEmpty(delta) && !isFirst) return undefined;
    isFirst = false;
    return { stacks: delta };
  };
}

const withoutProperties = ({ resource_properties: _, ...event }: EventView): EventView => event;

/** The page of the whole tree's events that ends before the event `before`, or with the latest. Oldest first. */
export async function eventPage(
  stacks: Stacks,
  id: string,
  nestedDepth: number,
  before?: string,
): Promise<EventView[]> {
  const events = await stacks.events(id, { nestedDepth, direction: 'desc', marker: before, limit: EVENT_PAGE });
  return events.map(withoutProperties).reverse();
}

function stackFrames({ clock, limits }: CoreServices, id: string): FrameSource<StackFrame> {
  const nestedDepth = limits.nestingDepth;
  const deltaOf = deltas<ResourceInfo>(({ path }) => JSON.stringify(path));
  let afterSequence: number | undefined;
  let lastHead: string | undefined;

  return async (stacks) => {
    // The stack is read before its resources, so that it never shows as finished while they do not.
    const stack = await stacks.get(id);
    const events =
      lastHead === undefined
        ? await eventPage(stacks, id, nestedDepth)
        : (await stacks.events(id, { nestedDepth, afterSequence })).map(withoutProperties);
    afterSequence = events.at(-1)?.sequence ?? afterSequence;
    const why = stack.stack_status.endsWith('_IN_PROGRESS') ? await stacks.why(id, { startedOnly: true }) : undefined;
    const head = JSON.stringify([stack, why?.running]);
    const hasChanged = head !== lastHead || events.length > 0;
    lastHead = head;
    // During an operation, what a resource waits for changes without an event.
    if (!hasChanged && !why) return undefined;

    const resources = deltaOf(stack.deletion_time ? [] : await stacks.resources(id, { nestedDepth }));
    if (!hasChanged && isEmpty(resources)) return undefined;
    const operation = why && { running: why.running, seconds_left: why.seconds_left };
    return {
      stack,
      now_ms: clock.now(),
      began_ms: (await operationStart(stacks, stack))?.time_ms,
      operation,
      resources,
      events,
    };
  };
}

/** The frames of one stack, or without one those of the list. */
export async function openFrames(
  services: CoreServices,
  principal: Principal,
  stack: string | undefined,
): Promise<NextFrame> {
  const stacks = governedStacks(services, principal);
  const frames =
    stack === undefined ? listFrames(services) : stackFrames(services, (await stacks.get(stack)).root_stack_id);
  return async () => JSON.stringify(await frames(stacks));
}
