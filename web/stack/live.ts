import { useEffect, useState } from 'react';
import type { EventView, ResourceInfo, StackFrame } from '../../src/api/dashboard/protocol.ts';
import { groupBy } from '../lib/group-by.ts';
import { applyDelta } from '../lib/use-feed.ts';

export type Resources = ReadonlyMap<string, ResourceInfo>;

/** A stack's current state, built from the frames of its feed. */
export interface LiveStack extends Omit<StackFrame, 'resources'> {
  readonly resources: Resources;
  /** How far the server's clock is ahead of the browser's. */
  readonly skew: number;
}

const MAX_EVENTS = 10_000;

export const keyOf = (path: readonly string[]): string => JSON.stringify(path);

export function fold(live: LiveStack | undefined, frame: StackFrame): LiveStack {
  const events: readonly EventView[] = [...(live?.events ?? []), ...frame.events].slice(-MAX_EVENTS);
  return { ...frame, events, resources: applyDelta(live?.resources, frame.resources), skew: frame.now_ms - Date.now() };
}

/** The server's time, ticking while an operation runs. */
export function useNow({ operation, skew, now_ms }: LiveStack): number {
  const [tick, setTick] = useState(0);
  const isTicking = operation !== undefined;
  useEffect(() => {
    if (!isTicking) return;
    const timer = setInterval(() => setTick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [isTicking]);
  return Math.max(now_ms, tick + skew);
}

/** The resources of these names in the same stack as `resource`. */
export const siblings = (resources: Resources, { path }: ResourceInfo, names: readonly string[]): ResourceInfo[] =>
  names.flatMap((name) => resources.get(keyOf(path.with(-1, name))) ?? []);

/** The nearest resources that `isWanted` along the links from `start`, looking through those that are not. */
export function nearest(
  resources: Resources,
  start: ResourceInfo,
  link: 'depends_on' | 'required_by',
  isWanted: (resource: ResourceInfo) => boolean,
): ResourceInfo[] {
  const reached = new Set([start]);
  const found: ResourceInfo[] = [];
  for (const resource of reached) {
    if (resource !== start && isWanted(resource)) found.push(resource);
    else for (const next of siblings(resources, resource, resource[link])) reached.add(next);
  }
  return found;
}

/** Groups resources by the key of their parent resource. The root stack's key is that of the empty path. */
export const byParent = (resources: Iterable<ResourceInfo>): ReadonlyMap<string, ResourceInfo[]> =>
  groupBy(resources, ({ path }) => keyOf(path.slice(0, -1)));
