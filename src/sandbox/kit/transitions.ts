import type { CloudState } from './cloud-state.ts';
import { defineTable, type Row } from './table.ts';

/** Back-end work that has been accepted and is not done yet. It is data, so it outlives the process. */
export interface PendingTransition extends Row {
  readonly name: string;
  readonly due: number;
  readonly argument: unknown;
}

export const pendingTransitions = defineTable<PendingTransition>('sandbox.transition', { internal: true });

type Effect = (cloud: CloudState, argument: never) => void;
const effects = new Map<string, Effect>();

export const transitionNames = (): string[] => [...effects.keys()];

/** Schedules the transition `delay` milliseconds from now. The argument must be plain JSON. */
export type Transition<A> = (cloud: CloudState, delay: number, argument: A) => void;

/** The effect must check that its object still exists and still waits for it: nothing is ever cancelled. */
export function defineTransition<A>(name: string, effect: (cloud: CloudState, argument: A) => void): Transition<A> {
  effects.set(name, effect);
  return (cloud, delay, argument) => {
    const slowed = cloud.faults.take('slow-transition', { name })?.by ?? 0;
    const transition = { id: cloud.random.hex(16), name, due: cloud.now() + delay + slowed, argument };
    cloud.schedule.note(pendingTransitions(cloud).put(transition));
  };
}

export function applyTransition(cloud: CloudState, { name, argument }: PendingTransition): void {
  effects.get(name)?.(cloud, argument as never);
}

/** The order in which pending transitions fall due. Their table is the truth; this only saves searching it. */
export class Schedule {
  /** Latest first. */
  readonly #queue: PendingTransition[] = [];

  note(transition: PendingTransition): void {
    let low = 0;
    let high = this.#queue.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#queue[middle] as PendingTransition).due > transition.due) low = middle + 1;
      else high = middle;
    }
    this.#queue.splice(low, 0, transition);
  }

  /** Removes and returns the earliest transition due by `time`. */
  takeDue(cloud: CloudState, time: number): PendingTransition | undefined {
    const pending = pendingTransitions(cloud);
    for (let next = this.#queue.at(-1); next && next.due <= time; next = this.#queue.at(-1)) {
      this.#queue.pop();
      if (!pending.get(next.id)) continue;
      pending.delete(next.id);
      return next;
    }
    return undefined;
  }
}
