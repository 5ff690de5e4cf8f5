import type { Worker } from '../support/world.ts';
import { type Approved, type Orders, STACK, type Surroundings } from './orders.ts';

interface Held extends Approved {
  /** Absent for a delete. */
  readonly design: number | undefined;
  readonly saved: string;
  readonly worker: Worker;
}

/** A user who approves a plan, and applies it only after the first user has given further orders. */
export class SecondUser {
  readonly #around: Surroundings;
  readonly #orders: Orders;
  #held: Held | undefined;

  constructor(around: Surroundings, orders: Orders) {
    this.#around = around;
    this.#orders = orders;
  }

  /** Called between the first user's orders. */
  async act(): Promise<void> {
    const { dice } = this.#around;
    if (!this.#held && dice.chance(0.6)) await this.#plan();
    if (this.#held && dice.chance(0.5)) await this.#apply(this.#held);
  }

  async #plan(): Promise<void> {
    const { world, dice, trace } = this.#around;
    const orders = this.#orders;
    const design = dice.chance(0.75) || !(await orders.stack()) ? orders.redesign() : undefined;
    trace?.(`the second user plans ${design === undefined ? 'down' : 'up'}`);
    await orders.attempt(async (stacks) => {
      const { worker } = world;
      const approved = await orders.approve(() =>
        design === undefined ? stacks.proposeDelete(STACK) : orders.proposeUp(stacks, design),
      );
      this.#held = { ...approved, design, worker, saved: await approved.proposal.save() };
    });
  }

  /** The plan is applied from the prompt that has been left open, or from its file. */
  async #apply({ proposal, approval, design, saved, worker }: Held): Promise<void> {
    const { dice, inspector, trace, count } = this.#around;
    const orders = this.#orders;
    this.#held = undefined;
    trace?.('the second user applies');
    inspector.allow(design === undefined ? undefined : orders.designs[design]);
    const isSaved = dice.chance(0.5);
    const refusal = await orders.attempt(async (stacks) => {
      const opened = isSaved || worker.life.dead ? await stacks.loadPlan(STACK, saved) : proposal;
      await orders.apply({ proposal: opened, approval }, design);
    });
    count(`held plan ${refusal ? 'refused' : 'applied'}`);
  }
}
