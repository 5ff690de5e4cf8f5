/** Lets steps that share a key run one after another, in the order they asked. */
export class KeyedMutex {
  readonly #last = new Map<string, Promise<void>>();

  isLocked(key: string): boolean {
    return this.#last.has(key);
  }

  /** Resolves to the function that ends the turn. A stopped step's predecessor is stopped too, so none waits long. */
  async lock(key: string): Promise<() => void> {
    const previous = this.#last.get(key);
    let end = (): void => undefined;
    const mine = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#last.set(key, mine);
    await previous;
    return () => {
      if (this.#last.get(key) === mine) this.#last.delete(key);
      end();
    };
  }
}
