/** Counts the reads of attributes that can change at any time. */
export interface LiveReads {
  liveReads: number;
}

/** Computes each value once. A value that rests on an attribute that can change is shared only while it is being read. */
export class ReadCache<T> {
  readonly #values = new Map<string, Promise<T>>();
  readonly #counter: LiveReads;

  constructor(counter: LiveReads) {
    this.#counter = counter;
  }

  get(key: string, compute: () => Promise<T>): Promise<T> {
    const known = this.#values.get(key);
    if (known) return known;
    const before = this.#counter.liveReads;
    const value = compute();
    this.#values.set(key, value);
    const settle = (): void => {
      if (this.#counter.liveReads === before) return;
      this.#values.delete(key);
      // Those who joined this read after it began must not keep their results either.
      this.#counter.liveReads++;
    };
    value.then(settle, () => this.#values.delete(key));
    return value;
  }
}
