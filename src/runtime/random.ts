import { randomFillSync } from 'node:crypto';

/** Randomness, injected so that a simulation replays from its seed. */
export class Random {
  readonly #word: () => number;

  /** `word` gives 32 uniformly random bits. */
  constructor(word: () => number) {
    this.#word = word;
  }

  /** In [0, 1). */
  fraction(): number {
    return this.#word() / 2 ** 32;
  }

  /** In [0, bound), without modulo bias: passwords are drawn with this. */
  below(bound: number): number {
    const limit = 2 ** 32 - (2 ** 32 % bound);
    for (;;) {
      const word = this.#word();
      if (word < limit) return word % bound;
    }
  }

  hex(length: number): string {
    const bytes = Buffer.allocUnsafe(Math.ceil(length / 8) * 4);
    for (let at = 0; at < bytes.length; at += 4) bytes.writeUInt32BE(this.#word(), at);
    return bytes.toString('hex').slice(0, length);
  }

  uuid(): string {
    const h = this.hex(30);
    const variant = '89ab'[this.#word() & 3];
    return [h.slice(0, 8), h.slice(8, 12), `4${h.slice(12, 15)}`, variant + h.slice(15, 18), h.slice(18)].join('-');
  }
}

const pool = new Uint32Array(512);
let used = pool.length;

export const systemRandom: Random = new Random(() => {
  if (used === pool.length) {
    randomFillSync(pool);
    used = 0;
  }
  return pool[used++] as number;
});

/** A repeatable stream (sfc32) for tests and simulation; never for secrets. */
export function seededRandom(seed: number): Random {
  let [a, b, c, counter] = [0x9e3779b9, 0x243f6a88, seed | 0, 1];
  const word = (): number => {
    const result = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  for (let warmUp = 0; warmUp < 15; warmUp++) word();
  return new Random(word);
}
