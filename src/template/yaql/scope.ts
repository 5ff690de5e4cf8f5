import { spend } from './budget.ts';
import type { Data } from './data.ts';

export type DefinedFunction = (positional: readonly Data[], named: ReadonlyMap<string, Data>) => Data;

const LOOKUP_STEPS = 0.05;

/** Variables and `def`ined functions. It is also a value: `let` returns one, and `->` enters it. */
export class Scope {
  readonly #parent: Scope | undefined;
  readonly #positional: readonly Data[];
  readonly #named: ReadonlyMap<string, Data> | undefined;
  #function: readonly [string, DefinedFunction] | undefined;

  /** `positional` are `$1` (which is also `$`), `$2` and so on. */
  constructor(parent: Scope | undefined, positional: readonly Data[], named?: ReadonlyMap<string, Data>) {
    this.#parent = parent;
    this.#positional = positional;
    this.#named = named;
  }

  /** An unset variable is null. */
  variable(name: string): Data {
    const index = Number(name) - 1;
    for (let scope: Scope | undefined = this; scope; scope = scope.#parent) {
      spend(LOOKUP_STEPS);
      const value = index >= 0 ? scope.#positional[index] : scope.#named?.get(name);
      if (value !== undefined) return value;
    }
    return null;
  }

  /** `make` is given the new scope, so that the function can call itself. */
  define(name: string, make: (scope: Scope) => DefinedFunction): Scope {
    const scope = new Scope(this, []);
    scope.#function = [name, make(scope)];
    return scope;
  }

  function(name: string): DefinedFunction | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.#parent) {
      spend(LOOKUP_STEPS);
      if (scope.#function?.[0] === name) return scope.#function[1];
    }
    return undefined;
  }
}
