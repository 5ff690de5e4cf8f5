/** Lets callers that share a key run one after another, in the order in which they asked. */
export class KeyedMutex<Holder = void> {
  readonly #last = new Map<string, Promise<void>>();

  readonly #holders = new Map<string, Holder>();

  holderOf(key: string): Holder | undefined {
    return this.#holders.get(key);
  }

  isLocked(key: string): boolean {
    return this.#last.has(key);
  }

  /** Resolves to the function that unlocks the key. */
  async lock(key: string, holder: Holder): Promise<() => void> {
    const previous = this.#last.get(key);
    let end = (): void => undefined;
    const mine = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#last.set(key, mine);
    await previous;
    this.#holders.set(key, holder);
    return () => {
      this.#holders.delete(key);
      if (this.#last.get(key) === mine) this.#last.delete(key);
      end();
    };
  }
}
