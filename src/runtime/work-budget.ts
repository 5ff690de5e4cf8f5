import { AsyncLocalStorage } from 'node:async_hooks';

// Lets a caller give up on work that turns out to be costly. Code whose cost depends on its input says what it is about
// to spend, in units of roughly a microsecond. Outside `withWorkBudget` that does nothing.

/** What decrypting, parsing and writing out JSON costs. */
const CHARACTERS_PER_UNIT = 10;

interface Budget {
  left: number;
  readonly exceeded: () => Error;
}

const budgets = new AsyncLocalStorage<Budget | undefined>();

/** Runs `work` so that `chargeWork` throws the error of `exceeded` once more than `units` have been charged. */
export async function withWorkBudget<T>(units: number, exceeded: () => Error, work: () => Promise<T>): Promise<T> {
  const budget = { left: units, exceeded };
  try {
    return await budgets.run(budget, work);
  } finally {
    // Timers and connections that the work started keep its context, and go on to serve others.
    budget.left = Infinity;
  }
}

export const withoutWorkBudget = <T>(work: () => T): T => budgets.run(undefined, work);

/** For work that has had an effect, and so must now be finished whatever it costs. */
export function liftWorkBudget(): void {
  const budget = budgets.getStore();
  if (budget) budget.left = Infinity;
}

/** For a caller that has to compute what to charge. */
export const hasWorkBudget = (): boolean => (budgets.getStore()?.left ?? Infinity) < Infinity;

export function chargeWork(units: number): void {
  const budget = budgets.getStore();
  if (!budget || budget.left === Infinity) return;
  budget.left -= units;
  if (budget.left < 0) throw budget.exceeded();
}

export const chargeForText = (characters: number): void => chargeWork(characters / CHARACTERS_PER_UNIT);

/** Throws if `chargeForText` would, but charges nothing. */
export function requireBudgetForText(characters: number): void {
  const budget = budgets.getStore();
  if (budget && budget.left < characters / CHARACTERS_PER_UNIT) throw budget.exceeded();
}
