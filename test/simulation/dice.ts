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

/** The chance that a run has a feature at all. */
const CHANCES: Readonly<Record<string, number>> = {
  lan: 0.85,
  router: 0.7,
  floating: 0.6,
  port: 0.55,
  server: 0.55,
  balancer: 0.2,
  dns: 0.15,
};
const USUAL_CHANCE = 0.3;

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
    const allowed = this.#features.get(feature) ?? this.#dice.chance(CHANCES[feature] ?? USUAL_CHANCE);
    this.#features.set(feature, allowed);
    return allowed;
  }

  /** Forgets a few of the choices, many, or all of them. */
  mutate(): void {
    const share = this.#dice.pick([0.05, 0.1, 0.25, 0.5, 1]);
    for (const name of this.#rolls.keys()) if (this.#dice.chance(share)) this.#rolls.delete(name);
  }
}
