import { chargeWork } from '../../runtime/work-budget.ts';
import { DEFAULT_LIMITS, type Limits } from '../limits.ts';
import { exceed } from './error.ts';

// The step count is module state. That is safe because evaluation is synchronous and never nests.
let limits = DEFAULT_LIMITS;
let stepsLeft = 0;

const CHARACTERS_PER_STEP = 32;
export const INTEGER_BITS = 16_384;
const HUGE = 1n << BigInt(INTEGER_BITS);
const LARGE = 1n << 128n;

export function startMeter(given: Limits): void {
  limits = given;
  stepsLeft = given.yaqlSteps;
}

/** The steps taken by the expression that ran last. */
export const stepsTaken = (): number => limits.yaqlSteps - stepsLeft;

export const currentLimits = (): Limits => limits;

/** A step is one node evaluated, or one item visited or made. */
export function spend(steps: number): void {
  chargeWork(steps);
  stepsLeft -= steps;
  if (stepsLeft < 0) exceed(`the expression needs more than the limit of ${limits.yaqlSteps} steps (limit yaqlSteps)`);
}

/** Call before building a string that may be much longer than what it is made from. */
export function checkLength(length: number): void {
  if (length > limits.stringLength)
    exceed(`a string would be longer than the limit of ${limits.stringLength} characters (limit stringLength)`);
}

export function spendOnText(length: number): void {
  checkLength(length);
  spend(length / CHARACTERS_PER_STEP);
}

export function tooManyBits(): never {
  return exceed(`an integer would have more than the limit of ${INTEGER_BITS} bits`);
}

export function spendOnInteger(value: bigint): void {
  if (value < LARGE && value > -LARGE) return;
  if (value >= HUGE || value <= -HUGE) tooManyBits();
  spend(200);
}
