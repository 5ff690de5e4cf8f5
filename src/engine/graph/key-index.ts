import { ANY, keysMatch } from '../../provider/ordering.ts';

/** The kind of a key, and the part by which keys of that kind are looked up. An exclusive key is one whole part. */
function bucketOf(key: string): [kind: string, part: string] {
  const [, kind = key, separator, first = ''] = /^([^ :]*)([ :])(\S*)/.exec(key) ?? [];
  return [kind, separator === ' ' ? first : key];
}

/** Finds nodes by their keys. A node's keys are computed when the index is next used, so an unused index costs nothing. */
export class KeyIndex<N> {
  readonly #keysOf: (node: N) => readonly string[];
  readonly #stale: Set<N>;
  readonly #keys = new Map<N, readonly string[]>();
  readonly #buckets = new Map<string, Map<string, Set<N>>>();

  constructor(nodes: Iterable<N>, keysOf: (node: N) => readonly string[]) {
    this.#stale = new Set(nodes);
    this.#keysOf = keysOf;
  }

  /** To be called when a node has been added, changed or removed. */
  invalidate(node: N): void {
    this.#stale.add(node);
  }

  /** The nodes that have a key which matches this one, each with that key. */
  matching(key: string): [N, string][] {
    const [kind, part] = bucketOf(key);
    const parts = part === ANY ? undefined : [part, ANY];
    return this.#select(kind, parts).filter(([, other]) => keysMatch(key, other));
  }

  /** The nodes that have a key of the same kind as this one, each with that key. */
  sameKind(key: string): [N, string][] {
    const [kind] = bucketOf(key);
    return this.#select(kind).filter(([, other]) => other.startsWith(kind) && ' :'.includes(other[kind.length] ?? ' '));
  }

  #select(kind: string, parts?: readonly string[]): [N, string][] {
    this.#refresh();
    const buckets = this.#buckets.get(kind);
    const chosen = parts ? parts.map((part) => buckets?.get(part)) : [...(buckets?.values() ?? [])];
    const nodes = new Set(chosen.flatMap((bucket) => [...(bucket ?? [])]));
    return [...nodes].flatMap((node) => (this.#keys.get(node) ?? []).map((key): [N, string] => [node, key]));
  }

  #refresh(): void {
    for (const node of this.#stale) {
      this.#stale.delete(node);
      for (const [kind, part] of (this.#keys.get(node) ?? []).map(bucketOf))
        this.#buckets.get(kind)?.get(part)?.delete(node);
      const keys = [...new Set(this.#keysOf(node))];
      this.#keys.set(node, keys);
      for (const [kind, part] of keys.map(bucketOf)) {
        const buckets = this.#buckets.get(kind) ?? new Map<string, Set<N>>();
        this.#buckets.set(kind, buckets.set(part, (buckets.get(part) ?? new Set<N>()).add(node)));
      }
    }
  }
}
