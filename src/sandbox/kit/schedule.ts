import { type Database, defineTable } from './database.ts';
import type { Row } from './table.ts';

/** Background work that a service has accepted and not finished. It is stored, so it survives a restart. */
export interface PendingTransition extends Row {
  readonly name: string;
  readonly due: number;
  readonly argument: unknown;
}

export const pendingTransitions = defineTable<PendingTransition>('sandbox.transition', { internal: true });

/** An index of the pending transitions by due time. An entry whose record has left the table is skipped. */
export class Schedule {
  /** Latest first. */
  readonly #queue: PendingTransition[] = [];

  add(transition: PendingTransition): void {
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
  takeDue(cloud: { readonly database: Database }, time: number): PendingTransition | undefined {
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
