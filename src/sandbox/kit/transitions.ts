import type { CloudState } from './cloud-state.ts';
import { type PendingTransition, pendingTransitions } from './schedule.ts';

type Effect = (cloud: CloudState, argument: never) => void;
const effects = new Map<string, Effect>();

export const transitionNames = (): string[] => [...effects.keys()];

/** Schedules the transition `delay` milliseconds from now. The argument must be plain JSON. */
export type Transition<A> = (cloud: CloudState, delay: number, argument: A) => void;

/** Transitions cannot be cancelled, so the effect must check that its object still exists and is in the expected state. */
export function defineTransition<A>(name: string, effect: (cloud: CloudState, argument: A) => void): Transition<A> {
  effects.set(name, effect);
  return (cloud, delay, argument) => {
    const slowed = cloud.faults.take('slow-transition', { name })?.by ?? 0;
    const transition = { id: cloud.random.hex(16), name, due: cloud.now() + delay + slowed, argument };
    cloud.schedule.add(pendingTransitions(cloud).put(transition));
  };
}

export function applyTransition(cloud: CloudState, { name, argument }: PendingTransition): void {
  effects.get(name)?.(cloud, argument as never);
}
