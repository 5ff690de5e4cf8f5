import type { Choices } from '../dice.ts';
import { Hidden, PerMember, type ResourceSpec } from './resource-spec.ts';
import type { TemplateBuilder } from './template-builder.ts';

/** Many objects of the stack, and strangers' too, have this as name and description. */
export const COMMON_NAME = 'web';

/** Every hidden value has this in it. */
export const SECRET_MARK = 'hunter2';

/** Hands out the numbers of something that only one resource can have, so that edits make resources exchange them. */
export class Numbers {
  readonly #taken = new Set<number>();

  take(preferred: number): number {
    const number = [preferred, 0, 1, 2].find((each) => !this.#taken.has(each)) ?? this.#taken.size;
    this.#taken.add(number);
    return number;
  }
}

/** Adds resources to one template, as the choices say. */
export class Writer {
  readonly template: TemplateBuilder;
  readonly #choices: Choices;
  /** A nested template that is renamed keeps its contents. */
  readonly #prefix: string;

  constructor(choices: Choices, template: TemplateBuilder) {
    this.#choices = choices;
    this.template = template;
    this.#prefix = template.prefix.replaceAll('new_', '');
  }

  pick<T>(choice: string, options: readonly T[]): T {
    return this.#choices.pick(this.#prefix + choice, options);
  }

  has(choice: string, tenths?: number): boolean {
    return this.#choices.has(this.#prefix + choice, tenths);
  }

  /** Whether the template has the feature. `id` tells several of one feature apart. */
  includes(feature: string, tenths: number, id: string | number = ''): boolean {
    return this.#choices.allows(feature) && this.has(`${feature} ${id}`, tenths);
  }

  /** The indexes of those of a feature that the template has, given the chance of each. */
  indexes(feature: string, tenths: readonly number[]): number[] {
    return tenths.flatMap((each, index) => (this.includes(feature, each, index) ? index : []));
  }

  /** Some of the items, in any order. */
  some<T>(choice: string, items: readonly T[]): T[] {
    return items
      .map((item, index) => ({ item, rank: this.pick(`${choice} ${index}`, [-1, index, index, 0, 9]) }))
      .filter(({ rank }) => rank >= 0)
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  }

  /** Takes an item out of the list, so that no other resource gets it. */
  claim<T>(choice: string, free: T[]): T | undefined {
    return free.splice(this.pick(choice, [...free.keys()]) ?? 0, 1)[0];
  }

  label(choice: string): string | undefined {
    return this.pick(choice, [COMMON_NAME, COMMON_NAME, 'db', undefined]);
  }

  /** The text as it is, or sometimes with a secret in it and passed as a hidden parameter. */
  maybeHidden(name: string, text: string): string | Hidden {
    return this.includes('hidden', 7, name) ? new Hidden(name, `${text}-${SECRET_MARK}`) : text;
  }

  /** A value that nothing else has. In a group, each member gets its own. */
  exclusive(choice: string, numbers: Numbers, spell: (number: number) => string): string | PerMember {
    const take = (index: number): string => spell(numbers.take(this.pick(`${choice} ${index}`, [0, 1, 2])));
    const { count } = this.template;
    return count === undefined ? take(0) : new PerMember(Array.from({ length: count }, (_, index) => take(index)));
  }

  /** A resource that is renamed is deleted and created, and so must hand over whatever only one can have. */
  add(name: string, type: string, properties: Record<string, unknown>): ResourceSpec {
    return this.template.add(this.#nameFor(name), type, properties);
  }

  nest(name: string): Writer {
    return new Writer(this.#choices, this.template.nest(this.#nameFor(name, 1)));
  }

  group(name: string, count: number): Writer {
    const policy = this.has(`${name} rolling`, 3) ? { rolling_update: { max_batch_size: 1 } } : undefined;
    return new Writer(this.#choices, this.template.nest(this.#nameFor(name, 1), count, policy));
  }

  #nameFor(name: string, tenths = 2): string {
    return this.has(`${name} renamed`, tenths) ? `new_${name}` : name;
  }
}
