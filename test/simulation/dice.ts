import { type Random, seededRandom } from '../../src/runtime/random.ts';

export class Dice {
  readonly #random: Random;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
  }

  chance(probability: number): boolean {
    return this.#random.fraction() < probability;
  }

  between(least: number, most: number): number {
    return least + this.#random.below(most - least + 1);
  }

  pick<T>(options: readonly T[]): T {
    return options[this.#random.below(options.length)] as T;
  }
}

const COMMON = ['server', 'lan'];

/** Named choices, each made when first asked for. Forgetting a few gives a template that is a small edit of the last. */
export class Choices {
  readonly #dice: Dice;
  readonly #features = new Map<string, boolean>();
  readonly #rolls = new Map<string, number>();

  constructor(dice: Dice) {
    this.#dice = dice;
  }

  pick<T>(name: string, options: readonly T[]): T {
    const roll = this.#rolls.get(name) ?? this.#dice.between(0, 999);
    this.#rolls.set(name, roll);
    return options[Math.floor((roll / 1000) * options.length)] as T;
  }

  has(name: string, tenths = 5): boolean {
    return this.pick(name, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) < tenths;
  }

  /** Decided once for a run. Small stacks with a few features each find more in a given time than large ones. */
  allows(feature: string): boolean {
    const allowed = this.#features.get(feature) ?? this.#dice.chance(COMMON.includes(feature) ? 0.7 : 0.35);
    this.#features.set(feature, allowed);
    return allowed;
  }

  mutate(share: number): void {
    for (const name of this.#rolls.keys()) if (this.#dice.chance(share)) this.#rolls.delete(name);
  }
}
